// What a listing says of a cluster's power.
import { classifyCloudError, type Problem } from "../cloud/error-classes";
import type { ClusterNode } from "../cloud/operations";
import { isDown } from "../cloud/stopped";

export const START_IT = "Run `muster start`.";

export const headOf = (nodes: ClusterNode[]): ClusterNode | undefined => nodes.find(({ pool }) => pool === null);

const other = (message: string, remedy: string): Problem => ({ class: "other", message, remedy });

/** Undefined for a head that runs, or whose state may not be read. */
export function headProblem(head: ClusterNode | undefined): Problem | undefined {
  if (!head || head.state === "deleting") {
    return other("The head's machine is gone.", "Run `pulumi up --refresh`, which makes it anew.");
  }
  if (isDown(head.state)) return other(`The head is ${head.state}.`, START_IT);
  if (head.state === "starting") return other("The head is starting.", "Run `muster start`, which waits for it.");
  if (head.state !== "failed") return undefined;
  const cause = head.failure && classifyCloudError(head.failure);
  return {
    class: cause?.class ?? "other",
    message: `The head has failed. ${cause?.message ?? ""}`.trim(),
    remedy: 'Run `muster start`. If that fails too, see "A dead head" in docs/runbook.md of the pulumi-muster package.',
  };
}

/** For a head that runs, and that SSH gets no answer from. */
export const CLOSED_HEAD = other(
  "The head is running, and may be closed to this address.",
  "If your address has changed, add it to access.sshFrom and run `pulumi up`, which needs no SSH for that. " +
    "A private head needs a route, access.proxyCommand or access.iap. `muster logs` shows a head that hangs.",
);
