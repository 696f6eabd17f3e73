// Commands that can never succeed or never end. These are warnings, since a text does not show all that a node holds.
import { faultsOf, type Place } from "../../commands/call-faults";
import {
  allCommands,
  callsIn,
  containerImage,
  initCommandOf,
  mentions,
  nodeCommands,
  runsScript,
  scriptOf,
  type SpecCommand,
} from "../../commands/node-commands";
import type { Report } from "../../findings";
import { groupsWithNodes, type NodeGroup } from "../../node-groups";
import { isDefaultSetup } from "../../ray-defaults";
import { imageSoftware, rayContainer, SOFTWARE } from "../../software/images";
import { pythonSource } from "../../software/node-python";
import { type NodePython, pythonPlanner, type SpecWithRay } from "../../software/python";
import { seriesOf } from "../../software/python-releases";
import type { ClusterSpec } from "../../types";

/** Folders of the images under `ray up`, each with what a command that makes it would mention. */
const IMAGE_FOLDERS: [folder: RegExp, madeBy: RegExp][] = [
  [/^\/opt\/deeplearning\//, /mkdir.{0,80}deeplearning/],
  [/^\/usr\/local\/cuda/, /cuda[_-](toolkit|installer|\d)|install.{0,500} cuda/],
  [
    /^(~|\$\{?HOME\}?|\/home\/[^/]+|\/opt)\/(anaconda|miniconda|miniforge|mambaforge)\d?\//,
    /(conda|forge)\S{0,80}(?<!\/conda)\.sh|\b(ln|tar|unzip) /i,
  ],
];
const CONDA = /^(conda$|mamba$|\/opt\/conda\b|\/anaconda\b)/;
const VERSIONED_PYTHON = /^(?:\/usr\/bin\/)?(?:python|pip)(3\.\d+)$/;
const CONTAINER_WITHOUT_SUDO = /^(docker\.io\/)?(library\/)?(python|ubuntu|debian|nvidia\/cuda|pytorch\/pytorch)(:|$)/;

function warnOf(commands: SpecCommand[], place: Place, { warn }: Report): void {
  for (const command of commands.filter(({ text }) => !isDefaultSetup(text))) {
    const { calls, faultyLine, loopsForever } = scriptOf(command);
    if (faultyLine)
      warn(command.path, `is not valid bash, from its line ${faultyLine}; check its quotes, brackets and keywords`);
    if (loopsForever && place.mustEnd)
      warn(command.path, "has a loop that never ends; give it a way out, or run it in the background");
    const exit = calls.find(({ program }) => /^(exit|return|break|continue)$/.test(program));
    if (exit?.program === "exit" && Number(exit.args[0]) > 0 && !exit.isConditional && !exit.isChained && !exit.mayFail)
      warn(command.path, "always exits with a failure, which stops the setup; leave that out, or put a test before it");
    for (const fault of calls.flatMap((call) => faultsOf(call, place))) warn(command.path, fault);
  }
}

/** What is known of the machine itself, outside any container. `commands` are all that run on it. */
function hostOf(spec: ClusterSpec, { node }: NodeGroup, commands: SpecCommand[], python?: NodePython["host"]): Place {
  const software = SOFTWARE[spec.cloud];
  const image = imageSoftware(spec.cloud, node);
  const calls = callsIn(commands);
  const isAbsent = (name: string): boolean =>
    IMAGE_FOLDERS.some(([folder, madeBy]) => folder.test(name) && !mentions(commands, madeBy));
  const isKnown =
    image.isPlain && !calls.some((call) => runsScript(call) && ![call.path, call.args[0] ?? ""].some(isAbsent));
  const pythons = [image.python, python && seriesOf(python.release)];
  const installs = (name: string): boolean =>
    calls.some(
      ({ program, args }) =>
        program !== name && args.some((arg) => arg.includes(name) || /azure-?cli|google-cloud/i.test(arg)),
    );
  return {
    image: { ...image, isArm: image.isPlain || image.isArm ? image.isArm : undefined },
    isRoot: spec.access.user === "root",
    mayReboot: false,
    mustEnd: true,
    rootLacksPython: isKnown && !mentions(commands, /python3-pip|get-pip|secure_path|ln -s|PATH=/),
    hasGpus: software.gpuDriver(node) !== undefined,
    assumesYes: (program) =>
      mentions(commands, /assume-?yes|always_yes/i) ||
      (/^(conda|mamba)$/.test(program) && image.isPlain && python?.conda !== undefined),
    lacks(name) {
      if (!isKnown) return false;
      if (CONDA.test(name))
        return !python?.conda && !mentions(commands, /miniconda|miniforge|mambaforge|anaconda\S{0,80}\.sh/i);
      if (software.absentPrograms.test(name)) return !installs(name);
      const series = VERSIONED_PYTHON.exec(name)?.[1];
      if (series === undefined || image.python === undefined) return isAbsent(name);
      return !pythons.includes(series) && !installs(series) && !mentions(commands, /conda|mamba|activate|pyenv|\buv\b/);
    },
    readyTimeoutMinutes: spec.ray?.readyTimeoutMinutes ?? Infinity,
  };
}

function containerOn(host: Place, image: string, commands: SpecCommand[]): Place {
  const isRays = rayContainer(image) !== undefined;
  const isBare = CONTAINER_WITHOUT_SUDO.test(image);
  return {
    ...host,
    image: {
      isArm: host.image.isArm,
      packageManager: isRays ? "apt" : undefined,
      lacksSudo: isBare && !mentions(commands, /install[^\n;&|]{0,500} sudo\b/),
    },
    isRoot: isRays ? false : undefined,
    rootLacksPython: false,
    assumesYes: () => mentions(commands, /assume-?yes|always_yes/i),
    lacks: () => false,
  };
}

function checkRayCommands(spec: SpecWithRay, report: Report): void {
  const pythonOf = pythonPlanner(spec);
  for (const group of groupsWithNodes(spec)) {
    const { initialization, setup, start } = nodeCommands(spec.ray, group);
    const python = pythonOf(group);
    const host = hostOf(spec, group, allCommands(spec.ray, group), python.host);
    const image = containerImage(spec.ray, group);
    const besideRay = image === undefined ? host : containerOn(host, image, setup);
    // The options of `docker run` may name another user.
    if (image !== undefined && /"(-u|--user)\b/.test(JSON.stringify([spec.ray.docker, group.node.ray])))
      besideRay.isRoot = undefined;
    warnOf(initialization, host, report);
    const { series, isOwn } = pythonSource(spec, group, python);
    // A command may enter another environment than Ray's for itself.
    const isCertain = isOwn || !mentions(setup, /activate\b/);
    warnOf([...setup, ...start], { ...besideRay, python: isCertain ? series : undefined }, report);
  }
}

export function checkCommands(spec: ClusterSpec, report: Report): void {
  for (const group of groupsWithNodes(spec)) {
    // Its first line may name another language.
    const commands = initCommandOf(group).filter(({ text }) => !/^#!(?!.*\b(ba)?sh\b)/.test(text));
    const asRoot = { isRoot: true, mayReboot: true, rootLacksPython: false, mustEnd: spec.ray !== undefined };
    warnOf(commands, { ...hostOf(spec, group, commands), ...asRoot }, report);
  }
  if (spec.ray) checkRayCommands({ ...spec, ray: spec.ray }, report);
}
