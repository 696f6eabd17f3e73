// Nothing records a stop, so a machine that a person stops counts too.
import type { ClusterNode, NodeState } from "./operations";

export const isDown = (state: NodeState | "missing"): boolean => state === "stopped" || state === "stopping";

/** Whether some of Pulumi's machines are stopped and none runs. Those that cannot be stopped do not count. */
export function isStopped(nodes: ClusterNode[]): boolean {
  const fixed = nodes.filter(({ owner, cannotStop }) => owner === "pulumi" && cannotStop === undefined);
  const states = fixed.map(({ state }) => state);
  return states.some(isDown) && !states.some((state) => ["running", "starting", "unknown"].includes(state));
}
