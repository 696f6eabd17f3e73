// What `stop` and `start` share.
import { messageOf } from "../../components/cloud/errors";
import { type ClusterOperations, PowerFailed, type Progress } from "../../components/operations";
import { type ClusterSpec, loadSpec } from "../../components/spec";
import { asJson } from "../output";
import { specSources } from "./configured";
import type { OperationFlags } from "./flags";
import { openCluster, type OpenStack, openStack } from "./open";

export interface PoweredCluster {
  stack: OpenStack;
  cluster: ClusterOperations;

  /** Absent where the spec stands in a program. */
  spec?: ClusterSpec;
}

export async function openForPower(flags: OperationFlags, onProgress: Progress): Promise<PoweredCluster> {
  const stack = await openStack(flags);
  const cluster = await openCluster(flags, { ...stack, options: { ...stack.options, onProgress } });
  return { stack, cluster, spec: loadSpec(specSources(stack.config)).cluster };
}

/** With `--json`, a failure is data too. */
export function rethrowAsJson(error: unknown, { json }: OperationFlags): never {
  const failures = error instanceof PowerFailed ? error.failures : [];
  if (json) console.log(asJson({ ok: false, error: messageOf(error), failures }));
  throw error;
}
