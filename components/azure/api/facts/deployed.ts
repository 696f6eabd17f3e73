import { unlessMissing } from "../../../cloud/errors";
import type { DeployedDisk, DeployedMachine, Deployed } from "../../../cloud/facts";
import { idKey, isWithin } from "../../../cloud/ids";
import { carriesClusterTags } from "../../../cloud/ownership";
import type { AzureClusterSpec } from "../../../spec";
import { groupId, keptDisksGroupName } from "../../../spec/azure/names";
import { nodeGroups, sortedEntries } from "../../../spec/node-groups";
import { isRegion } from "../../../spec/region-names";
import { DISK_TAG, POOL_TAG, RAY_KIND_TAG } from "../../../spec/tags";
import type { Disk, ScaleSet, Vm } from "../bodies";
import { ARM_API, type ArmClient, type ArmResource } from "../client";
import { originOf } from "./fit";

export interface AzureMachine extends DeployedMachine {
  /** Present where the last operation on it failed. */
  failed?: { id: string; zones?: string[] };
}

const failureOf = ({ id, zones, properties }: Vm | ScaleSet): Pick<AzureMachine, "failed"> =>
  properties?.provisioningState === "Failed" ? { failed: { id, zones } } : {};

function ofVm(vm: Vm): AzureMachine {
  const { tags, properties, plan } = vm;
  return {
    ...failureOf(vm),
    kind: tags?.[RAY_KIND_TAG] === "worker" ? "ray" : "machine",
    nodes: 1,
    size: properties?.hardwareProfile?.vmSize ?? "",
    spot: properties?.priority === "Spot",
    reserved: Boolean(properties?.host ?? properties?.hostGroup ?? properties?.capacityReservation),
    accelerators: [],
    tags: tags ?? {},
    ...originOf(properties, plan),
  };
}

function ofScaleSet(set: ScaleSet): AzureMachine {
  const { tags, sku, properties, plan } = set;
  return {
    ...failureOf(set),
    kind: "group",
    nodes: sku?.capacity ?? 0,
    size: sku?.name ?? "",
    spot: properties?.virtualMachineProfile?.priority === "Spot",
    reserved: Boolean(properties?.hostGroup ?? properties?.virtualMachineProfile?.capacityReservation),
    accelerators: [],
    tags: tags ?? {},
    ...originOf(properties?.virtualMachineProfile, plan),
  };
}

function modelDisks(spec: AzureClusterSpec, { tags, properties }: ScaleSet): DeployedDisk[] {
  const pool = tags?.[POOL_TAG] ?? "";
  const { osDisk, dataDisks = [] } = properties?.virtualMachineProfile?.storageProfile ?? {};
  const entry = (sizeGiB?: number, disk?: string): DeployedDisk[] =>
    sizeGiB === undefined ? [] : [{ pool, disk, sizeGiB, inModel: true }];
  const names = sortedEntries(spec.pools[pool]?.disks ?? {}).map(([name]) => name);
  // A model's disks have numbers and no names, and the numbers move when a disk is added or removed.
  const comparable = names.length === dataDisks.length ? names : [];
  const data = comparable.flatMap((name, lun) => entry(dataDisks.find((disk) => disk.lun === lun)?.diskSizeGB, name));
  return [...entry(osDisk?.diskSizeGB), ...data];
}

/** Sizes come from the disks themselves, since a deallocated VM does not report them. */
function machineDisks(vms: Vm[], disks: Disk[], isOurs: (disk: Disk) => boolean): DeployedDisk[] {
  const vmsById = new Map(vms.map((vm) => [idKey(vm.id), vm]));
  return disks.flatMap((disk) => {
    const vm = vmsById.get(idKey(disk.managedBy ?? ""));
    const isOsDisk = idKey(vm?.properties?.storageProfile?.osDisk?.managedDisk?.id ?? "") === idKey(disk.id);
    const name = isOurs(disk) ? disk.tags?.[DISK_TAG] : undefined;
    const { diskSizeGB: sizeGiB, diskState } = disk.properties ?? {};
    if (sizeGiB === undefined || !(isOsDisk || name)) return [];
    const pool = (isOsDisk ? vm : disk)?.tags?.[POOL_TAG];
    // "Reserved" is the state of a deallocated VM's disk.
    const machine = diskState === "Reserved" ? undefined : vm?.name;
    return [
      {
        pool,
        disk: isOsDisk ? undefined : name,
        sizeGiB,
        inModel: false,
        machine,
        tags: isOsDisk ? undefined : (disk.tags ?? {}),
      },
    ];
  });
}

export async function readDeployed(spec: AzureClusterSpec, arm: ArmClient, subscriptionId: string): Promise<Deployed> {
  const group = groupId(subscriptionId, spec.azure.resourceGroup);
  const isSpread = (pool: string | undefined): boolean => spec.pools[pool ?? ""]?.azure.resourceGroupPerNode === true;
  const scope = Object.keys(spec.pools).some(isSpread) ? `/subscriptions/${subscriptionId}` : group;
  const list = async <T>(within: string, type: string, version: string): Promise<T[]> =>
    (await unlessMissing(arm.list<T>(`${within}/providers/Microsoft.Compute/${type}`, version))) ?? [];
  const isOurs = ({ id, tags }: ArmResource, home = group): boolean =>
    carriesClusterTags(spec, tags) && (isWithin(id, home) || isSpread(tags?.[POOL_TAG]));

  const keepsDisks = nodeGroups(spec).some(({ node }) => Object.values(node.disks).some(({ keep }) => keep));
  const keptGroup = groupId(subscriptionId, keptDisksGroupName(spec));
  const [allVms, allScaleSets, ...disks] = await Promise.all([
    list<Vm>(scope, "virtualMachines", ARM_API.compute),
    list<ScaleSet>(group, "virtualMachineScaleSets", ARM_API.compute),
    list<Disk>(scope, "disks", ARM_API.disks),
    keepsDisks && !isWithin(keptGroup, scope) ? list<Disk>(keptGroup, "disks", ARM_API.disks) : [],
  ]);
  const inRegion = ({ location = spec.region }: ArmResource): boolean => isRegion(location, spec.region);
  const vms = allVms.filter((vm) => isOurs(vm) && inRegion(vm));
  const scaleSets = allScaleSets.filter((set) => isOurs(set) && inRegion(set));
  const fixedVms = vms.filter((vm) => ofVm(vm).kind === "machine");
  return {
    machines: [...vms.map(ofVm), ...scaleSets.map(ofScaleSet)],
    disks: [
      ...machineDisks(fixedVms, disks.flat(), (disk) => isOurs(disk) || isOurs(disk, keptGroup)),
      ...scaleSets.flatMap((set) => modelDisks(spec, set)),
    ],
  };
}
