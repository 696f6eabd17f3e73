import { CLOUD_STAGES } from "../cloud-stages";
import { otherClouds } from "../clouds";
import { type Path, type Report, show } from "../findings";
import { diskMountPath, MOUNT_NAME, MOUNT_PATH } from "../mounts";
import { isPool, isScaleSet, type NodeGroup, nodeGroups } from "../node-groups";
import { isReservedTag, type Tags } from "../tags";
import type { ClusterSpec, PoolSpec } from "../types";

// Each node of a `vms` pool is several Pulumi resources, so large ones make every preview slow.
const MANY_VMS = 100;
const LONGEST_INIT_COMMAND_BYTES = 32_000;

function checkName(path: Path, name: string, report: Report): void {
  if (name.length <= 256 && name === name.trim() && !/\p{Cc}|::/u.test(name) && name !== "") return;
  report.error(path, `got ${show(name)}; use 1 to 256 characters on one line, without "::" or outer spaces`);
}

function checkTagKeys(path: Path, tags: Tags, report: Report): void {
  for (const key of Object.keys(tags).filter(isReservedTag)) {
    report.error([...path, key], "Muster or Ray sets this tag; choose another name");
  }
}

function checkDisks({ path, node }: NodeGroup, report: Report): void {
  const mountPaths = new Set<string>();
  for (const [name, disk] of Object.entries(node.disks)) {
    const at = [...path, "disks", name];
    const mountPath = diskMountPath(name, disk);
    if (!MOUNT_NAME.test(name)) {
      report.error(at, "name a disk with up to 20 lower-case letters, digits and inner dashes, a letter first");
    }
    if (!MOUNT_PATH.test(mountPath) || mountPaths.has(mountPath)) {
      report.error([...at, "mountPath"], `got ${show(mountPath)}; use an absolute path of its own, without spaces`);
    }
    mountPaths.add(mountPath);
    if (disk.keep && isScaleSet(node)) {
      report.error([...at, "keep"], "a scale set deletes its disks with their nodes; set the pool's kind to vms");
    }
  }
}

function checkPool(name: string, pool: PoolSpec, report: Report): void {
  const at = (key: string): Path => ["pools", name, key];
  checkName(["pools", name], name, report);
  if (pool.max < pool.count) report.error(at("max"), `got ${pool.max}; use at least the pool's minimum, ${pool.count}`);
  if (pool.sizedBy === "external" && pool.kind === "vms") {
    report.error(at("sizedBy"), "an outside autoscaler can only size a scale set; set kind to scaleSet");
  }
  if (pool.kind === "vms" && pool.count > 1000) {
    report.error(at("count"), `got ${pool.count}; use up to 1000 single VMs, or set kind to scaleSet`);
  } else if (pool.kind === "vms" && pool.count > MANY_VMS) {
    report.warn(at("kind"), `${pool.count} single VMs make each preview slow; scaleSet is as quick at any size`);
  }
}

function checkNode(spec: ClusterSpec, group: NodeGroup, report: Report): void {
  const { path, node } = group;
  for (const other of otherClouds(spec.cloud)) {
    const isSet = JSON.stringify(node[other]) !== JSON.stringify(CLOUD_STAGES[other].unsetNodeSection);
    if (isSet) report.warn([...path, other], `has no effect, since the cloud is ${spec.cloud}`);
  }
  if (node.image !== undefined && node.imageGlob !== undefined) {
    report.warn([...path, "image"], "has no effect, since imageGlob chooses the image");
  }
  if (node.spot && node.dedicatedHost !== undefined) {
    report.error([...path, "spot"], "a dedicated host runs no spot nodes; remove one of the two");
  }
  if (node.fallbackToOnDemand && (!node.spot || (isPool(node) && node.count === 0))) {
    report.warn([...path, "fallbackToOnDemand"], "has no effect, since it is for fixed spot nodes, and there are none");
  }
  if (Buffer.byteLength(node.initCommand ?? "") > LONGEST_INIT_COMMAND_BYTES) {
    report.error([...path, "initCommand"], `is over ${LONGEST_INIT_COMMAND_BYTES} bytes; have it fetch the rest`);
  }
  checkTagKeys([...path, "tags"], node.tags, report);
  checkDisks(group, report);
}

export function checkNodes(spec: ClusterSpec, report: Report): void {
  const groups = nodeGroups(spec);
  const pools = Object.entries(spec.pools);
  checkName(["name"], spec.name, report);
  checkTagKeys(["tags"], spec.tags, report);
  if (groups.length === 0) report.error(["pools"], "the cluster has no nodes; add a head or a pool");
  for (const group of groups) checkNode(spec, group, report);
  for (const [name, pool] of pools) checkPool(name, pool, report);
}
