// Whether all nodes end up with one Python and one Ray, which Ray demands, and whether the settings for them count.
import { containerImage, mentions, scriptOf } from "../../commands/node-commands";
import { formatPath, type Report, show } from "../../findings";
import { groupsWithNodes, type NodeGroup } from "../../node-groups";
import { installsRay } from "../../ray-defaults";
import { imageSoftware, rayContainer } from "../../software/images";
import { type PythonSource, pythonSource } from "../../software/node-python";
import {
  clusterPython,
  type NodePython,
  ownCommands,
  pinnedRay,
  pythonPlanner,
  runsDefaultSetup,
  type SpecWithRay,
} from "../../software/python";
import {
  exactPython,
  isExternallyManaged,
  isNewerThanKnown,
  NEWEST_PYTHON,
  pythonsOf,
  seriesOf,
} from "../../software/python-releases";
import type { Settings } from "../../types";

interface NodeRuntime {
  group: NodeGroup;
  given: NodePython;
  python: PythonSource;
  /** Ray's release, where the spec shows it. */
  ray?: string;
}

const PYTHON_KEY = ["ray", "python"];

function rayOn(spec: SpecWithRay, group: NodeGroup, given: NodePython): string | undefined {
  const isOurs =
    given.host?.enough === "nothing" || (!spec.ray.docker && imageSoftware(spec.cloud, group.node).isPlain);
  const byDefault = runsDefaultSetup(spec.ray, group) && isOurs ? spec.ray.version : undefined;
  return pinnedRay(ownCommands(spec.ray, group)) ?? rayContainer(containerImage(spec.ray, group))?.ray ?? byDefault;
}

/** Whether Muster's Python may come before that of a container. An image that is named for Ray will have Ray. */
function hidesPackages(spec: SpecWithRay, { group, given: { container } }: NodeRuntime): boolean {
  return container !== undefined && !container.imageSeries && !/ray/i.test(containerImage(spec.ray, group) ?? "");
}

function checkContainers(spec: SpecWithRay, nodes: NodeRuntime[], report: Report): void {
  const hidden = nodes.find((node) => hidesPackages(spec, node));
  if (!hidden) return;
  const [path, remedy] =
    spec.ray.python === undefined ? [["ray", "docker"], "give all nodes one image"] : [PYTHON_KEY, "leave this out"];
  report.warn(
    path,
    `unless the container of ${formatPath(hidden.group.path)} has Ray, Ray gets a Python of Muster's there, without the image's packages; ${remedy}, or install Ray in ray.setupCommands`,
  );
}

function checkPythonKey(spec: SpecWithRay, head: NodeRuntime, report: Report): void {
  const { python, docker, setupCommands } = spec.ray;
  if (python === undefined) return;
  if (exactPython(python) === undefined)
    return report.error(PYTHON_KEY, `got ${show(python)}; name a release to the patch, such as ${python}.0`);
  if (hidesPackages(spec, head)) return;
  if (docker) {
    const when = setupCommands.some(installsRay) ? "whose image has Ray" : "with setup commands of your own";
    return report.warn(PYTHON_KEY, `has no effect in a container ${when}; choose an image with that Python`);
  }
  if (head.python.isOwn)
    return report.warn(
      PYTHON_KEY,
      "has no effect on Ray, since the commands choose a Python of their own; change them, or leave this out",
    );
  const offered = head.ray === undefined ? undefined : pythonsOf(head.ray);
  if (!offered || offered.includes(seriesOf(python))) return;
  const message = `got ${show(python)}, and Ray ${head.ray} has wheels for Python ${offered.join(", ")}; use one of them, or another release of Ray`;
  // A Ray that has the newest Python of the table may have a later one too.
  if (isNewerThanKnown(python) && offered.includes(NEWEST_PYTHON)) return;
  report.error(PYTHON_KEY, message);
}

