// The physical names of a cluster's Azure resources.

import { resourceName } from "../names";
import type { AzureClusterSpec, ClusterIdentity } from "../types";

// These leave room for what Azure and the components append: a disk's name, or an instance's number.
const LONGEST_VM_NAME = 59;
const LONGEST_SCALE_SET_NAME = 57;

export function vmName(spec: ClusterIdentity, pool?: string, index?: number): string {
  return resourceName(spec, pool === undefined ? "head" : `${pool}-${index}`, LONGEST_VM_NAME);
}

export function scaleSetName(spec: AzureClusterSpec, pool: string): string {
  return resourceName(spec, `${pool}-set`, LONGEST_SCALE_SET_NAME);
}

export function identityName(spec: AzureClusterSpec, role: "head" | "workers"): string {
  return resourceName(spec, role);
}

/** The resource group of a node with `resourceGroupPerNode`. */
export function nodeGroupName(spec: AzureClusterSpec, pool: string, index: number): string {
  return vmName(spec, pool, index);
}

/** Deleting a group deletes all that it holds, so disks to keep stand outside any group that Muster deletes. */
export function keptDisksGroupName(spec: AzureClusterSpec): string {
  return spec.azure.existingResourceGroup ? spec.azure.resourceGroup : resourceName(spec, "kept");
}

export function groupId(subscriptionId: string, group: string): string {
  return `/subscriptions/${subscriptionId}/resourceGroups/${group}`;
}
