// Turns the spec's head and pools into VMs and scale sets.
import type * as pulumi from "@pulumi/pulumi";
import type { BuildContext, CloudCluster, NodeBoot, PoolMachines, RaySetup } from "../pulumi/builder";
import type { InputTags } from "../pulumi/spec-inputs";
import type { AzureClusterSpec, NodeSpec, PoolSpec } from "../spec";
import { scaleSetName } from "../spec/azure/names";
import { azureZones, placementOf } from "../spec/azure/placement";
import { DEFAULT_IMAGES } from "../spec/defaults";
import { FIRST_EDITION } from "../spec/editions";
import { sortedEntries } from "../spec/node-groups";
import {
  clusterTags,
  editionTags,
  kubernetesAutoscalerTags,
  poolTags,
  rayFixedWorkerTags,
  rayHeadTags,
} from "../spec/tags";
import type { AzureFit } from "./api/facts/fit";
import { type ClusterNetwork, memberGroup } from "./cluster-network";
import type { AzureMachineArgs } from "./machine";
import { AzurePlacementGroups } from "./placement";
import { AzureScaleSet } from "./scale-set";
import { type SingleVm, singleVms } from "./single-vms";
import { AzureVm, diskName } from "./vm";

/** What a cluster has declared before its nodes. */
export interface NodeContext extends Pick<BuildContext, "name" | "inputs"> {
  spec: AzureClusterSpec;
  boot: NodeBoot;
  fit: AzureFit;
  /** The names of the cluster's group and of the nodes' own groups, which wait for those groups. */
  groups: Map<string, pulumi.Output<string>>;
  keptDisksGroup: pulumi.Input<string>;
  adoptIds: Map<string, string>;
  rescuedDisks: string[];
  disksDeletedWith?: pulumi.Resource;
  network: ClusterNetwork;
  headIdentityId?: pulumi.Input<string>;
  workerIdentityId: pulumi.Input<string>;
  options: pulumi.ComponentResourceOptions;
}

function nodeTags({ spec, inputs }: NodeContext, node: NodeSpec, pool: string | undefined): InputTags {
  const own = { ...inputs.bindTags({ ...spec.tags, ...node.tags }), ...editionTags(node) };
  if (pool === undefined || !("kind" in node)) {
    return { ...own, ...clusterTags(spec), ...(spec.ray && spec.head && rayHeadTags(spec, spec.head.ray.typeName)) };
  }
  const discovery = node.sizedBy === "external" ? kubernetesAutoscalerTags(spec, node.count, node.max) : {};
  return { ...discovery, ...own, ...poolTags(spec, pool), ...(spec.ray && rayFixedWorkerTags(spec)) };
}

function machineArgs(
  context: NodeContext,
  node: NodeSpec,
  pool: string | undefined,
  group: string,
  bootData: pulumi.Output<string>,
): Omit<AzureMachineArgs, "name"> {
  const { spec, inputs, network } = context;
  return {
    // The components name their arguments as the spec names its keys, so a new setting needs no line here.
    ...node,
    ...node.azure,
    ...context.fit.launchOf({ pool, node }),
    bootData,
    bootDiagnostics: node.azure.bootDiagnostics ?? (node.defaults === FIRST_EDITION ? undefined : true),
    resourceGroupName: context.groups.get(group) ?? group,
    location: spec.region,
    tags: nodeTags(context, node, pool),
    image: inputs.bind(node.image ?? DEFAULT_IMAGES.azure),
    adminUser: spec.access.user,
    publicKey: context.boot.publicKey,
    changesOwnKey: spec.ray !== undefined,
    subnetId: network.subnetId,
    subnet: network.subnet,
    securityGroupId: network.securityGroupId,
    memberGroupId: network.memberGroupIds[memberGroup(pool)],
    identityId: pool === undefined ? context.headIdentityId : context.workerIdentityId,
  };
}

type PlacementIds = Pick<AzurePlacementGroups, "proximityGroupId" | "availabilitySetId">;

