// The head's ray_bootstrap_config.yaml, from which Ray's autoscaler launches and sets up the elastic workers.
import { rayClusterName, rayTypeName } from "../spec/names";
import { elasticPools, fixedWorkers, rayRange, sortedEntries } from "../spec/node-groups";
import { IDLE_TIMEOUT_SINCE, isBefore, rayRelease } from "../spec/ray-release";
import { overlay, type Tree } from "../spec/tree";
import type { ClusterSpec, HeadSpec, PoolSpec, RaySpec } from "../spec/types";
import {
  addedRunOptions,
  type Addition,
  type AdditionsByGroup,
  AWAIT_ADDITIONS,
  bearingOnRay,
  LOAD_VARIABLES,
  rayWorkerLogin,
  rayWorkerAdditions,
} from "./additions";
import { preparesRayWorkers } from "./boot-data";
import type { Mount } from "./mounts";
import { prerequisitesIn } from "./prerequisites";
import { headRole, textsOf, workerRole } from "./roles";

export type RayClusterSpec = ClusterSpec & { ray: RaySpec; head: HeadSpec };

/** The cloud's `AutoscalerSettings`, once they are known. */
export interface CloudSettings {
  provider: Tree;
  headNodeConfig: Tree;
  nodeConfigs: Record<string, Tree>;
  environment: Record<string, string>;
}

const AWAIT_PREPARATION = "until [ -s /run/muster/prepared ]; do sleep 1; done; grep -x done /run/muster/prepared";
const TOKEN_FILE = "~/.ray/auth_token";

export function runsRay(spec: ClusterSpec): spec is RayClusterSpec {
  return spec.ray !== undefined && spec.head !== undefined;
}

/** By pool. Ray has one list of start commands for all, so if any elastic pool has additions, each gets an entry. */
function workerAdditions(spec: RayClusterSpec, byGroup: AdditionsByGroup): Map<string, Addition[]> {
  const lists = elasticPools(spec).map(
    ([name, pool]) => [name, byGroup[workerRole(spec.ray, name, pool).key] ?? []] as const,
  );
  return new Map(lists.some(([, list]) => bearingOnRay(list).length > 0) ? lists : []);
}

function withVariables(commands: string[]): string[] {
  return commands.map((command) => LOAD_VARIABLES + command);
}

function workerDocker(ray: RaySpec, name: string, pool: PoolSpec, additions?: Addition[]): Tree | undefined {
  const { container } = workerRole(ray, name, pool);
  const own = pool.ray.docker?.runOptions;
  const added = additions && [...(own ?? ray.docker?.workerRunOptions ?? []), ...addedRunOptions(additions)];
  return (
    container && { worker_image: container.image, pull_before_run: container.pull, worker_run_options: added ?? own }
  );
}

function workerType(spec: RayClusterSpec, name: string, pool: PoolSpec, cloud: CloudSettings, version?: string): Tree {
  const { min, max } = rayRange(spec, pool);
  return {
    min_workers: min,
    max_workers: max,
    resources: { ...pool.rayOffer?.resources, ...pool.ray.resources },
    labels: pool.ray.labels,
    node_config: cloud.nodeConfigs[name] ?? {},
    idle_timeout_s: isBefore(version, IDLE_TIMEOUT_SINCE) ? undefined : pool.ray.idleTimeoutSeconds,
  };
}

/** A node type's commands replace the cluster's, so they are given only where they differ. */
function workerCommands(
  spec: RayClusterSpec,
  byGroup: AdditionsByGroup,
): (name: string, pool: PoolSpec, additions?: Addition[]) => Tree {
  const prerequisitesOf = prerequisitesIn(spec);
  return (name, pool, additions) => {
    const { key, group, initialization, setup } = workerRole(spec.ray, name, pool);
    const { beforeInitialization, afterInitialization, inContainer } = prerequisitesOf(group);
    const awaited = preparesRayWorkers(spec, pool) ? [AWAIT_PREPARATION] : [];
    const onHost = textsOf([...beforeInitialization, ...initialization, ...afterInitialization]);
    if (additions) {
      const [before, after] = rayWorkerAdditions(spec.access.user, additions);
      return {
        initialization_commands: [...awaited, before, ...withVariables(onHost), after],
        worker_setup_commands: withVariables(textsOf([...inContainer, ...setup])),
      };
    }
    const logins = byGroup[key]?.filter(({ beforePull }) => beforePull) ?? [];
    const first = [...awaited, ...onHost, ...(logins.length > 0 ? [rayWorkerLogin(spec.access.user, logins)] : [])];
    return {
      initialization_commands: first.length > initialization.length ? first : pool.ray.initializationCommands,
      worker_setup_commands: inContainer.length > 0 ? textsOf([...inContainer, ...setup]) : pool.ray.setupCommands,
    };
  };
}

