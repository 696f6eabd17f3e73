// A node's plan: shell variables, and nothing else, that tell the agent what to do. agent/plan.sh lists them.
import { rayClusterName, rayTypeName } from "../spec/names";
import { elasticPools, type NodeGroup } from "../spec/node-groups";
import type { PoolSpec } from "../spec/types";
import {
  type Addition,
  type AdditionsByGroup,
  bearingOnRay,
  keptContainerOptions,
  LOAD_VARIABLES,
  plannedAdditions,
} from "./additions";
import { digest, stableJson } from "./digest";
import { fingerprints, type Hashes } from "./fingerprints";
import { type AdminKeys, loginVariables } from "./logins";
import { type Mounts, restartingContent } from "./mounts";
import { type Prerequisite, type Prerequisites, prerequisitesIn } from "./prerequisites";
import { type CloudSettings, type RayClusterSpec, rayConfig, withoutLimits } from "./ray-config";
import { type Command, headRole, headSetup, type Role, textsOf, workerRole } from "./roles";
import { assignments, exportsOf, type Variables } from "./shell";

export interface InstructionSources {
  spec: RayClusterSpec;
  mounts: Mounts;
  cloud: CloudSettings;
  headName: string;
  headAddress: string;
  token?: string;
  adminKeys?: AdminKeys;
  additions?: AdditionsByGroup;
  /** The spec keys whose values are Pulumi secrets. */
  secretKeys?: string[];
}

