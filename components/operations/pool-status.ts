import { classifyCloudError, type Problem, problem } from "../cloud/error-classes";
import { CloudError } from "../cloud/errors";
import type { CloudOperations, ClusterNode, PoolRecord } from "../cloud/operations";
import { isDown, isStopped } from "../cloud/stopped";
import { START_IT } from "./power-state";

export interface PoolStatus {
  name: string;
  kind: PoolRecord["kind"];
  sizedBy: PoolRecord["sizedBy"];
  /** The pool's `count`, or the size that an outside autoscaler has asked for. */
  wanted: number;
  /** How many of those are running. */
  actual: number;
  /** The running nodes that Ray's autoscaler has added to them. */
  addedByRay: number;
  max: number;
  /** When the first of its running nodes reaches its time limit. */
  endsAt?: string;
  /** Present when `actual` is under `wanted`. */
  problem?: Problem;
}

function summarise(nodes: ClusterNode[], wanted: number): string {
  const states = [...new Set(nodes.map(({ state }) => state))].filter((state) => state !== "running");
  const counts = states.map((state) => `${nodes.filter((node) => node.state === state).length} ${state}`);
  return [...counts, ...(nodes.length < wanted ? [`${wanted - nodes.length} missing`] : [])].join(", ");
}

/** For a shortfall whose cause has no class. */
function remedyFor({ tpu, sizedBy }: PoolRecord, nodes: ClusterNode[], wanted: number): string {
  const has = (...states: string[]): boolean => nodes.some(({ state }) => states.includes(state));
  if (has("unknown")) return "To see whether a machine runs, you need the right to read its instance view.";
  if (tpu) return "Ray's autoscaler launches this pool's nodes, and `muster logs --autoscaler` says how that goes.";
  const remedies = [
    nodes.some(({ state }) => isDown(state)) && START_IT,
    has("failed") && "Run `muster start` to try a failed node again, or see `muster logs NODE`.",
    has("starting") && "Wait for the nodes that are starting.",
    (nodes.length < wanted || has("deleting")) &&
      (sizedBy === "external"
        ? "The pool's own autoscaler has asked for more nodes, so wait for the cloud to make them."
        : "Run `pulumi up --refresh`, which restores missing nodes or shows the cloud's error."),
  ];
  return remedies.filter(Boolean).join(" ");
}

/** Not everyone may read the cloud's log, and the report can do without it. */
function ignoreCloudError(error: unknown): undefined {
  if (error instanceof CloudError) return undefined;
  throw error;
}

async function explain(
  cloud: CloudOperations,
  name: string,
  pool: PoolRecord,
  nodes: ClusterNode[],
  wanted: number,
): Promise<Problem> {
  const ofNodes = nodes.flatMap(({ state, failure }) => (state === "running" ? [] : (failure ?? [])));
  // A group's errors may be old, so they explain only a node that was never made.
  const made = nodes.filter(({ state }) => !["starting", "failed", "deleting"].includes(state));
  const ofGroup = pool.groupId !== undefined && made.length < wanted ? await cloud.groupFailures(pool.groupId) : [];
  const problems = [...ofNodes, ...ofGroup.slice(0, 1)].map(classifyCloudError);
  const classed = problems.find((found) => found.class !== "other");
  if (classed) return classed;
  const refusal = nodes.length < wanted ? await cloud.refusal(name, nodes).catch(ignoreCloudError) : undefined;
  const found = refusal ? classifyCloudError(refusal) : (problems[0] ?? problem("other", summarise(nodes, wanted)));
  return found.class === "other" ? { ...found, remedy: remedyFor(pool, nodes, wanted) } : found;
}

export async function poolStatus(
  cloud: CloudOperations,
  name: string,
  pool: PoolRecord,
  allNodes: ClusterNode[],
): Promise<PoolStatus> {
  const { kind, sizedBy, count, max, groupId, tpu } = pool;
  const asked = sizedBy === "external" && groupId !== undefined ? await cloud.groupSize(groupId) : undefined;
  const wanted = asked ?? count;
  const nodes = allNodes.filter((node) => node.pool === name);
  const counted = nodes.filter(({ owner }) => tpu || owner === "pulumi");
  const running = (among: ClusterNode[]): number => among.filter(({ state }) => state === "running").length;
  const actual = tpu ? Math.min(wanted, running(counted)) : running(counted);
  const [endsAt] = nodes.flatMap((node) => node.endsAt ?? []).sort();
  const status = {
    name,
    kind,
    sizedBy,
    wanted,
    actual,
    addedByRay: running(nodes) - actual,
    max,
    ...(endsAt && { endsAt }),
  };
  if (actual >= wanted) return status;
  const ofRequest = pool.flexStart && groupId ? await cloud.flexStartProblem?.(groupId, counted.length) : undefined;
  if (ofRequest) return { ...status, problem: ofRequest };
  if (isStopped(allNodes))
    return { ...status, problem: { class: "other", message: summarise(counted, wanted), remedy: START_IT } };
  return { ...status, problem: await explain(cloud, name, pool, counted, wanted) };
}
