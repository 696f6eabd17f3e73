// Times `pulumi up` against `ray up` on the same kind of test nodes, until a head and its workers are all in Ray:
//   npm run bench:boot -- [running | new] [muster | ray]
// With no case it runs both, and with one tool it gives no ratio. It needs what test/boot needs, root included.
// Exits 1 if a target is missed.
import * as os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { clusterFile, INSTALL_RAY, START_WORKER, startHead, USER } from "../test/boot/cluster-file";
import { inside } from "../test/boot/lab/cloud";
import { eventually, type Machine, whyNoLab } from "../test/boot/lab/lab";
import { Site } from "../test/boot/lab/site";
import { aliveNodes } from "../test/boot/probes";

const WORKERS = 2;
const SETUP_SECONDS = 30;
const LAUNCH_SECONDS = 30;

const file = {
  ...clusterFile("azure", WORKERS),
  setup_commands: [INSTALL_RAY, `sleep ${SETUP_SECONDS}`],
  head_start_ray_commands: [`WHOLE_RAY=1 ${startHead()}`],
  worker_start_ray_commands: [`WHOLE_RAY=1 ${START_WORKER}`],
};

interface Launch {
  /** Ends once Ray's head is up, or later. */
  launch(): Promise<unknown>;
  nodes(): Machine[];
}

/** Prepares a launch, off the clock. */
type Tool = (site: Site) => Promise<Launch>;

/** The clock includes the engine, the making of the simulated cloud's resources, and the machines' boot. */
async function muster(site: Site): Promise<Launch> {
  site.use(file);
  // The sandbox's first `pulumi` command makes the stack, which is no part of `up`.
  await site.sandbox.pulumi(["stack", "ls"]);
  // Not `sandbox.up`, which spares the tests the writing of the state.
  return { launch: () => site.sandbox.pulumi(["up", "--yes", "--skip-preview"]), nodes: () => site.nodes };
}

/** The call that makes a machine or a scale set takes that long, and its machines boot when it has ended. */
function musterOnNewMachines(site: Site): Promise<Launch> {
  const delay = { method: "PUT", path: "/virtualMachine(ScaleSet)?s/[^/]+$", seconds: LAUNCH_SECONDS };
  site.sandbox.editCloud((cloud) => (cloud.delays = [delay]));
  return muster(site);
}

/** A machine from which `ray up` runs, and its public key. */
async function rayLauncher({
  lab,
  cloud,
  sandbox,
}: Site): Promise<{ key: string; up: (config: object) => Promise<string> }> {
  const writable = [sandbox.root, cloud.listing];
  const launcher = await lab.add({ name: "launcher", addresses: [inside("10.1.0.3")], writable });
  const key = await launcher.run("ssh-keygen -q -t ed25519 -N '' -f key; cat key.pub");
  const auth = { ssh_user: USER, ssh_private_key: "/root/key" };
  // Ray 2.54's autoscaler v2 would run `setup_commands` twice on each worker, and with the `local` provider never starts
  // the last one. The launcher tries SSH every second, as the head's autoscaler does, where Ray's default is every five.
  const variables = "WHOLE_RAY=1 RAY_UP_enable_autoscaler_v2=0 AUTOSCALER_NODE_SSH_INTERVAL_S=1";
  const up = (config: object): Promise<string> => {
    const path = sandbox.write("ray.yaml", stringify({ ...config, auth }));
    return launcher.run(`${variables} ray up --yes --disable-usage-stats ${path}`);
  };
  return { key, up };
}

/** The `local` provider takes machines that are already running. */
async function rayOnRunningMachines(site: Site): Promise<Launch> {
  const { key, up } = await rayLauncher(site);
  const login = { user: USER, keys: [key] };
  const nodes: Machine[] = [];
  for (let index = 0; index <= WORKERS; index++) {
    nodes.push(await site.lab.add({ name: `node-${index}`, addresses: [inside(`10.1.0.${4 + index}`)], login }));
  }
  const [head, ...workers] = nodes.map(({ address }) => address);
  const { available_node_types, head_node_type, ...common } = file;
  const config = { ...common, provider: { type: "local", head_ip: head, worker_ips: workers } };
  return { launch: () => up(config), nodes: () => nodes };
}

