// Takes one step, such as stopping, on all the nodes that need it.
import { classifyCloudError, type Problem } from "../cloud/error-classes";
import { CloudError, messageOf } from "../cloud/errors";
import { backoffMs, type Clock } from "../cloud/http";
import type { ClusterNode } from "../cloud/operations";
import { namesOf, nameSome } from "../cloud/wording";

export interface StepContext {
  /** Lists afresh. */
  list(): Promise<ClusterNode[]>;
  clock: Clock;
  onProgress(text: string): void;
}

export interface PowerFailure extends Problem {
  nodes: string[];
}

function formatFailure({ nodes, class: errorClass, message, remedy }: PowerFailure): string {
  return `${nameSome(nodes)}: ${errorClass === "other" ? "" : `${errorClass}: `}${message}\n${remedy}`;
}

/** Some machines did not stop or start. The others did, and the same call goes on from there. */
export class PowerFailed extends Error {
  override readonly name = "PowerFailed";

  constructor(readonly failures: PowerFailure[]) {
    super(failures.map(formatFailure).join("\n"));
  }
}

const WAIT_MINUTES = 20;

export interface Step {
  /** As in "Stopping". */
  doing: string;
  /** The nodes that still need it. */
  pending(nodes: ClusterNode[]): ClusterNode[];
  /** Whether the cloud must first end what it is doing with a node. */
  mustWait(node: ClusterNode): boolean;
  act(nodes: ClusterNode[]): Promise<void>;
  remedy(problem: Problem, nodes: ClusterNode[]): string;
}

interface PowerOutcome {
  done: ClusterNode[];
  failures: PowerFailure[];
}

export const isInTransit = ({ state }: ClusterNode): boolean => state === "starting" || state === "stopping";

function byGroup(nodes: ClusterNode[]): ClusterNode[][] {
  const groups = new Map<string, ClusterNode[]>();
  for (const node of nodes) groups.set(node.groupId ?? node.id, [...(groups.get(node.groupId ?? node.id) ?? []), node]);
  return [...groups.values()];
}

/** Acts once on each node, also on one that appears meanwhile. An error counts only if the node still needs the step. */
export async function carryOut({ list, clock, onProgress }: StepContext, step: Step): Promise<PowerOutcome> {
  const tried = new Map<string, { node: ClusterNode; error?: unknown }>();
  const deadline = clock.now() + WAIT_MINUTES * 60_000;
  const late = new Error(`The cloud is still at work on it after ${WAIT_MINUTES} minutes.`);
  for (let round = 0; ; round++) {
    const pending = step.pending(await list()).filter(({ id }) => !tried.has(id) || tried.get(id)?.error);
    const ready = pending.filter((node) => !tried.has(node.id) && !step.mustWait(node));
    const awaited = pending.filter(step.mustWait);
    if (ready.length > 0) {
      onProgress(`${step.doing} ${nameSome(namesOf(ready))}.`);
      const attempts = byGroup(ready).map(async (nodes) => {
        const error = await step.act(nodes).catch((thrown: unknown) => thrown);
        for (const node of nodes) tried.set(node.id, { node, error });
      });
      await Promise.all(attempts);
    } else if (awaited.length > 0 && clock.now() < deadline) {
      onProgress(`Waiting for the cloud, which is at work on ${nameSome(namesOf(awaited))}.`);
      await clock.sleep(backoffMs(round, 2000));
    } else {
      const errorOf = ({ id }: ClusterNode): unknown => tried.get(id)?.error ?? late;
      const failures = [...new Set(pending.map(errorOf))].map((error) => {
        const nodes = pending.filter((node) => errorOf(node) === error);
        const problem = classifyCloudError(error instanceof CloudError ? error : messageOf(error));
        return { ...problem, nodes: namesOf(nodes), remedy: step.remedy(problem, nodes) };
      });
      const failed = new Set(pending.map(({ id }) => id));
      return { done: [...tried.values()].flatMap(({ node }) => (failed.has(node.id) ? [] : node)), failures };
    }
  }
}

export function throwFailures(...outcomes: PowerOutcome[]): void {
  const failures = outcomes.flatMap((outcome) => outcome.failures);
  if (failures.length > 0) throw new PowerFailed(failures);
}
