// A single machine's data disk: made, or taken back if it was kept.
import { isDeepStrictEqual } from "node:util";
import type { Disk } from "@pulumi/gcp/compute";
import type * as pulumi from "@pulumi/pulumi";
import { isMarkedToKeep } from "../cloud/ownership";
import type { InputTags } from "../pulumi/spec-inputs";
import { DISK_TAG, KEEP_TAG, STACK_ID_TAG, stackTags, type Tags } from "../spec/tags";
import { dataDiskName, diskTypeOf, type GcpDisk, type GcpNodeArgs } from "./machine";
import { compute } from "./sdk";

interface DataDisk extends GcpDisk {
  deviceName: string;
  /** Its path. */
  source: string;
  /** Whether it was kept, and waits for its machine. */
  exists: boolean;
  liveLabels?: Tags;
  /** The values of the machine's labels, unless a preview does not know them. */
  knownLabels?: Tags;
}

const withoutProvidersLabel = (labels: Tags): Tags =>
  Object.fromEntries(Object.entries(labels).filter(([key]) => !key.startsWith("goog-pulumi")));

/**
 * A disk that is taken back keeps its maker's mark. One that others have labelled goes without, since the provider
 * would send a stale fingerprint.
 */
function labelsOf({ deviceName, keep, liveLabels: live }: DataDisk, ofMachine?: InputTags): InputTags {
  const labels: InputTags = { ...ofMachine, [DISK_TAG]: deviceName, ...(keep && { [KEEP_TAG]: "true" }) };
  const { [STACK_ID_TAG]: mark, ...rest } = labels;
  if (!live || mark === undefined) return labels;
  const isAsMade = Object.keys(withoutProvidersLabel(live)).every((key) => key in rest);
  return isAsMade ? labels : { ...rest, ...stackTags({ stackId: live[STACK_ID_TAG] }) };
}

/**
 * Older engines import only what matches, so a new size or label waits for the run after it. The provider imports no
 * labels, and would preview an update of those that the disk already has.
 */
function takingBack(disk: DataDisk): pulumi.CustomResourceOptions {
  const { exists, source, knownLabels, liveLabels = {} } = disk;
  if (exists) return { import: source, ignoreChanges: ["labels", "pulumiLabels", "size"] };
  const isLabelled = knownLabels && isDeepStrictEqual(labelsOf(disk, knownLabels), withoutProvidersLabel(liveLabels));
  return isLabelled ? { ignoreChanges: ["labels"] } : {};
}

export function declareDisk(
  name: string,
  args: GcpNodeArgs & { zone: string; disksDeletedWith?: pulumi.Resource },
  disk: DataDisk,
  options: pulumi.CustomResourceOptions,
): Disk {
  const labels = labelsOf(disk, args.labels);
  const isMarked = labels[STACK_ID_TAG] === args.labels?.[STACK_ID_TAG];
  return new (compute().Disk)(
    name,
    {
      name: dataDiskName(args.name, disk.deviceName),
      project: args.project,
      zone: args.zone,
      size: disk.sizeGiB,
      type: diskTypeOf(args.machine, disk.type),
      labels,
    },
    {
      ...options,
      retainOnDelete: disk.keep || isMarkedToKeep(disk.liveLabels ?? {}),
      deletedWith: isMarked ? args.disksDeletedWith : undefined,
      ...(disk.keep && takingBack(disk)),
    },
  );
}
