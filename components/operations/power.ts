// Stops and starts a cluster. Each step goes by a new listing, so either can be run again after an interruption.
import type { Problem } from "../cloud/error-classes";
import {
  type CloudPower,
  type ClusterNode,
  type ClusterRecord,
  OperationRefused,
  PartsLeft,
} from "../cloud/operations";
import { isMarkedToKeep } from "../cloud/ownership";
import { ID_TAG } from "../spec/tags";
import { headOf } from "./power-state";
import { carryOut, isInTransit, type PowerFailure, type Step, type StepContext, throwFailures } from "./power-steps";

export interface PowerContext extends StepContext {
  cluster: ClusterRecord;
  power: CloudPower;
}

export interface StopPlan {
  /** The head and the fixed workers that still bill. Their disks, names and static addresses stay, and go on billing. */
  stops: ClusterNode[];
  /** The workers that Ray launched. */
  deletes: ClusterNode[];
  /** The machines that go on billing. */
  leaves: { node: ClusterNode; reason: string; remedy: string }[];
  /** Those that are stopped already. */
  stopped: ClusterNode[];
}

function refuseOnGke({ gkeClusterId }: ClusterRecord): void {
  if (!gkeClusterId) return;
  throw new OperationRefused(
    "GKE repairs a stopped node, and its control plane always bills, so a GKE cluster cannot be stopped or started. " +
      "Set each pool's count and max to 0 and run `pulumi up`, or run `pulumi destroy`.",
  );
}

function reasonToLeave({
  name,
  pool,
  owner,
  tags,
  cannotStop,
}: ClusterNode): { reason: string; remedy: string } | undefined {
  if (owner === "ray" && !(ID_TAG in tags)) {
    return { reason: "it lacks this cluster's tags, so `ray up` may have made it", remedy: "Delete it by hand." };
  }
  const reason = owner === "ray" && isMarkedToKeep(tags) ? "it is marked to keep" : cannotStop;
  const remedy =
    owner === "ray"
      ? `\`muster remove ${name} --yes\` deletes it.`
      : `To delete it, lower the count of the pool ${pool} before you stop.`;
  return reason === undefined ? undefined : { reason, remedy };
}

export function planStop(cluster: ClusterRecord, nodes: ClusterNode[]): StopPlan {
  refuseOnGke(cluster);
  const head = headOf(nodes);
  if (head?.cannotStop) {
    throw new OperationRefused(
      `The head cannot be stopped: ${head.cannotStop}. It would launch again what is deleted, so run \`pulumi destroy\`.`,
    );
  }
  const plan: StopPlan = { stops: [], deletes: [], leaves: [], stopped: [] };
  for (const node of nodes.filter(({ state }) => state !== "deleting")) {
    const objection = reasonToLeave(node);
    if (node.owner === "ray" && !objection) plan.deletes.push(node);
    else if (node.state === "stopped" && !node.isAllocated) plan.stopped.push(node);
    else if (objection) plan.leaves.push({ node, ...objection });
    else plan.stops.push(node);
  }
  return plan;
}

function only(role: "head" | "workers", step: Step): Step {
  return {
    ...step,
    pending: (nodes) => step.pending(nodes).filter(({ pool }) => (pool === null) === (role === "head")),
  };
}

/** No later listing shows a worker whose machine has gone, so what it leaves is noted here. */
async function deleteWorker(power: CloudPower, node: ClusterNode, leftovers: PowerFailure[]): Promise<void> {
  await power.deleteWorker(node).catch((error: unknown) => {
    if (!(error instanceof PartsLeft)) throw error;
    const remedy =
      "The machine is gone, but its disk or address still bills. " +
      "`muster sweep --yes` deletes them once they are older than cleanup.graceMinutes.";
    leftovers.push({ nodes: [node.name], class: "other", message: error.message, remedy });
  });
}

/** Resolves to what it did. Ray's workers go last, since a launch that the head began may end after the head has. */
export async function stopCluster(context: PowerContext): Promise<StopPlan> {
  const { cluster, power } = context;
  const remedy = (): string => "It still bills. Run `muster stop --yes` again.";
  const stopping: Step = {
    doing: "Stopping",
    pending: (nodes) => planStop(cluster, nodes).stops,
    mustWait: isInTransit,
    act: (nodes) => power.stop(nodes),
    remedy,
  };
  const { stopped } = planStop(cluster, await context.list());
  const head = await carryOut(context, only("head", stopping));
  throwFailures(head);
  const workers = await carryOut(context, only("workers", stopping));
  const leftovers: PowerFailure[] = [];
  const elastic = await carryOut(context, {
    doing: "Deleting",
    pending: (nodes) => planStop(cluster, nodes).deletes,
    mustWait: () => false,
    act: async (nodes) => void (await Promise.all(nodes.map((node) => deleteWorker(power, node, leftovers)))),
    remedy,
  });
  throwFailures(workers, elastic, { done: [], failures: leftovers });
  const { leaves } = planStop(cluster, await context.list());
  return { stops: [...head.done, ...workers.done], deletes: elastic.done, leaves, stopped };
}

/** A stopped machine stays in its zone, so the usual remedies for a stock-out do not fit. */
function remedyOnStart(problem: Problem, [node]: ClusterNode[]): string {
  const again = "Run `muster start` again";
  if (problem.class === "quota") return `Ask the cloud for more quota, or free some. ${again}.`;
  if (problem.class === "other" || problem.class === "throttling") return `${again}.`;
  return node?.pool === null
    ? `Nothing else was started. ${again} later, or give the head another size: see "A stock-out" in docs/runbook.md of the pulumi-muster package.`
    : `${again} later, or give the pool ${node?.pool} another size or other zones and run \`pulumi up\`.`;
}

/** Resolves to the nodes that it started. The head comes first, since without it the workers would bill for nothing. */
export async function startCluster(context: PowerContext): Promise<ClusterNode[]> {
  refuseOnGke(context.cluster);
  const starting: Step = {
    doing: "Starting",
    // A member that its group has yet to make has no size, and no machine to start.
    pending: (nodes) =>
      nodes.filter(
        ({ owner, state, size, groupId }) =>
          owner === "pulumi" && !["running", "deleting"].includes(state) && !(groupId && size === undefined),
      ),
    mustWait: isInTransit,
    act: (nodes) => context.power.start(nodes),
    remedy: remedyOnStart,
  };
  const head = await carryOut(context, only("head", starting));
  throwFailures(head);
  const workers = await carryOut(context, only("workers", starting));
  throwFailures(workers);
  return [...head.done, ...workers.done];
}
