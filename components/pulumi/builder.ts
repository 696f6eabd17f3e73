// What each cloud's builder takes and gives, so that boot and outputs are written once for both.
import type * as pulumi from "@pulumi/pulumi";
import type { Arrival } from "../cloud/cleanup-state";
import type { CloudSession } from "../cloud/session";
import type { OutputValues } from "../cloud/stack-outputs";
import type { ClusterSpec } from "../spec";
import type { Tree } from "../spec/tree";
import type { IntentRules } from "./intent";
import type { NodeAdditions } from "./node-additions";
import type { SpecInputs } from "./spec-inputs";
import type { MountedStorage } from "./storage";

/** The part of boot that a cloud needs in order to declare its machines. */
export interface NodeBoot extends NodeAdditions {
  /** The admin user's key, as one line of `authorized_keys`. */
  publicKey: pulumi.Output<string>;
  /** The head's boot data: a shell script, which root may run on every boot. */
  forHead(): pulumi.Output<string>;
  /** A fixed worker's boot data. `headAddress` is the head's private address, where there is a head. */
  forWorker(pool: string, headAddress: pulumi.Input<string> | undefined): pulumi.Output<string>;
}

export interface BuildContext {
  /** The Pulumi name of the cluster, which starts the names of its children. */
  name: string;
  parent: pulumi.Resource;
  inputs: SpecInputs;
  /** What must stay in the state for as long as any of the cluster's resources does. */
  dependsOn?: pulumi.Resource[];
  /** Whether the spec sets `stackId`, and so claims what an earlier state made. */
  takesOver?: boolean;
  /** Whether it may wait for other resources of its program, which a preview does not make. */
  hasPrerequisites?: boolean;
  /** Loads the spec again, with these values for the keys that it does not set. */
  reload(fallback: Tree): ClusterSpec;
  /** A survey calls it once the subscription or project is settled, so that the caller's look-ups run beside its own. */
  onLocated?(spec: ClusterSpec, session: CloudSession): void;
}

/** What every survey finds. */
export interface CloudSurvey {
  spec: ClusterSpec;
  arrival: Arrival;
}

/** One for each of Azure, GCP and GKE. Both steps sign in as the providers of `parent` do. */
export interface CloudBuilder<Survey extends CloudSurvey = CloudSurvey> {
  /** The spec key of the subscription or project, which the provider gives where the spec does not. */
  scopeKey: string;
  /** Whether the stack's config or the environment names one. */
  hasAmbientScope(): boolean;
  /** Reads the cloud, and refuses what cannot work. The spec that it gives has the place, sizes and images settled. */
  survey(spec: Survey["spec"], context: BuildContext): Promise<Survey>;
  /** What each resource's `Intent` needs to know of the cloud. */
  intents(survey: Survey, context: BuildContext): IntentRules;
  /** `declareBoot` declares the keys, for a builder that boots its own nodes. */
  declare(survey: Survey, context: BuildContext, declareBoot: () => NodeBoot): CloudCluster;
}

export interface HeadMachine {
  /** The machine's name, which Ray takes as its instance id. */
  name: string;
  /** Changes when the machine is replaced, and resolves only once it exists. */
  instanceId: pulumi.Output<string>;
  /** Stays when the machine is replaced. */
  privateIp: pulumi.Output<string>;
  publicIp?: pulumi.Output<string>;
  /** The cloud's own way to reach a private head, as an SSH `ProxyCommand`. */
  proxyCommand?: pulumi.Input<string>;
}

export interface PoolNodeOutput {
  name: string;
  id: pulumi.Output<string>;
  privateIp: pulumi.Output<string>;
  publicIp?: pulumi.Output<string>;
  podIps: pulumi.Output<string[]>;
}

export interface PoolMachines {
  /** The id of the scale set or managed instance group. */
  groupId?: pulumi.Output<string>;
  /** The nodes of a `vms` pool. */
  nodes?: PoolNodeOutput[];
  /** Values that change when a machine or the group is replaced, so that `up` waits for the new workers. */
  instanceIds?: pulumi.Output<string>[];
}

/** The cloud's part of the config of Ray's autoscaler. */
export interface AutoscalerSettings {
  provider: Record<string, pulumi.Input<unknown>>;
  headNodeConfig: Record<string, pulumi.Input<unknown>>;
  /** By pool name, for every pool. */
  nodeConfigs: Record<string, Record<string, pulumi.Input<unknown>>>;
  /** Variables that Ray on the head needs in order to reach the cloud. */
  environment: Record<string, pulumi.Input<string>>;
}

/** What setting up Ray needs of the cloud. */
export interface RaySetup {
  /** The subnet's address ranges, from which workers reach the head. */
  subnetRanges: pulumi.Output<string[]>;
  autoscaler: AutoscalerSettings;
  /** What must exist before the head is set up over SSH: the machine, its firewall and its grants. */
  beforeSetup: pulumi.Resource[];
  /** The fixed workers, by pool name. */
  workers: Record<string, pulumi.Resource[]>;
}

/** All that boot and the stack outputs know of a cloud. */
export interface CloudCluster {
  /** The stack outputs that the cloud decides. */
  outputs: Partial<OutputValues> & Pick<OutputValues, "networkId" | "subnetId" | "workerPrincipal">;
  head?: HeadMachine;
  pools: Record<string, PoolMachines>;
  storage?: MountedStorage[];
  /** Absent on GKE, where Muster boots no node. */
  raySetup?: RaySetup;
}
