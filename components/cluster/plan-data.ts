// A cluster as plain data that anyone may read: it holds no secret, no command and no path of the user's machine.
// The policy pack is published alone, so a change of meaning here needs a new PLAN_VERSION.
import type { NodeOverrides } from "../spec/cloud-traits";
import { CLOUDS } from "../spec/clouds";
import { formatPath, type Path } from "../spec/findings";
import { nodeGroups, type NodeGroup, rayRange } from "../spec/node-groups";
import { listAt } from "../spec/tree";
import type { Cloud, ClusterSpec, PoolSpec } from "../spec/types";
import { flatSettings } from "./plan-settings";

const PLAN_VERSION = 1;

/** A value, and the spec key that gives it. */
export interface Setting {
  key: string;
  value: string;
}

export interface PlannedNodes {
  /** `head`, or `pools.<name>`. */
  key: string;
  /** Absent for the head. */
  pool?: string;
  count: number;
  /** The most there can be, under both `max` and `ray.maxWorkers`. */
  max: number;
  /** How many of them Ray's autoscaler may launch. Those never become resources. */
  launchedByRay: number;
  size: string;
  fallbackSizes: string[];
  /** GPUs attached to each node, beside any that its size has built in. */
  attachedGpus: number;
  /** For a TPU VM, its runtime version. */
  image?: string;
  spot: boolean;
  publicIp: boolean;
  tags: Record<string, string>;
  /** GCP: the account that the spec names for these nodes. */
  serviceAccount?: Setting;
  overrides: NodeOverrides;
}

export interface ClusterPlan {
  planVersion: number;
  name: string;
  cloud: Cloud;
  region: string;
  /** The most workers of all pools together. */
  maxWorkers: number;
  /** The head, then the pools by name. */
  nodes: PlannedNodes[];
  /** The regions or zones to which `ray.provider` sends Ray's workers, in place of the cluster's. */
  rayPlaces: Setting[];
  /** Whether `ray.provider` gives all of Ray's workers a public address. */
  rayPublicIps: boolean;
  containerImages: Setting[];
  /** The keys of the commands that install a nightly build of Ray. */
  nightlyRay: string[];
  /** Each setting by its key. Free text stands as a short digest, which shows no more than that it changed. */
  settings: Record<string, string>;
}

const NIGHTLY_RAY = /ray-wheels\/(latest|master)\/|\bray-\d+\.\d+\.\d+\.dev\d/;

function poolCounts(spec: ClusterSpec, pool: PoolSpec): Pick<PlannedNodes, "count" | "max" | "launchedByRay"> {
  const { min, max } = rayRange(spec, pool);
  const rayDecides = spec.ray !== undefined && pool.sizedBy !== "external";
  return { count: pool.count, max: rayDecides ? pool.count - min + max : pool.max, launchedByRay: max };
}

function plannedNodes(spec: ClusterSpec, { path, pool, node }: NodeGroup): PlannedNodes {
  const cloud = CLOUDS[spec.cloud];
  const { attachedGpus, image, serviceAccount } = cloud.nodeTraits(node, path, spec);
  return {
    key: formatPath(path),
    pool,
    ...("max" in node ? poolCounts(spec, node) : { count: 1, max: 1, launchedByRay: 0 }),
    size: node.size,
    fallbackSizes: node.fallbackSizes,
    attachedGpus,
    image,
    spot: node.spot,
    publicIp: node.publicIp,
    tags: { ...spec.tags, ...node.tags },
    serviceAccount: serviceAccount && { key: formatPath(serviceAccount.path), value: serviceAccount.value },
    overrides: cloud.rayOverrides(node.ray.nodeConfig),
  };
}

function mostWorkers(spec: ClusterSpec): number {
  const pools = Object.values(spec.pools).map((pool) => poolCounts(spec, pool));
  const byRay = pools.reduce((sum, pool) => sum + pool.launchedByRay, 0);
  const byOthers = pools.map((pool) => pool.max - pool.launchedByRay);
  const fixed = pools.reduce((sum, pool) => sum + Math.min(pool.count, pool.max - pool.launchedByRay), 0);
  const room = Math.max(0, (spec.ray?.maxWorkers ?? 0) - fixed);
  return byOthers.reduce((sum, nodes) => sum + nodes, 0) + Math.min(room, byRay);
}

function settingsAt(spec: ClusterSpec, paths: Path[]): Setting[] {
  return paths.flatMap((path) => listAt(spec, path).map((value) => ({ key: formatPath(path), value: String(value) })));
}

function rayPlaces(spec: ClusterSpec): Setting[] {
  const paths = CLOUDS[spec.cloud].rayPlaceKeys.map((key) => ["ray", "provider", key]);
  return settingsAt(spec, paths);
}

function containerImages(spec: ClusterSpec): Setting[] {
  const paths = [
    ...["image", "headImage", "workerImage"].map((key) => ["ray", "docker", key]),
    ...Object.keys(spec.pools).map((pool) => ["pools", pool, "ray", "docker", "image"]),
  ];
  return settingsAt(spec, paths);
}

function nightlyRay(spec: ClusterSpec): string[] {
  const everywhere = ["initializationCommands", "setupCommands"];
  const paths = [
    ...[...everywhere, "headSetupCommands", "workerSetupCommands"].map((key) => ["ray", key]),
    ...nodeGroups(spec).flatMap(({ path }) => [
      [...path, "initCommand"],
      ...everywhere.map((key) => [...path, "ray", key]),
    ]),
  ];
  return paths.filter((path) => listAt(spec, path).some((line) => NIGHTLY_RAY.test(String(line)))).map(formatPath);
}

export function planOf(spec: ClusterSpec): ClusterPlan {
  return {
    planVersion: PLAN_VERSION,
    name: spec.name,
    cloud: spec.cloud,
    region: spec.region,
    maxWorkers: mostWorkers(spec),
    nodes: nodeGroups(spec).map((group) => plannedNodes(spec, group)),
    rayPlaces: rayPlaces(spec),
    rayPublicIps: CLOUDS[spec.cloud].hasPublicRayWorkers(spec.ray?.provider ?? {}),
    containerImages: containerImages(spec).sort((a, b) => (a.key < b.key ? -1 : 1)),
    nightlyRay: nightlyRay(spec),
    settings: flatSettings(spec),
  };
}
