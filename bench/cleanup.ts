// Times how long cleanup takes to list and decide, over simulated clouds of growing size:
//   npm run bench:cleanup
// Cleanup runs from dist/ in a process of its own, so the memory is its alone. Exits 1 if a target is missed.
import { execFile } from "node:child_process";
import * as os from "node:os";
import { promisify } from "node:util";
import type { CleanupState } from "../components/cloud/cleanup-state";
import * as bodies from "../test/support/cleanup-bodies";
import { type Answer, serve } from "../test/support/loopback";
import { projectRoot } from "../test/support/tools";
import { median } from "./measure";

const SIZES = [1_000, 10_000];
const RUNS = 5;
const PAGE_SIZE = 500;
const MOST_MEGABYTES = 300;
/** Ten times the resources may take this many times as long. */
const MOST_GROWTH = 15;

const cluster = { name: "bench", id: "ab12", rayName: "bench", runsRay: true };
const neighbour = { name: "bench-worker", id: "ab12" };
const shared = {
  format: 1,
  cluster,
  enabled: true,
  managesGrants: true,
  graceMinutes: 60,
  owned: [],
  subnetId: "subnet",
};
/** Real bodies carry much that cleanup ignores. */
const ballast = { etag: "x".repeat(1_000) };

interface Scene {
  state: CleanupState;
  /** The lists, by the last segment of their path. */
  lists: Record<string, object[]>;
  due: number;
}

/** Half of the nodes are a neighbour's, and every fifth has lost its machine. */
function azureScene(size: number): Scene {
  const scope = "/subscriptions/s/resourceGroups/g";
  const nodes = Array.from({ length: size / 5 }, (_, serial) => {
    const maker = serial % 2 === 0 ? cluster : neighbour;
    const grant = bodies.armAssignment(scope, `grant-${serial}`, serial % 10 === 0 ? "earlier" : `other-${serial}`);
    return { ...bodies.rayAzureMachine(scope, maker, serial, bodies.rayTags(maker)), grant, evicted: serial % 5 === 0 };
  });
  const lists = {
    virtualMachines: nodes.filter(({ evicted }) => !evicted).map(({ vm }) => vm),
    networkInterfaces: nodes.map(({ nic }) => nic),
    publicIPAddresses: nodes.map(({ address }) => address),
    disks: nodes.map(({ disk }) => disk),
  };
  const resources = Object.values(lists).flatMap((list) =>
    list.map(({ id, name }) => ({ id, name, createdTime: bodies.LONG_AGO })),
  );
  return {
    state: {
      ...shared,
      cloud: "azure",
      scope,
      principals: [],
      sharedPrincipals: [],
      grantScopes: [],
      remembered: ["earlier"],
    },
    lists: { ...lists, resources, roleAssignments: nodes.map(({ grant }) => grant), userAssignedIdentities: [] },
    due: (nodes.length / 10) * 4,
  };
}

function gcpScene(size: number): Scene {
  const zone = "projects/p/zones/r-a";
  const [instances, disks]: [object[], object[]] = [[], []];
  for (let serial = 0; serial < size / 2; serial++) {
    const maker = serial % 2 === 0 ? cluster : neighbour;
    const [name, labels] = [bodies.rayGcpName(maker, serial), bodies.musterTags(maker)];
    const { instance, disk } = bodies.gcpInstance(zone, name, { ...labels, ...bodies.rayTags(maker) }, "subnet");
    if (serial % 5 !== 0) instances.push(instance);
    disks.push(serial % 5 === 0 ? bodies.gcpDisk(zone, name, labels) : disk);
  }
  const place = { scope: "p", region: "r", rayZone: "r-a", hasTpus: false };
  return {
    state: { ...shared, ...place, cloud: "gcp", accounts: [], grants: [] },
    lists: { instances, disks },
    due: size / 20,
  };
}

function pageOf({ lists, state }: Scene, url: URL): Answer {
  const name = url.pathname.split("/").at(-1) ?? "";
  const [list, start] = [lists[name] ?? [], Number(url.searchParams.get("pageToken"))];
  const value = list.slice(start, start + PAGE_SIZE).map((body) => ({ ...body, ...ballast }));
  const next = start + PAGE_SIZE < list.length ? String(start + PAGE_SIZE) : undefined;
  if (state.cloud === "gcp") return { body: { items: { "zones/r-a": { [name]: value } }, nextPageToken: next } };
  return { body: { value, nextLink: next && `${url.origin}${url.pathname}?pageToken=${next}` } };
}

const ASSESS = `
  require("@azure/core-rest-pipeline");
  const { Sweeper } = require("./dist/components/cleanup/sweeper");
  const start = performance.now();
  const state = JSON.parse(process.argv[1]);
  new Sweeper(state, require("./dist/components/clouds").openSession(state.cloud)).assess().then(({ verdicts }) => console.log(JSON.stringify({
    milliseconds: performance.now() - start,
    megabytes: process.resourceUsage().maxRSS / 1024,
    due: verdicts.filter(({ action }) => action === "delete").length,
  })));`;

type Figures = Record<"milliseconds" | "megabytes" | "calls" | "pages", number>;

async function measure(scene: Scene): Promise<Figures> {
  const server = await serve(({ url }) => pageOf(scene, url));
  const env = {
    MUSTER_AZURE_ENDPOINT: server.origin,
    MUSTER_AZURE_ACCESS_TOKEN: "benchmark",
    MUSTER_GCP_ENDPOINT: server.origin,
    GOOGLE_OAUTH_ACCESS_TOKEN: "benchmark",
  };
  const runs: Record<"milliseconds" | "megabytes" | "due", number>[] = [];
  try {
    while (runs.length < RUNS) {
      const command = ["-e", ASSESS, JSON.stringify(scene.state)];
      runs.push(JSON.parse((await promisify(execFile)(process.execPath, command, { cwd: projectRoot, env })).stdout));
    }
  } finally {
    server.close();
  }
  const wrong = runs.find(({ due }) => due !== scene.due);
  if (wrong) throw new Error(`Cleanup found ${wrong.due} things due, not ${scene.due}.`);
  return {
    milliseconds: Math.round(median(runs.map((run) => run.milliseconds))),
    megabytes: Math.round(Math.max(...runs.map((run) => run.megabytes))),
    calls: server.received.length / RUNS,
    pages: Object.values(scene.lists).reduce((sum, list) => sum + Math.max(1, Math.ceil(list.length / PAGE_SIZE)), 0),
  };
}

async function main(): Promise<void> {
  const rows = [];
  const misses: string[] = [];
  for (const [cloud, sceneOf] of Object.entries({ azure: azureScene, gcp: gcpScene })) {
    let previous: Figures | undefined;
    for (const resources of SIZES) {
      const figures = await measure(sceneOf(resources));
      rows.push({ cloud, resources, ...figures });
      const miss = (what: string): number => misses.push(`${cloud}, ${resources} resources: ${what}`);
      if (figures.megabytes >= MOST_MEGABYTES) miss(`not under ${MOST_MEGABYTES} MB`);
      if (figures.calls > figures.pages) miss("more calls than pages");
      if (previous && figures.milliseconds > MOST_GROWTH * previous.milliseconds) miss("time is not near linear");
      previous = figures;
    }
  }
  console.log(
    `Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0]?.model}; median of ${RUNS}`,
  );
  console.table(rows);
  for (const miss of misses) console.error(`Missed: ${miss}`);
  if (misses.length > 0) process.exitCode = 1;
}

void main();
