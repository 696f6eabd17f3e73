import { type CloudFacts, isKnown } from "../cloud/facts";
import type { ClusterSpec, NodeSpec } from "../spec";
import type { Report } from "../spec/findings";
import { isPool, isScaleSet, type NodeGroup } from "../spec/node-groups";
import { poolTagOf } from "./memory";

const NAMES_SHOWN = 3;

function wantedDisks(node: NodeSpec): { disk?: string; key: string[]; sizeGiB: number }[] {
  const data = Object.entries(node.disks).map(([disk, { sizeGiB }]) => ({
    disk,
    key: ["disks", disk, "sizeGiB"],
    sizeGiB,
  }));
  return node.diskSizeGiB === undefined ? data : [{ key: ["diskSizeGiB"], sizeGiB: node.diskSizeGiB }, ...data];
}

/** Refuses to shrink a disk, and says what growing one does to its node. */
export function checkDisks(spec: ClusterSpec, group: NodeGroup, facts: CloudFacts, report: Report): void {
  if (!isKnown(facts.deployed)) return;
  const { node } = group;
  const inModel = isScaleSet(node);
  if (isPool(node) && node.count === 0 && !inModel) return;
  const pool = poolTagOf(spec, group);
  const own = facts.deployed.disks.filter((each) => each.pool === pool && each.inModel === inModel);

  for (const { disk, key, sizeGiB } of wantedDisks(node)) {
    const path = [...group.path, ...key];
    const existing = own.filter((candidate) => candidate.disk === disk);
    const largest = Math.max(...existing.map((candidate) => candidate.sizeGiB));
    const growing = existing.filter((candidate) => candidate.sizeGiB < sizeGiB);
    const stopping = growing.filter((candidate) => facts.stopToGrow?.(candidate, sizeGiB));
    const how = stopping[0] && facts.stopToGrow?.(stopping[0], sizeGiB);
    if (largest > sizeGiB) {
      report.error(path, `got ${sizeGiB}, but the disk has ${largest} GiB and cannot shrink; use ${largest} or more`);
    } else if (inModel && growing.length > 0) {
      const effect = `new nodes get ${sizeGiB} GiB, and running nodes may keep their ${largest} GiB until they are replaced`;
      report.warn(path, `${effect}; the disks of a pool of kind vms grow in place`);
    } else if (how) {
      const more = stopping.length > NAMES_SHOWN ? ` and ${stopping.length - NAMES_SHOWN} more` : "";
      const names = stopping.slice(0, NAMES_SHOWN).map(({ machine }) => machine);
      report.warn(path, `to grow this disk to ${sizeGiB} GiB, ${names.join(", ")}${more} must stop; ${how}`);
    }
  }
}
