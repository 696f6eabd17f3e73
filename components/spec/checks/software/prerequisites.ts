// What a node needs and Muster cannot give it.
import {
  allCommands,
  callsIn,
  containerImage,
  initCommandOf,
  mentions,
  nodeCommands,
  runsScript,
} from "../../commands/node-commands";
import type { Report } from "../../findings";
import { elasticPools, groupsWithNodes, type NodeGroup } from "../../node-groups";
import { imageSoftware, leastDiskGiBFor, SOFTWARE } from "../../software/images";
import { hasFilesToCopy, INSTALLS_ENGINE, INSTALLS_RUNTIME, installsDriver, needsOf } from "../../software/needs";
import type { SpecWithRay } from "../../software/python";
import type { ClusterSpec, PoolSpec } from "../../types";

function checkGpus(spec: ClusterSpec, group: NodeGroup, report: Report): void {
  const { ray, cloud } = spec;
  const driver = SOFTWARE[cloud].gpuDriver(group.node);
  if (driver === undefined) return;
  const warn = (message: string): void => report.warn([...group.path, "size"], message);
  const commands = allCommands(ray, group);
  const image = imageSoftware(cloud, group.node);
  if (image.isPlain && !installsDriver(commands, image)) {
    const remedy = "choose an image that has one, or install it in initCommand";
    if (driver === "other") warn(`has a GPU for which neither the image nor Muster has a driver; ${remedy}`);
    else if (!ray)
      warn(`has GPUs, but the image has no driver, and Muster installs one only where it sets up Ray; ${remedy}`);
  }
  if (ray && driver === "asked")
    warn(
      'has GPUs, and the image asks at each login whether to install their driver; set the metadata install-nvidia-driver to "True"',
    );
  const options = JSON.stringify([ray?.docker, (group.node as PoolSpec).ray.docker]);
  if (ray?.docker?.podman && driver !== "other" && !/nvidia\.com\/gpu|--gpus/.test(options))
    warn(
      "has GPUs, which Podman gives a container only when asked; add --device=nvidia.com/gpu=all to these nodes' run options",
    );
}

/** A warning, since an image that is named for its system may have more in it. */
function checkWithoutApt(spec: SpecWithRay, group: NodeGroup, { warn }: Report): void {
  const image = imageSoftware(spec.cloud, group.node);
  const path = [...group.path, "image"];
  if (image.isContainerOptimized)
    return warn(
      path,
      "is Container-Optimized OS, on which Muster can install nothing for Ray; use Muster's default image, with ray.docker for a container",
    );
  if (!image.lacksApt || /almalinux-hpc/i.test(image.name)) return;
  const first = [...initCommandOf(group), ...nodeCommands(spec.ray, group).initialization];
  if (callsIn(first).some(runsScript)) return;
  const { engine, gpuDriver, gpuRuntime } = needsOf(spec, group);
  const missing = [
    !mentions(first, INSTALLS_ENGINE) && engine,
    gpuDriver && !/nvidia|cuda/i.test(image.name) && "NVIDIA's driver",
    gpuRuntime && !mentions(first, INSTALLS_RUNTIME) && "NVIDIA's container toolkit",
  ].filter(Boolean);
  if (missing.length > 0)
    warn(
      path,
      `may lack ${missing.join(" and ")}, which Muster installs only with apt; use Muster's default image, or install what is missing in initCommand`,
    );
}

function checkRoomForContainer({ ray, cloud }: SpecWithRay, group: NodeGroup, { warn }: Report): void {
  const { node, path } = group;
  const least = leastDiskGiBFor(containerImage(ray, group) ?? "");
  const size = node.diskSizeGiB ?? (imageSoftware(cloud, node).isPlain ? SOFTWARE[cloud].plainDiskGiB : Infinity);
  if (least === undefined || size >= least) return;
  const elsewhere = /data-root|graphroot|\/var\/lib\/(docker|containers)/;
  if (mentions(allCommands(ray, group), elsewhere) || elsewhere.test(JSON.stringify(node.disks))) return;
  warn(
    [...path, "diskSizeGiB"],
    `is ${size} GiB, and pulling the container takes about ${least}; use ${2 * least} or more, to leave room for Ray`,
  );
}

export function checkPrerequisites(spec: ClusterSpec, report: Report): void {
  for (const group of groupsWithNodes(spec)) {
    checkGpus(spec, group, report);
    if (!spec.ray) continue;
    checkWithoutApt({ ...spec, ray: spec.ray }, group, report);
    checkRoomForContainer({ ...spec, ray: spec.ray }, group, report);
  }
  for (const [name, pool] of spec.ray && hasFilesToCopy(spec.ray) ? elasticPools(spec) : []) {
    if (!imageSoftware(spec.cloud, pool).lacksRsync) continue;
    report.warn(
      ["pools", name, "image"],
      "may lack rsync, with which Ray's autoscaler copies files before any command runs; use Muster's default image, or one with rsync",
    );
  }
}
