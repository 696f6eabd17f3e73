// Whether Ray restarts. Nodes restart it when the hash of a spec key changes, and a preview shows those hashes before and after.
import { treeAt } from "../../components/spec/tree";
import { changedKeys, type PlanChange, planFor } from "./plans";
import type { Step } from "./preview";

const FINGERPRINTS_TYPE = "muster:index:RayFingerprints";

export interface Restart {
  /** Absent where Ray restarts on every node. */
  pool?: string;
  keys: string[];
}

function restartsIn(step: Step, plans: PlanChange[]): Restart[] {
  const changedAt = (...path: string[]): string[] =>
    changedKeys(treeAt(step.before, path) ?? {}, treeAt(step.after, path) ?? {});
  const plan = planFor(step, plans);
  // Ray launches all TPU workers, whatever their pool's count.
  const hasFixedWorkers = (pool: string): boolean =>
    [plan?.before, plan?.after].every((each) => {
      const nodes = each?.nodes.find((candidate) => candidate.pool === pool);
      return nodes?.count !== 0 && each?.settings[`${nodes?.key}.gcp.tpu.runtimeVersion`] === undefined;
    });
  const pools = Object.keys(treeAt(step.before, ["pools"]) ?? {})
    .filter((pool) => treeAt(step.after, ["pools", pool]) && hasFixedWorkers(pool))
    .map((pool) => ({ pool, keys: changedAt("pools", pool) }));
  return [{ keys: changedAt("cluster") }, ...pools].filter(({ keys }) => keys.length > 0);
}

export function restarts(steps: Step[], plans: PlanChange[]): Restart[] {
  return steps
    .filter(({ type, before, after }) => type === FINGERPRINTS_TYPE && before && after)
    .flatMap((step) => restartsIn(step, plans));
}
