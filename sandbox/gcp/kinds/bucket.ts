import type { Kind } from "../model";

export interface Bucket {
  location?: string;
  storageClass?: string;
  iamConfiguration?: { uniformBucketLevelAccess?: { enabled?: boolean }; publicAccessPrevention?: string };
}

/** All projects share one space of names, so a bucket's path is `projects/_/buckets/<name>`. */
export const bucket: Kind<Bucket> = {
  service: "storage",
  paths: ["buckets/*"],
  names: /^(?!goog|.*google)[a-z0-9][a-z0-9_.-]{1,61}[a-z0-9]$/,
  immutable: ["location"],
};
