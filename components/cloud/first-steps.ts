// What `muster init` needs to know of a cloud.
import type { ClusterSpec } from "../spec";

export interface Step {
  /** A sentence that says what the commands are for. */
  purpose: string;
  /** Shell lines. They hold no comment, which zsh would take for arguments. */
  commands: string[];
}

export interface FirstSteps<Spec extends ClusterSpec = ClusterSpec> {
  /** The values of the spec that is written for a user who has none. */
  starter: { region: string; size: string };
  /** The spec's key for the subscription or project. */
  scopeKey: string;
  signIn: Step;
  /** Turns on the cloud's own tunnel to a private head, where it has one. */
  openTunnel?(spec: Spec): Step;
  /** Names the subscription or project, and switches on what the spec uses there. The stack exists by then. */
  prepareAccount(spec: Spec): Step[];
}
