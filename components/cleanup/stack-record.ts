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

type History = { kind: string; result: string; endTime?: string }[] | null;

/** Runs `pulumi`, and resolves to what it printed. */
export type AskPulumi = (args: string[]) => Promise<string>;

const TIMEOUT_MS = 60_000;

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
    const { pending_operations: pending = [] } = await this.state(intent);
    const end = `${intent.resourceType}::${intent.resourceName}`;
    if (pending.some(({ type, resource }) => type === "creating" && resource.urn.endsWith(end))) return true;
    const history = await this.read<History>(intent.stack, "history", "--json", "--page-size=100");
    const updates = (history ?? []).filter(({ kind, result }) => kind === "update" && result !== "in-progress");
    const lastGoodEnd = updates.find(({ result }) => result === "succeeded")?.endTime ?? "";
    const wasRecorded = Date.parse(createdAt) < Date.parse(lastGoodEnd);
    return updates[0]?.result === "failed" && !wasRecorded;
  }

  private read<Answer>(stack: string, ...command: string[]): Promise<Answer> {
    const args = ["stack", ...command, "--non-interactive", "--stack", stack];
    const answer = this.answers.get(args.join(" ")) ?? this.ask(args).then(JSON.parse);
    this.answers.set(args.join(" "), answer);
    return answer as Promise<Answer>;
  }
}