const AUTOSCALING_FLAG = /\s--autoscaling-config(=|\s+)(["']?)\S*\/ray_bootstrap_config\.yaml\2/g;
const LONGEST_EXCERPT = 60;
/** What stands before the program in `ulimit -n 65536; NAME=value ray start`. */
const LEADING_SETTINGS = /^(ulimit [\w -]+;\s*|\w+=[\w./:-]*\s+)+/;

/** A command's key and first words. It appears in logs, so it stops before anything that could be a secret. */
export function labelOf({ key, text }: Command): string {
  const words = text.trim().replace(LEADING_SETTINGS, "").split(/\s+/);
  const leadsToSecret = /^(echo|printf|-[a-z]*[pua])$|login|auth|token|pass|secret|key|credential/i;
  const isPlain = (word: string): boolean => /^(?!-[pu].)[\w./~&|;[\]-]{1,24}(==[\d.]+)?$/.test(word);
  const shown: string[] = [];
  for (const word of words) {
    if (!isPlain(word) || [...shown, word].join(" ").length > LONGEST_EXCERPT) break;
    shown.push(word);
    if (leadsToSecret.test(word)) break;
  }
  return `${key} (${[...shown, ...(shown.length < words.length ? ["..."] : [])].join(" ")})`;
}

function additionsOf({ additions }: InstructionSources, role: Role): Addition[] {
  return bearingOnRay(additions?.[role.key]);
}

function setupHash(sources: InstructionSources, role: Role, { python }: Prerequisites): string {
  const { spec, mounts } = sources;
  const files = [mounts.list, restartingContent(spec.ray, mounts), spec.ray.syncedFiles];
  const container = role.container && [role.container, spec.ray.tokenAuth];
  // Where Muster installs no Python this adds nothing, so nodes of the first edition keep their hash.
  const pythons = Object.values(python).filter(Boolean);
  const commands = [textsOf(role.initialization), textsOf(role.setup)];
  return digest(...commands, container, files, spec.access.user, ...pythons, ...additionsOf(sources, role));
}

function labelsAndTexts(prerequisites: Prerequisite[]): string[] {
  return prerequisites.flatMap(({ label, text }) => [label, text]);
}

function overrides(role: Role): Record<string, string> {
  const all = Object.entries({ RAY_OVERRIDE_RESOURCES: role.resources, RAY_OVERRIDE_LABELS: role.labels });
  const given = all.filter(([, values]) => Object.keys(values).length > 0);
  return Object.fromEntries(given.map(([name, values]) => [name, stableJson(values)]));
}

function commonVariables(
  sources: InstructionSources,
  role: Role,
  prerequisitesOf: (group: NodeGroup) => Prerequisites,
  restartsOn: (Hashes | undefined)[],
): Variables {
  const { spec, mounts, token, secretKeys = [] } = sources;
  const label = (command: Command): string => (secretKeys.includes(command.key) ? command.key : labelOf(command));
  const { container } = role;
  const additions = additionsOf(sources, role);
  const prerequisites = prerequisitesOf(role.group);
  const head = headRole(spec.ray, spec.head);
  const headHash = setupHash(sources, head, prerequisitesOf(head.group));
  return {
    ADMIN: spec.access.user,
    CLUSTER: rayClusterName(spec),
    ROLE_KEY: role.key,
    TOKEN: token,
    ...loginVariables(spec, role.group.pool === undefined, sources.adminKeys),
    SETUP_HASH: digest(setupHash(sources, role, prerequisites), spec.ray.syncedFiles.length > 0 && headHash),
    START_HASH: digest(restartsOn, token, ...additions),
    HEAD_SETUP_HASH: headHash,
    MOUNTS_HASH: mounts.hash,
    MOUNT_TARGETS: mounts.list.map(({ target }) => target),
    MOUNT_KINDS: mounts.list.map(({ kind }) => kind),
    SYNCED_PATHS: spec.ray.syncedFiles,
    BEFORE_INITIALIZATION: labelsAndTexts(prerequisites.beforeInitialization),
    AFTER_INITIALIZATION: labelsAndTexts(prerequisites.afterInitialization),
    IN_CONTAINER: labelsAndTexts(prerequisites.inContainer),
    INITIALIZATION_COMMANDS: textsOf(role.initialization),
    INITIALIZATION_LABELS: role.initialization.map(label),
    SETUP_COMMANDS: textsOf(role.setup),
    SETUP_LABELS: role.setup.map(label),
    START_COMMANDS: textsOf(role.start),
    START_LABELS: role.start.map(label),
    ENGINE: container?.engine,
    CONTAINER: container?.name,
    IMAGE: container?.image,
    ALWAYS_PULL: container?.pull,
    RUN_OPTIONS: container?.options.concat(additions.length > 0 ? keptContainerOptions(additions) : []).join(" "),
    DETECT_GPU_RUNTIME: container?.detectGpuRuntime,
    DETECT_SHARED_MEMORY: container?.detectSharedMemory,
    ...plannedAdditions(sources.additions?.[role.key] ?? []),
  };
}

/** What stands before each of a node's commands. */
function exportsFor(sources: InstructionSources, role: Role, own: Record<string, string> = {}): string {
  const added = additionsOf(sources, role).length > 0 ? LOAD_VARIABLES : "";
  return added + exportsOf({ ...own, ...(sources.token !== undefined && { RAY_AUTH_MODE: "token" }) });
}

export function headInstructions(sources: InstructionSources): string {
  const { spec, mounts, cloud } = sources;
  const role = headRole(spec.ray, spec.head);
  const config = rayConfig(spec, mounts.list, cloud, sources.additions);
  const isElastic = elasticPools(spec).length > 0;
  const { forAutoscaler } = headSetup(spec.ray);
  const withoutAutoscaler = textsOf(role.start).map((text) => text.replace(AUTOSCALING_FLAG, ""));
  const usesOurConfig = withoutAutoscaler.some((text, index) => text !== role.start[index]?.text);
  return assignments({
    ...commonVariables(sources, role, prerequisitesIn(spec), [fingerprints(spec, mounts).cluster]),
    // With nothing to launch the head has no cloud role. Ray's monitor then only watches, and `ray status` still works.
    ...(isElastic ? {} : { START_COMMANDS: withoutAutoscaler }),
    EXPORTS: exportsFor(sources, role),
    START_EXPORTS: exportsOf({
      RAY_USAGE_STATS_ENABLED: "0",
      ...overrides(role),
      RAY_CLOUD_INSTANCE_ID: sources.headName,
      RAY_NODE_TYPE_NAME: rayTypeName(spec, spec.head.ray.typeName),
    }),
    CLOUD_EXPORTS: exportsOf(cloud.environment),
    AUTOSCALER: usesOurConfig && (isElastic ? "scaling" : "watching"),
    AUTOSCALER_HASH: digest(isElastic && [withoutLimits(config), cloud.environment]),
    AUTOSCALER_COMMANDS: textsOf(forAutoscaler),
    AUTOSCALER_LABELS: forAutoscaler.map(({ key }) => `${key} (installing the cloud's SDK)`),
    // Nothing reads it. It makes the plan change with Ray's config, so that the agent puts the new one in place.
    CONFIG_HASH: digest(config),
  });
}

/** No instance id and no node type: with them the autoscaler would take a fixed worker for one of its own. */
export function workerInstructions(sources: InstructionSources): (name: string, pool: PoolSpec) => string {
  const { cluster, pools } = fingerprints(sources.spec, sources.mounts);
  const prerequisitesOf = prerequisitesIn(sources.spec);
  return (name, pool) => {
    const role = workerRole(sources.spec.ray, name, pool);
    return assignments({
      ...commonVariables(sources, role, prerequisitesOf, [cluster, pools[name]]),
      EXPORTS: exportsFor(sources, role, { RAY_HEAD_IP: sources.headAddress }),
      START_EXPORTS: exportsOf(overrides(role)),
    });
  };
}
