// Whether a node's disks and GPUs fit each size that it may get.
import { anyOf, formatPath, type Path, type Report, show } from "../findings";
import { canHaveNodes, type NodeGroup, sizesOf } from "../node-groups";
import type { NodeSpec } from "../types";
import { defaultImageFor } from "./images";
import { hasLocalSsds } from "./local-ssds";
import { ATTACHED_GPUS, DISK_TYPES, SERIES } from "./series";
import { gcpSizeFacts, gcpSizeFit, type SizeFit } from "./sizes";

interface SizeMisfit {
  key: Path;
  value: unknown;
  /** Starts with the size. */
  reason: string;
}

function diskMisfits(node: NodeSpec, size: string, { bootDisks, dataDisks }: SizeFit): SizeMisfit[] {
  const check = (key: Path, type: string | undefined, verb: string, taken: string[]): SizeMisfit[] => {
    const isRefused = Object.values(DISK_TYPES).some((known) => known === type && !taken.includes(type));
    return isRefused ? [{ key, value: type, reason: `${size} ${verb} ${anyOf(taken)}` }] : [];
  };
  return [
    ...check(["diskType"], node.diskType, "boots only from", bootDisks),
    ...Object.entries(node.disks).flatMap(([name, { type }]) =>
      check(["disks", name, "type"], type, "takes only", dataDisks),
    ),
  ];
}

function localSsdMisfits({ gcp: { localSsds } }: NodeSpec, size: string, fit: SizeFit): SizeMisfit[] {
  if (localSsds === 0 || fit.localSsds.includes(localSsds) || gcpSizeFacts(size).hasBuiltInSsds) return [];
  const reason =
    fit.localSsds.length > 0
      ? `${size} takes ${anyOf([0, ...fit.localSsds])} local SSDs`
      : `${size} takes no local SSD; use an N2 size, or one that ends with -lssd and brings its own`;
  return [{ key: ["gcp", "localSsds"], value: localSsds, reason }];
}

/** Where to find a GPU that the size cannot have. */
function homeOf(gpu: string): string | undefined {
  const series = Object.keys(SERIES).find((key) => SERIES[key]?.gpu === gpu);
  if (series !== undefined) return `${gpu} comes with the ${series} sizes`;
  return Object.hasOwn(ATTACHED_GPUS, gpu) ? `${gpu} goes on an n1 size` : undefined;
}

function gpuMisfits({ gcp: { accelerators } }: NodeSpec, size: string, { builtInGpus, number }: SizeFit): SizeMisfit[] {
  return accelerators.flatMap(({ type, count }, index): SizeMisfit[] => {
    const misfit = (field: "type" | "count", ...reasons: (string | undefined)[]): SizeMisfit[] => [
      {
        key: ["gcp", "accelerators", index, field],
        value: { type, count }[field],
        reason: reasons.filter(Boolean).join("; "),
      },
    ];
    // A virtual workstation is the same card with a licence.
    const gpu = type.replace(/-vws$/, "");
    if (builtInGpus) {
      const has = `${size} comes with ${builtInGpus.count} ${builtInGpus.type}`;
      if (gpu !== builtInGpus.type) return misfit("type", has, homeOf(gpu));
      return count === builtInGpus.count ? [] : misfit("count", has, "use that number, or another size");
    }
    if (gcpSizeFacts(size).series !== "n1") {
      return misfit("type", `${size} takes no GPU`, homeOf(gpu) ?? "use an n1 size, or one with GPUs built in");
    }
    const mostCpus = Object.hasOwn(ATTACHED_GPUS, gpu) ? ATTACHED_GPUS[gpu] : undefined;
    if (!mostCpus)
      return homeOf(gpu) ? misfit("type", `${size} takes ${anyOf(Object.keys(ATTACHED_GPUS))}`, homeOf(gpu)) : [];
    const counts = Object.entries(mostCpus).flatMap(([gpus, cpus]) => (number <= cpus ? [Number(gpus)] : []));
    return counts.includes(count) || counts.length === 0
      ? []
      : misfit("count", `${size} takes ${anyOf(counts)} ${gpu}`);
  });
}

function misfits(node: NodeSpec, size: string): SizeMisfit[] {
  const fit = gcpSizeFit(size);
  return fit ? [diskMisfits, localSsdMisfits, gpuMisfits].flatMap((find) => find(node, size, fit)) : [];
}

export function checkFit({ path, node }: NodeGroup, report: Report): void {
  const tell = (key: Path, message: string): void =>
    report[canHaveNodes(node) ? "error" : "warn"]([...path, ...key], message);
  for (const { key, value, reason } of misfits(node, node.size)) tell(key, `got ${show(value)}; ${reason}`);
  // The default image follows the size, and so do GKE's.
  const hasOwnImage = node.image !== undefined && node.image !== defaultImageFor(node.size);
  node.fallbackSizes.forEach((size, index) => {
    if (hasOwnImage && gcpSizeFacts(size).isArm !== gcpSizeFacts(node.size).isArm && gcpSizeFit(size)) {
      tell(
        ["fallbackSizes", index],
        `got ${show(size)}; no image boots on both Arm and x64, so list sizes like ${node.size}`,
      );
    }
    for (const { key, value, reason } of misfits(node, size)) {
      tell(["fallbackSizes", index], `does not fit ${formatPath(key)}, which is ${show(value)}; ${reason}`);
    }
  });
}

export function checkScratchSsds({ path, node }: NodeGroup, report: Report): void {
  const lacking = sizesOf(node).find((size) => !hasLocalSsds(node, size));
  if (node.scratch === undefined || lacking === undefined) return;
  const remedy = gcpSizeFit(lacking)
    ? "use an N2 size, or one that ends with -lssd"
    : "if it takes some, set gcp.localSsds";
  report.error([...path, "scratch"], `${lacking} has no local SSD; ${remedy}`);
}