function checkVersionKey(spec: SpecWithRay, head: NodeRuntime, report: Report): void {
  const { version, docker, setupCommands } = spec.ray;
  if (head.ray === version) return;
  const warn = (reason: string): void => report.warn(["ray", "version"], `has no effect ${reason}`);
  if (!setupCommands.some(installsRay))
    warn("on what is installed, since ray.setupCommands replaces the default setup; install that release there");
  else if (docker) warn("in a container whose image has Ray; choose an image of that release");
  else if (head.ray !== undefined) warn(`in the end, since the commands install Ray ${head.ray}; name one release`);
}

function checkAgainstHead(
  spec: SpecWithRay,
  head: NodeRuntime,
  { group, python, ray }: NodeRuntime,
  report: Report,
): void {
  if (ray && head.ray && ray !== head.ray)
    return report.warn(
      group.path,
      `gets Ray ${ray} and the head ${head.ray}, and Ray refuses such a worker; install one release on all nodes`,
    );
  if (python.from === head.python.from) return;
  const [series, heads] = [python.series, head.python.series];
  // One release of a system has one Python, and a project's containers are mostly built together.
  if (series !== undefined && series === heads && !python.isMusters && !head.python.isMusters) return;
  if (spec.ray.docker && (series === undefined || heads === undefined)) return;
  const remedy =
    spec.ray.docker || python.isOwn || head.python.isOwn
      ? "give all nodes the same"
      : "set ray.python to give all nodes the same";
  report.warn(
    group.path,
    `takes its Python from ${python.from}, and the head from ${head.python.from}; Ray refuses a worker whose Python differs even by a patch, so ${remedy}`,
  );
}

function checkOwnInstalls(spec: SpecWithRay, { group, given, python }: NodeRuntime, report: Report): void {
  const image = imageSoftware(spec.cloud, group.node);
  const commands = ownCommands(spec.ray, group);
  const usesSystemPip =
    image.isPlain &&
    !spec.ray.docker &&
    clusterPython(spec) === undefined &&
    !runsDefaultSetup(spec.ray, group) &&
    (isExternallyManaged(image.python ?? "3.0") || !mentions(commands, /python3-pip|get-pip/)) &&
    !mentions(commands, /venv|virtualenv|conda|break.system.packages|EXTERNALLY|PATH=/i) &&
    group.node.initCommand === undefined;
  for (const command of commands) {
    const pinned = pinnedRay([command]);
    if (pinned && python.series && spec.ray.python === undefined && !pythonsOf(pinned).includes(python.series))
      report.warn(
        command.path,
        `installs Ray ${pinned}, which has no wheel for the Python ${python.series} of ${formatPath(group.path)}; use another release of either`,
      );
    if (
      usesSystemPip &&
      scriptOf(command).calls.some(({ path, args }) => /^(pip|python)3?$/.test(path) && args.includes("install"))
    )
      report.warn(command.path, "needs a pip that the image does not offer; set ray.python to give all nodes one");
  }
  for (const name of image.isPlain ? Object.keys(given.host?.conda?.environments ?? {}) : []) {
    const command = commands.find(({ text }) => text.includes(name));
    if (command)
      report.warn(
        command.path,
        `uses ${name}, an environment of Azure's data science images; here it has only Python and pip, so install what else you need`,
      );
  }
}

export function checkPython(spec: SpecWithRay, written: Settings, report: Report): void {
  const pythonOf = pythonPlanner(spec);
  const nodes = groupsWithNodes(spec).map((group) => {
    const given = pythonOf(group);
    return { group, given, python: pythonSource(spec, group, given), ray: rayOn(spec, group, given) };
  });
  const head = nodes.find(({ group }) => group.pool === undefined);
  if (!head) return;
  checkPythonKey(spec, head, report);
  checkContainers(spec, nodes, report);
  if (written.ray?.version !== undefined) checkVersionKey(spec, head, report);
  for (const node of nodes) {
    checkOwnInstalls(spec, node, report);
    checkAgainstHead(spec, head, node, report);
  }
}
