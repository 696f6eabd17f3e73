import { type Problem, rethrowClassed } from "../cloud/error-classes";
import { type ClientOptions, systemClock } from "../cloud/http";
import {
  type ClusterNode,
  type ClusterRecord,
  type ConsoleOutput,
  type ControlPlaneStatus,
  OperationRefused,
} from "../cloud/operations";
import { isDown, isStopped } from "../cloud/stopped";
import { type AzureSettings, CLOUDS, type GcpSettings, openSession } from "../clouds";
import type { ClusterHead } from "../remote";
import { applyChange, type Change, type ChangeContext, type CountKeeper, planRemoval, planScale } from "./changes";
import { NodeDirectory } from "./directory";
import { type NodesMade, ownNodes } from "./own-nodes";
import { type PoolStatus, poolStatus } from "./pool-status";
import { planStop, type PowerContext, startCluster, stopCluster, type StopPlan } from "./power";
import { headOf, headProblem } from "./power-state";
import { readActivity, whyBusy, whyWorkersBusy } from "./ray/activity";
import { awaitRay } from "./ray/ready";
import { type RayStatus, readRayStatus } from "./ray/status";

export interface OperationsOptions extends ClientOptions {
  /** Sign-in settings, named as the provider's. What is missing comes from the environment, as for the provider. */
  azure?: AzureSettings;
  gcp?: GcpSettings;
  /** How long a listing of the nodes is reused. @default 60 */
  cacheSeconds?: number;
  /** Without it, only the pools of an outside autoscaler can be resized. */
  counts?: CountKeeper;
  /** Called with each step of `stop`, `start` and `awaitRay`. A step that lasts is reported again. */
  onProgress?: (text: string) => void;
  /** For a caller that has read the stack's state. @default "marked" where the outputs have `stackId` */
  nodesMade?: NodesMade;
}

/** A stack that has made no node has no group either, even if one of that name exists. */
function withoutGroups({ pools, ...cluster }: ClusterRecord): ClusterRecord {
  const entries = Object.entries(pools).map(([name, pool]) => [name, { ...pool, groupId: undefined }]);
  return { ...cluster, pools: Object.fromEntries(entries) };
}

/** Looks into a cluster, resizes it, and stops and starts it, through the cloud's API. It needs no Pulumi engine. */
export class ClusterOperations {
  private readonly context: ChangeContext;
  private readonly directory: NodeDirectory;
  private readonly power: PowerContext;
  private readonly hasNodes: boolean;

  /** @param outputs The stack's outputs. */
  constructor(outputs: ClusterRecord, options: OperationsOptions = {}) {
    const { cacheSeconds = 60, clock = systemClock, counts, onProgress = () => {} } = options;
    const { nodesMade = outputs.stackId === undefined ? "unmarked" : "marked" } = options;
    if (!CLOUDS.includes(outputs.cloud)) {
      throw new Error(`The cluster's outputs lack cloud, which is ${CLOUDS.join(" or ")}. Export all of them.`);
    }
    const cloud = openSession(outputs.cloud, options).operations(outputs);
    this.hasNodes = nodesMade !== "none";
    const cluster = this.hasNodes ? { ...outputs, pools: { ...outputs.pools } } : withoutGroups(outputs);
    this.context = { cluster, cloud, counts };
    const list = async (): Promise<ClusterNode[]> =>
      this.hasNodes ? ownNodes(await cloud.listNodes().catch(rethrowClassed), cluster, nodesMade) : [];
    this.directory = new NodeDirectory(list, cacheSeconds * 1000, () => clock.now());
    this.power = { cluster, power: cloud.power, list: () => this.listAfresh(), clock, onProgress };
  }

  /** All nodes, or those that are named. It is refused where any of them is unknown. */
  async nodes(references?: readonly string[]): Promise<ClusterNode[]> {
    if (references === undefined) return this.directory.all();
    const found = await this.directory.find(references);
    const unknown = references.filter((_, position) => !found[position]);
    if (unknown.length === 0) return found.flatMap((node) => node ?? []);
    const { clusterName } = this.context.cluster;
    throw new OperationRefused(`The cluster ${clusterName} has no node ${unknown.join(", ")}. See \`muster nodes\`.`);
  }

  /** By name, host name, id in any letter case, or `azure://` or `gce://` provider id. Undefined if it is not the cluster's. */
  async find(reference: string): Promise<ClusterNode | undefined> {
    return (await this.directory.find([reference]))[0];
  }

