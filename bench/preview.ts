// Times previews and `muster check` against their yardsticks, all in one run. Exits 1 if a target is missed.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { stringify } from "yaml";
import { Sandbox } from "../test/support/sandbox";
import { projectRoot, toolsPrefix } from "../test/support/tools";
import { median, timePulumi } from "./measure";

const RUNS = 3;
const PAIRS = 5;
const MOST_MEGABYTES = 600;

const BARE_PROGRAM = `
import * as compute from "@pulumi/azure-native/compute";
import * as network from "@pulumi/azure-native/network";
import * as resources from "@pulumi/azure-native/resources";

const resourceGroupName = new resources.ResourceGroup("bare", { location: "westus2" }).name;
const addressSpace = { addressPrefixes: ["10.0.0.0/16"] };
const virtualNetworkName = new network.VirtualNetwork("bare", { resourceGroupName, addressSpace }).name;
const { id } = new network.Subnet("bare", { resourceGroupName, virtualNetworkName, addressPrefix: "10.0.0.0/16" });
for (let index = 0; index < 100; index++) {
  const ipConfigurations = [{ name: "primary", subnet: { id } }];
  const nic = new network.NetworkInterface("worker-" + index, { resourceGroupName, ipConfigurations });
  new compute.VirtualMachine("worker-" + index, {
    resourceGroupName,
    hardwareProfile: { vmSize: "Standard_D2s_v5" },
    networkProfile: { networkInterfaces: [{ id: nic.id }] },
    osProfile: { adminUsername: "ubuntu", computerName: "worker-" + index },
    storageProfile: { imageReference: { publisher: "Canonical", offer: "ubuntu-24_04-lts", sku: "server", version: "latest" } },
  });
}`;

const RAY_VALIDATION = `
import sys, yaml
from ray.autoscaler._private.util import prepare_config, validate_config
validate_config(prepare_config(yaml.safe_load(open(sys.argv[1]))))`;

const sandbox = new Sandbox();

/** Something to time. It gives its own duration in seconds. */
type Subject = () => Promise<number> | number;

function previewIn(cwd: string, file?: string): Subject {
  return async () => (await timePulumi(sandbox, "preview", { cwd, file })).seconds;
}

function clusterFile(pools: number, count: number): string {
  const pool = { size: "Standard_D2s_v5", count };
  const spec = {
    ...{ name: "bench", cloud: "azure", region: "westus2", head: { size: pool.size } },
    pools: Object.fromEntries(Array.from({ length: pools }, (_, index) => [`pool${index}`, pool])),
  };
  return sandbox.write(`cluster-${pools}-${count}.yaml`, stringify(spec));
}

/** Muster's program as a clone runs it, from the project's root. */
const musterWith = (pools: number, count: number): Subject => previewIn(projectRoot, clusterFile(pools, count));

/** A project as `pulumi new typescript` lays it out. */
function typeScriptProgram(name: string, program: string): Subject {
  const folder = path.dirname(sandbox.write(`${name}/index.ts`, `import "@pulumi/pulumi";\n${program}`));
  sandbox.write(`${name}/Pulumi.yaml`, `name: ${name}\nruntime: nodejs\n`);
  sandbox.write(`${name}/package.json`, JSON.stringify({ name }));
  const compilerOptions = {
    strict: true,
    target: "es2020",
    module: "commonjs",
    moduleResolution: "node",
    types: ["node"],
  };
  sandbox.write(`${name}/tsconfig.json`, JSON.stringify({ compilerOptions, files: ["index.ts"] }));
  fs.symlinkSync(path.join(projectRoot, "node_modules"), path.join(folder, "node_modules"));
  return previewIn(folder);
}

function command(program: string, ...args: string[]): Subject {
  return () => {
    const start = performance.now();
    execFileSync(program, [...args, path.join(projectRoot, "examples/azure-ray.yaml")]);
    return (performance.now() - start) / 1000;
  };
}

/** Takes turns, so that a slow spell of the machine falls on all alike. The first round only warms caches. */
async function medians<Name extends string>(subjects: Record<Name, Subject>): Promise<Record<Name, number>> {
  const entries = Object.entries<Subject>(subjects).map(([name, run]) => ({ name, run, times: [] as number[] }));
  for (let round = 0; round <= RUNS; round++) {
    console.error(round === 0 ? "Warming up" : `Round ${round} of ${RUNS}`);
    for (const { run, times } of entries) times.push(await run());
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times.slice(1))])) as Record<Name, number>;
}

