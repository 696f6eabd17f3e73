import { contains, numberToAddress, overlap, parseRange } from "../../cloud/addresses";
import type { Store } from "../../cloud/store";
import { isAccelerator } from "../catalog";
import { all, amend, checkLabels, invalidArgument, type Kind, type Labels, need, oneOf } from "../model";
import { nameOf, networkPath, pathOf, projectOf, randomDigits, subnetPath, ZONE, zoneOf, zonesIn } from "../paths";
import { insertResource, updateResource } from "../resources";
import { checkZones, GKE_NAME, type NodeConfig } from "./gke-pool";
import { joinSubnet } from "./instance";
import { AddressPool } from "./leases";
import { checkAccount } from "./machine";
import type { Subnetwork } from "./network";

export interface GkeCluster {
  status?: string;
  location?: string;
  locations?: string[];
  network?: string;
  subnetwork?: string;
  networkConfig?: { network?: string; subnetwork?: string };
  resourceLabels?: Labels;
  initialClusterVersion?: string;
  currentMasterVersion?: string;
  releaseChannel?: { channel?: string };
  /** These two describe the pool `default-pool`. */
  initialNodeCount?: number;
  nodeConfig?: NodeConfig;
  ipAllocationPolicy?: Record<string, string | boolean | undefined>;
  privateClusterConfig?: {
    enablePrivateNodes?: boolean;
    enablePrivateEndpoint?: boolean;
    masterIpv4CidrBlock?: string;
  };
  masterAuthorizedNetworksConfig?: {
    enabled?: boolean;
    cidrBlocks?: { cidrBlock?: string }[];
    gcpPublicCidrsAccessEnabled?: boolean;
  };
  workloadIdentityConfig?: { workloadPool?: string };
  autoscaling?: {
    enableNodeAutoprovisioning?: boolean;
    resourceLimits?: { resourceType?: string; minimum?: string; maximum?: string }[];
    autoprovisioningLocations?: string[];
    autoprovisioningNodePoolDefaults?: { serviceAccount?: string; oauthScopes?: string[] };
  };
  endpoint?: string;
  masterAuth?: { clusterCaCertificate?: string };
}

/** The minor versions on offer. */
const VERSIONS = { oldest: 30, usual: 35, newest: 40 };
const MANAGED_SERVICES = "34.118.224.0/20";

const RESERVED_NETWORKS = [
  ...["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15", "240.0.0.0/4"],
  ...["192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.51.100.0/24", "203.0.113.0/24"],
].flatMap((cidr) => parseRange(cidr) ?? []);

const subnetOf = ({ networkConfig, subnetwork }: GkeCluster, path: string): string =>
  subnetPath(networkConfig?.subnetwork ?? subnetwork ?? "default", path);

/** GKE names the secondary ranges that it adds to a subnet, and removes them with the cluster. */
const ownRangeName = (path: string, use: string): string => `gke-${nameOf(path)}-${use}-${zoneOf(path)}`.slice(0, 63);

function settleVersion(next: GkeCluster, old: GkeCluster | undefined): void {
  if (old && next.initialClusterVersion === old.initialClusterVersion) return;
  const wanted = next.initialClusterVersion ?? (old ? undefined : "-");
  if (wanted === undefined) return;
  const named = { "-": `1.${VERSIONS.usual}`, latest: `1.${VERSIONS.newest}` }[wanted] ?? wanted;
  const [, minor, patch = "1", build = "1000"] = /^1\.(\d+)(?:\.(\d+)(?:-gke\.(\d+))?)?$/.exec(named) ?? [];
  if (!(Number(minor) >= VERSIONS.oldest && Number(minor) <= VERSIONS.newest)) {
    invalidArgument(`No valid versions with the prefix "${wanted}" found.`);
  }
  const step = old ? Number(minor) - Number(old.currentMasterVersion?.split(".")[1]) : 1;
  if (step > 1) invalidArgument(`Master cannot be upgraded to "${wanted}": cannot skip a minor version.`);
  if (step >= 0) next.currentMasterVersion = `1.${minor}.${patch}-gke.${build}`;
}

