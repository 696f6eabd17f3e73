import type * as Gcp from "@pulumi/gcp/types/input";
import * as pulumi from "@pulumi/pulumi";
import { after } from "../../pulumi/ordering";
import { disjointRanges, isAddressRange } from "../../spec/addresses";
import { sortedEntries } from "../../spec/node-groups";
import { scopesOf } from "../machine";
import { container } from "../sdk";
import { workloadPool } from "./grants";
import { kubeconfigOf } from "./kubeconfig";

export interface GkeAutoProvisioning {
  /** Default: true. */
  enabled?: boolean;
  maxCpus?: number;
  maxMemoryGiB?: number;
  /** By type of GPU. */
  maxGpus?: Record<string, number>;
}

export interface GkeControlPlaneArgs {
  name: string;
  project: string;
  /** A zone, or a region for a control plane in several zones. */
  location: string;
  /** Where GKE makes nodes of its own accord. */
  zones: string[];
  networkId: pulumi.Input<string>;
  subnetId: pulumi.Input<string>;
  /** The e-mail of the account that those nodes run as. */
  serviceAccount: pulumi.Input<string>;
  labels?: Record<string, pulumi.Input<string>>;
  /** Default: the release channel's. */
  version?: string;
  /** Default: `regular`. */
  releaseChannel?: string;
  /** Refuse to delete or replace the cluster. Default: false. */
  deletionProtection?: boolean;
  /** Default: true. */
  privateNodes?: boolean;
  /** Default: false. */
  privateEndpoint?: boolean;
  /** Default: any address, or with a private endpoint, the subnet's. */
  authorizedNetworks?: string[];
  controlPlaneRange?: string;
  /** Each is a range, or the name of one of the subnet's secondary ranges. Default: GKE's choice. */
  podRange?: string;
  serviceRange?: string;
  /** Default: off. */
  autoProvisioning?: GkeAutoProvisioning;
}

function autoscalingOf(args: GkeControlPlaneArgs): Gcp.container.ClusterClusterAutoscaling {
  const { enabled = true, maxCpus = 0, maxMemoryGiB = 0, maxGpus = {} } = args.autoProvisioning ?? { enabled: false };
  // Left out, the provider would keep what the cluster has.
  if (!enabled) return { enabled };
  const limits: [string, number][] = [["cpu", maxCpus], ["memory", maxMemoryGiB], ...sortedEntries(maxGpus)];
  return {
    enabled,
    resourceLimits: limits.filter(([, most]) => most > 0).map(([resourceType, maximum]) => ({ resourceType, maximum })),
    autoProvisioningLocations: args.zones,
    autoProvisioningDefaults: { serviceAccount: args.serviceAccount, oauthScopes: scopesOf({}) },
  };
}

function rangesOf({ podRange, serviceRange }: GkeControlPlaneArgs): Gcp.container.ClusterIpAllocationPolicy {
  const either = (range: string | undefined): (string | undefined)[] =>
    range !== undefined && isAddressRange(range) ? [range, undefined] : [undefined, range];
  const [clusterIpv4CidrBlock, clusterSecondaryRangeName] = either(podRange);
  const [servicesIpv4CidrBlock, servicesSecondaryRangeName] = either(serviceRange);
  return { clusterIpv4CidrBlock, clusterSecondaryRangeName, servicesIpv4CidrBlock, servicesSecondaryRangeName };
}

function authorizedNetworksOf(
  args: GkeControlPlaneArgs,
): Gcp.container.ClusterMasterAuthorizedNetworksConfig | undefined {
  // GKE refuses a private endpoint without this list.
  const ranges = args.authorizedNetworks ?? (args.privateEndpoint ? [] : undefined);
  return (
    ranges && {
      cidrBlocks: disjointRanges(ranges).map((cidrBlock) => ({ cidrBlock })),
      // Otherwise any machine of any Google Cloud customer counts as authorised.
      gcpPublicCidrsAccessEnabled: false,
    }
  );
}

/** A GKE cluster with Workload Identity and no nodes. `GkeNodePool` gives it some. */
export class GkeControlPlane extends pulumi.ComponentResource {
  /** The cluster's name, for what must wait for it and go with it. */
  readonly clusterName: pulumi.Output<string>;
  /** `projects/<project>/locations/<location>/clusters/<name>`. */
  readonly clusterId: pulumi.Output<string>;
  readonly endpoint: pulumi.Output<string>;
  readonly kubeconfig: pulumi.Output<string>;

  constructor(name: string, args: GkeControlPlaneArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:GkeControlPlane", name, {}, opts);
    const { project, location, serviceAccount, releaseChannel = "regular" } = args;
    const cluster = new (container().Cluster)(
      name,
      {
        name: args.name,
        project,
        location,
        network: args.networkId,
        subnetwork: args.subnetId,
        resourceLabels: args.labels,
        minMasterVersion: args.version,
        releaseChannel: { channel: releaseChannel.toUpperCase() },
        // The provider's protection would refuse only after the pools had been deleted, so Pulumi's `protect` is used.
        deletionProtection: false,
        ipAllocationPolicy: rangesOf(args),
        privateClusterConfig: {
          enablePrivateNodes: args.privateNodes ?? true,
          enablePrivateEndpoint: args.privateEndpoint ?? false,
          masterIpv4CidrBlock: args.controlPlaneRange,
        },
        masterAuthorizedNetworksConfig: authorizedNetworksOf(args),
        workloadIdentityConfig: { workloadPool: workloadPool(project) },
        clusterAutoscaling: autoscalingOf(args),
        // GKE makes no cluster without a pool. Its one node is deleted at once, and must not run as the default account.
        removeDefaultNodePool: true,
        initialNodeCount: 1,
        nodeLocations: /\d$/.test(location) ? args.zones.slice(0, 1) : undefined,
        nodeConfig: { serviceAccount, oauthScopes: scopesOf({}) },
      },
      {
        parent: this,
        dependsOn: opts?.dependsOn,
        deleteBeforeReplace: true,
        ...(args.deletionProtection && { protect: true }),
        // Once that pool is gone the provider reads these from the others, and a difference would replace the cluster.
        ignoreChanges: ["nodeConfig", "nodeLocations", "initialNodeCount"],
      },
    );
    this.clusterName = after([cluster], args.name);
    this.clusterId = after([cluster], `projects/${project}/locations/${location}/clusters/${args.name}`);
    this.endpoint = cluster.endpoint;
    // The certificate is public, but shares its output with a client key that this cluster does not have.
    const certificate = pulumi.unsecret(cluster.masterAuth.clusterCaCertificate);
    this.kubeconfig = pulumi
      .output({ project, location, name: args.name, endpoint: this.endpoint, certificate })
      .apply(kubeconfigOf);
    this.registerOutputs({ clusterId: this.clusterId, endpoint: this.endpoint });
  }
}
