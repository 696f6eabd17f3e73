// Sets up 8 and then 64 fixed workers with a large mount, and measures what each one costs the head:
//   npm run bench:workers
// The nodes are those of test/boot, with their real boot data, bundle and OpenSSH, and a stand-in for Ray. It needs
// root and 8 GB of memory. Exits 1 if a worker fails, or if the head's CPU time for each worker grows.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { archive } from "../components/boot/archive";
import { bootData } from "../components/boot/boot-data";
import { bundle, expectations } from "../components/boot/bundle";
import { scriptWords } from "../components/boot/head-commands";
import { gatherMounts } from "../components/boot/mounts";
import type { RayClusterSpec } from "../components/boot/ray-config";
import { quote } from "../components/boot/shell";
import type { PoolSpec } from "../components/spec/types";
import { HOME, USER } from "../test/boot/cluster-file";
import { inside } from "../test/boot/lab/cloud";
import { eventually, Lab, type Machine, whyNoLab } from "../test/boot/lab/lab";
import { azureSpec } from "../test/support/specs";
import { toolsPrefix } from "../test/support/tools";

const [FEW, MANY] = [8, 64];
const MOUNT_BYTES = 50e6;
const HEAD_ADDRESS = "10.1.0.4";
const TICKS_A_SECOND = 100;

interface Figures {
  seconds: number;
  headCpuSeconds: number;
  /** The part of that which the workers' SSH server took. */
  feedCpuSeconds: number;
  connections: number;
  sentMegabytes: number;
}

function keyPair(file: string): { private: string; public: string } {
  execFileSync(path.join(toolsPrefix, "bin/ssh-keygen"), ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", file]);
  return { private: fs.readFileSync(file, "utf8"), public: fs.readFileSync(`${file}.pub`, "utf8").trim() };
}

function installStandIn(folder: string): void {
  fs.mkdirSync(folder);
  fs.chmodSync(folder, 0o777);
  for (const name of ["ray", "raylet", "gcs_server", "list-nodes"]) {
    fs.copyFileSync(path.join(__dirname, "ray-stand-in"), path.join(folder, name));
  }
}

/** Takes lines of /proc/PID/stat, and counts those processes with their children that have ended. */
function cpuSecondsIn(stats: string): number {
  const ticks = stats.split("\n").flatMap((line) => line.replace(/.*\) /, "").split(" ").slice(11, 15));
  return ticks.reduce((sum, each) => sum + Number(each), 0) / TICKS_A_SECOND;
}

/** Shell text that prints such lines for the processes that pgrep picks. */
const statsOf = (options: string): string =>
  `pgrep ${options} | sed 's|.*|/proc/&/stat|' | xargs -r grep -sh . || true`;

