// Pulumi gives a provider no access to the stack's state or history, so this runs the `pulumi` command for them.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { INTENT_TYPE, type IntentState } from "../cloud/intents";
import type { LinkedResource } from "./unfinished-replacements";

interface Deployment {
  manifest?: { version?: string };
  resources: LinkedResource[];
  pending_operations?: { type: string; resource: { urn: string } }[];
}

interface Run {
  kind: string;
  result: string;
  endTime?: string;
}

/** Runs `pulumi`, and resolves to what it printed. */
export type AskPulumi = (args: string[]) => Promise<string>;

const TIMEOUT_MS = 60_000;

const isFor = ({ resourceType, resourceName }: IntentState, { urn }: { urn: string }): boolean =>
  urn.endsWith(`${resourceType}::${resourceName}`);

async function runPulumi(args: string[]): Promise<string> {
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  return (await promisify(execFile)("pulumi", args, { env, maxBuffer: Infinity, timeout: TIMEOUT_MS })).stdout;
}

/** The state and the history of a stack. Each is read once in a run. */
export class StackRecord {
  private readonly answers = new Map<string, Promise<unknown>>();

  constructor(private readonly ask: AskPulumi = runPulumi) {}

  async state({ stack, stackId }: { stack: string; stackId?: string }): Promise<Deployment> {
    const { deployment } = await this.read<{ deployment: Deployment }>(stack, "export");
    // The `pulumi` on PATH may be signed in to another backend, with a stack of the same name.
    if (deployment.resources.some(({ type, inputs }) => type === INTENT_TYPE && inputs?.stackId === stackId)) {
      return deployment;
    }
    throw new Error(`\`pulumi\` finds another stack as ${stack}.`);
  }

  /**
   * A create is lost only by a run that is killed, which leaves it pending, or by one that fails. What existed at the
   * end of a good run was in the state then.
   */
  async mayHaveLost(intent: IntentState, createdAt = ""): Promise<boolean> {
    if (await this.isPending(intent, "creating")) return true;
    const updates = (await this.history(intent)).filter(({ kind }) => kind === "update");
    const lastGoodEnd = updates.find(({ result }) => result === "succeeded")?.endTime ?? "";
    const wasRecorded = Date.parse(createdAt) < Date.parse(lastGoodEnd);
    return updates[0]?.result === "failed" && !wasRecorded;
  }

  /** Whether the state has the resource, though a killed run was deleting it, or no good run has followed a `destroy`. */
  async mayHaveDeleted(intent: IntentState): Promise<boolean> {
    const { resources } = await this.state(intent);
    if (!resources.some((each) => isFor(intent, each) && !each.pendingReplacement)) return false;
    if (await this.isPending(intent, "deleting")) return true;
    const history = await this.history(intent);
    return history.find(({ kind, result }) => kind === "destroy" || result === "succeeded")?.kind === "destroy";
  }

  private async isPending(intent: IntentState, operation: string): Promise<boolean> {
    const { pending_operations: pending = [] } = await this.state(intent);
    return pending.some(({ type, resource }) => type === operation && isFor(intent, resource));
  }

  /** The runs that have ended, the latest first. */
  private async history({ stack }: IntentState): Promise<Run[]> {
    const runs = await this.read<Run[] | null>(stack, "history", "--json", "--page-size=100");
    return (runs ?? []).filter(({ result }) => result !== "in-progress");
  }

  private read<Answer>(stack: string, ...command: string[]): Promise<Answer> {
    const args = ["stack", ...command, "--non-interactive", "--stack", stack];
    const answer = this.answers.get(args.join(" ")) ?? this.ask(args).then(JSON.parse);
    this.answers.set(args.join(" "), answer);
    return answer as Promise<Answer>;
  }
}