function dockerSection({ ray, head }: RayClusterSpec): Tree {
  if (!ray.docker) return {};
  return {
    container_name: ray.docker.containerName,
    // Each worker type names its own image. Autoscaler v2 raises an error when this key is absent, though.
    image: headRole(ray, head).container?.image,
    pull_before_run: ray.docker.pull,
    run_options: ray.docker.runOptions,
    head_run_options: ray.docker.headRunOptions,
    worker_run_options: ray.docker.workerRunOptions,
    disable_automatic_runtime_detection: !ray.docker.detectGpuRuntime,
    disable_shm_size_detection: !ray.docker.detectSharedMemory,
    use_podman: ray.docker.podman,
  };
}

/** Every key is present, since v1 merges no defaults, and v2 would merge Ray's own into what is missing. */
export function rayConfig(
  spec: RayClusterSpec,
  mounts: Mount[],
  cloud: CloudSettings,
  additions: AdditionsByGroup = {},
): Tree {
  const { ray, head } = spec;
  const headType = rayTypeName(spec, head.ray.typeName);
  const mounted = [...mounts.map(({ target }) => target), ...(ray.tokenAuth ? [TOKEN_FILE] : [])];
  const withAuth = (command: string): string => (ray.tokenAuth ? `export RAY_AUTH_MODE=token; ${command}` : command);
  const commandsOf = workerCommands(spec, additions);
  const version = rayRelease(ray)?.version;
  const added = workerAdditions(spec, additions);
  const start = ray.workerStartCommands.map(withAuth);
  const workerTypes = sortedEntries(spec.pools).map(([name, pool]) => [
    rayTypeName(spec, name),
    {
      ...workerType(spec, name, pool, cloud, version),
      docker: workerDocker(ray, name, pool, added.get(name)),
      ...commandsOf(name, pool, added.get(name)),
    },
  ]);
  return {
    cluster_name: rayClusterName(spec),
    max_workers: Math.max(0, ray.maxWorkers - fixedWorkers(spec)),
    upscaling_speed: ray.upscalingSpeed,
    idle_timeout_minutes: ray.idleTimeoutMinutes,
    provider: overlay(cloud.provider, ray.provider),
    auth: { ssh_user: spec.access.user, ssh_private_key: "~/ray_bootstrap_key.pem" },
    docker: dockerSection(spec),
    head_node_type: headType,
    available_node_types: {
      ...Object.fromEntries(workerTypes),
      [headType]: {
        min_workers: 0,
        max_workers: 0,
        resources: head.ray.resources,
        labels: head.ray.labels,
        node_config: cloud.headNodeConfig,
      },
    },
    file_mounts: Object.fromEntries(mounted.map((target) => [target, target])),
    cluster_synced_files: ray.syncedFiles,
    file_mounts_sync_continuously: ray.syncContinuously,
    rsync_exclude: ray.rsyncExclude,
    rsync_filter: ray.rsyncFilter,
    initialization_commands: ray.initializationCommands,
    // v2 puts these in front of the two lists below once more, so they would run twice.
    setup_commands: [],
    head_setup_commands: textsOf(headRole(ray, head).setup),
    worker_setup_commands: [...ray.setupCommands, ...ray.workerSetupCommands],
    head_start_ray_commands: ray.headStartCommands,
    worker_start_ray_commands: added.size > 0 ? [AWAIT_ADDITIONS, ...withVariables(start)] : start,
    no_restart: false,
  };
}

/** The config without what a running autoscaler reads anew on each round. */
export function withoutLimits(config: Tree): Tree {
  const { max_workers, upscaling_speed, idle_timeout_minutes, available_node_types, ...rest } = config;
  const types = Object.entries(available_node_types as Record<string, Tree>).map(
    ([name, { min_workers, max_workers, idle_timeout_s, ...type }]) => [name, type],
  );
  return { ...rest, available_node_types: Object.fromEntries(types) };
}
