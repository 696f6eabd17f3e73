// Refuses an edit after which a disk that outlived its node, or the cluster, could not go back to that node.
import * as pulumi from "@pulumi/pulumi";
import { hasStatus, messageOf } from "../cloud/errors";
import { lastSegment } from "../cloud/ids";
import { carriesClusterTags, isMarkedToKeep } from "../cloud/ownership";
import type { GcpClusterSpec } from "../spec";
import { formatPath } from "../spec/findings";
import { nodeGroups } from "../spec/node-groups";
import { clusterTags } from "../spec/tags";
import { isServiceDisabled } from "./api/disabled-services";
import type { GcpListings } from "./api/listings";
import { dataDiskName, diskTypeOf } from "./machine";
import { singleMachines } from "./placement";

/** Gives the names of the declared disks that the spec or a person says to keep. */
export async function checkKeptDisks(
  listings: GcpListings,
  spec: GcpClusterSpec,
  project: string,
  parent?: pulumi.Resource,
): Promise<string[]> {
  const wanted = nodeGroups(spec).flatMap((group) =>
    singleMachines(spec, group).flatMap((machine) =>
      Object.entries(group.node.disks).map(([device, disk]) => ({ ...group, machine, device, disk })),
    ),
  );
  if (wanted.length === 0) return [];
  // Going on loses nothing: GCP refuses to make a disk whose name is taken.
  const listed = await listings.disks(project, spec.region, clusterTags(spec)).catch(async (error: unknown) => {
    if (isServiceDisabled(error)) return [];
    if (!hasStatus(error, 403)) throw error;
    await pulumi.log.warn(`Kept disks cannot be taken back without compute.disks.list: ${messageOf(error)}`, parent);
    return [];
  });
  const kept = new Map(
    listed
      .filter(({ labels = {} }) => carriesClusterTags(spec, labels) && isMarkedToKeep(labels))
      .map((disk) => [disk.name, disk]),
  );

  const faults = new Set<string>();
  for (const { path, node, machine, device, disk } of wanted) {
    const found = kept.get(dataDiskName(machine.name, device));
    if (!found) continue;
    const fault = (key: string[], message: string): unknown =>
      faults.add(`${formatPath([...path, ...key])}: ${message}`);
    const [zone, type] = [lastSegment(found.zone ?? ""), lastSegment(found.type ?? "")];
    if (zone !== machine.zone) {
      const remedy = "list the zones as they were, or delete that disk";
      fault(
        ["zones"],
        `the kept disk ${found.name} is in ${zone}, and its node would be in ${machine.zone}; ${remedy}`,
      );
    } else if (type !== diskTypeOf(node, disk.type)) {
      const remedy = `use ${type}, or add a disk of another name and copy the data`;
      fault(["disks", device, "type"], `a kept disk cannot change its type; ${remedy}`);
    } else if (!found.users?.length && Number(found.sizeGb) < disk.sizeGiB) {
      const outcome = `the kept disk ${found.name} is taken back with its ${found.sizeGb} GiB, and the \`up\` after that grows it`;
      await pulumi.log.warn(`${formatPath([...path, "disks", device, "sizeGiB"])}: ${outcome}`, parent);
    }
  }
  if (faults.size > 0) throw new pulumi.RunError([...faults].join("\n"));
  return wanted.flatMap(({ machine, device, disk }) => {
    const name = dataDiskName(machine.name, device);
    return disk.keep || kept.has(name) ? [name] : [];
  });
}
