// The networks and placement policies that `fabric` and `placement` stand for. A changed name replaces a pool.
import { isAddressRange, rangesOverlap } from "../addresses";
import { resourceName, shortHash } from "../names";
import { isPool, sortedEntries } from "../node-groups";
import type { GcpClusterSpec, NodeSpec, PoolSpec } from "../types";
import { isFlexStart } from "./capacity";
import { gcpFabricOf } from "./fabrics";
import { gcpZones, parseSubnet, subnetPath } from "./names";

export interface FabricNetwork {
  /** Tells it from the cluster's others. */
  key: string;
  name: string;
  mtu: number;
  /** Of an RDMA network: the one zone whose machines can join it. */
  rdmaZone?: string;
  subnets: { name: string; addressRange: string }[];
}

export interface Interconnect {
  networks: FabricNetwork[];
  /** The names of the compact placement policies, by pool. */
  policies: Record<string, string>;
  /** With each node's interfaces and policy spelled out, as paths. */
  spec: GcpClusterSpec;
}

/** A node's subnets may not overlap, so the fabric takes the first of these that the cluster's leaves free. */
const ADDRESS_BLOCKS = ["192.168", "172.24"];
const POLICY =
  /^(?:(?:(?:https:\/\/\S+\/)?projects\/([^/]+)\/)?regions\/([^/]+)\/resourcePolicies\/)?([a-z][a-z0-9-]*)$/;

/** Reads a policy's URL, its path with or without the project, or its bare name. */
export function policyPath(text: string, home: { project: string; region: string }): string | undefined {
  const [, project = home.project, region = home.region, name] = POLICY.exec(text) ?? [];
  return name && `projects/${project}/regions/${region}/resourcePolicies/${name}`;
}

/** The setting that already decides where a pool's nodes go. Google refuses a compact policy beside it. */
export function placedBy(pool: PoolSpec): string | undefined {
  if (pool.gcp.resourcePolicy !== undefined) return "gcp.resourcePolicy";
  if (pool.gcp.reservation?.use === "specific") return "their reservation";
  if (pool.dedicatedHost !== undefined) return "dedicatedHost";
  return isFlexStart(pool) ? "flex-start" : undefined;
}

export const isCompact = (pool: PoolSpec): boolean =>
  Boolean(pool.fabric || pool.placement === "compact") && placedBy(pool) === undefined;

function freeBlock(clusterRange: string): string | undefined {
  return ADDRESS_BLOCKS.find(
    (block) => !isAddressRange(clusterRange) || !rangesOverlap(`${block}.0.0/16`, clusterRange),
  );
}

/** In the order of a node's interfaces. Pools whose sizes have one kind of fabric get the same networks. */
function networksOf(spec: GcpClusterSpec, node: NodeSpec, clusterRange: string): FabricNetwork[] {
  const fabric = isPool(node) && node.fabric ? gcpFabricOf(node.size) : undefined;
  if (!fabric) return [];
  const { kind, gvnics, rdmaNics, mtu } = fabric;
  const [block, [zone]] = [freeBlock(clusterRange), gcpZones(spec, node)];
  // A subnet in use cannot change, so another region or block gives new names, and the old networks go last.
  const nameOf = (key: string): string => `${resourceName(spec, key, 56)}-${shortHash(`${spec.region} ${block}`)}`;
  const rangeOf = (nic: number): string => `${block}.${16 * nic}.0/20`;
  const networks = Array.from({ length: gvnics }, (_, index): FabricNetwork => {
    const key = `${kind}-${index + 1}`;
    return { key, name: nameOf(key), mtu, subnets: [{ name: nameOf(key), addressRange: rangeOf(index + 1) }] };
  });
  if (rdmaNics === 0) return networks;
  const key = `rdma-${zone?.slice(spec.region.length + 1)}`;
  const subnets = Array.from({ length: rdmaNics }, (_, index) => ({
    name: nameOf(`${key}-${index + 1}`),
    addressRange: rangeOf(gvnics + index + 1),
  }));
  return [...networks, { key, name: nameOf(key), mtu, rdmaZone: zone, subnets }];
}

/** `clusterRange` is that of the cluster's subnet. */
export function interconnectOf(spec: GcpClusterSpec, project: string, clusterRange: string): Interconnect {
  const home = { project, region: spec.region };
  const networks = new Map<string, FabricNetwork>();
  const compact = sortedEntries(spec.pools).filter(([, pool]) => isCompact(pool));
  const policies = Object.fromEntries(compact.map(([name]) => [name, resourceName(spec, `compact-${name}`)]));

  function connect<Node extends NodeSpec>(node: Node, policy = node.gcp.resourcePolicy): Node {
    const ofFabric = networksOf(spec, node, clusterRange);
    for (const network of ofFabric) networks.set(network.key, network);
    const fabricInterfaces = ofFabric.flatMap(({ subnets, rdmaZone }) =>
      subnets.map(({ name }) => ({ subnet: name, nicType: rdmaZone ? "MRDMA" : "GVNIC" })),
    );
    const extraInterfaces = [...fabricInterfaces, ...(node.gcp.extraInterfaces ?? [])].map((nic) => {
      const place = parseSubnet(nic.subnet, home);
      return { ...nic, subnet: place ? subnetPath(place) : nic.subnet };
    });
    const nicType = node.gcp.nicType ?? (ofFabric.length > 0 ? "GVNIC" : undefined);
    return {
      ...node,
      gcp: { ...node.gcp, nicType, extraInterfaces, resourcePolicy: policy && policyPath(policy, home) },
    };
  }

  const pools = Object.entries(spec.pools).map(([name, pool]) => [
    name,
    connect(pool, isCompact(pool) ? policies[name] : undefined),
  ]);
  const connected = { ...spec, head: spec.head && connect(spec.head), pools: Object.fromEntries(pools) };
  return { networks: [...networks.values()], policies, spec: connected };
}
