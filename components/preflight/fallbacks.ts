// Where a stock-out has moved a group. The nodes record it in a tag, so they stay for as long as the spec allows it.
import { type CloudFacts, type Deployed, isKnown } from "../cloud/facts";
import type { Stock } from "../cloud/stock";
import type { ClusterSpec, NodeSpec, PoolSpec } from "../spec";
import { imageOnSize } from "../spec/default-image";
import { shortHash } from "../spec/names";
import { isPool, type NodeGroup, nodeGroups } from "../spec/node-groups";
import { candidateSizes, machinesOf, poolTagOf } from "./memory";

const FALLBACK_TAG = "muster-fallback";
const [AS_WRITTEN, ON_DEMAND] = ["same", "on-demand"];

/** What is absent is as the spec has it. */
export interface Fallback {
  size?: string;
  zone?: string;
  onDemand?: boolean;
}

/** By pool, with the head under undefined. */
export type Fallbacks = Map<string | undefined, Fallback>;

/** The groups that `up` makes nodes for, and that nothing binds to one place. */
export function movableGroups(spec: ClusterSpec): NodeGroup[] {
  return nodeGroups(spec).filter(({ node }) => {
    // Flex-start waits in a queue, which a move would leave.
    const { tpu, reservation, provisioningModel } = node.gcp;
    const isBound = node.dedicatedHost !== undefined || tpu || reservation?.use === "specific" || provisioningModel;
    return !isBound && (!isPool(node) || (node.count > 0 && node.sizedBy !== "external"));
  });
}

export function listsFallbacks({ zones, fallbackSizes, spot, fallbackToOnDemand }: NodeSpec): boolean {
  return (Array.isArray(zones) && zones.length > 1) || fallbackSizes.length > 0 || (spot && !!fallbackToOnDemand);
}

/** Changes with `size`, which ends the fallback, but not when `fallbackSizes` grows. */
const sizeMark = (node: NodeSpec, size: string): string => shortHash(JSON.stringify([node.size, size]));

export function withFallback(spec: ClusterSpec, node: NodeSpec, { size, zone, onDemand }: Fallback): NodeSpec {
  if (size === undefined && zone === undefined && !onDemand) return node;
  const parts = [size && sizeMark(node, size), zone, onDemand && ON_DEMAND].map((part) => part || AS_WRITTEN);
  return {
    ...node,
    ...(size !== undefined && { size, fallbackSizes: [], image: imageOnSize(spec, node, size) }),
    ...(zone !== undefined && { zones: [zone] }),
    ...(onDemand && { spot: false }),
    tags: { ...node.tags, [FALLBACK_TAG]: parts.join("_") },
  };
}

export function withFallbacks<Spec extends ClusterSpec>(spec: Spec, fallbacks: Fallbacks, stock?: Stock): Spec {
  const hasHeadMoved = fallbacks.get(undefined)?.zone !== undefined;
  const settle = (group: NodeGroup): NodeSpec => {
    const node = withFallback(spec, group.node, fallbacks.get(group.pool) ?? {});
    // On GCP a pool that names no zone takes the head's. It may run there already, so it does not follow the head.
    const zones = hasHeadMoved && !Array.isArray(node.zones) ? stock?.zonesOf(group) : undefined;
    return zones?.length ? { ...node, zones } : node;
  };
  const nodes = new Map(nodeGroups(spec).map((group) => [group.pool, settle(group)]));
  const pools = Object.fromEntries(Object.keys(spec.pools).map((name) => [name, nodes.get(name) as PoolSpec]));
  return { ...spec, head: nodes.get(undefined), pools };
}

/** Data disks outlast their machine, and hold its successor in their zone. */
function recordOf(spec: ClusterSpec, group: NodeGroup, { machines, disks }: Deployed): string | undefined {
  const fixed = machinesOf(spec, group, machines).filter(({ kind }) => kind !== "ray");
  const holders = fixed.length > 0 ? fixed : disks.filter(({ pool }) => pool === poolTagOf(spec, group));
  return holders.map(({ tags }) => tags?.[FALLBACK_TAG]).find(Boolean);
}

/** Size, zone and on-demand are each kept or dropped alone, so that a new size leaves the nodes in their zone. */
export function rememberedFallbacks(spec: ClusterSpec, { deployed, stock }: CloudFacts): Fallbacks {
  if (!stock || !isKnown(deployed)) return new Map();
  const remembered = (group: NodeGroup): Fallback => {
    const { node } = group;
    const [mark, zone = AS_WRITTEN, market] = recordOf(spec, group, deployed)?.split("_") ?? [];
    const isAllowed = Array.isArray(node.zones) ? node.zones.includes(zone) : stock.zonesOf(group).length > 0;
    return {
      size: candidateSizes(node).find((size) => sizeMark(node, size) === mark),
      zone: zone !== AS_WRITTEN && isAllowed ? zone : undefined,
      onDemand: market === ON_DEMAND && node.spot && node.fallbackToOnDemand,
    };
  };
  return new Map(nodeGroups(spec).map((group) => [group.pool, remembered(group)]));
}
