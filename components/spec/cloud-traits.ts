// What the cloud-neutral code needs to know of a cloud. clouds.ts holds the answers.
import type { Key } from "sshpk";
import type { Path } from "./findings";
import type { Tree } from "./tree";
import type { ClusterSpec, NodeSpec } from "./types";

/** The values under `ray.nodeConfig` that bear on a policy. */
export interface NodeOverrides {
  size?: string;
  image?: string;
  gpus?: number;
  serviceAccounts?: string[];
  publicIp?: boolean;
  keepsBootDisk?: boolean;
}

/** What a policy sees of a group of nodes, where the cloud decides which keys give it. */
export interface NodeTraits {
  attachedGpus: number;
  image?: string;
  serviceAccount?: { path: Path; value: string };
}

export type Architecture = "x64" | "arm64";

/** What a node's default image and OS disk depend on. */
export interface MachineNeeds extends Pick<
  NodeSpec,
  "size" | "fallbackSizes" | "image" | "imageGlob" | "gcp" | "defaults"
> {
  fabric?: boolean;
  runsRay: boolean;
  runsContainer: boolean;
}

export type MachineDefaults = Pick<NodeSpec, "image" | "diskSizeGiB" | "diskType">;

export interface CloudTraits {
  /** For a node to which `machineDefaults` gives no other. */
  defaultImage: string;
  /** What a node gets for the keys that it leaves out. It is not asked about a TPU. */
  machineDefaults(needs: MachineNeeds): MachineDefaults;
  /** Any text as the value of one of Muster's or Ray's tags. */
  tagValue(text: string): string;
  /** Where a data disk may appear on its node. It is part of boot data, which never changes. */
  diskDevices(name: string, lun: number): string[];
  /** Why the cloud refuses this SSH key, if it does. */
  keyObjection(key: Pick<Key, "type" | "size">): string | undefined;
  /** Whether Ray lets a file name the private key alone. */
  derivesPublicKey: boolean;
  /** Whether the cloud itself can change the keys of a node that exists. */
  changesKeysInPlace: boolean;
  /** Whether `access.iap` has an effect. */
  hasIap: boolean;

  /** A cluster's name in the letter case of Ray's machine names. */
  rayName(name: string): string;
  rayNamePattern: RegExp;
  longestRayName(clusterId: string): number;
  /** What Ray's autoscaler imports to reach the cloud, and the packages that give it. */
  raySdk: { module: string; packages: string };
  /** Whether the autoscaler's request for a worker has room for boot data. */
  rayWorkersTakeBootData: boolean;
  /** The keys of `ray.provider` that say where Ray's workers go. */
  rayPlaceKeys: string[];
  /** Whether `ray.provider` gives all of Ray's workers a public address. */
  hasPublicRayWorkers(provider: Tree): boolean;
  rayOverrides(nodeConfig: Tree): NodeOverrides;
  /** What Ray finds on a worker that it launches, by the catalog or the size's name. Undefined where neither tells. */
  rayResources(
    pool: NodeSpec,
    listed: (size: string) => { cpus: number; gpus: number } | undefined,
  ): Record<string, number | undefined>;

  nodeTraits(node: NodeSpec, path: Path, spec: ClusterSpec): NodeTraits;
  /** The keys of a node, beside `initCommand`, whose text the node gets with its boot data. */
  bootDataKeys: Path[];
}
