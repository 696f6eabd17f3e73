// Where a GCP cluster's parts are, worked out from the spec alone. A changed result replaces a resource.
import { resourceName } from "../names";
import { isPool } from "../node-groups";
import type { ClusterIdentity, GcpClusterSpec, NodeSpec } from "../types";

/** What Compute Engine takes as the name of a resource. */
export const GCP_NAME = /^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/;

export type GcpRole = "head" | "worker";

export interface SubnetPlace {
  project: string;
  region: string;
  name: string;
}

/** The zone of the head, and the only one that Ray's autoscaler sees. Not every region has a zone a; each has a b. */
export function gcpMainZone(spec: GcpClusterSpec): string {
  return [spec.head?.zones, spec.zones].find((zones) => Array.isArray(zones))?.[0] ?? `${spec.region}-b`;
}

/** Absent where the cluster can have no TPU VM. */
export function gcpTpuZone(spec: GcpClusterSpec): string | undefined {
  return [spec.head, ...Object.values(spec.pools)].some((node) => node?.gcp.tpu) ? gcpMainZone(spec) : undefined;
}

/** GCP puts every machine in a zone, so nodes that name none join the head. A pool that must stay together takes its first zone. */
export function gcpZones(spec: GcpClusterSpec, node: NodeSpec): string[] {
  if (!Array.isArray(node.zones) || !isPool(node)) return [gcpMainZone(spec)];
  const zones = [...new Set(node.zones)];
  const standsTogether = node.fabric || node.placement || node.gcp.provisioningModel || node.gcp.resourcePolicy;
  return standsTogether ? zones.slice(0, 1) : zones;
}

/** Ray tells the kind of a machine from the end of its name. */
export function gcpHeadName(spec: GcpClusterSpec): string {
  return `${resourceName(spec, "head", 55)}-${spec.head?.gcp.tpu ? "tpu" : "compute"}`;
}

export function gcpNodeName(cluster: ClusterIdentity, pool: string, index: number): string {
  return resourceName(cluster, `${pool}-${index}`);
}

/** The group adds five characters to name each of its machines. */
export function gcpGroupName(cluster: ClusterIdentity, pool: string): string {
  return resourceName(cluster, pool, 58);
}

export function gcpGroupPath(spec: GcpClusterSpec, project: string, pool: string): string {
  const node = spec.pools[pool];
  const zones = node ? gcpZones(spec, node) : [gcpMainZone(spec)];
  const location = zones.length > 1 ? `regions/${spec.region}` : `zones/${zones[0]}`;
  return `projects/${project}/${location}/instanceGroupManagers/${gcpGroupName(spec, pool)}`;
}

export function gcpAccountId(cluster: ClusterIdentity, role: GcpRole): string {
  return resourceName(cluster, role, 30);
}

/** The e-mail of an account. A project `example.com:lab` has the domain `lab.example.com`. */
export function serviceAccountEmail(accountId: string, project: string): string {
  return `${accountId}@${project.split(":").reverse().join(".")}.iam.gserviceaccount.com`;
}

export function gcpAccountEmail(cluster: ClusterIdentity, project: string, role: GcpRole): string {
  return serviceAccountEmail(gcpAccountId(cluster, role), project);
}

/** Reads a subnet's URL, its path with or without the project, or its bare name. */
export function parseSubnet(text: string, home: Omit<SubnetPlace, "name">): SubnetPlace | undefined {
  const form = /^(?:(?:(?:https:\/\/\S+\/)?projects\/([^/]+)\/)?regions\/([^/]+)\/subnetworks\/)?([a-z][a-z0-9-]*)$/;
  const [, project = home.project, region = home.region, name] = form.exec(text) ?? [];
  return name === undefined ? undefined : { project, region, name };
}

export function subnetPath({ project, region, name }: SubnetPlace): string {
  return `projects/${project}/regions/${region}/subnetworks/${name}`;
}
