import { type Report, show } from "../findings";
import { isGke } from "../gke/cluster";
import { diskMountPath, MOUNT_PATH, pathsOverlap, SYSTEM_PATH } from "../mounts";
import { nodeGroups } from "../node-groups";
import type { ClusterSpec } from "../types";

export function checkScratch(spec: ClusterSpec, report: Report): void {
  for (const { path, node } of nodeGroups(spec)) {
    const { scratch } = node;
    if (scratch === undefined) continue;
    const fault = (remedy: string): void => report.error([...path, "scratch"], `got ${show(scratch)}; ${remedy}`);
    const disk = Object.entries(node.disks).find(([name, each]) => pathsOverlap(diskMountPath(name, each), scratch));
    if (isGke(spec)) fault("GKE mounts a node's local disks itself, so remove this");
    else if (!MOUNT_PATH.test(scratch)) fault("use an absolute path without spaces, such as /scratch");
    else if (SYSTEM_PATH.test(scratch)) fault("it would hide the node's own files, so use a path such as /scratch");
    else if (disk) fault(`use a path that neither holds the disk ${disk[0]} nor lies in it`);
  }
}
