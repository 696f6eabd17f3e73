import assert from "node:assert/strict";
import { freeLock, startUntilStruck } from "./interruptions";
import type { Sandbox, Step } from "./sandbox";

export function plant(sandbox: Sandbox, bodies: Record<string, object>) {
  sandbox.editCloud((cloud) => Object.assign(cloud.resources, bodies));
}

/** Those of the ids that still exist. */
export function leftOf(sandbox: Sandbox, bodies: Record<string, object>) {
  const { resources } = sandbox.cloud();
  return Object.keys(bodies).filter((id) => id in resources);
}

export const cleanupSteps = (steps: Step[]) => steps.filter(({ type }) => type.endsWith(":Cleanup"));

/** Kills a whole run while cleanup waits on a deletion, then frees the stack's lock as a user would. */
export async function killWhenHung(sandbox: Sandbox, command: "up" | "destroy", path: string) {
  sandbox.setFaults({ via: "http", method: "DELETE", path, effect: "hang", times: 1 });
  const { result, hasEnded, signal } = await startUntilStruck(sandbox, [command]);
  if (hasEnded()) assert.fail(`It ended before it could be killed:\n${(await result).output}`);
  signal("SIGKILL");
  await result;
  await freeLock(sandbox);
}
