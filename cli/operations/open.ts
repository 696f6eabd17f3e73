import { CLEANUP_TYPE, type CleanupState } from "../../components/cloud/cleanup-state";
import { sameId } from "../../components/cloud/ids";
import { INTENT_TYPE } from "../../components/cloud/intents";
import { identityOf, RECORD_KEYS } from "../../components/cloud/operations";
import { marksOf } from "../../components/cloud/ownership";
import type { StackConfig } from "../../components/cloud/settings";
import { cloudApi, CLOUDS, readCloudConfig } from "../../components/clouds";
import type { DeclaredCost } from "../../components/cost/record";
import { ClusterOperations, type ClusterRecord, type OperationsOptions } from "../../components/operations";
import { recordOf } from "../../components/operations/record";
import type { ClusterSpec } from "../../components/spec";
import { costOf } from "../cost/recorded";
import { cleanupStates, explicitSignIn, hasExplicitProvider } from "../sign-in";
import { isEncrypted, NO_CLUSTER, outputsIn, stackConfig, type StackResource, stackResources } from "../stack";
import { configuredSpec } from "./configured";
import { readDeployments } from "./deployments";
import type { OperationFlags } from "./flags";

export interface OpenStack {
  /** Secrets included. Never print it. */
  config: StackConfig;
  /** The outputs of the last deployment that left any. */
  deployed?: ClusterRecord;
  options: OperationsOptions;
  /** Whether the state holds nothing, as after a `destroy` that got to its end. */
  isEmpty: boolean;
  /** The stack's mark, which the outputs lack until an `up` that sets it has ended. */
  stackId?: string;
  /** Ray's name for the cluster, for a stack that has no outputs. */
  rayClusterName?: string;
  /** What the last update declared that the cluster is billed for. */
  cost?: DeclaredCost;
  /** Whether an `up` has begun to set up Ray on a head. */
  runsRay: boolean;
}

/** The state holds both the outputs and the sign-in. It is decrypted only where one of them needs that. */
async function readState(flags: OperationFlags): Promise<StackResource[]> {
  const resources = await stackResources(flags);
  const outputs = outputsIn(resources);
  const needsSignIn = flags.cloudConfig === undefined && hasExplicitProvider(resources);
  return needsSignIn || RECORD_KEYS.some((key) => isEncrypted(outputs[key])) ? stackResources(flags, true) : resources;
}

function soleStackId(resources: StackResource[]): string | undefined {
  const ids = new Set(resources.flatMap(({ type, inputs }) => (type === INTENT_TYPE ? String(inputs?.stackId) : [])));
  return ids.size === 1 ? [...ids][0] : undefined;
}

function deployedRecord(resources: StackResource[]): ClusterRecord | undefined {
  const outputs: Partial<ClusterRecord> = outputsIn(resources);
  return outputs.clusterName !== undefined && typeof outputs.pools === "object"
    ? ({ stackId: soleStackId(resources), ...outputs } as ClusterRecord)
    : undefined;
}

/** A program may hold several clusters, even of one name, and its outputs are those of one. */
function stateOf(deployed: ClusterRecord | undefined, states: CleanupState[]): CleanupState | undefined {
  if (!deployed || states.length < 2) return states[0];
  const { name, id } = marksOf(identityOf(deployed), false);
  const named = states.filter(({ cluster }) => cluster.name === name && cluster.id === id);
  return named.find(({ subnetId }) => sameId(subnetId, deployed.subnetId)) ?? named[0] ?? states[0];
}

function providerOptions(resources: StackResource[], config: StackConfig, deployed?: ClusterRecord): OperationsOptions {
  const entries = CLOUDS.map((cloud) => {
    const states = cleanupStates(resources).filter((state) => state.cloud === cloud);
    return [cloud, explicitSignIn(stateOf(deployed, states)) ?? cloudApi(cloud).signInFrom(config)];
  });
  return Object.fromEntries(entries);
}

/** Cleanup is created before any node and deleted after the last. `stackId` is an output once all nodes have that tag. */
function nodesMadeBy(resources: StackResource[]): OperationsOptions["nodesMade"] {
  if (!resources.some(({ type }) => type === CLEANUP_TYPE)) return "none";
  return outputsIn(resources).stackId === undefined ? "unmarked" : "marked";
}

export async function openStack(flags: OperationFlags): Promise<OpenStack> {
  const fromFile = flags.cloudConfig === undefined ? undefined : readCloudConfig(flags.cloudConfig);
  const [resources, config] = await Promise.all([readState(flags), stackConfig(flags)]);
  const deployed = deployedRecord(resources);
  const nodesMade = nodesMadeBy(resources);
  const marks = { stackId: soleStackId(resources), rayClusterName: cleanupStates(resources)[0]?.cluster.rayName };
  const runsRay = resources.some(({ type }) => type === "muster:index:RayRuntime");
  const stack = {
    config,
    deployed,
    runsRay,
    isEmpty: resources.length === 0,
    cost: costOf(resources, deployed && marksOf(identityOf(deployed), false)),
    ...marks,
  };
  if (!fromFile) return { ...stack, options: { ...providerOptions(resources, config, deployed), nodesMade } };
  if (deployed?.cloud && !(deployed.cloud in fromFile)) {
    throw new Error(`--cloud-config is for Azure, and this cluster is on ${deployed.cloud.toUpperCase()}.`);
  }
  if (deployed && !sameId(fromFile.azure.subscriptionId, deployed.subscriptionId)) {
    console.error(
      `muster: the cloud config names another subscription; using the cluster's, ${deployed.subscriptionId}.`,
    );
  }
  return { ...stack, options: { ...fromFile, nodesMade } };
}

/** The cluster as the config states it. Where the outputs are missing, the state says how its nodes are tagged. */
export function configuredRecord(spec: ClusterSpec, { deployed, stackId, rayClusterName }: OpenStack): ClusterRecord {
  return { stackId, ...(!deployed && { rayClusterName }), ...recordOf(spec, deployed) };
}

/** The stack's cluster. After a first deployment that failed, its config says where to look. */
export async function openCluster(flags: OperationFlags, opened?: OpenStack): Promise<ClusterOperations> {
  const stack = opened ?? (await openStack(flags));
  const { config, deployed, options, isEmpty } = stack;
  if (deployed) return new ClusterOperations(deployed, options);
  // A run that was killed leaves no history.
  const hasFailed = !isEmpty || (await readDeployments(flags)).last?.result === "failed";
  const spec = hasFailed ? await configuredSpec(config, undefined, options) : undefined;
  if (!spec) throw new Error(NO_CLUSTER);
  return new ClusterOperations(configuredRecord(spec, stack), options);
}
