// Disks marked `keep` outlive the stack, and a later cluster of the same name takes them back.
import type { GetDiskResult } from "@pulumi/azure-native/compute";
import * as pulumi from "@pulumi/pulumi";
import { carriesClusterTags } from "../cloud/ownership";
import type { BuildContext } from "../pulumi/builder";
import { after } from "../pulumi/ordering";
import type { AzureClusterSpec } from "../spec";
import { keptDisksGroupName } from "../spec/azure/names";
import { formatPath } from "../spec/findings";
import { isRegion } from "../spec/region-names";
import { clusterTags, KEEP_TAG, STACK_ID_TAG } from "../spec/tags";
import { isUnanswered, unlessAbsent } from "./live";
import { azure } from "./sdk";
import { type SingleVm, singleVms } from "./single-vms";
import { diskName } from "./vm";

export interface KeptDisks {
  /** Whether any disk is marked to keep. */
  any: boolean;
  /** The id of their group, where Muster made it before. */
  groupId?: string;
  /** The stack that made that group, whose mark it keeps when it is taken back. */
  groupMaker?: string;
  /** The ids of those that are in Azure and attached to nothing, by disk name. */
  adoptIds: Map<string, string>;
}

async function idToAdopt(
  spec: AzureClusterSpec,
  vm: SingleVm,
  disk: string,
  options: pulumi.InvokeOptions,
): Promise<string | undefined> {
  const where = { resourceGroupName: keptDisksGroupName(spec), diskName: diskName(vm.name, disk) };
  const refuse = (message: string): never => {
    throw new pulumi.RunError(`${formatPath([...vm.path, "disks", disk])}: the disk ${where.diskName} ${message}`);
  };
  const diskIn = (resourceGroupName: string): Promise<GetDiskResult | undefined> =>
    unlessAbsent(azure.compute.getDisk({ ...where, resourceGroupName }, options));
  const [live, besideVm] = await Promise.all([
    diskIn(where.resourceGroupName),
    vm.resourceGroup !== where.resourceGroupName && diskIn(vm.resourceGroup),
  ]);
  if (besideVm) {
    refuse(
      "was made without keep, and cannot move to the group for kept disks with its data. Remove keep here, add a " +
        "disk of another name that has it, and copy the data over.",
    );
  }
  if (!live) return undefined;
  if (!carriesClusterTags(spec, live.tags)) refuse("exists and is not this cluster's; give yours another name");
  const [zone] = live.zones ?? [];
  if (!isRegion(live.location, spec.region) || (zone !== vm.zone && !live.sku?.name?.endsWith("_ZRS"))) {
    refuse(`is in ${live.location}, ${zone ? `zone ${zone}` : "no zone"}, and cannot move; keep its node there`);
  }
  // An attached disk is in the state already. A detached one may be too, and then importing it changes nothing.
  return live.managedBy ? undefined : live.id;
}

export async function findKeptDisks(spec: AzureClusterSpec, options: pulumi.InvokeOptions): Promise<KeptDisks> {
  const disks = singleVms(spec).flatMap((vm) =>
    Object.entries(vm.node.disks).flatMap(([disk, { keep }]) => (keep ? [{ vm, disk }] : [])),
  );
  if (disks.length === 0) return { any: false, adoptIds: new Map() };
  const resourceGroupName = keptDisksGroupName(spec);
  const group = await unlessAbsent(azure.resources.getResourceGroup({ resourceGroupName }, options));
  if (isUnanswered(group)) return { any: true, adoptIds: new Map() };
  if (group && !spec.azure.existingResourceGroup && !carriesClusterTags(spec, group.tags)) {
    throw new pulumi.RunError(
      `The group ${resourceGroupName}, for disks to keep, is not this cluster's; change name or id.`,
    );
  }
  const found = await Promise.all(
    disks.map(async ({ vm, disk }): Promise<[string, string][]> => {
      const id = await idToAdopt(spec, vm, disk, options);
      return id === undefined ? [] : [[diskName(vm.name, disk), id]];
    }),
  );
  return { any: true, groupId: group?.id, groupMaker: group?.tags?.[STACK_ID_TAG], adoptIds: new Map(found.flat()) };
}

/** Declares the group for disks to keep, where one is needed, and gives its name. */
export function keptDisksGroup(
  { name, inputs }: BuildContext,
  spec: AzureClusterSpec,
  kept: KeptDisks,
  options: pulumi.CustomResourceOptions,
): pulumi.Input<string> {
  const resourceGroupName = keptDisksGroupName(spec);
  if (!kept.any || spec.azure.existingResourceGroup) return resourceGroupName;
  const group = new azure.resources.ResourceGroup(
    `${name}-kept`,
    {
      resourceGroupName,
      location: spec.region,
      tags: {
        ...inputs.bindTags(spec.tags),
        ...clusterTags({ ...spec, stackId: kept.groupMaker ?? spec.stackId }),
        [KEEP_TAG]: "true",
      },
    },
    { ...options, retainOnDelete: true, import: kept.groupId, ignoreChanges: kept.groupId === undefined ? [] : ["*"] },
  );
  return after([group], resourceGroupName);
}
