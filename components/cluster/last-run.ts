// What the stack holds of a cluster. A program cannot read its own state, so this runs the Pulumi CLI.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type * as pulumi from "@pulumi/pulumi";
import { revealSecret } from "../cloud/secrets-in-state";
import { stackName } from "../pulumi/intent";

type Inputs = Record<string, unknown>;

export interface LastRun {
  /** The spec as one line a key. */
  settings: Record<string, string>;
  /** The inputs of the commands on the head, by their names. */
  commands: Map<string, Inputs>;
  /** False if an update began to change things and did not end well, so that `settings` may be ahead of the cloud. */
  isComplete: boolean;
}

interface Deployment {
  resources?: { urn: string; type: string; parent?: string; inputs?: Inputs }[];
  pending_operations?: unknown[];
}

type History = { kind: string; result: string; resourceChanges?: Record<string, number> }[] | null;

async function ask<Answer>(...command: string[]): Promise<Answer> {
  const args = ["stack", ...command, "--non-interactive", "--stack", stackName()];
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  const { stdout } = await promisify(execFile)("pulumi", args, { env, maxBuffer: Infinity });
  return JSON.parse(stdout, revealSecret) as Answer;
}

/** A run that failed before it changed anything does not count. */
function hasEndedWell(history: History): boolean {
  const last = history?.find(({ kind, result, resourceChanges = {} }) => {
    const hasChanged = Object.keys(resourceChanges).some((step) => !["same", "read", "refresh"].includes(step));
    return kind === "update" && (result === "succeeded" || (result === "failed" && hasChanged));
  });
  return last?.result !== "failed";
}

/** Undefined where the state cannot be read, or lacks the cluster. */
export async function readLastRun(clusterUrn: pulumi.URN): Promise<LastRun | undefined> {
  const answers = await Promise.all([
    ask<{ deployment?: Deployment }>("export", "--show-secrets"),
    ask<History>("history", "--json", "--page-size=100"),
  ]).catch(() => undefined);
  const { resources = [], pending_operations: pending = [] } = answers?.[0].deployment ?? {};
  const child = (kind: string): (typeof resources)[number] | undefined =>
    resources.find(({ type, parent }) => type === `muster:index:${kind}` && parent === clusterUrn);
  const [plan, runtime] = [child("Plan"), child("RayRuntime")];
  if (!answers || !plan) return undefined;
  const commands = resources.filter(({ type, parent }) => type.startsWith("command:") && parent === runtime?.urn);
  return {
    settings: (plan.inputs?.settings ?? {}) as LastRun["settings"],
    commands: new Map(commands.map(({ urn, inputs = {} }) => [urn.split("::").slice(3).join("::"), inputs])),
    isComplete: pending.length === 0 && hasEndedWell(answers[1]),
  };
}
