import { type Problem, problem } from "../../components/cloud/error-classes";
import { isStopped } from "../../components/cloud/stopped";
import {
  ClusterOperations,
  type ControlPlaneStatus,
  type NodeState,
  type OperationsOptions,
  type PoolStatus,
  type RayStatus,
} from "../../components/operations";
import { openSession } from "../../components/clouds";
import { headOf, headProblem, START_IT } from "../../components/operations/power-state";
import { diagnosePools } from "../../components/preflight/diagnose";
import type { ClusterSpec } from "../../components/spec";
import { formatRunningCost, runningCost, type RunningCost } from "../cost/running";
import { NO_CLUSTER } from "../stack";
import { formatTable } from "../table";
import { configuredSpec } from "./configured";
import { type Deployments, readDeployments, withResourcesLeft } from "./deployments";
import type { OperationFlags } from "./flags";
import { configuredRecord, openStack } from "./open";
import { askRay, formatRay } from "./ray-report";

export interface StatusReport {
  cluster: string;
  cloud: string;
  region: string;
  deployments: Deployments;
  /** Absent for a cluster that has none. */
  head?: NodeState | "missing";
  /** Only on GKE. */
  controlPlane?: ControlPlaneStatus;
  pools: PoolStatus[];
  /** Whether its machines are stopped, as by `muster stop`. */
  stopped?: boolean;
  /** Absent where the cluster has no Ray, or Ray could not be asked. */
  ray?: RayStatus;
  /** What the machines cost as they stand. Absent where prices are off. */
  cost?: RunningCost;
  /** Those of the head and of Ray. A pool has its own. */
  problems?: NamedProblem[];
}

export interface NamedProblem extends Problem {
  /** `head`, `ray`, or the name of a node or of a pool. */
  subject: string;
}

/** An update that the preview's checks stopped never reached the cloud, so only those checks can tell the cause. */
async function withDiagnoses(
  pools: PoolStatus[],
  spec: ClusterSpec,
  options: OperationsOptions,
): Promise<PoolStatus[]> {
  const isUnexplained = (pool: PoolStatus): boolean => pool.problem?.class === "other";
  if (!pools.some(isUnexplained)) return pools;
  const diagnoses = await diagnosePools(spec, openSession(spec.cloud, options));
  return pools.map((pool) => {
    const found = isUnexplained(pool) ? diagnoses.get(pool.name) : undefined;
    return found ? { ...pool, problem: problem(found.class, found.message) } : pool;
  });
}

export async function readStatus(flags: OperationFlags): Promise<StatusReport> {
  const [stack, history] = await Promise.all([openStack(flags), readDeployments(flags)]);
  const { config, deployed, options, isEmpty, runsRay } = stack;
  const deployments = isEmpty ? history : withResourcesLeft(history);
  const spec = await configuredSpec(config, deployed, options);
  const record = spec ? configuredRecord(spec, stack) : deployed;
  if (!record || (isEmpty && !deployments.last)) throw new Error(NO_CLUSTER);
  const { clusterName: cluster, cloud, region } = record;
  const report = { cluster, cloud, region, deployments };
  const operations = new ClusterOperations(record, options);
  const nodes = await operations.nodes();
  if (isEmpty && deployments.last?.kind === "destroy" && nodes.length === 0) return { ...report, pools: [] };

  const pools = await operations.pools();
  const wantsHead = spec ? spec.head !== undefined : "headPrivateIp" in record;
  const [head, stopped] = [headOf(nodes), isStopped(nodes)];
  // An update that failed before it made the head has said why.
  const ofHead = wantsHead && !stopped && (head || deployed) ? headProblem(head) : undefined;
  const ofRay = runsRay && head && !ofHead && !stopped ? await askRay(operations, flags) : { problems: [] };
  return {
    ...report,
    head: wantsHead ? (head?.state ?? "missing") : undefined,
    controlPlane: await operations.controlPlane(),
    pools: spec && !stopped ? await withDiagnoses(pools, spec, options) : pools,
    stopped,
    cost: await runningCost(stack, nodes),
    ...ofRay,
    ...(ofHead && { problems: [{ subject: "head", ...ofHead }] }),
  };
}

function formatControlPlane({ state, version, messages }: ControlPlaneStatus): string {
  return [`GKE control plane: ${state}${version ? `, version ${version}` : ""}`, ...messages].join("\n  ");
}

export function formatStatus(report: StatusReport): string {
  const { cluster, cloud, region, deployments, head, controlPlane, pools, stopped, ray, cost } = report;
  const { last, started, failed } = deployments;
  const outcome = last ? `${last.kind} ${last.result}, ${last.endTime ?? last.startTime}` : "none on record";
  const heading = [
    `Cluster ${cluster} (${cloud}, ${region})`,
    `Last deployment: ${outcome} (${started} started, ${failed} failed)`,
    ...(last?.result === "incomplete" ? ["The state still holds resources. Run `pulumi destroy` again."] : []),
    ...(head ? [`Head: ${head}`] : []),
    ...(stopped ? [`The cluster is stopped. ${START_IT}`] : []),
    ...(ray ? formatRay(ray) : []),
    ...(controlPlane ? [formatControlPlane(controlPlane)] : []),
    ...(cost ? [formatRunningCost("Cost now", cost)] : []),
  ].join("\n");
  const table = formatTable(
    ["POOL", "WANTED", "ACTUAL", "ADDED-BY-RAY", "MAX", "PROBLEM"],
    pools.map((pool) => [
      pool.name,
      pool.wanted,
      pool.actual,
      pool.addedByRay,
      pool.max,
      pool.problem && (stopped ? "stopped" : pool.problem.class),
    ]),
  );
  const ofPools = pools.flatMap(({ name, problem }) => (problem && !stopped ? { subject: name, ...problem } : []));
  const problems = [...(report.problems ?? []), ...ofPools].map(
    ({ subject, message, remedy }) => `${subject}: ${message}\n  ${remedy}`,
  );
  const expiries = pools.flatMap(({ name, endsAt }) => (endsAt ? `${name}: its first node expires at ${endsAt}.` : []));
  return [heading, ...(pools.length > 0 ? [table] : []), ...expiries, ...problems].join("\n\n");
}