  /** Wanted against actual nodes for each pool, from a new listing. */
  async pools(): Promise<PoolStatus[]> {
    const { cluster, cloud } = this.context;
    const nodes = await this.listAfresh();
    const statuses = Object.entries(cluster.pools).map(([name, pool]) => poolStatus(cloud, name, pool, nodes));
    return Promise.all(statuses).catch(rethrowClassed);
  }

  /** What a node has written to its serial console, which the cloud has even where SSH fails. */
  async serialConsole(reference: string, from = 0): Promise<ConsoleOutput> {
    const [node] = (await this.nodes([reference])) as [ClusterNode];
    return this.context.cloud.serialConsole(node, from).catch(rethrowClassed);
  }

  /** Undefined for a cluster that is not on GKE. */
  async controlPlane(): Promise<ControlPlaneStatus | undefined> {
    if (!this.hasNodes && this.context.cloud.controlPlane) return { state: "missing", messages: [] };
    return this.context.cloud.controlPlane?.().catch(rethrowClassed);
  }

  /** What Ray says, and which of the running machines it lacks. */
  async ray(head: ClusterHead): Promise<RayStatus> {
    return readRayStatus(head, await this.nodes());
  }

  /** Why the head cannot be reached, where the cloud shows it: it is stopped, gone or has failed. */
  async headProblem(): Promise<Problem | undefined> {
    return headProblem(headOf(await this.listAfresh()));
  }

  /** What `stop` would do. It changes nothing. */
  async planStop(): Promise<StopPlan> {
    return planStop(this.context.cluster, await this.listAfresh());
  }

  /** Why the cluster does not count as idle for so many minutes, or undefined if it does. It throws if it cannot tell. */
  async whyBusy(head: ClusterHead, minutes: number): Promise<string | undefined> {
    const nodes = await this.listAfresh();
    // Nothing runs without the head, so a stop that was interrupted may go on.
    if (isDown(headOf(nodes)?.state ?? "missing")) return undefined;
    const { stops, deletes } = planStop(this.context.cluster, nodes);
    return whyBusy(await readActivity(head), minutes) ?? whyWorkersBusy(head, [...stops, ...deletes]);
  }

  /** Stops the head and the fixed workers, and deletes Ray's. Running jobs end. */
  stop(): Promise<StopPlan> {
    return stopCluster(this.power);
  }

  /** Starts the head and the fixed workers, and resolves to those that were stopped. */
  start(): Promise<ClusterNode[]> {
    return startCluster(this.power);
  }

  /** Waits until Ray answers and the running fixed workers have joined. */
  async awaitRay(head: ClusterHead, timeoutMinutes = 30): Promise<void> {
    return awaitRay(head, this.context.cluster, await this.listAfresh(), { ...this.power, timeoutMinutes });
  }

  /** What `scale` would do. It changes nothing. */
  async planScale(pool: string, size: number): Promise<Change> {
    const change = await planScale(this.context, pool, size).catch(rethrowClassed);
    if (isStopped(await this.listAfresh())) {
      throw new OperationRefused(`The cluster is stopped, and new nodes would run. Run \`muster start\` first.`);
    }
    return change;
  }

  /** What `remove` would do, by a new listing. It changes nothing. */
  async planRemoval(references: readonly string[]): Promise<Change> {
    this.directory.forget();
    return planRemoval(this.context, await this.nodes(references)).catch(rethrowClassed);
  }

  /** Resizes a pool's scale set. Where it shrinks, the cloud chooses the nodes that go. */
  async scale(pool: string, size: number): Promise<Change> {
    return this.apply(await this.planScale(pool, size));
  }

  /** Deletes nodes of one pool, and shrinks it by as many. */
  async remove(references: readonly string[]): Promise<Change> {
    return this.apply(await this.planRemoval(references));
  }

  /** Makes a change that was planned a moment ago. */
  async apply(change: Change): Promise<Change> {
    try {
      await applyChange(this.context, change).catch(rethrowClassed);
      const { pools } = this.context.cluster;
      const pool = pools[change.pool];
      if (pool && change.group && change.setsCount) pools[change.pool] = { ...pool, count: change.group.to };
      return change;
    } finally {
      this.directory.forget();
    }
  }

  private listAfresh(): Promise<ClusterNode[]> {
    this.directory.forget();
    return this.directory.all();
  }
}
