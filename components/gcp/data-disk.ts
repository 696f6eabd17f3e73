// A single machine's data disk: made, or taken back if it was kept.
import type { Disk } from "@pulumi/gcp/compute";
import type * as pulumi from "@pulumi/pulumi";
import { lastSegment } from "../cloud/ids";
import { isMarkedToKeep } from "../cloud/ownership";
import { DISK_TAG, KEEP_TAG } from "../spec/tags";
import type { Disk as DiskBody } from "./api/bodies";
import { DiskLabels } from "./labels";
import { dataDiskName, diskTypeOf, type GcpDisk, type GcpNodeArgs } from "./machine";
import { compute } from "./sdk";

interface DataDisk extends GcpDisk {
  deviceName: string;
  path: string;
  /** Whether it was kept, and waits for its machine. */
  isWaiting: boolean;
  live?: DiskBody;
}

export function declareDisk(
  name: string,
  args: GcpNodeArgs & { zone: string; disksDeletedWith?: pulumi.Resource },
  { deviceName, path, isWaiting, live, ...disk }: DataDisk,
  options: pulumi.CustomResourceOptions,
): Disk {
  const labels = { ...args.labels, [DISK_TAG]: deviceName, ...(disk.keep && { [KEEP_TAG]: "true" }) };
  const type = diskTypeOf(args.machine, disk.type);
  const resource = new (compute().Disk)(
    name,
    {
      name: dataDiskName(args.name, deviceName),
      project: args.project,
      zone: args.zone,
      size: disk.sizeGiB,
      type,
      labels,
    },
    {
      ...options,
      retainOnDelete: disk.keep || isMarkedToKeep(live?.labels ?? {}),
      deletedWith: args.disksDeletedWith,
      // `DiskLabels` changes them. A replacement, as for a new type, would take ignored labels from the old state.
      ...(lastSegment(live?.type ?? "") === type && { ignoreChanges: ["labels"] }),
      // Older engines import only what matches, so a new size waits for the run after this one.
      ...(isWaiting && { import: path, ignoreChanges: ["labels", "pulumiLabels", "size"] }),
    },
  );
  new DiskLabels(name, { path, diskId: resource.diskId, labels }, { parent: options.parent });
  return resource;
}
