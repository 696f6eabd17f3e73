// Whose a resource is. Evidence that it is someone else's outweighs any that it is ours.
import { rayClusterName } from "../spec/names";
import {
  CLUSTER_TAG,
  DISK_TAG,
  ID_TAG,
  KEEP_TAG,
  RAY_CLUSTER_TAG,
  RAY_KIND_TAG,
  STACK_ID_TAG,
  type Tags,
  tagValue,
} from "../spec/tags";
import type { ClusterIdentity } from "../spec/types";
import { UNKNOWN } from "./cleanup-state";
import { type ClusterMarks, type ListedResource, lowerKeys } from "./inventory";

type Marked = Pick<ListedResource, "tags" | "namedByRay">;

/** What shows that a resource is the cluster's, or why it is not. */
export type Ownership = "tags" | "name" | "another cluster" | "another stack" | "none";

export const NOT_OURS = {
  none: "nothing marks it as this cluster's",
  "another cluster": "it is tagged for another cluster",
  "another stack": "another stack made it",
};

export function isNotOurs(ownership: Ownership): ownership is keyof typeof NOT_OURS {
  return ownership in NOT_OURS;
}

export function ownershipOf({ tags, namedByRay }: Marked, cluster: ClusterMarks): Ownership {
  const marks = { [CLUSTER_TAG]: cluster.name, [ID_TAG]: cluster.id, [RAY_CLUSTER_TAG]: cluster.rayName };
  if (Object.entries(marks).some(([key, ours]) => key in tags && tags[key] !== ours)) return "another cluster";
  if (STACK_ID_TAG in tags && tags[STACK_ID_TAG] !== cluster.stackId) return "another stack";
  if (CLUSTER_TAG in tags && ID_TAG in tags) return "tags";
  return namedByRay ? "name" : "none";
}

/** Whether this stack provably made it. The cluster's tags alone may be those of a first-release stack of the same name. */
export function carriesStackId(tags: Tags, { stackId }: Pick<ClusterMarks, "stackId">): boolean {
  return stackId !== undefined && tags[STACK_ID_TAG] === stackId;
}

/** Whether these are the tags, or on GCP the labels, of a resource that some stack made for this name and id. */
export function carriesClusterTags(cluster: ClusterIdentity, tags: Tags | null | undefined): boolean {
  const [its, { name, id }] = [lowerKeys(tags), marksOf(cluster, false)];
  return its[CLUSTER_TAG] === name && its[ID_TAG] === id;
}

export function isOurs(item: Marked, cluster: ClusterMarks): boolean {
  return !isNotOurs(ownershipOf(item, cluster));
}

/** A machine is a node by the cluster's tags. Where Ray launches this cluster's workers, Ray's own tags are enough. */
export function isNodeOf(cluster: ClusterMarks, tags: Tags, isWhereRayLaunches: boolean): boolean {
  return isOurs({ tags, namedByRay: isWhereRayLaunches && isRayWorker(tags) }, cluster);
}

export function isRayWorker(tags: Tags): boolean {
  return tags[RAY_KIND_TAG] === "worker" && RAY_CLUSTER_TAG in tags;
}

export function isMarkedToKeep(tags: Tags): boolean {
  return KEEP_TAG in tags && tags[KEEP_TAG]?.toLowerCase() !== "false";
}

/** Why a resource must outlive the cluster even if it is the cluster's. */
export function reasonToKeep({ tags, isCopy }: Pick<ListedResource, "tags" | "isCopy">): string | undefined {
  if (isMarkedToKeep(tags)) return "it is marked to keep";
  if (isCopy) return "someone restored or copied it, which Muster never does";
  // Kubernetes copies a cluster's tags to its volumes, which are unattached whenever their pod is not running.
  const isVolume = Object.keys(tags).some((key) => /^(goog-gke-volume|kubernetes\.io.created-for)/.test(key));
  return isVolume ? "it is a Kubernetes volume" : undefined;
}

function heads(listing: ListedResource[]): ListedResource[] {
  return listing.filter(({ kind, tags }) => kind === "machine" && tags[RAY_KIND_TAG] === "head");
}

/** The head that Muster made, running or stopped. */
export function findHead(listing: ListedResource[], cluster: ClusterMarks): ListedResource | undefined {
  return heads(listing).find((head) => ownershipOf(head, cluster) === "tags");
}

/** A head that `ray up` made from the same file. While it exists, anything that has only Ray's name may be its own. */
export function findRayUpHead(listing: ListedResource[], cluster: ClusterMarks): ListedResource | undefined {
  return heads(listing).find((head) => ownershipOf(head, cluster) === "name");
}

/**
 * A sign that another stack has this cluster's name and id: a machine or a part with its mark, or a part with no mark
 * under a name that this stack has given up. A kept disk outlives its stack, and Pulumi deletes a gateway's address last.
 */
export function findNamesake(
  listing: ListedResource[],
  cluster: ClusterMarks,
  formerlyOwned: readonly string[],
): ListedResource | undefined {
  const names = new Set(formerlyOwned);
  return listing.find(({ kind, name, tags, isCopy }) => {
    if (tags[CLUSTER_TAG] !== cluster.name || tags[ID_TAG] !== cluster.id || carriesStackId(tags, cluster))
      return false;
    if (kind === "publicAddress" || reasonToKeep({ tags, isCopy })) return false;
    return names.has(name) || (STACK_ID_TAG in tags && (kind !== "disk" || DISK_TAG in tags));
  });
}

/** It covers a whole name, so cluster `a` never matches `a-worker`. In a cluster without Ray it matches nothing. */
export function rayNamePattern(cluster: ClusterMarks, pattern: string): RegExp {
  return cluster.runsRay ? new RegExp(`^${pattern}$`, "i") : /(?!)/;
}

export function escapeName(text: string): string {
  return text.replace(/[^\w-]/g, "\\$&");
}

export function marksOf(cluster: ClusterIdentity, runsRay: boolean): ClusterMarks {
  const [name, id] = [tagValue(cluster, cluster.name), tagValue(cluster, cluster.id)];
  return { name, id, ...(cluster.stackId && { stackId: cluster.stackId }), rayName: rayClusterName(cluster), runsRay };
}

/** The stack's mark as a description, for a resource that takes no tags. */
export function stackDescription({ stackId }: Pick<ClusterMarks, "stackId">, lead?: string): string | undefined {
  if (stackId === undefined) return lead;
  return stackId === UNKNOWN ? UNKNOWN : [lead, `${STACK_ID_TAG}=${stackId}`].filter(Boolean).join(", ");
}

export function stackIdIn(description: string | null | undefined): string | undefined {
  return new RegExp(`${STACK_ID_TAG}=([a-z0-9-]+)`).exec(description ?? "")?.[1];
}
