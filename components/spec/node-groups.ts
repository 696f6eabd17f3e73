// Who owns which nodes: Pulumi has `count` of each pool, and Ray's autoscaler has the rest, with all TPU workers.
import type { ClusterSpec, NodeSpec, PoolSpec, RaySpec } from "./types";

export interface RayRange {
  min: number;
  max: number;
}

type Limits = Pick<ClusterSpec, "pools"> & { ray?: Pick<RaySpec, "maxWorkers"> };

/** The head, or one pool. */
export interface NodeGroup {
  /** Where it stands in the spec. */
  path: string[];
  /** Absent for the head. */
  pool?: string;
  node: NodeSpec;
}

/** By name, so that the order does not depend on how the spec lists them. */
export function sortedEntries<T>(byName: Record<string, T>): [string, T][] {
  return Object.entries(byName).sort(([a], [b]) => (a < b ? -1 : 1));
}

export function nodeGroups({ head, pools }: Pick<ClusterSpec, "head" | "pools">): NodeGroup[] {
  const workers = sortedEntries(pools).map(([pool, node]) => ({ path: ["pools", pool], pool, node }));
  return head ? [{ path: ["head"], node: head }, ...workers] : workers;
}

export function isPool(node: NodeSpec): node is PoolSpec {
  return "count" in node;
}

/** Whether the nodes are members of a scale set or an instance group. */
export function isScaleSet(node: NodeSpec): boolean {
  return isPool(node) && node.kind === "scaleSet";
}

/** Each size that a node may get, in the order in which they are tried. */
export function sizesOf({ size, fallbackSizes }: Pick<NodeSpec, "size" | "fallbackSizes">): string[] {
  return [size, ...fallbackSizes];
}

/** The nodes that Pulumi makes. Ray launches all TPU workers. */
export function fixedCount(pool: PoolSpec): number {
  return pool.gcp.tpu ? 0 : pool.count;
}

export function fixedWorkers(spec: Pick<ClusterSpec, "pools">): number {
  return Object.values(spec.pools).reduce((sum, pool) => sum + fixedCount(pool), 0);
}

/** How many nodes of a pool Ray's autoscaler must and may launch. */
export function rayRange(spec: Limits, pool: PoolSpec, fixed = fixedWorkers(spec)): RayRange {
  if (!spec.ray || pool.sizedBy === "external") return { min: 0, max: 0 };
  const room = Math.max(0, spec.ray.maxWorkers - fixed);
  return { min: pool.count - fixedCount(pool), max: Math.min(room, pool.max - fixedCount(pool)) };
}

/** The pools in which Ray's autoscaler may launch nodes. With none, the head needs no cloud role. */
export function elasticPools(spec: Limits): [string, PoolSpec][] {
  const fixed = fixedWorkers(spec);
  return sortedEntries(spec.pools).filter(([, pool]) => rayRange(spec, pool, fixed).max > 0);
}

/** Whether any node of the group can ever exist. */
export function canHaveNodes(node: NodeSpec): boolean {
  return !isPool(node) || node.max > 0;
}

export function groupsWithNodes(spec: ClusterSpec): NodeGroup[] {
  return nodeGroups(spec).filter(({ node }) => canHaveNodes(node));
}
