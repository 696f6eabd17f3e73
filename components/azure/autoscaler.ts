// The Azure part of the config of Ray's autoscaler.
import type * as pulumi from "@pulumi/pulumi";
import type { AutoscalerSettings } from "../pulumi/builder";
import type { AzureClusterSpec, NodeSpec } from "../spec";
import { isSentTo, passedOnParameters } from "../spec/azure/ray-template";
import { elasticPools, isPool } from "../spec/node-groups";
import { rayRelease } from "../spec/ray-release";
import { clusterTags, poolTags, type Tags } from "../spec/tags";
import { isTree, type Tree } from "../spec/tree";
import { spotSettings } from "./machine";

export interface AutoscalerResources {
  subscriptionId: string;
  subnetId: pulumi.Input<string>;
  securityGroupId: pulumi.Input<string>;
  workerIdentityId: pulumi.Input<string>;
  headClientId: pulumi.Input<string>;
  publicKey: pulumi.Input<string>;
}

function imageParameters(image = ""): Record<string, string | undefined> {
  if (image.startsWith("/")) return { imageId: image };
  const [imagePublisher, imageOffer, imageSku, imageVersion] = image.split(":");
  return { imagePublisher, imageOffer, imageSku, imageVersion };
}

/** Left to itself, Ray spreads workers over all zones that have the size, also those closed to the subscription. */
function zonesParameter(node: NodeSpec): string | undefined {
  const open = isPool(node) ? node.rayOffer?.openZones : undefined;
  const zones = node.zones === "auto" ? open : node.zones;
  return Array.isArray(zones) ? zones.join(",") || "none" : zones;
}

/** Only what differs from the defaults of Ray's VM template, so that it also suits a Ray older than the spec shows. */
function armParameters(spec: AzureClusterSpec, node: NodeSpec, version: string | undefined): Tree {
  const parameters = {
    vmSize: node.size,
    ...imageParameters(node.image),
    osDiskSize: node.diskSizeGiB,
    ...spotSettings({ ...node, maxPrice: node.azure.maxPrice }),
    enableAcceleratedNetworking: node.azure.acceleratedNetworking || undefined,
    availability_zone: zonesParameter(node),
    adminUsername: spec.access.user,
    ...passedOnParameters(node),
  };
  const sent = Object.entries(parameters).filter(([name, value]) => value !== undefined && isSentTo(version, name));
  return Object.fromEntries(sent);
}

export function autoscalerSettings(spec: AzureClusterSpec, resources: AutoscalerResources): AutoscalerSettings {
  const version = rayRelease(spec.ray)?.version;
  const nodeConfig = (node: NodeSpec, ownTags: Tags): Tree => {
    const { tags, ...rest } = node.ray.nodeConfig;
    return {
      ...rest,
      tags: { ...(isTree(tags) && tags), ...spec.tags, ...node.tags, ...ownTags },
      azure_arm_parameters: { ...armParameters(spec, node, version), publicKey: resources.publicKey },
    };
  };
  return {
    provider: {
      type: "azure",
      subscription_id: resources.subscriptionId,
      resource_group: spec.azure.resourceGroup,
      location: spec.region,
      unique_id: spec.id,
      subnet: resources.subnetId,
      nsg: resources.securityGroupId,
      msi: resources.workerIdentityId,
      use_internal_ips: !elasticPools(spec).some(([, pool]) => pool.publicIp),
      // Ray's default only stops an idle worker, whose disk and address then go on billing.
      cache_stopped_nodes: spec.ray?.provider.cache_stopped_nodes ?? false,
    },
    headNodeConfig: spec.head ? nodeConfig(spec.head, clusterTags(spec)) : {},
    nodeConfigs: Object.fromEntries(
      Object.entries(spec.pools).map(([name, pool]) => [name, nodeConfig(pool, poolTags(spec, name))]),
    ),
    environment: { AZURE_CLIENT_ID: resources.headClientId },
  };
}
