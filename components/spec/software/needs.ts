// What Muster must install on a node beside Python: what `ray up`'s default images have, unless a command installs it.
import {
  callsIn,
  initCommandOf,
  mentions,
  nodeCommands,
  runsScript,
  type SpecCommand,
} from "../commands/node-commands";
import { FIRST_EDITION } from "../editions";
import type { NodeGroup } from "../node-groups";
import type { RaySpec } from "../types";
import type { GpuDriver } from "./cloud-software";
import { type ImageSoftware, imageSoftware, SOFTWARE } from "./images";
import { ownCommands, type SpecWithRay } from "./python";

export type Engine = "docker" | "podman";

export interface Needs {
  /** Debian's package, by a program in it. */
  programs: Record<string, string>;
  engine?: Engine;
  gpuDriver?: GpuDriver;
  /** Whether the engine needs NVIDIA's runtime. */
  gpuRuntime: boolean;
  /** Whether each is installed only after the initialization commands, which may install it themselves or prepare apt. */
  waits: { engine: boolean; gpuDriver: boolean };
}

/** Common in setup commands, and not on every plain image. */
const PACKAGES = new Map(
  Object.entries({
    ...{ gcc: "build-essential", "g++": "build-essential", make: "build-essential", cmake: "cmake", git: "git" },
    ...{ rsync: "rsync", unzip: "unzip", zip: "zip", jq: "jq", wget: "wget", curl: "curl" },
  }),
);

/** An install up to the name of a system's package. pip's `docker` and conda's `cuda` are only libraries. */
const INSTALL = String.raw`(?<!\b(?:pip3?|conda|mamba) )\binstall\b[^\n;&|]{0,500}`;
export const INSTALLS_ENGINE = new RegExp(
  String.raw`get\.docker\.com|${INSTALL}[\s/](docker|podman|moby-engine)\b(?!-(compose|credential|buildx))`,
);
export const INSTALLS_RUNTIME = /nvidia-container-toolkit|nvidia-docker2/;
const RUNS_DRIVER_INSTALLER =
  /ubuntu-drivers\s+(auto)?install|cuda_installer|install[_-](gpu[_-])?driver|NVIDIA-Linux-|amdgpu/;
const INSTALLS_DRIVER = new RegExp(
  String.raw`${INSTALL}\s(nvidia-(driver|headless|open)|cuda-drivers|cuda(-\d+-\d+)?(\s|$))`,
);

/** CUDA's own installer brings a driver, unless it is asked for the toolkit alone. */
function installsCudasDriver(commands: SpecCommand[]): boolean {
  const isToolkitOnly = mentions(commands, /--toolkit(\s|$)/) && !mentions(commands, /--driver\b/);
  return mentions(commands, /cuda_[\d._]+_linux\.run/) && !isToolkitOnly;
}

export function installsDriver(written: SpecCommand[], image: ImageSoftware): boolean {
  // Only Google's deep learning images have the installer in this folder.
  const commands = image.isPlain
    ? written.map(({ text, path }) => ({ text: text.replaceAll(/\/opt\/deeplearning\/[\w./-]*/g, ""), path }))
    : written;
  return (
    mentions(commands, RUNS_DRIVER_INSTALLER) || mentions(commands, INSTALLS_DRIVER) || installsCudasDriver(commands)
  );
}

/** Ray's autoscaler copies them to its workers with rsync. */
export function hasFilesToCopy({ fileMounts, syncedFiles, tokenAuth }: RaySpec): boolean {
  return tokenAuth || Object.keys(fileMounts).length > 0 || syncedFiles.length > 0;
}

export function needsOf({ ray, cloud }: SpecWithRay, group: NodeGroup): Needs {
  const { initialization } = nodeCommands(ray, group);
  const onHost = ray.docker ? initialization : ownCommands(ray, group);
  const calls = callsIn(onHost);
  const called = (programs: string[]): string[] =>
    programs.filter((name) => calls.some(({ program }) => program === name));

  const image = imageSoftware(cloud, group.node);
  const programs = image.isPlain ? called([...PACKAGES.keys()]) : [];
  // Setup commands that install the engine come too late for a container, but they do for their own calls.
  const [calledEngine] = mentions(onHost, INSTALLS_ENGINE) ? [] : (called(["docker", "podman"]) as Engine[]);
  const engine = ray.docker ? (ray.docker.podman ? "podman" : "docker") : calledEngine;
  const driver = SOFTWARE[cloud].gpuDriver(group.node);
  const mayUseEngine = mentions(initialization, /docker|podman/) || callsIn(initialization).some(runsScript);
  // A second driver would clash with the user's.
  const hasOwnDriver = installsDriver([...initCommandOf(group), ...onHost], image);
  return {
    programs: Object.fromEntries([...PACKAGES].filter(([program]) => programs.includes(program))),
    engine,
    gpuDriver: hasOwnDriver || driver === "other" || driver === "asked" ? undefined : driver,
    gpuRuntime: engine !== undefined && driver !== undefined && !mentions(onHost, INSTALLS_RUNTIME),
    waits: {
      engine: mentions(initialization, INSTALLS_ENGINE) || !mayUseEngine,
      // Nodes of the first edition got no driver from Muster, so a script of theirs may well install one.
      gpuDriver:
        installsDriver(initialization, image) ||
        (group.node.defaults === FIRST_EDITION && callsIn(initialization).some(runsScript)),
    },
  };
}
