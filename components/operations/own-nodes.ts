// Another stack's cluster may have the same name and id, and so the same tags but for the stack's mark.
import { idKey } from "../cloud/ids";
import { lowerKeys } from "../cloud/inventory";
import type { ClusterNode, ClusterRecord } from "../cloud/operations";
import { STACK_ID_TAG } from "../spec/tags";

/**
 * Which nodes a stack has made. It has `none` until an `up` has passed the checks for namesakes, and `unmarked` ones
 * until an `up` that sets its mark has ended.
 */
export type NodesMade = "none" | "unmarked" | "marked";

const markOf = ({ tags }: ClusterNode): string | undefined => lowerKeys(tags)[STACK_ID_TAG];

/** A member of one of the stack's groups needs no mark. Nor does a worker of Ray's, unless another stack's nodes have the same tags. */
export function ownNodes(nodes: ClusterNode[], cluster: ClusterRecord, made: NodesMade): ClusterNode[] {
  const unclaimed = nodes.filter((node) => [undefined, cluster.stackId].includes(markOf(node)));
  if (made !== "marked" || cluster.gkeClusterId) return unclaimed;
  const groups = new Set(Object.values(cluster.pools).flatMap(({ groupId }) => (groupId ? idKey(groupId) : [])));
  const isProven = (node: ClusterNode): boolean => markOf(node) !== undefined || groups.has(idKey(node.groupId ?? ""));
  const hasNamesake = unclaimed.some((node) => node.owner === "pulumi" && !isProven(node));
  return hasNamesake ? unclaimed.filter(isProven) : unclaimed;
}
