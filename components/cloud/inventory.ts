// What a cloud holds of a cluster, and what cleanup decides about it, in one vocabulary for both clouds.
import type { Clock } from "./http";

/** Holders come before what they hold, both in deciding and in deleting. */
export const RESOURCE_ORDER = ["machine", "networkInterface", "publicAddress", "disk"] as const;

export type ResourceKind = (typeof RESOURCE_ORDER)[number];
export type Kind = ResourceKind | "roleAssignment" | "iamMember";

/** The cluster, as its tags and Ray's names spell it. */
export interface ClusterMarks {
  name: string;
  id: string;
  /** Absent in a state of the first release, which marked nothing. */
  stackId?: string;
  rayName: string;
  runsRay: boolean;
}

/** A machine or a part of one, from either cloud. */
export interface ListedResource {
  kind: ResourceKind;
  id: string;
  name: string;
  /** With keys in lower case. */
  tags: Record<string, string>;
  /** Whether its name and place are exactly those that Ray gives to this cluster's. */
  namedByRay: boolean;
  /** The cloud's own record. */
  createdAt?: string;
  /** The subnet of a machine or a network interface: an id, a link, or on GCP the end of one. */
  subnet?: string;
  /** The ids of all that hold it. */
  usedBy: string[];
  /** The holder that it was made with, as a boot disk is. A disk that was attached later has none. */
  partOf?: string;
  /** Whether it is a disk that was restored, cloned or uploaded. Its tags may have come along with its data. */
  isCopy?: boolean;
  /** Why it is in use although nothing holds it. */
  busy?: string;
}

export interface ListedDisk extends Pick<ListedResource, "id" | "name" | "tags"> {
  /** Given where the listing spans regions. */
  region?: string;
}

export interface CleanupItem {
  kind: Kind;
  id: string;
  name: string;
  reason: string;
}

export interface Verdict extends CleanupItem {
  action: "delete" | "spare";
  /** The ids of items that must be deleted first. */
  after?: string[];
}

/** When each unused item of unknown age was first seen, by `idKey`. */
export type Sightings = Record<string, string>;

export type Decision = Pick<Verdict, "action" | "reason" | "after">;

/** The one reason to spare a grant that `up` prints. */
export const GIVEN_BY_OTHERS = "someone else gave it to this cluster's account";

export const spare = (reason: string): Decision => ({ action: "spare", reason });
export const markDue = (reason: string): Decision => ({ action: "delete", reason });

export function dueOf(verdicts: Verdict[]): Verdict[] {
  return verdicts.filter(({ action }) => action === "delete");
}

/** Drops all other keys. */
export function itemOf({ kind, id, name, reason }: CleanupItem): CleanupItem {
  return { kind, id, name, reason };
}

export function lowerKeys(tags: Record<string, string> | null | undefined): Record<string, string> {
  return Object.fromEntries(Object.entries(tags ?? {}).map(([key, value]) => [key.toLowerCase(), String(value)]));
}

/** A cluster's place in one cloud: all that cleanup needs to read and delete there. A failed listing rejects. */
export interface Inventory {
  clock: Clock;
  /** Always lists afresh. */
  read(destroying: boolean): Promise<InventoryContents>;
  /** Resolves once the resource is gone. On `destroy` it waits out a hold that the cloud lifts by itself. */
  deleteResource(resource: Verdict, destroying: boolean): Promise<void>;
  /** Gives the outcome for each grant, in order. */
  revoke(grants: Verdict[]): Promise<void>[];
}

export interface InventoryContents {
  listing: ListedResource[];
  grants: Verdict[];
}
