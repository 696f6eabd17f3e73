import type { AzureClusterSpec, NodeSpec } from "../spec";
import { nodeGroupName, vmName } from "../spec/azure/names";
import { azureZones } from "../spec/azure/placement";
import { isPool, nodeGroups } from "../spec/node-groups";
import { addressName, diskName, interfaceName } from "./vm";

/** One of the single VMs of a cluster: the head, or a node of a `vms` pool. */
export interface SingleVm {
  name: string;
  /** Where its settings stand in the spec. */
  path: string[];
  node: NodeSpec;
  pool?: string;
  index: number;
  zone?: string;
  resourceGroup: string;
}

/** The names of what Pulumi owns and cleanup must spare, even while it is attached to nothing. */
export function partsOfVms(spec: AzureClusterSpec): string[] {
  return singleVms(spec).flatMap(({ name, node }) => [
    interfaceName(name),
    ...(node.publicIp ? [addressName(name)] : []),
    ...Object.keys(node.disks).map((disk) => diskName(name, disk)),
  ]);
}

export function singleVms(spec: AzureClusterSpec): SingleVm[] {
  return nodeGroups(spec).flatMap(({ path, pool, node }) => {
    const count = isPool(node) ? (node.kind === "vms" ? node.count : 0) : 1;
    // The VMs of an availability set take no zone.
    const zones = isPool(node) && node.fabric ? [] : azureZones(node);
    return Array.from({ length: count }, (_, index) => ({
      name: vmName(spec, pool, index),
      path,
      node,
      pool,
      index,
      zone: zones[index % zones.length],
      resourceGroup:
        pool !== undefined && node.azure.resourceGroupPerNode
          ? nodeGroupName(spec, pool, index)
          : spec.azure.resourceGroup,
    }));
  });
}
