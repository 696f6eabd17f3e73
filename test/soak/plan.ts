// A seed gives a cluster and the steps of its life. Nothing here runs anything.
import MersenneTwister from "mersenne-twister";
import type { Fault } from "../../sandbox/cloud/faults";
import { endlessWait } from "../support/interruptions";
import { type Feature, FEATURES } from "./features";

export type Platform = "azure" | "gcp" | "gke";

/** What goes wrong in one run. The signals are sent once the last fault has struck. */
export interface Mishap {
  faults: Fault[];
  signals: NodeJS.Signals[];
}

export type Step =
  | { do: "up"; set: string[]; mishap: Mishap }
  | { do: "destroy"; mishap: Mishap }
  | { do: "try an edit that is refused"; set: string[] }
  | { do: "launch Ray's workers" | "try a twin stack" | "add a neighbour stack" | "bring it up" };

export interface Plan {
  platform: Platform;
  spec: object;
  /** Whether a killed run's lock is freed by `muster repair`, and not by `pulumi cancel`. */
  repairsLocks: boolean;
  /** A `destroy` that nothing disturbs follows them. */
  steps: Step[];
}

/** The `--set`s, a collection that the edit writes to, and the methods of those calls. Default: that of a create. */
type Edit = [set: string[], collection: string, methods?: string[]];

const replacing = (create: string) => [create, create, "DELETE"];

const rule = (owner: string) => [`${owner}.inbound.web.from[0]=203.0.113.0/24`, `${owner}.inbound.web.ports[0]=443`];
const pool = (size: string) => [`pools.more.size=${size}`, "pools.more.count=1"];
const SCRATCH = ["pools.single.disks.scratch.sizeGiB=32"];
const RANGE = ["network.addressRange=10.77.0.0/16"];

const PLATFORMS: Record<Platform, { size: string; collections: string[]; edits: Edit[] }> = {
  azure: {
    size: "Standard_D2s_v5",
    collections: [
      ...["resourceGroups", "virtualNetworks", "subnets", "networkSecurityGroups", "natGateways", "disks"],
      ...["publicIPAddresses", "userAssignedIdentities", "roleAssignments", "networkInterfaces", "virtualMachines"],
      ...["virtualMachines", "virtualMachineScaleSets"],
    ],
    edits: [
      [["pools.single.count=2"], "virtualMachines"],
      [["pools.single.initCommand=date"], "virtualMachines", replacing("PUT")],
      [["pools.group.initCommand=date"], "virtualMachineScaleSets"],
      [["tags.phase=second"], "networkInterfaces"],
      [rule("pools.single"), "applicationSecurityGroups"],
      [pool("Standard_D4s_v5"), "virtualMachineScaleSets"],
      [SCRATCH, "disks"],
      [RANGE, "subnets", replacing("PUT")],
    ],
  },
  gcp: {
    size: "n2-standard-2",
    collections: [
      ...["networks", "subnetworks", "routers", "nats", "firewalls", "serviceAccounts", "addresses", "disks"],
      ...["instances", "instances", "instanceTemplates", "instanceGroupManagers"],
    ],
    edits: [
      [["pools.single.count=2"], "instances"],
      [["pools.single.initCommand=date"], "instances", replacing("POST")],
      [["pools.group.size=n2-standard-4"], "instanceGroupManagers", replacing("POST")],
      [["tags.phase=second"], "disks"],
      [rule("pools.single"), "firewalls"],
      [pool("e2-standard-2"), "instanceTemplates"],
      [SCRATCH, "disks"],
      [RANGE, "subnetworks", replacing("POST")],
    ],
  },
  gke: {
    size: "e2-standard-4",
    collections: ["networks", "subnetworks", "routers", "serviceAccounts", "addresses", "clusters", "nodePools"],
    edits: [
      [["pools.group.size=e2-standard-8"], "nodePools", ["PATCH"]],
      [["tags.phase=second"], "clusters"],
      [pool("e2-standard-2"), "nodePools"],
    ],
  },
};

/** The call that a new tag causes, where that is not the call of a create. */
const RELABELLING: Partial<Record<Platform, Fault>> = {
  gcp: { via: "http", method: "POST", path: "/disks/[^/]+/setLabels" },
  gke: { via: "plugin", method: "PATCH", path: "/clusters/[^/]+$" },
};

/** A `none` fault writes it, as another client might in the middle of a run. */
export const LATECOMER = { "projects/muster-sandbox/zones/us-west1-b/disks/latecomer": { sizeGb: "10" } };

