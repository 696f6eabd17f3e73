// The shares and buckets that Muster makes. Each cloud's `api/storage.ts` reads and writes them.
import type { StorageKind } from "../spec/storage";
import { STACK_ID_TAG, type Tags } from "../spec/tags";
import { isTree, type Tree } from "../spec/tree";
import type { Cloud } from "../spec/types";
import type { FoundResource } from "./intents";

export const STORAGE_TYPE = "pulumi-nodejs:dynamic/muster:Storage";

export interface StorageState {
  format: number;
  cloud: Cloud;
  /** Its key in the spec, such as `storage.data`. */
  key: string;
  kind: StorageKind;
  /** Of the share or the container on Azure, and of the Filestore instance or the bucket on GCP. */
  resourceId: string;
  region: string;
  tags: Tags;
  keep: boolean;
  sizeGiB?: number;
  /** The other settings of the account, the instance or the bucket, as the cloud's REST API takes them. */
  body: Tree;
  /** Azure: its resource group is made with it, and goes with it unless others have put something there. */
  ownsGroup?: boolean;
  /** GCP: the project that owns it. A bucket's id does not say. */
  project?: string;
  /** As in cleanup's state. */
  signIn?: string;
  /** An output. */
  source?: string;
}

export interface LiveStorage {
  id: string;
  /** What a node mounts: `host:/path`, a container's URL or `gs://<bucket>`. Absent until all of it is there. */
  source?: string;
  /** Azure: the account is there, without its share or container. */
  isEmpty?: boolean;
  createdAt?: string;
  region: string;
  tags: Tags;
  sizeGiB?: number;
  body: Tree;
}

export interface StorageApi {
  read(id: string): Promise<LiveStorage | undefined>;
  /** Makes it, or brings `live` in line. Resolves once it can be mounted. */
  write(state: StorageState, live: LiveStorage | undefined): Promise<void>;
  /** With all its data. */
  delete(state: StorageState): Promise<void>;
  /** What a person runs to delete one that was kept. */
  deleteCommand(state: StorageState): string;
}

/** Whether a cloud's record has all that was asked for. A cloud adds fields, and changes case and the type of numbers. */
export function includesSettings(live: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    const items = Array.isArray(live) ? live : [];
    return items.length === wanted.length && wanted.every((item, at) => includesSettings(items[at], item));
  }
  if (!isTree(wanted)) return String(live).toLowerCase() === String(wanted).toLowerCase();
  return isTree(live) && Object.entries(wanted).every(([key, value]) => includesSettings(live[key], value));
}

export async function findStrayStorage(api: StorageApi, id: string): Promise<FoundResource[]> {
  const live = await api.read(id);
  if (!live) return [];
  return [{ id, tags: live.tags, stackId: live.tags[STACK_ID_TAG], createdAt: live.createdAt, isReclaimable: true }];
}