/** By pool, for those that need one. */
function declarePlacements({ name, spec, inputs, groups, options }: NodeContext): Map<string, PlacementIds> {
  const place = {
    resourceGroupName: groups.get(spec.azure.resourceGroup) ?? spec.azure.resourceGroup,
    location: spec.region,
    tags: { ...inputs.bindTags(spec.tags), ...clusterTags(spec) },
  };
  const [byKey, byPool] = [new Map<string, AzurePlacementGroups>(), new Map<string, PlacementIds>()];
  for (const [pool, node] of sortedEntries(spec.pools)) {
    const placement = placementOf(spec, pool, node);
    if (!placement) continue;
    const args = { ...place, ...placement, size: node.size };
    const declared = byKey.get(placement.key) ?? new AzurePlacementGroups(`${name}-${placement.key}`, args, options);
    byKey.set(placement.key, declared);
    byPool.set(pool, { proximityGroupId: declared.proximityGroupId, availabilitySetId: declared.availabilitySetId });
  }
  return byPool;
}

function declareVm(
  context: NodeContext,
  vm: SingleVm,
  bootData: pulumi.Output<string>,
  placement?: PlacementIds,
): AzureVm {
  const { name, node, pool, index, zone } = vm;
  const machine = machineArgs(context, node, pool, vm.resourceGroup, bootData);
  const disks = sortedEntries(node.disks).map(([disk, { sizeGiB, type, keep }]) => ({
    ...{ name: disk, sizeGiB, type, keep },
    resourceGroupName: keep ? context.keptDisksGroup : undefined,
    rescued: context.rescuedDisks.includes(diskName(name, disk)),
    deletedWith: context.disksDeletedWith,
    adoptId: context.adoptIds.get(diskName(name, disk)),
  }));
  const dnsLabel = pool === undefined ? machine.dnsLabel : machine.dnsLabel && `${machine.dnsLabel}-${index}`;
  const logicalName = pool === undefined ? `${context.name}-head` : `${context.name}-${pool}-${index}`;
  return new AzureVm(logicalName, { ...machine, ...placement, name, zone, disks, dnsLabel }, context.options);
}

function declareScaleSet(
  context: NodeContext,
  name: string,
  pool: PoolSpec,
  bootData: pulumi.Output<string>,
  placement?: PlacementIds,
  head?: AzureVm,
): AzureScaleSet {
  const args = {
    ...machineArgs(context, pool, name, context.spec.azure.resourceGroup, bootData),
    ...placement,
    name: scaleSetName(context.spec, name),
    // Ray's workers wait for the head's interface in any case. With its disks too, Pulumi deletes the set and the head
    // in one round, and not one after the other.
    bootsAfter: context.spec.ray && head?.parts,
    count: pool.count,
    sizedExternally: pool.sizedBy === "external",
    zones: Array.isArray(pool.zones) ? azureZones(pool).toSorted() : undefined,
    disks: sortedEntries(pool.disks).map(([disk, { sizeGiB, type }]) => ({ name: disk, sizeGiB, type })),
  };
  return new AzureScaleSet(`${context.name}-${name}`, args, context.options);
}

export function declareNodes(
  context: NodeContext,
): Pick<CloudCluster, "head" | "pools"> & Pick<RaySetup, "workers"> & { headVm?: AzureVm } {
  const vms = singleVms(context.spec);
  const headSpec = vms.find(({ pool }) => pool === undefined);
  const headVm = headSpec && declareVm(context, headSpec, context.boot.forHead());
  const placements = declarePlacements(context);
  const pools: Record<string, PoolMachines> = {};
  const workers: RaySetup["workers"] = {};
  for (const [name, pool] of sortedEntries(context.spec.pools)) {
    const bootData = context.boot.forWorker(name, headVm?.privateIp);
    if (pool.kind === "scaleSet") {
      const scaleSet = declareScaleSet(context, name, pool, bootData, placements.get(name), headVm);
      pools[name] = { groupId: scaleSet.scaleSetId, instanceIds: [scaleSet.instanceId] };
      workers[name] = [scaleSet];
      continue;
    }
    const nodes = vms
      .filter((vm) => vm.pool === name)
      .map((vm) => ({ name: vm.name, vm: declareVm(context, vm, bootData, placements.get(name)) }));
    pools[name] = {
      instanceIds: nodes.map(({ vm }) => vm.instanceId),
      nodes: nodes.map(({ name, vm }) => ({
        name,
        id: vm.vmId,
        privateIp: vm.privateIp,
        publicIp: vm.publicIp,
        podIps: vm.podIps,
      })),
    };
    workers[name] = nodes.map(({ vm }) => vm);
  }
  const head = headVm && {
    name: headSpec.name,
    instanceId: headVm.instanceId,
    privateIp: headVm.privateIp,
    publicIp: headVm.publicIp,
  };
  return { head, headVm, pools, workers };
}