function checkAutoscaling(store: Store, { autoscaling }: GkeCluster, path: string): void {
  if (!autoscaling?.enableNodeAutoprovisioning) return;
  const types = (autoscaling.resourceLimits ?? []).map(({ resourceType = "" }) => resourceType);
  if (!types.includes("cpu") || !types.includes("memory")) {
    invalidArgument("Resource limits for cpu and memory must be set to enable node autoprovisioning.");
  }
  const unknown = types.find((type) => type !== "cpu" && type !== "memory" && !isAccelerator(type));
  if (unknown !== undefined) invalidArgument(`The resource type "${unknown}" is not supported.`);
  checkZones(autoscaling.autoprovisioningLocations ?? [], path);
  checkAccount(store, autoscaling.autoprovisioningNodePoolDefaults?.serviceAccount ?? "default");
}

function checkAccess(next: GkeCluster, path: string): void {
  const { enabled, cidrBlocks = [] } = next.masterAuthorizedNetworksConfig ?? {};
  for (const { cidrBlock = "" } of cidrBlocks) {
    const invalid = (why: string): never =>
      invalidArgument(`Invalid master authorized networks: "${cidrBlock}" ${why}.`);
    const range = parseRange(cidrBlock) ?? invalid("is not a valid CIDR block");
    if (next.privateClusterConfig?.enablePrivateEndpoint && !RESERVED_NETWORKS.some((each) => contains(each, range))) {
      invalid("is not a reserved network, which is required for private endpoints");
    }
  }
  if (cidrBlocks.length > 100) invalidArgument("There can be at most 100 master authorized networks.");
  if (next.privateClusterConfig?.enablePrivateEndpoint && !enabled) {
    invalidArgument("'enable_master_authorized_networks' should be enabled if private endpoint is enabled.");
  }
  const ownPool = `${projectOf(path).split(":").reverse().join(".")}.svc.id.goog`;
  if ((next.workloadIdentityConfig?.workloadPool ?? ownPool) !== ownPool) {
    invalidArgument(`Currently, the only supported workload pool is "${ownPool}".`);
  }
}

/** A range that is given by name must be in the subnet. One that is given as a CIDR, or not at all, is added to it. */
function allocateRanges(store: Store, next: GkeCluster, path: string): void {
  const subnet = structuredClone(need<Subnetwork>(store, subnetOf(next, path)));
  const ranges = (subnet.secondaryIpRanges ??= []);
  const master = next.privateClusterConfig?.masterIpv4CidrBlock;
  const inNetwork = all<Subnetwork>(store, "subnetworks").filter(({ body }) => body.network === subnet.network);
  const isFree = (cidr: string, ...more: (string | undefined)[]): boolean => {
    const taken = [...inNetwork.map(({ body }) => body), subnet].flatMap((each) => [
      each,
      ...(each.secondaryIpRanges ?? []),
    ]);
    const range = parseRange(cidr) ?? invalidArgument(`"${cidr}" is not a valid CIDR block.`);
    const others = [...taken.map(({ ipCidrRange }) => ipCidrRange), ...more].flatMap(
      (each) => parseRange(each ?? "") ?? [],
    );
    return !others.some((other) => overlap(other, range));
  };
  if (master && !(master.endsWith("/28") && isFree(master))) {
    invalidArgument(`The given master_ipv4_cidr ${master} must be a /28 that overlaps no existing network.`);
  }
  const policy = (next.ipAllocationPolicy = { ...next.ipAllocationPolicy, useIpAliases: true } as Record<
    string,
    string | boolean | undefined
  >);
  const blocks = Array.from({ length: 64 }, (_, index) => `${numberToAddress(10 * 2 ** 24 + index * 2 ** 18)}/14`);
  const before = ranges.length;
  for (const [key, use] of [
    ["cluster", "pods"],
    ["services", "services"],
  ] as const) {
    const [nameKey, blockKey] = [`${key}SecondaryRangeName`, `${key}Ipv4CidrBlock`];
    if (policy[nameKey]) {
      const named = ranges.find(({ rangeName }) => rangeName === policy[nameKey]);
      policy[blockKey] =
        named?.ipCidrRange ?? invalidArgument(`Secondary range "${policy[nameKey]}" not found in ${subnet.name}.`);
    } else if (use === "services" && !policy[blockKey]) {
      policy[blockKey] = MANAGED_SERVICES;
    } else {
      const cidr = String((policy[blockKey] ??= blocks.find((block) => isFree(block, master))));
      if (!isFree(cidr, master)) invalidArgument(`Requested CIDR ${cidr} for ${use} is not available in the network.`);
      ranges.push({ rangeName: (policy[nameKey] = ownRangeName(path, use)), ipCidrRange: cidr });
    }
  }
  if (ranges.length > before) updateResource(store, subnetOf(next, path), { ...subnet });
}