/** `ray up` launches the head, and the head's autoscaler the workers. Nothing else is made, not even a network. */
async function rayOnNewMachines(site: Site): Promise<Launch> {
  const { cloud } = site;
  const { key, up } = await rayLauncher(site);
  const node_config = { azure_arm_parameters: { adminUsername: USER, publicKey: key } };
  const { head, cpu } = file.available_node_types;
  const config = {
    ...file,
    provider: {
      ...{ type: "external", module: "lab_provider.LabProvider", listing: cloud.listing, use_internal_ips: true },
      ...{ address_prefix: "10.1.9.", launch_seconds: LAUNCH_SECONDS },
    },
    available_node_types: { head: { ...head, node_config }, cpu: { ...cpu, node_config } },
    // An external provider has no defaults.
    ...{ upscaling_speed: 1, idle_timeout_minutes: 5, docker: {}, initialization_commands: [] },
    ...{ file_mounts: {}, cluster_synced_files: [], file_mounts_sync_continuously: false },
  };
  return {
    launch: () => up(config),
    nodes: () => [...cloud.machines("head"), ...cloud.machines("worker")],
  };
}

const CASES = {
  running: { mostRatio: 0.65, tools: { ray: rayOnRunningMachines, muster } },
  new: { mostRatio: 0.55, tools: { ray: rayOnNewMachines, muster: musterOnNewMachines } },
};

/** Seconds until all workers have joined, and until the command returns. `ray up` returns before they join. */
async function secondsOf(prepare: Tool): Promise<{ joined: number; returned: number }> {
  const site = new Site();
  try {
    await site.open();
    const { launch, nodes } = await prepare(site);
    const start = performance.now();
    const elapsed = (): number => Math.round((performance.now() - start) / 100) / 10;
    // Asking Ray takes a second of the processor, so it is asked only once each node runs it, and off the clock.
    const runsRay = async (node: Machine): Promise<boolean> => (await node.attempt("pgrep -x raylet")).code === 0;
    const allRunRay = async (): Promise<boolean> =>
      (await Promise.all(nodes().map(runsRay))).filter(Boolean).length === WORKERS + 1;
    const [returned, joined] = await Promise.all([
      launch().then(elapsed),
      // None can run it before its setup is over.
      sleep(SETUP_SECONDS * 1000)
        .then(() => eventually("all nodes run Ray", allRunRay))
        .then(elapsed),
    ]);
    const [head] = nodes() as [Machine];
    await eventually("all have joined", async () => (await aliveNodes(head)).length === WORKERS + 1);
    return { joined, returned };
  } finally {
    await site.close();
  }
}

/** The entries that the command line names, or else all. */
function chosen<T>(byName: Record<string, T>): [string, T][] {
  const named = Object.entries(byName).filter(([name]) => process.argv.includes(name));
  return named.length > 0 ? named : Object.entries(byName);
}

async function main(): Promise<void> {
  const reason = whyNoLab();
  if (reason) throw new Error(`Cannot measure: ${reason}`);
  const unknown = process.argv.slice(2).find((word) => !(word in CASES || word in CASES.new.tools));
  if (unknown) throw new Error(`Got ${unknown}; name a case (running or new), a tool (muster or ray), or both.`);
  console.log(`${os.availableParallelism()} cores of ${os.cpus()[0]?.model}; a head and ${WORKERS} workers`);
  for (const [name, { mostRatio, tools }] of chosen(CASES)) {
    const seconds: Record<string, { joined: number }> = {};
    for (const [tool, prepare] of chosen(tools)) seconds[tool] = await secondsOf(prepare);
    console.log(`On ${name} machines:`);
    console.table(seconds);
    if (!seconds.muster || !seconds.ray) continue;
    const ratio = seconds.muster.joined / seconds.ray.joined;
    console.log(`Ratio until all have joined: ${ratio.toFixed(3)} (target: at most ${mostRatio})`);
    if (ratio > mostRatio) process.exitCode = 1;
  }
}

void main();
