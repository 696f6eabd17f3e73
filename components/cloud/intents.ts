// A stack records that it is about to make a resource before it asks the cloud to. If the answer is lost, the intent
// is in the state and the resource is not, and that resource is a stray.
import type { Tags } from "../spec/tags";
import type { Cloud } from "../spec/types";

export const INTENT_TYPE = "pulumi-nodejs:dynamic/muster:Intent";
export const DISK_GUARD_TYPE = "pulumi-nodejs:dynamic/muster:DiskGuard";

export interface IntentState {
  format: number;
  cloud: Cloud;
  /** The id that the resource will have. Where the provider adds a random suffix, the part before it. */
  resourceId: string;
  /** The resource's type and name in Pulumi. Its parent is the intent's. */
  resourceType: string;
  resourceName: string;
  /** The type and the name of its provider, as they end a URN. Absent for the default one. */
  resourceProvider?: string;
  /** Only for a disk, which is taken into the state with these, and for storage, which is deleted by them. */
  resourceInputs?: Record<string, unknown>;
  /** The mark that the resource is made with. */
  stackId: string;
  /** Whether the mark comes from the spec's `stackId`. Resources of an earlier, lost state then have it too. */
  inheritsMark?: boolean;
  /** Pulumi never deletes the resource, so it is no stray. */
  retained?: boolean;
  /** This run takes the resource in with Pulumi's `import`. */
  imported?: boolean;
  /** GCP: the resource's labels, where it is Pulumi that updates them. */
  labels?: Tags;
  /** The program has `transforms`, which may set `retainOnDelete` unseen. */
  mayBeRetained?: boolean;
  /** False where cleanup is turned off. */
  enabled: boolean;
  /** `organization/project/stack`. */
  stack: string;
  /** Its value is never read. It only gives the intent the resource's dependencies. */
  order?: unknown;
  /** As in cleanup's state. */
  signIn?: string;
  explicitProvider?: boolean;
  /** An output: the resource had the mark before the intent was recorded. */
  predates?: boolean;
  /** An output: `muster repair` failed to delete the stray, and has cleared the pending create that showed its loss. */
  isLost?: boolean;
}

/** What a cloud holds at an intent's id. */
export interface FoundResource {
  id: string;
  /** The mark on it, or for a type that takes none, on what it is a part of. */
  stackId?: string;
  /** With keys in lower case. */
  tags: Tags;
  /** Where the cloud records it. */
  createdAt?: string;
  /** GCP refuses to write labels with any other. */
  labelFingerprint?: string;
  isDisk?: boolean;
  /** Its provider takes it in where it exists. */
  isReclaimable?: boolean;
  /** What would be lost with it, and must not be. */
  holds?: string;
}

/** Reads and deletes, by id, each type that Muster makes. */
export interface StrayFinder {
  find(resourceId: string): Promise<FoundResource[]>;
  /** Resolves once it is gone. */
  delete(id: string): Promise<void>;
}
