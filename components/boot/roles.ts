// Which of the spec's commands and container settings apply to the head, and which to a pool's workers.
import { containerImage, nodeCommands, type SpecCommand } from "../spec/commands/node-commands";
import { formatPath } from "../spec/findings";
import { isPool, type NodeGroup } from "../spec/node-groups";
import { installsCloudSdk } from "../spec/ray-defaults";
import type { HeadSpec, PoolSpec, RaySpec } from "../spec/types";

export interface Command {
  text: string;
  /** Where it stands in the spec. */
  key: string;
}

export interface Container {
  engine: "docker" | "podman";
  name: string;
  image: string;
  pull: boolean;
  /** Shell text, as in Ray. */
  options: string[];
  detectGpuRuntime: boolean;
  detectSharedMemory: boolean;
}

export interface Role {
  group: NodeGroup;
  /** The key of the head or the pool in the spec. */
  key: string;
  initialization: Command[];
  container?: Container;
  setup: Command[];
  start: Command[];
  resources: Record<string, number>;
  labels: Record<string, string>;
}

function keyed(commands: SpecCommand[]): Command[] {
  return commands.map(({ text, path }) => ({ text, key: formatPath(path) }));
}

function container(docker: NonNullable<RaySpec["docker"]>, image: string | undefined, options: string[]): Container {
  return {
    engine: docker.podman ? "podman" : "docker",
    name: docker.containerName,
    image: image ?? "",
    pull: docker.pull,
    options: [...docker.runOptions, ...options],
    detectGpuRuntime: docker.detectGpuRuntime,
    detectSharedMemory: docker.detectSharedMemory,
  };
}

/** Splits off the install of the cloud's SDK, so that making a cluster elastic does not set the head up again. */
export function headSetup(ray: RaySpec): { own: Command[]; forAutoscaler: Command[] } {
  const commands = keyed(ray.headSetupCommands.map((text, at) => ({ text, path: ["ray", "headSetupCommands", at] })));
  return {
    own: commands.filter(({ text }) => !installsCloudSdk(text)),
    forAutoscaler: commands.filter(({ text }) => installsCloudSdk(text)),
  };
}

function roleOf(ray: RaySpec, group: NodeGroup, docker: RaySpec["docker"], options: string[] = []): Role {
  const { initialization, setup, start } = nodeCommands(ray, group);
  return {
    group,
    key: formatPath(group.path),
    initialization: keyed(initialization),
    container: docker && container(docker, containerImage(ray, group), options),
    setup: keyed(setup.filter(({ text }) => !installsCloudSdk(text))),
    start: keyed(start),
    resources: group.node.ray.resources,
    labels: group.node.ray.labels,
  };
}

export function headRole(ray: RaySpec, head: HeadSpec): Role {
  return roleOf(ray, { path: ["head"], node: head }, ray.docker, ray.docker?.headRunOptions);
}

export function workerRole(ray: RaySpec, name: string, pool: PoolSpec): Role {
  const { runOptions, pull } = pool.ray.docker ?? {};
  const docker = ray.docker && { ...ray.docker, pull: pull ?? ray.docker.pull };
  return roleOf(ray, { path: ["pools", name], pool: name, node: pool }, docker, runOptions ?? docker?.workerRunOptions);
}

export function containerOf(ray: RaySpec, { pool, node }: NodeGroup): Container | undefined {
  return (isPool(node) ? workerRole(ray, pool ?? "", node) : headRole(ray, node)).container;
}

export function textsOf(commands: { text: string }[]): string[] {
  return commands.map(({ text }) => text);
}
