import { posix } from "node:path";
import { type Path, type Report, show } from "../findings";
import { isGke } from "../gke/cluster";
import { diskMountPath, MOUNT_NAME, MOUNT_PATH, pathsOverlap, SYSTEM_PATH } from "../mounts";
import { nodeGroups } from "../node-groups";
import { CLOUD_STORAGE, NFS_SOURCE, storageOf, type StorageSpec } from "../storage";
import type { ClusterSpec } from "../types";

const MOST_ENTRIES = 16;

/** What else is put on the nodes, by path. */
function otherPaths(spec: ClusterSpec): [path: string, what: string][] {
  const onDisks = nodeGroups(spec).flatMap(({ node }): [string, string][] => [
    ...Object.entries(node.disks).map(([name, disk]): [string, string] => [
      diskMountPath(name, disk),
      `the disk ${name}`,
    ]),
    ...(node.scratch ? [[node.scratch, "scratch"] as [string, string]] : []),
  ]);
  // Every node writes these, and so would overwrite what the others are reading. A container has a home of its own.
  const home = spec.ray?.docker ? "/~" : `/home/${spec.access.user}`;
  const copied = (paths: string[], what: string): [string, string][] =>
    paths.map((path) => [posix.resolve(home, path.replace(/^~(?=\/|$)/, ".")), what]);
  return [
    ...onDisks,
    ...copied(Object.keys(spec.ray?.fileMounts ?? {}), "a file mount"),
    ...copied(spec.ray?.syncedFiles ?? [], "one of ray.syncedFiles"),
  ];
}

function checkMountPath({ name, mountPath }: StorageSpec, taken: [string, string][], report: Report): void {
  const fault = (remedy: string): void =>
    report.error(["storage", name, "mountPath"], `got ${show(mountPath)}; ${remedy}`);
  const clash = taken.find(([path]) => pathsOverlap(path, mountPath));
  if (!MOUNT_PATH.test(mountPath) || mountPath.length > 200) {
    fault(`use a short absolute path without spaces, such as /shared/${name}`);
  } else if (SYSTEM_PATH.test(mountPath)) {
    fault(`it would hide the node's own files, so use a path such as /shared/${name}`);
  } else if (clash) {
    fault(`${clash[1]} is at ${clash[0]}, so use a path that neither holds that nor lies in it`);
  }
}

function checkExisting(spec: ClusterSpec, { name, kind }: StorageSpec, existing: string, report: Report): void {
  const { pattern, example } = CLOUD_STORAGE[spec.cloud].existingForms[kind];
  if (pattern.test(existing) || (kind === "files" && NFS_SOURCE.test(existing))) return;
  const forms = kind === "files" ? `a share as ${example}, or an NFS server as <host>:/<path>` : `it as ${example}`;
  report.error(["storage", name, "existing"], `got ${show(existing)}; name ${forms}`);
}

function checkEntry(spec: ClusterSpec, entry: StorageSpec, report: Report): void {
  const { name, existing, sizeGiB } = entry;
  const at = (key: string): Path => ["storage", name, key];
  const { least, most } = CLOUD_STORAGE[spec.cloud].shareGiB;
  if (sizeGiB !== undefined && (sizeGiB < least || sizeGiB > most)) {
    report.error(at("sizeGiB"), `got ${sizeGiB}; a share on this cloud has ${least} to ${most} GiB`);
  }
  if (sizeGiB === undefined && spec.storage?.[name]?.sizeGiB !== undefined) {
    const cause = existing === undefined ? "a bucket grows by itself" : "Muster only mounts existing storage";
    report.warn(at("sizeGiB"), `has no effect, since ${cause}`);
  }
  if (existing === undefined) return;
  checkExisting(spec, entry, existing, report);
  if (!entry.keep) report.warn(at("keep"), "has no effect, since Muster never deletes existing storage");
}

export function checkStorage(spec: ClusterSpec, report: Report): void {
  const entries = storageOf(spec);
  if (entries.length === 0) return;
  if (isGke(spec)) {
    return report.error(["storage"], "Muster mounts nothing on GKE's nodes; remove this, and give pods a volume claim");
  }
  if (entries.length > MOST_ENTRIES) {
    return report.error(["storage"], `got ${entries.length} entries; use up to ${MOST_ENTRIES}`);
  }
  const taken = otherPaths(spec);
  for (const entry of entries) {
    if (!MOUNT_NAME.test(entry.name)) {
      const rule = "name it with up to 20 lower-case letters, digits and inner dashes, a letter first";
      report.error(["storage", entry.name], rule);
      continue;
    }
    checkMountPath(entry, taken, report);
    taken.push([entry.mountPath, `storage.${entry.name}`]);
    checkEntry(spec, entry, report);
  }
  if (!entries.some(({ kind }) => kind === "bucket")) return;
  for (const [path, remedy] of CLOUD_STORAGE[spec.cloud].bucketObstacles(spec)) report.error(path, remedy);
}
