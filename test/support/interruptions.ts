// Runs that lose an answer, or are stopped half-way.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Fault } from "../../sandbox/cloud/faults";
import type { CallSettings, Loose, Sandbox } from "./sandbox";

/** The cloud makes the resource, and the plugin never hears of it, however often it asks. */
export const lostReply = (path: string, method: "PUT" | "POST"): Fault => ({
  via: "plugin",
  method,
  path,
  effect: "dropReply",
});

/** The cloud does the work, and the run then waits for an answer until it is stopped. */
export const endlessWait = (call: Fault): Fault[] => [
  { ...call, effect: "dropReply", times: 1 },
  { ...call, effect: "hang", times: 1 },
];

/** Deletes nothing in the cloud. After any `destroy`, the next run looks each resource up, and stops if one is gone. */
export async function destroyOnlyThePlan(sandbox: Sandbox) {
  const { urn } = sandbox.state().find(({ type }) => type === "muster:index:Plan");
  await sandbox.destroy({ args: ["--target", urn] });
}

/** Starts a run, and resolves once the last of the sandbox's faults has struck it, or once it has ended. */
export async function startUntilStruck(sandbox: Sandbox, command: string[], call?: CallSettings) {
  const { child, result } = sandbox.start(["pulumi", ...command, "--yes", "--skip-preview"], call);
  const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
  while (!hasEnded() && sandbox.cloud().faults!.at(-1)!.times !== 0) await sleep(100);
  return {
    result,
    hasEnded,
    signal(signal: NodeJS.Signals) {
      try {
        process.kill(-child.pid!, signal);
      } catch (error) {
        assert.equal((error as NodeJS.ErrnoException).code, "ESRCH");
      }
    },
  };
}

/** Frees a killed run's lock as a user would: with Pulumi's own command, or with Muster's where that cannot open the stack. */
export async function freeLock(sandbox: Sandbox) {
  const { code, output } = await sandbox.start(["pulumi", "cancel", "--yes"]).result;
  if (code === 0) return;
  assert.match(output, /failed to load checkpoint: EOF/);
  await sandbox.muster(["repair", "--yes"]);
}

export function copySandbox(from: Sandbox, to: Sandbox) {
  fs.cpSync(from.dir, to.dir, { recursive: true, verbatimSymlinks: true });
}

/** Leaves the state as if a run had been killed while it made these resources, and so their labels never set. */
export function forget(sandbox: Sandbox, isLost: (resource: Loose) => boolean) {
  const file = path.join(sandbox.dir, "state/.pulumi/stacks/muster/sandbox.json");
  const state = JSON.parse(fs.readFileSync(file, "utf8"));
  const { latest } = state.checkpoint;
  const lost = new Map<string, Loose>(latest.resources.filter(isLost).map((each: Loose) => [each.urn, each]));
  latest.pending_operations = [...lost.values()].map(({ urn, type }) => ({
    type: "creating",
    resource: { urn, type, custom: true },
  }));
  for (const each of latest.resources) if (lost.has(each.deletedWith)) lost.set(each.urn, each);
  const standIns = (urn: string): string[] => lost.get(urn)?.dependencies.flatMap(standIns) ?? [urn];
  latest.resources = latest.resources
    .filter(({ urn }: Loose) => !lost.has(urn))
    .map(({ propertyDependencies, dependencies = [], ...rest }: Loose) => ({
      ...rest,
      dependencies: [...new Set(dependencies.flatMap(standIns))],
    }));
  fs.writeFileSync(file, JSON.stringify(state));
}
