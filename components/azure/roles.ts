// Which roles a cluster's identities get.
import { isWithin } from "../cloud/ids";
import type { AzureClusterSpec, RoleSpec } from "../spec";
import { groupId, identityName } from "../spec/azure/names";
import { elasticPools } from "../spec/node-groups";
import type { AzureGrant } from "./grants";

export type AzureRole = "head" | "workers";

export interface Grant extends AzureGrant {
  scope: string;
  /** The spec's text that gave the scope, where that is another. */
  source?: string;
}

/** A role that the nodes need on one resource. */
export interface NodeGrant extends Grant {
  /** Default: both. */
  holders?: AzureRole[];
}

export interface ClusterGrants {
  head: Grant[];
  workers: Grant[];
}

export function identityId(resourceGroupId: string, name: string): string {
  return `${resourceGroupId}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${name}`;
}

/** What Ray's autoscaler needs in order to launch and delete workers, and nothing in a cluster of fixed size. */
function autoscalerGrants(spec: AzureClusterSpec, group: string): Grant[] {
  const pools = elasticPools(spec).map(([, pool]) => pool);
  if (pools.length === 0) return [];
  const { subnet, securityGroup } = spec.network;
  const outsideGroup = [subnet, securityGroup].filter((id) => id !== undefined).filter((id) => !isWithin(id, group));
  // A gallery's version may be `latest`, which is no resource, so the role goes on the image that has the versions.
  const ownImages = pools.flatMap(({ image = "" }) =>
    /^\/subscriptions\//i.test(image)
      ? [{ scope: image.replace(/(\/images\/[^/]+)\/versions\/[^/]+$/i, "$1"), source: image }]
      : [],
  );
  return [
    // On a subnet or a security group, this role may join it and may not change it.
    ...[group, ...outsideGroup].map((scope) => ({ role: "Virtual Machine Contributor", scope })),
    { role: "Managed Identity Operator", scope: identityId(group, identityName(spec, "workers")) },
    // Virtual Machine Contributor may not read an image, even one in its own group.
    ...ownImages.map((image) => ({ role: "Reader", ...image })),
    // No narrower built-in role may create public addresses.
    ...(pools.some(({ publicIp }) => publicIp) ? [{ role: "Network Contributor", scope: group }] : []),
  ];
}

export function clusterGrants(spec: AzureClusterSpec, subscriptionId: string, needed: NodeGrant[] = []): ClusterGrants {
  if (!spec.identity.grants || spec.identity.existing !== undefined) return { head: [], workers: [] };
  const group = groupId(subscriptionId, spec.azure.resourceGroup);
  const toGrant = (entry: RoleSpec): Grant =>
    typeof entry === "string" ? { role: entry, scope: group } : { role: entry.role, scope: entry.scope ?? group };
  const neededBy = (role: AzureRole): Grant[] => needed.filter(({ holders }) => holders?.includes(role) ?? true);
  return {
    head: [...autoscalerGrants(spec, group), ...spec.identity.headRoles.map(toGrant), ...neededBy("head")],
    workers: [...spec.identity.workerRoles.map(toGrant), ...neededBy("workers")],
  };
}
