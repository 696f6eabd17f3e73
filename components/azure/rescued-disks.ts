// A data disk that a person has tagged to keep stays where it is when it leaves the stack, and returns with its node.
import type { GetDiskResult } from "@pulumi/azure-native/compute";
import * as pulumi from "@pulumi/pulumi";
import { StackRecord } from "../cleanup/stack-record";
import { isRecorded } from "../cleanup/strays";
import { lastSegment, sameId } from "../cloud/ids";
import type { Occupant } from "../cloud/occupant";
import { carriesClusterTags, isMarkedToKeep } from "../cloud/ownership";
import { stackName } from "../pulumi/intent";
import type { AzureClusterSpec } from "../spec";
import { formatPath } from "../spec/findings";
import { isRegion } from "../spec/region-names";
import { KEEP_TAG, STACK_ID_TAG } from "../spec/tags";
import { unlessAbsent } from "./live";
import { azure } from "./sdk";
import { type SingleVm, singleVms } from "./single-vms";
import { diskName, diskPlacement, isKeptByHand } from "./vm";

export interface RescuedDisks {
  names: string[];
  /** The ids of those that have left the stack, by disk name. */
  adoptIds: Map<string, string>;
}

/** Why the disk cannot serve its node, with the remedy. */
function objectionTo(
  live: GetDiskResult,
  spec: AzureClusterSpec,
  vm: SingleVm,
  type: string | undefined,
  occupants: Occupant[],
): string | undefined {
  const { sku, zones } = diskPlacement(type, vm.zone);
  if (!isRegion(live.location, spec.region) || live.zones?.[0] !== zones?.[0] || live.sku?.name !== sku.name) {
    return (
      `is tagged ${KEEP_TAG}, and a new region, zone or type would replace it with an empty one. ` +
      "Undo the edit, or take the tag off."
    );
  }
  if (live.managedBy) {
    const holder = lastSegment(live.managedBy);
    return sameId(holder, vm.name) ? undefined : `is attached to ${holder}. Detach it, so that its node can have it.`;
  }
  const maker = live.tags?.[STACK_ID_TAG];
  if (maker === undefined || maker === spec.stackId) return undefined;
  const sign = occupants.find(({ tags }) => tags[STACK_ID_TAG] === maker && !isMarkedToKeep(tags));
  return (
    sign &&
    `is another stack's (${maker}), which still has ${sign.name}. Give yours another name, or destroy that stack first.`
  );
}

/**
 * An evicted machine's disk is detached and still in the state, and an import would hold back this run's edits to it.
 * A state that cannot be read counts as empty, since such an import does no other harm.
 */
async function notInState(disks: [name: string, id: string][], { stackId }: AzureClusterSpec): Promise<typeof disks> {
  if (disks.length === 0) return [];
  const state = await new StackRecord().state({ stack: stackName(), stackId }).catch(() => undefined);
  return disks.filter(([, id]) => !isRecorded(id, "azure-native:compute:Disk", state?.resources ?? []));
}

/** It refuses an edit that would replace one, and a disk that someone else is using. */
export async function findRescuedDisks(
  spec: AzureClusterSpec,
  occupants: Occupant[],
  options: pulumi.InvokeOptions,
): Promise<RescuedDisks> {
  const lookUps = singleVms(spec).flatMap((vm) =>
    Object.entries(vm.node.disks).map(async ([disk, { keep, type }]) => {
      const name = diskName(vm.name, disk);
      const where = { resourceGroupName: vm.resourceGroup, diskName: name };
      const live = keep ? undefined : await unlessAbsent(azure.compute.getDisk(where, options));
      if (!live || !isKeptByHand(live.tags)) return [];
      const objection = objectionTo(live, spec, vm, type, occupants);
      if (!objection) return [{ name, live }];
      throw new pulumi.RunError(`${formatPath([...vm.path, "disks", disk])}: the disk ${name} ${objection}`);
    }),
  );
  const found = (await Promise.all(lookUps)).flat();
  const waiting = found
    .filter(({ live }) => !live.managedBy && carriesClusterTags(spec, live.tags))
    .map(({ name, live }): [string, string] => [name, live.id]);
  return { names: found.map(({ name }) => name), adoptIds: new Map(await notInState(waiting, spec)) };
}