function largestDescendantMegabytes(): number {
  const table = spawnSync("ps", ["-A", "-o", "pid=,ppid=,rss="], { encoding: "utf8" }).stdout;
  const rows = table.split("\n").map((line) => line.trim().split(/\s+/).map(Number));
  const under = (parent?: number): number[] =>
    rows.filter(([, ppid]) => ppid === parent).flatMap(([pid, , kilobytes = 0]) => [kilobytes, ...under(pid)]);
  return Math.max(0, ...under(process.pid)) / 1024;
}

async function peakMegabytes(run: Subject): Promise<number> {
  let peak = 0;
  const sampling = setInterval(() => (peak = Math.max(peak, largestDescendantMegabytes())), 50);
  await Promise.resolve(run()).finally(() => clearInterval(sampling));
  return peak;
}

function judge(measure: string, figure: string, value: number, most: number): void {
  const verdict = value <= most ? "met" : "MISSED";
  console.log(`${measure.padEnd(50)} ${figure.padEnd(28)} at most ${String(most).padEnd(5)} ${verdict}`);
  if (verdict !== "met") process.exitCode = 1;
}

function judgeRatio(measure: string, seconds: number, against: number, most: number): void {
  const ratio = seconds / against;
  judge(measure, `${seconds.toFixed(2)} s / ${against.toFixed(2)} s = ${ratio.toFixed(2)}`, ratio, most);
}

/** For ratios near their target. The machine's speed drifts, so each run is set against its neighbour alone. */
async function judgeInPairs(measure: string, subject: Subject, yardstick: Subject, most: number): Promise<void> {
  const pairs: [seconds: number, against: number][] = [];
  for (let pair = 0; pair < PAIRS; pair++) {
    const before = pair % 2 ? await yardstick() : undefined;
    pairs.push([await subject(), before ?? (await yardstick())]);
  }
  const [seconds = NaN, against = NaN] = pairs.sort(([a, b], [c, d]) => a / b - c / d)[PAIRS >> 1] ?? [];
  judgeRatio(measure, seconds, against, most);
}

/** The sandbox's cache of prices lasts for one call, so all runs share one. GCP has the most rows to read. */
async function judgePrices(): Promise<void> {
  const timed = (prices: string): string =>
    `TIMEFORMAT='${prices}: %R'; time MUSTER_PRICES=${prices} pulumi preview --non-interactive`;
  const pairs = Array.from({ length: PAIRS }, (_, pair) => (pair % 2 ? ["on", "off"] : ["off", "on"]));
  const script = ["pulumi preview --non-interactive", ...pairs.flat().map(timed)].join("\n");
  const { stdout, stderr } = await sandbox.shell(script, { cwd: projectRoot, file: "examples/gcp-ray.yaml" });
  if (!stdout.includes("Cost: $")) throw new Error(`The previews found no prices:\n${stdout}`);
  const medianOf = (prices: string): number => {
    const runs = [...stderr.matchAll(new RegExp(`^${prices}: (.*)$`, "gm"))];
    return median(runs.map(([, seconds]) => Number(seconds)));
  };
  judgeRatio("Preview, cached prices against none", medianOf("on"), medianOf("off"), 1.1);
}

async function main(): Promise<void> {
  await judgePrices();
  if (process.argv.includes("prices")) return;
  const seconds = await medians({
    bare: typeScriptProgram("bare", BARE_PROGRAM),
    workers100: musterWith(1, 100),
    pools10: musterWith(10, 1),
    pools100: musterWith(100, 1),
    check: command(process.execPath, path.join(projectRoot, "dist/cli/main.js"), "check"),
    ray: command(path.join(toolsPrefix, "bin/python"), "-c", RAY_VALIDATION),
  });
  const [workers2, empty] = [musterWith(1, 2), typeScriptProgram("empty", "")];
  await judgeInPairs("Preview, 1,000 workers against 2", musterWith(1, 1000), workers2, 1.15);
  await judgeInPairs("Preview, 2 workers against an empty program", workers2, empty, 1.5);
  judgeRatio("Preview, 100 workers against a bare program", seconds.workers100, seconds.bare, 0.5);
  judgeRatio("muster check against Ray's validation", seconds.check, seconds.ray, 0.5);
  judgeRatio("Preview, 100 pools against 10", seconds.pools100, seconds.pools10, 10);
  const megabytes = await peakMegabytes(musterWith(100, 1));
  judge("Preview, 100 pools: largest process", `${megabytes.toFixed(0)} MB`, megabytes, MOST_MEGABYTES);
}

void main().finally(() => sandbox.remove());
