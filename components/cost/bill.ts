// What a cluster is charged for, and how many of each. It holds no price, so it changes only when the spec does.
import type { BillingRules, Charge } from "../cloud/prices";
import { fixedCount, fixedWorkers, isPool, nodeGroups, rayRange } from "../spec/node-groups";
import { storageOf } from "../spec/storage";
import type { Cloud, ClusterSpec, PoolSpec } from "../spec/types";

/** Nodes that are charged alike. A pool has two such sets where Ray launches some of its nodes. */
export interface NodeSet {
  /** Absent for the head. */
  pool?: string;
  byRay?: true;
  count: number;
  max: number;
  /** For each node. */
  charges: Charge[];
}

export interface Bill {
  cloud: Cloud;
  region: string;
  nodes: NodeSet[];
  /** The most nodes that Ray may launch in all pools together. */
  rayRoom: number;
  shared: Charge[];
}

export const ALWAYS_LEFT_OUT = ["traffic", "disk operations", "licences of images", "discounts and credits", "tax"];

function setsOfPool(spec: ClusterSpec, rules: BillingRules, pool: string, node: PoolSpec, fixed: number): NodeSet[] {
  const count = fixedCount(node);
  const rayDecides = spec.ray !== undefined && node.sizedBy !== "external";
  const ray = rayRange(spec, node, fixed);
  const own = rules.node(spec, node, node.kind === "vms" ? "single" : "group");
  return [
    { pool, count, max: rayDecides ? count : node.max, charges: own },
    { pool, byRay: true, count: Math.min(ray.min, ray.max), max: ray.max, charges: rules.node(spec, node, "ray") },
  ];
}

function sharesOf(spec: ClusterSpec): Charge[] {
  return storageOf(spec).flatMap(({ name, sizeGiB, keep }): Charge[] => {
    if (sizeGiB === undefined) return [];
    const product = { kind: "storage", sizeGiB } as const;
    return [{ name: `share ${name}, ${sizeGiB} GiB`, product, outlastsStop: true, isKept: keep }];
  });
}

export function billOf(spec: ClusterSpec, rules: BillingRules): Bill {
  const fixed = fixedWorkers(spec);
  const nodes = nodeGroups(spec).flatMap(({ pool = "", node }): NodeSet[] =>
    isPool(node)
      ? setsOfPool(spec, rules, pool, node, fixed)
      : [{ count: 1, max: 1, charges: rules.node(spec, node, "single") }],
  );
  return {
    cloud: spec.cloud,
    region: spec.region,
    nodes: nodes.filter(({ max }) => max > 0),
    rayRoom: Math.max(0, (spec.ray?.maxWorkers ?? 0) - fixed),
    shared: [...rules.shared(spec), ...sharesOf(spec)],
  };
}

export function chargesOf({ nodes, shared }: Bill): Charge[] {
  return [...nodes.flatMap(({ charges }) => charges), ...shared];
}

export function leftOutOf(spec: ClusterSpec, rules: BillingRules): string[] {
  const hasFallbacks = nodeGroups(spec).some(({ node }) => node.fallbackSizes.length > 0 || node.fallbackToOnDemand);
  const buckets = storageOf(spec).filter(({ kind, existing }) => kind === "bucket" && existing === undefined);
  return [
    ...ALWAYS_LEFT_OUT,
    ...buckets.map(({ name }) => `objects stored in the bucket ${name}`),
    ...rules.leftOut(spec),
    ...(hasFallbacks ? ["a later move to a fallback size or to on-demand nodes"] : []),
  ];
}
