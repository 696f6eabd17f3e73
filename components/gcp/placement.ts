import type { GcpClusterSpec, NodeSpec } from "../spec";
import { gcpHeadName, gcpMainZone, gcpNodeName, gcpZones } from "../spec/gcp/names";
import { fixedCount, isPool, isScaleSet, type NodeGroup, nodeGroups } from "../spec/node-groups";
import { dataDiskName } from "./machine";

export interface Placement {
  name: string;
  zone: string;
}

export function isGroup(node: NodeSpec): boolean {
  return isScaleSet(node) && !node.gcp.tpu;
}

/** The machines that Pulumi declares one by one: the head, or a `vms` pool's nodes, which take the zones in turn. */
export function singleMachines(spec: GcpClusterSpec, { pool, node }: NodeGroup): Placement[] {
  if (pool === undefined || !isPool(node)) return [{ name: gcpHeadName(spec), zone: gcpMainZone(spec) }];
  const zones = gcpZones(spec, node).toSorted();
  return Array.from({ length: node.kind === "vms" ? fixedCount(node) : 0 }, (_, index) => ({
    name: gcpNodeName(spec, pool, index),
    zone: zones[index % zones.length] ?? gcpMainZone(spec),
  }));
}

/** A boot disk has its machine's name. */
export function declaredDiskNames(spec: GcpClusterSpec): string[] {
  return nodeGroups(spec).flatMap((group) =>
    singleMachines(spec, group).flatMap(({ name }) => [
      name,
      ...Object.keys(group.node.disks).map((disk) => dataDiskName(name, disk)),
    ]),
  );
}
