// The network and the security group of a cluster, each made or existing.
import * as pulumi from "@pulumi/pulumi";
import type { BuildContext } from "../pulumi/builder";
import type { AzureClusterSpec, InboundRule } from "../spec";
import { formatPath } from "../spec/findings";
import { resourceName } from "../spec/names";
import { nodeGroups, sortedEntries } from "../spec/node-groups";
import { isRegion } from "../spec/region-names";
import { storageOf } from "../spec/storage";
import type { ExistingSubnet } from "./existing";
import { isUnanswered, unlessAbsent } from "./live";
import { AzureNetwork, natGatewayName } from "./network";
import type { AzurePlace } from "./place";
import { azure } from "./sdk";
import { AzureSecurityGroup } from "./security-group";
import type { AzureInboundRule } from "./security-rules";

export interface ClusterNetwork {
  networkId: pulumi.Output<string>;
  subnetId: pulumi.Output<string>;
  subnet?: pulumi.Resource;
  subnetRanges: string[];
  securityGroupId: pulumi.Input<string>;
  memberGroupIds: Record<string, pulumi.Output<string>>;
  /** The names of the public addresses among these resources. */
  addressNames: string[];
  resources: pulumi.Resource[];
}

/** The name of the application security group of the head or of a pool. */
export function memberGroup(pool: string | undefined): string {
  return pool === undefined ? "head" : `pool-${pool}`;
}

function inboundRules(spec: AzureClusterSpec): AzureInboundRule[] {
  const rulesOf = (owner: string[], rules: Record<string, InboundRule>, to?: string): AzureInboundRule[] =>
    sortedEntries(rules).map(([name, rule]) => ({
      ...rule,
      name: `${to ?? "all"}-${name}`,
      // A name is cleaned and joined with dashes, so only this leads back from a policy's finding to the spec.
      description: formatPath([...owner, "inbound", name]),
      ports: rule.ports.map(String),
      to,
    }));
  const forGroups = nodeGroups(spec).flatMap(({ path, pool, node }) => rulesOf(path, node.inbound, memberGroup(pool)));
  return [...rulesOf(["access"], spec.access.inbound), ...forGroups];
}

/** A group that Muster made moves by being replaced with all that it holds. In an existing one, the names are taken. */
export async function checkNetworkRegion(spec: AzureClusterSpec, options: pulumi.InvokeOptions): Promise<void> {
  const { resourceGroup: resourceGroupName, existingResourceGroup } = spec.azure;
  if (!existingResourceGroup) return;
  const group = { resourceGroupName, networkSecurityGroupName: resourceName(spec, "nsg") };
  const network = { resourceGroupName, virtualNetworkName: resourceName(spec, "vnet") };
  const found = await Promise.all([
    unlessAbsent(azure.network.getNetworkSecurityGroup(group, options)),
    unlessAbsent(azure.network.getVirtualNetwork(network, options)),
  ]);
  const elsewhere = found.find((live) => live && !isUnanswered(live) && !isRegion(live.location, spec.region));
  if (!elsewhere) return;
  throw new pulumi.RunError(
    `region: got ${spec.region}, but ${elsewhere.name} is in ${elsewhere.location} and cannot move. ` +
      "Destroy the cluster first, or give it a new id as well.",
  );
}

export function declareNetwork(
  { name, inputs }: BuildContext,
  spec: AzureClusterSpec,
  place: AzurePlace,
  existing: ExistingSubnet | undefined,
  options: pulumi.ComponentResourceOptions,
): ClusterNetwork {
  const rules = { sshFrom: spec.access.sshFrom ?? [], inbound: inboundRules(spec) };
  const group =
    inputs.bind(spec.network.securityGroup) ??
    new AzureSecurityGroup(name, { ...place, ...rules, name: resourceName(spec, "nsg") }, options);
  const security =
    group instanceof AzureSecurityGroup
      ? { securityGroupId: group.securityGroupId, memberGroupIds: group.memberGroupIds, resources: [group] }
      : { securityGroupId: group, memberGroupIds: {}, resources: [] };
  if (existing) {
    const { networkId, subnetId, ranges } = existing;
    return { ...security, networkId, subnetId, subnetRanges: ranges, addressNames: [] };
  }
  const { addressRange, nat } = spec.network;
  const networkName = resourceName(spec, "vnet");
  const { securityGroupId } = security;
  const storageEndpoint = storageOf(spec).some(({ kind }) => kind === "files");
  const args = { ...place, name: networkName, addressRange, nat, securityGroupId, storageEndpoint };
  const network = new AzureNetwork(name, args, options);
  return {
    ...security,
    networkId: network.networkId,
    subnetId: network.subnetId,
    subnet: network.subnet,
    subnetRanges: [addressRange],
    addressNames: nat ? [natGatewayName(networkName)] : [],
    resources: [...security.resources, network],
  };
}