const MISHAPS: ((call: Fault) => Mishap)[] = [
  (call) => ({ faults: [{ ...call, status: 403, code: "Forbidden" }], signals: [] }),
  (call) => ({ faults: [{ ...call, effect: "failLate", status: 409, code: "Conflict", times: 1 }], signals: [] }),
  (call) => ({ faults: [{ ...call, effect: "drop" }], signals: [] }),
  (call) => ({ faults: [{ ...call, effect: "dropReply" }], signals: [] }),
  (call) => ({ faults: [{ ...call, effect: "dropReply" }], signals: [] }),
  (call) => ({ faults: endlessWait(call), signals: ["SIGKILL"] }),
  (call) => ({ faults: endlessWait(call), signals: ["SIGINT", "SIGINT"] }),
  (call) => ({ faults: [{ ...call, effect: "none", write: LATECOMER, times: 1 }], signals: ["SIGINT"] }),
  (call) => ({ faults: [{ ...call, effect: "none", write: LATECOMER, times: 1 }], signals: ["SIGKILL"] }),
  () => ({ faults: [{ via: "http", path: ".", effect: "drop", skip: 6, times: 2 }], signals: [] }),
];

function specOf(platform: Platform, runsRay: boolean, sharesGroup: boolean, feature?: Feature) {
  const { size } = PLATFORMS[platform];
  const group = { size, count: 1, max: 3 };
  if (platform === "gke") return { name: "soak", cloud: "gcp", region: "us-west1", gke: {}, pools: { group } };
  const disks = { results: { sizeGiB: 64, keep: true }, work: { sizeGiB: 32 } };
  return {
    ...{ name: "soak", cloud: platform, region: platform === "azure" ? "westus2" : "us-west1" },
    ...(sharesGroup && { azure: { resourceGroup: "company", existingResourceGroup: true } }),
    ...(runsRay && { head: { size }, ray: {} }),
    ...feature?.spec,
    pools: { group, single: { size, kind: "vms", count: 1, disks }, ...feature?.spec.pools },
  };
}

export function planOf(seed: number): Plan {
  const twister = new MersenneTwister(seed);
  const chance = (odds: number) => twister.random() < odds;
  const pick = <T>(options: T[]) => options[Math.floor(twister.random() * options.length)]!;

  const platform = pick<Platform>(["azure", "azure", "gcp", "gcp", "gke"]);
  const { collections, edits } = PLATFORMS[platform];
  const [runsRay, sharesGroup] = [platform !== "gke" && chance(0.7), platform === "azure" && chance(0.5)];
  const mishapAt = (collection: string, method: string) =>
    pick(MISHAPS)({ via: "plugin", method, path: `/${collection}/[^/]+$` });
  const write = platform === "azure" ? "PUT" : "POST";

  const steps: Step[] = [{ do: "up", set: [], mishap: mishapAt(pick(collections), write) }];
  if (chance(0.75)) {
    steps.push({ do: "bring it up" });
    if (runsRay) steps.push({ do: "launch Ray's workers" });
    if (chance(0.5)) steps.push({ do: pick(["try a twin stack", "add a neighbour stack"] as const) });
    if (chance(0.8)) {
      const [set, collection, methods = [write]] = pick(edits);
      const relabelling = set[0]!.startsWith("tags") ? RELABELLING[platform] : undefined;
      steps.push({
        do: "up",
        set,
        mishap: relabelling ? pick(MISHAPS)(relabelling) : mishapAt(collection, pick(methods)),
      });
      if (chance(0.7)) steps.push({ do: "bring it up" });
    }
  }
  if (chance(0.5)) {
    steps.push({ do: "destroy", mishap: mishapAt(pick(collections), "DELETE") });
  }
  const repairsLocks = chance(0.5);
  const feature = platform !== "gke" && chance(0.6) ? pick(FEATURES[platform]) : undefined;
  if (feature && chance(0.6)) steps[0] = { do: "up", set: [], mishap: pick(MISHAPS)(pick(feature.creates)) };
  // A new range means a new network on GCP, and a share cannot move to one.
  const rangeEdit = steps.findIndex((step) => step.do === "up" && step.set === RANGE);
  if (platform === "gcp" && feature?.spec.storage && rangeEdit >= 0) {
    steps[rangeEdit] = { do: "try an edit that is refused", set: RANGE };
  }
  if (steps.at(-1)!.do === "destroy" && chance(0.5)) steps.push({ do: "bring it up" });
  // Machines on GCP get a router and a NAT only on request.
  const needsNat = platform === "gcp" && /\/(routers|nats)\//.test(JSON.stringify(steps));
  const spec = { ...specOf(platform, runsRay, sharesGroup, feature), ...(needsNat && { network: { nat: true } }) };
  return { platform, spec, repairsLocks, steps };
}
