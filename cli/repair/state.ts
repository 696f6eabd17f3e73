// Changes a stack's state, by way of `pulumi`.
import * as fs from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { withoutUnfinishedReplacements } from "../../components/cleanup/unfinished-replacements";
import { messageOf } from "../../components/cloud/errors";
import { pulumi, type StackOptions, type StackResource } from "../stack";
import { hasDied, LOCK_HOLDER } from "./lock-holders";

export interface ExportedState {
  deployment: {
    manifest?: { version?: string };
    resources?: StackResource[];
    pending_operations?: { type: string; resource: StackResource }[];
  };
}

export const UNDER_WAY =
  "Another run has this stack, so nothing was changed. Wait for it. If it has died, run `pulumi cancel`, and then this again.";

export async function exportState(options: StackOptions): Promise<ExportedState> {
  return JSON.parse(await pulumi(["stack", "export"], options));
}

/** It needs the stack's lock, so once it has ended no earlier run is under way. */
export async function refresh(options: StackOptions): Promise<void> {
  const run = (): Promise<string> => pulumi(["refresh", "--yes", "--skip-preview", "--color=never"], options);
  try {
    await run();
  } catch (error) {
    const holders = [...messageOf(error).matchAll(LOCK_HOLDER)];
    if (holders.length === 0) throw error;
    if (!holders.every(({ groups }) => hasDied(groups))) {
      throw new Error([UNDER_WAY, ...holders.map(([holder]) => `Its lock was ${holder}.`)].join("\n"));
    }
    await pulumi(["cancel", "--yes"], options);
    await run();
  }
}

export async function assertUnchanged(state: ExportedState, options: StackOptions): Promise<void> {
  if (isDeepStrictEqual(state, await exportState(options))) return;
  throw new Error("The stack was updated during the repair, which has stopped. Run it again.");
}

export async function dropUnfinishedReplacements(state: ExportedState, options: StackOptions): Promise<void> {
  await rewriteState(state, withoutUnfinishedReplacements(state.deployment.resources ?? []), options);
}

/** Writes the state with these resources, and with no pending operation. Its secrets stay encrypted. */
export async function rewriteState(
  state: ExportedState,
  resources: StackResource[],
  options: StackOptions,
): Promise<void> {
  const { pending_operations, ...rest } = state.deployment;
  const folder = await fs.mkdtemp(path.join(os.tmpdir(), "muster-repair-"));
  try {
    const file = path.join(folder, "state.json");
    await fs.writeFile(file, JSON.stringify({ ...state, deployment: { ...rest, resources } }));
    await pulumi(["stack", "import", "--file", file], options);
  } finally {
    await fs.rm(folder, { recursive: true });
  }
}
