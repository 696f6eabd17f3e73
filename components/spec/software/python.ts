// The Python that Muster gives a cluster's nodes, and which of them get it.
import {
  callsIn,
  containerImage,
  mentions,
  nodeCommands,
  runsScript,
  type SpecCommand,
} from "../commands/node-commands";
import { FIRST_EDITION } from "../editions";
import { type NodeGroup, nodeGroups } from "../node-groups";
import { DEFAULT_RAY_VERSION, installsRay, isDefaultSetup, pinsPython } from "../ray-defaults";
import type { ClusterSpec, RaySpec } from "../types";
import { imageSoftware, rayContainer } from "./images";
import { defaultPython, exactPython, isExternallyManaged, pythonsOf } from "./python-releases";

export type SpecWithRay = ClusterSpec & { ray: RaySpec };

export interface PythonEnvironment {
  release: string;
  /** An image that has this keeps its own Python. With `nothing`, every image gets Muster's. */
  enough: "ray" | "pip" | "nothing";
  /** An image's Python of one of these series takes Ray itself, so that Ray finds the image's packages. */
  imageSeries?: string[];
  /** Present where the commands use conda, with the folders and environments that they expect of it. */
  conda?: { folders: string[]; environments: Record<string, string> };
}

export interface NodePython {
  host?: PythonEnvironment;
  container?: PythonEnvironment;
}

const INSTALLS_CONDA = /(miniconda|miniforge|mambaforge|anaconda)\S{0,80}\.sh|micro\.?mamba/i;
const CONDA_FOLDER = /(?<![\w.~/}])\/(opt\/conda|anaconda)\b/g;
/** The environments of Azure's data science images, such as py38_tensorflow. */
const IMAGE_ENVIRONMENT = /(?:activate\s+|\/envs\/)((?:azureml_)?py3(\d+)\w*)/g;
const RAY_REQUIREMENT = /^ray(?:\[.*\])?==?(\d+\.\d+\.\d+)$/;

export const runsDefaultSetup = (ray: RaySpec, group: NodeGroup): boolean =>
  nodeCommands(ray, group).setup.some(({ text }) => installsRay(text));

/** The commands that the user wrote, in their order. */
export function ownCommands(ray: RaySpec, group: NodeGroup): SpecCommand[] {
  const { initialization, setup, start } = nodeCommands(ray, group);
  return [...initialization, ...setup, ...start].filter(({ text }) => !isDefaultSetup(text));
}

/** The release of Ray that the commands install last, if they name one. */
export function pinnedRay(commands: SpecCommand[]): string | undefined {
  const installs = callsIn(commands).filter(({ args }) => args.includes("install"));
  return installs.flatMap(({ args }) => args.flatMap((arg) => RAY_REQUIREMENT.exec(arg)?.[1] ?? [])).at(-1);
}

/** The series of Python that a wheel's name asks for. */
function pythonOfWheel(text: string): string | undefined {
  return /-cp3(\d+)-cp3\d+\w?-[\w.]+\.whl/.exec(text)?.[1]?.replace(/^/, "3.");
}

/** One for the whole cluster, since Ray refuses a node whose Python differs from the head's even by a patch. */
export function clusterPython(spec: SpecWithRay): string | undefined {
  const { ray, head } = spec;
  const isDefault = ray.setupCommands.some(installsRay);
  const isPinned = isDefault
    ? pinsPython(ray.python, head)
    : ray.python !== undefined || head?.defaults !== FIRST_EDITION;
  if (!head || !isPinned) return undefined;
  const commands = isDefault ? [] : ownCommands(ray, { path: ["head"], node: head });
  const ofWheel = commands.map(({ text }) => exactPython(pythonOfWheel(text) ?? "")).find(Boolean);
  return exactPython(ray.python ?? ofWheel ?? defaultPython(pinnedRay(commands) ?? ray.version));
}

function condaFor(commands: SpecCommand[]): PythonEnvironment["conda"] {
  const usesConda =
    mentions(commands, /\b(conda|mamba)\b|\/anaconda\b|source activate/) || callsIn(commands).some(runsScript);
  if (!usesConda || mentions(commands, INSTALLS_CONDA)) return undefined;
  const text = commands.map((command) => command.text).join("\n");
  const created = callsIn(commands).flatMap(({ args }) => (args.includes("create") ? args : []));
  const environments = [...text.matchAll(IMAGE_ENVIRONMENT)].flatMap(([, name = "", minor]) => {
    const release = exactPython(`3.${minor}`);
    return release && !created.includes(name) ? [[name, release]] : [];
  });
  return { folders: [...new Set(text.match(CONDA_FOLDER))], environments: Object.fromEntries(environments) };
}

function usesPython(commands: SpecCommand[]): boolean {
  return callsIn(commands).some(({ program }) => /^(pip|python)$/.test(program)) || condaFor(commands) !== undefined;
}

/**
 * Whether even a node whose image has Ray or pip takes the cluster's Python. Images that all have a Ray of their own were
 * made to fit together, but none fits a node that gets Muster's. Limits do not count, so that they never restart Ray.
 */
export function overridesAllImages(spec: SpecWithRay): boolean {
  const { python, version, setupCommands } = spec.ray;
  const lacksRay = ({ node }: NodeGroup): boolean =>
    node.gcp.tpu !== undefined || imageSoftware(spec.cloud, node).isPlain;
  if (python !== undefined) return true;
  return setupCommands.some(installsRay) && (version !== DEFAULT_RAY_VERSION || nodeGroups(spec).some(lacksRay));
}

/** Whether the default setup installs Ray into the container's own Python, which one image makes the same everywhere. */
export function keepsContainersPython(spec: SpecWithRay): boolean {
  const { ray } = spec;
  const [image, ...others] = new Set(nodeGroups(spec).map((group) => containerImage(ray, group)));
  const mayLackRay = image !== undefined && !rayContainer(image);
  return mayLackRay && others.length === 0 && ray.python === undefined && ray.setupCommands.some(installsRay);
}

/** Returns a function, so that what depends on all groups is worked out once and not for each. */
export function pythonPlanner(spec: SpecWithRay): (group: NodeGroup) => NodePython {
  const { ray, cloud } = spec;
  const release = clusterPython(spec);
  if (release === undefined) return () => ({});
  const overridesImages = overridesAllImages(spec);
  const inContainer = keepsContainersPython(spec) && { imageSeries: pythonsOf(ray.version) };
  return (group) => {
    const { initialization } = nodeCommands(ray, group);
    const onHost = ray.docker ? initialization : ownCommands(ray, group);
    const environment = (enough: PythonEnvironment["enough"]): PythonEnvironment => ({
      release,
      enough,
      conda: condaFor(onHost),
    });
    const isDefault = runsDefaultSetup(ray, group);
    if (!ray.docker && (isDefault || overridesImages))
      return { host: environment(overridesImages ? "nothing" : "ray") };

    const image = imageSoftware(cloud, group.node);
    // Such a file was written for the system's Python, which its other images may share.
    const installsPip = mentions(onHost, /python3-pip|get-pip/) && !isExternallyManaged(image.python ?? "3.0");
    const uses = ray.docker ? mentions(onHost, /\b(pip3?|conda)\s/) : usesPython(onHost);
    return {
      host: uses && !image.hasPip && !installsPip ? environment("pip") : undefined,
      container: isDefault ? { release, enough: "ray", ...inContainer } : undefined,
    };
  };
}