function acceptNew(store: Store, next: GkeCluster, path: string): void {
  const location = zoneOf(path);
  const joined = { network: next.network, subnetwork: next.subnetwork };
  const subnet = joinSubnet(store, joined, path);
  Object.assign(next, {
    networkConfig: { network: pathOf(joined.network ?? ""), subnetwork: subnet },
    network: nameOf(joined.network ?? ""),
    subnetwork: nameOf(subnet),
    location,
    locations: ZONE.test(location)
      ? [location, ...(next.locations ?? [])]
      : (next.locations ?? zonesIn(location).slice(0, 3)),
    releaseChannel: next.releaseChannel ?? { channel: "REGULAR" },
    id: randomDigits(19),
    selfLink: `https://container.googleapis.com/v1/${path}`,
    createTime: new Date().toISOString(),
    status: "RUNNING",
    endpoint: new AddressPool(
      store,
      path,
      next.privateClusterConfig?.enablePrivateEndpoint ? subnet : undefined,
    ).take(),
    masterAuth: { clusterCaCertificate: Buffer.from(`Stands for the certificate of ${path}`).toString("base64") },
  });
  allocateRanges(store, next, path);
}

export const gkeCluster: Kind<GkeCluster> = {
  service: "container",
  paths: ["locations/*/clusters/*"],
  names: GKE_NAME,
  immutable: ["networkConfig", "ipAllocationPolicy", "privateClusterConfig.masterIpv4CidrBlock"],
  accept(store, next, { path, old }) {
    if (!old) acceptNew(store, next, path);
    checkZones(next.locations ?? [], path);
    checkLabels(next.resourceLabels, "resourceLabels");
    oneOf(next.releaseChannel?.channel, ["UNSPECIFIED", "RAPID", "REGULAR", "STABLE", "EXTENDED"], "releaseChannel");
    settleVersion(next, old);
    checkAccess(next, path);
    checkAutoscaling(store, next, path);
  },
  settle(store, { initialNodeCount, nodeConfig: config }, { path, old }) {
    if (!old && initialNodeCount) insertResource(store, `${path}/nodePools/default-pool`, { initialNodeCount, config });
  },
  uses: (body, path) => [
    subnetOf(body, path),
    networkPath(body.networkConfig?.network ?? body.network ?? "default", path),
  ],
  remains: ({ networkConfig, subnetwork }) => ({ networkConfig, subnetwork }),
  release(store, remains, path) {
    const own = ["pods", "services"].map((use) => ownRangeName(path, use));
    if (!store.get(subnetOf(remains, path))) return;
    amend<Subnetwork>(store, subnetOf(remains, path), (subnet) => {
      const left = subnet.secondaryIpRanges?.filter(({ rangeName = "" }) => !own.includes(rangeName));
      subnet.secondaryIpRanges = left?.length ? left : undefined;
    });
  },
  view: (store, body, path) => ({
    status: "RUNNING",
    ...body,
    nodePools: all(store, "nodePools", `${path}/`).map((pool) => pool.body),
  }),
};