/** All workers have booted and are calling the head when it gets the bundle, which is the worst case. */
async function measure(lab: Lab, shared: string, count: number): Promise<Figures> {
  const inShared = (name: string): string => path.join(shared, name);
  fs.writeFileSync(inShared("weights"), randomBytes(MOUNT_BYTES));
  const spec = azureSpec({
    access: { user: USER },
    pools: { cpu: { count } },
    ray: {
      fileMounts: { "~/weights": inShared("weights") },
      setupCommands: [`echo 'export PATH=$PATH:${shared}' >> ~/.bashrc`],
      headStartCommands: ["ray stop", "ray start --head"],
      workerStartCommands: ["ray stop", "ray start --address=$RAY_HEAD_IP:6379"],
    },
  }) as RayClusterSpec;
  const [pull, host] = [keyPair(inShared("pull-key")), keyPair(inShared("host-key"))];
  const mounts = gatherMounts(spec.ray);
  const cloud = { provider: {}, headNodeConfig: {}, nodeConfigs: {}, environment: {} };
  const keys = { adminKey: "", feedHostKey: host.private, pullKey: pull.public, subnetRanges: ["10.1.0.0/16"] };
  const content = bundle({ spec, mounts, cloud, headName: "head", headAddress: HEAD_ADDRESS, ...keys });
  fs.writeFileSync(inShared("bundle"), content.toString("base64"));
  fs.writeFileSync(inShared("mounts"), Buffer.concat([...archive(mounts.entries)]));

  const login = { user: USER, keys: [] };
  const add = (name: string, address: string, data: string): Promise<Machine> =>
    lab.add({ name, addresses: [inside(address)], login, boot: { cloud: "azure", data }, writable: [shared] });
  const head = await add("head", HEAD_ADDRESS, bootData(spec, spec.head));
  const joining = { pool: "cpu", headAddress: HEAD_ADDRESS, pullKey: pull.private, feedHostKey: host.public };
  const data = bootData(spec, spec.pools.cpu as PoolSpec, joining);
  const workers = await Promise.all(
    Array.from({ length: count }, (_, n) => add(`worker-${n}`, `10.1.1.${n + 1}`, data)),
  );
  await eventually("all have booted", () => [head, ...workers].every((node) => node.read("/run/muster/prepared")));

  const [start, before] = [performance.now(), await head.run(statsOf("."))];
  const remote = (...words: [string, ...string[]]): string =>
    scriptWords(...words)
      .map(quote)
      .join(" ");
  // This shell is among the processes that it lists, so what it has run is counted too.
  const after = await head.run(`set -e
    ${remote("receive-mounts.sh", mounts.hash, "raw")} <${inShared("mounts")}
    ${remote("receive-bundle.sh")} <${inShared("bundle")} >&2
    bash /var/lib/muster/agent/await-ready.sh <<<${quote(expectations(spec))} >&2
    ${statsOf(".")}`);
  const figures = {
    seconds: (performance.now() - start) / 1000,
    headCpuSeconds: cpuSecondsIn(after) - cpuSecondsIn(before),
    feedCpuSeconds: cpuSecondsIn(await head.run(statsOf("-u muster-feed"))),
    connections: Number(await head.run("awk '/^Tcp: [0-9]/ { print $7 }' /proc/net/snmp")),
    sentMegabytes: Number(head.read("/sys/class/net/eth0/statistics/tx_bytes")) / 1e6,
  };
  for (const worker of workers) {
    const hasFailed = worker.read("/var/log/muster/agent.log").includes(" failed: ");
    const size = fs.statSync(worker.path(`${HOME}/weights`)).size;
    if (hasFailed || size !== MOUNT_BYTES) throw new Error(worker.read("/var/log/muster/agent.log"));
  }
  return figures;
}

async function inNewLab(count: number): Promise<Figures> {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-bench-"));
  const lab = await Lab.open(path.join(folder, "lab"));
  try {
    installStandIn(path.join(folder, "shared"));
    return await measure(lab, path.join(folder, "shared"), count);
  } finally {
    await lab.close();
    fs.rmSync(folder, { recursive: true });
  }
}

async function main(): Promise<void> {
  const reason = whyNoLab();
  if (reason) throw new Error(`Cannot measure: ${reason}`);
  // What the head spends on itself would make any large cluster look cheaper for each worker.
  const alone = await inNewLab(0);
  const rows = [];
  for (const workers of [FEW, MANY]) {
    const figures = await inNewLab(workers);
    rows.push({ workers, ...figures, cpuPerWorker: (figures.headCpuSeconds - alone.headCpuSeconds) / workers });
  }
  const rounded = (row: object): object =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, Number(value.toFixed(2))]));
  console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}; a mount of ${MOUNT_BYTES / 1e6} MB`);
  console.table([{ workers: 0, ...alone }, ...rows].map(rounded));
  const [few, many] = rows.map(({ cpuPerWorker }) => cpuPerWorker) as [number, number];
  const ratio = many / few;
  console.log(
    `The head's CPU time for each of ${MANY} workers, against ${FEW}: ${ratio.toFixed(2)} (target: at most 1)`,
  );
  if (ratio > 1) process.exitCode = 1;
}

void main();
