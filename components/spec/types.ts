import type { z } from "zod";
import type { clusterSettings } from "./schema/cluster";

export type { RoleSpec } from "./schema/cluster";
export type { InboundRule } from "./schema/values";

/** A spec as people write it, whole or in part. */
export type ClusterSpecInput = z.input<typeof clusterSettings>;

/** A well-formed spec, with the defaults that depend on no other key. */
export type Settings = z.output<typeof clusterSettings>;

type With<T, K extends keyof T> = T & Required<Pick<T, K>>;
type Section<K extends keyof Settings> = NonNullable<Settings[K]>;

/** What preflight learns of a pool's size for Ray's autoscaler. It is not a setting, and never reaches a fixed node. */
export interface RayOffer {
  resources: Record<string, number>;
  /** Present where the size has other zones too, which are closed to this account. */
  openZones?: string[];
}

export type Cloud = Section<"cloud">;
export type HeadSpec = With<Section<"head">, "zones" | "defaults">;
export type PoolSpec = With<Section<"pools">[string], "zones" | "max" | "defaults"> & { rayOffer?: RayOffer };
export type NodeSpec = HeadSpec | PoolSpec;
export type NetworkSpec = With<Section<"network">, "addressRange" | "nat">;
export type RaySpec = With<
  Section<"ray">,
  "version" | "maxWorkers" | "setupCommands" | "headSetupCommands" | "headStartCommands" | "workerStartCommands"
>;

export interface CommonSpec extends Omit<Settings, "cloud" | "azure" | "gcp"> {
  id: string;
  rayName?: string;
  network: NetworkSpec;
  head?: HeadSpec;
  pools: Record<string, PoolSpec>;
  /** Present when the cluster runs Ray. */
  ray?: RaySpec;
}

export interface AzureClusterSpec extends CommonSpec {
  cloud: "azure";
  azure: With<Section<"azure">, "resourceGroup">;
}

export interface GcpClusterSpec extends CommonSpec {
  cloud: "gcp";
  gcp: Section<"gcp">;
}

export type GkePoolSpec = With<PoolSpec, "image" | "gke"> & { zones: string[] };

export interface GkeClusterSpec extends GcpClusterSpec {
  /** Its `bindings` hold those of the template too. */
  gke: With<Section<"gke">, "ipName">;
  pools: Record<string, GkePoolSpec>;
}

/** A validated spec with all defaults filled in. Local paths in it are absolute. */
export type ClusterSpec = AzureClusterSpec | GcpClusterSpec;

/** What names and tags are made from. */
export interface ClusterIdentity {
  name: string;
  id: string;
  cloud: Cloud;
  /** Absent where no stack is at hand. The preview of a stack that has none yet holds the engine's unknown. */
  stackId?: string;
  /** Ray's name for the cluster, once it is settled. Default: what follows from `name`. */
  rayName?: string;
}
