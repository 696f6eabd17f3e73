// What one head can do for its fixed workers. docs/performance.md has the measurements.
import { fixedWorkers } from "../spec/node-groups";
import type { RayClusterSpec } from "./ray-config";

/** Each calls the head once a minute, and this many keep up to one of its cores busy. */
const MOST_WORKERS = 1000;
/** What one core sends through OpenSSH. */
const BYTES_A_SECOND = 250e6;

/** Warnings, since a larger head can do more. */
export function headLoadWarnings(spec: RayClusterSpec, mountBytes: number): string[] {
  const workers = fixedWorkers(spec);
  const { readyTimeoutMinutes } = spec.ray;
  const minutes = Math.ceil((workers * mountBytes) / BYTES_A_SECOND / 60);
  const tooMany =
    `The pools have ${workers} fixed workers, and Muster is made for up to ${MOST_WORKERS}. Their reports take about ` +
    `a core of the head for every ${MOST_WORKERS}, so give it that much more than Ray needs, or split the cluster.`;
  const tooLarge =
    `ray.fileMounts: the head may need ${minutes} minutes to send ${Math.round(mountBytes / 1e6)} MB to each of ` +
    `${workers} workers, and \`up\` waits ${readyTimeoutMinutes} for the whole setup. Raise ray.readyTimeoutMinutes, ` +
    "or put the large files in `storage`.";
  // The commands need their share of the time too.
  const isTooLarge = minutes > 1 && minutes > readyTimeoutMinutes / 2;
  return [...(workers > MOST_WORKERS ? [tooMany] : []), ...(isTooLarge ? [tooLarge] : [])];
}
