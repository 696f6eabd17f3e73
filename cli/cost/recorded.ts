import type { ClusterMarks } from "../../components/cloud/inventory";
import { COST_TYPE, type CostState, type DeclaredCost } from "../../components/cost/record";
import type { StackResource } from "../stack";

/** The bill of the cluster with these marks, or of the first one. A stack last updated by the first release has none. */
export function costOf(
  resources: StackResource[],
  marks?: Pick<ClusterMarks, "name" | "id">,
): DeclaredCost | undefined {
  const states = resources.flatMap(({ type, inputs }) => (type === COST_TYPE ? (inputs as unknown as CostState) : []));
  const state = states.find(({ cluster }) => !marks || (cluster.name === marks.name && cluster.id === marks.id));
  return state && { bill: state.bill, isOff: state.isOff };
}
