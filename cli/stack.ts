// Reads and configures a stack through the `pulumi` on PATH, so that logins and backends work as they do for the user.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { revealSecret, SECRET_SIGNATURE } from "../components/cloud/secrets-in-state";

export interface StackResource {
  urn: string;
  type: string;
  id?: string;
  parent?: string;
  provider?: string;
  /** It has been deleted, and its replacement is not recorded. */
  pendingReplacement?: boolean;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
}

export interface StackOptions {
  /** Default: the selected stack. */
  stack?: string;
}

export const STACK_OPTION = ["-s, --stack <name>", "the stack to use, in place of the selected one"] as const;

export const NO_CLUSTER = "This stack has no cluster. Run `pulumi up` first, or choose another stack with --stack.";

export async function pulumi(args: string[], { stack }: StackOptions): Promise<string> {
  const flags = ["--non-interactive", ...(stack === undefined ? [] : ["--stack", stack])];
  try {
    return (await promisify(execFile)("pulumi", [...flags, ...args], { maxBuffer: Infinity })).stdout;
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    if (code === "ENOENT") throw new Error("pulumi is not on PATH. Install it, or run this inside `muster sandbox`.");
    throw new Error(`pulumi ${args.slice(0, 2).join(" ")} failed: ${stderr?.trim()}`);
  }
}

/** The resources in a stack's state. Secrets stay encrypted unless `showSecrets` is set. */
export async function stackResources(options: StackOptions, showSecrets = false): Promise<StackResource[]> {
  const json = await pulumi(["stack", "export", ...(showSecrets ? ["--show-secrets"] : [])], options);
  const state = JSON.parse(json, showSecrets ? revealSecret : undefined) as {
    deployment?: { resources?: StackResource[] };
  };
  return state.deployment?.resources ?? [];
}

export function outputsIn(resources: StackResource[]): Record<string, unknown> {
  return resources.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {};
}

/** Whether a value from the state is, or holds, a secret that was not decrypted. */
export function isEncrypted(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(`"${SECRET_SIGNATURE}"`);
}

/** A stack's configuration by whole key, such as `gcp:project`, secrets included. Never print it. */
export async function stackConfig(options: StackOptions): Promise<Record<string, string>> {
  const json = await pulumi(["config", "--json", "--show-secrets"], options);
  const entries = Object.entries(JSON.parse(json) as Record<string, { value: string }>);
  return Object.fromEntries(entries.map(([key, { value }]) => [key, value]));
}
