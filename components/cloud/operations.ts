import type { Tags } from "../spec/tags";
import type { ClusterIdentity } from "../spec/types";
import type { Problem } from "./error-classes";
import type { CloudError } from "./errors";
import type { ClusterOutputs } from "./stack-outputs";

export interface PoolRecord {
  kind: "scaleSet" | "vms";
  count: number;
  max: number;
  sizedBy: "pulumi" | "external";
  spot?: boolean;
  /** The id of the scale set or managed instance group. */
  groupId?: string;
  /** Azure: each node stands in a resource group of its own. */
  resourceGroupPerNode?: boolean;
  /** GCP: the nodes are TPU VMs, which Ray alone launches. */
  tpu?: boolean;
  /** GCP: its `count` nodes are one flex-start request. */
  flexStart?: boolean;
}

const IDENTITY_KEYS = ["clusterName", "clusterId", "cloud", "region"] as const;
const MARK_KEYS = ["stackId", "rayClusterName"] as const;
const LOCATION_KEYS = ["subscriptionId", "resourceGroup", "project", "subnetId", "tpuZone", "gkeClusterId"] as const;

/** All that a `ClusterRecord` takes from the outputs. */
export const RECORD_KEYS = [...IDENTITY_KEYS, ...MARK_KEYS, ...LOCATION_KEYS, "pools"] as const;

export type ClusterLocation = Partial<Pick<ClusterOutputs, (typeof LOCATION_KEYS)[number]>>;

/** The part of a stack's outputs that operations need. */
export interface ClusterRecord
  extends Pick<ClusterOutputs, (typeof IDENTITY_KEYS | typeof MARK_KEYS)[number]>, ClusterLocation {
  pools: Record<string, PoolRecord>;
}

export function identityOf({ clusterName: name, clusterId: id, cloud }: ClusterRecord): ClusterIdentity {
  return { name, id, cloud };
}

export type NodeState = "starting" | "running" | "stopping" | "stopped" | "deleting" | "failed" | "unknown";

/** An error in the cloud's own words. */
export interface CloudFailure {
  code: string;
  message: string;
}

export interface ClusterNode {
  name: string;
  /** The ARM id, or the path of the GCP resource. */
  id: string;
  /** Null for the head. */
  pool: string | null;
  owner: "pulumi" | "ray";
  state: NodeState;
  /** The name that the machine gives itself, by which Kubernetes knows it. */
  hostname: string;
  size?: string;
  zone?: string;
  privateIp?: string;
  publicIp?: string;
  /** Addresses on Azure, and alias ranges on GCP. */
  podIps: string[];
  tags: Tags;
  /** The scale set or managed instance group that holds it. */
  groupId?: string;
  /** Why the cloud could not make or start it. */
  failure?: CloudFailure;
  /** It has a temporary or local disk, whose data a stop erases. */
  hasLocalDisks?: boolean;
  /** Why the cloud cannot stop it and start it again. */
  cannotStop?: string;
  /** When its time limit ends it, in ISO 8601. */
  endsAt?: string;
  /** Azure: it is stopped and not deallocated, so it still bills. */
  isAllocated?: boolean;
}

export interface ControlPlaneStatus {
  /** GKE's word in lower case, such as `running` or `degraded`, or else `missing`. */
  state: string;
  version?: string;
  /** What GKE says is wrong. */
  messages: string[];
}

/** `stop` and `start` take one single machine or members of one group, and end once the cloud has done the work. */
export interface CloudPower {
  /** Whether the head, or a first node of a pool, runs. It checks only that one machine, so false proves nothing. */
  seemsToRun(pool: string | null): Promise<boolean>;
  stop(nodes: ClusterNode[]): Promise<void>;
  start(nodes: ClusterNode[]): Promise<void>;
  /** Deletes a worker that Ray launched, with the parts that would outlast it and bill, or else throws `PartsLeft`. */
  deleteWorker(node: ClusterNode): Promise<void>;
}

export interface ConsoleOutput {
  text: string;
  /** Where to go on from, to get only what is written later. */
  next: number;
}

/** The calls that differ between the clouds. */
export interface CloudOperations {
  readonly power: CloudPower;
  listNodes(): Promise<ClusterNode[]>;
  /** The size that the group aims for, stopped members included, or undefined where there is no such group. */
  groupSize(groupId: string): Promise<number | undefined>;
  /** The group's own errors, the latest first. */
  groupFailures(groupId: string): Promise<CloudFailure[]>;
  /** Why the cloud last refused what the pool lacks, by its log of operations. */
  refusal(pool: string, present: ClusterNode[]): Promise<CloudError | undefined>;
  resize(groupId: string, size: number): Promise<void>;
  /** Deletes the nodes, and lowers the group's size by as many. */
  deleteMembers(groupId: string, nodes: ClusterNode[]): Promise<void>;
  deleteMachine(node: ClusterNode): Promise<void>;
  serialConsole(node: ClusterNode, from: number): Promise<ConsoleOutput>;
  /** Only on GCP: whether a flex-start group lacks nodes because its request is still queued, or has expired. */
  flexStartProblem?(groupId: string, nodes: number): Promise<Problem | undefined>;
  /** Only on GKE. */
  controlPlane?(): Promise<ControlPlaneStatus>;
}

/** A request that was turned down before anything changed. */
export class OperationRefused extends Error {
  override readonly name = "OperationRefused";
}

/** A worker is gone, and a part of it that bills is not. */
export class PartsLeft extends Error {
  override readonly name = "PartsLeft";
}

export function requireOutputs(cluster: ClusterRecord, ofCloud: (keyof ClusterLocation)[]): void {
  const missing = ([...IDENTITY_KEYS, "pools", ...ofCloud] as const).filter((key) => !cluster[key]);
  if (missing.length > 0) throw new Error(`The cluster's outputs lack ${missing.join(", ")}. Export all of them.`);
}
