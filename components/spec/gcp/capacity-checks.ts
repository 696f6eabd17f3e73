// What Google demands of flex-start, reservation-bound and time-limited nodes.
import { anyOf, type Path, type Report, show } from "../findings";
import { canHaveNodes, isPool, isScaleSet, type NodeGroup, rayRange, sizesOf } from "../node-groups";
import { textAt, valueAt } from "../tree";
import type { GcpClusterSpec, PoolSpec } from "../types";
import { isFlexStart, waysToGet } from "./capacity";
import { gcpSizeFacts } from "./sizes";

const DAY = 86_400;
const RUN_SECONDS = { flexStart: [600, 7 * DAY], other: [30, 120 * DAY] } as const;
/** How long Ray waits for a launch. */
const RAY_WAIT_SECONDS = 60;
const MODEL = ["gcp", "provisioningModel"];

type Rule = [isBroken: unknown, key: Path, message: string];

function flexStartRules(spec: GcpClusterSpec, pool: PoolSpec): Rule[] {
  const { gcp, count } = pool;
  const unfit = sizesOf(pool).find((size) => {
    const { series, hasBuiltInGpus } = gcpSizeFacts(size);
    return series === "a4x" || !(hasBuiltInGpus || gcp.accelerators.length > 0 || /^(h4d|ct\d|tpu)/.test(series));
  });
  return [
    [unfit, MODEL, `Google has no flex-start for ${unfit}; use H4D, or a size with GPUs other than A4X`],
    [gcp.maxRunSeconds === undefined, MODEL, "flex-start nodes run for a set time; add gcp.maxRunSeconds"],
    [gcp.reservation?.use === "specific", ["gcp", "reservation"], "flex-start nodes use none; remove one of the two"],
    [
      pool.kind === "vms" && count > 0,
      MODEL,
      "only a group can wait for flex-start nodes, which it then deletes with their disks; use kind: scaleSet, onEviction: delete and no disk to keep",
    ],
    [
      pool.sizedBy === "external",
      ["sizedBy"],
      "a flex-start pool is one request, which no autoscaler can resize; remove this",
    ],
    [
      count > 0 && spec.head?.gcp.tpu,
      MODEL,
      "flex-start nodes cannot follow a TPU head to a new address; use another head, or count: 0",
    ],
  ];
}

function rulesOf(spec: GcpClusterSpec, { node }: NodeGroup): Rule[] {
  const { provisioningModel: model, maxRunSeconds, reservation, onHostMaintenance, automaticRestart } = node.gcp;
  const [least, most] = RUN_SECONDS[isFlexStart(node) ? "flexStart" : "other"];
  const isLimited = maxRunSeconds !== undefined;
  const isInGroup = isScaleSet(node);
  const limit = ["gcp", "maxRunSeconds"];
  return [
    [
      isLimited && (maxRunSeconds < least || maxRunSeconds > most),
      limit,
      `got ${maxRunSeconds}; use ${least} to ${most}, which is ${most / DAY} days`,
    ],
    [model && node.spot, MODEL, `got ${show(model)}, but these nodes are spot; remove one of the two`],
    [
      model && node.dedicatedHost !== undefined,
      MODEL,
      `got ${show(model)}, which no dedicated host runs; remove one of the two`,
    ],
    [
      model && onHostMaintenance === "MIGRATE",
      ["gcp", "onHostMaintenance"],
      `${model} nodes cannot migrate; remove this`,
    ],
    [
      isFlexStart(node) && automaticRestart,
      ["gcp", "automaticRestart"],
      "flex-start nodes cannot restart by themselves; remove this",
    ],
    [
      model === "RESERVATION_BOUND" && reservation?.use !== "specific",
      MODEL,
      "needs its reservation; set gcp.reservation to {use: specific, names: [NAME]}",
    ],
    [
      isInGroup && (model || isLimited) && node.onEviction === "stop",
      ["onEviction"],
      "a group deletes a node whose time is up; remove this, or set kind to vms",
    ],
    [
      isInGroup && isLimited && (node.spot || model === "RESERVATION_BOUND"),
      limit,
      "a group sets no limit on spot or reservation-bound nodes; set kind to vms",
    ],
    [isFlexStart(node) && !isPool(node), MODEL, "`pulumi up` cannot wait for a flex-start head; use it for a pool"],
    ...(isFlexStart(node) && isPool(node) ? flexStartRules(spec, node) : []),
  ];
}

/** Ray lists no pending machine, so it takes one that waits for capacity as a launch that failed. */
function warnOfDuplicates(spec: GcpClusterSpec, { path, node }: NodeGroup, report: Report): void {
  const key = ["params", "requestValidForDuration"];
  const seconds = Number(valueAt(node.ray.nodeConfig, [...key, "seconds"]));
  if (!isPool(node) || rayRange(spec, node).max === 0 || !(seconds > RAY_WAIT_SECONDS)) return;
  report.warn(
    [...path, "ray", "nodeConfig", ...key],
    `lets a launch wait ${seconds} s, but Ray waits ${RAY_WAIT_SECONDS} s and does not see a pending machine, so it ` +
      "launches duplicates, which all bill once they start; remove this, or have the pool's count wait as one request",
  );
}

function warnOfNoOffer({ path, node }: NodeGroup, report: Report): void {
  const { provisioningModel, reservation } = node.gcp;
  const model = provisioningModel ?? textAt(node.ray.nodeConfig, ["scheduling", "provisioningModel"]) ?? "STANDARD";
  const ways = waysToGet(node.size);
  if (!ways || !canHaveNodes(node) || node.spot || model !== "STANDARD" || reservation?.use === "specific") return;

  report.warn([...path, "size"], `Google does not sell ${node.size} on demand; set ${anyOf(ways)}`);
}

export function checkCapacity(spec: GcpClusterSpec, group: NodeGroup, report: Report): void {
  for (const [isBroken, key, message] of rulesOf(spec, group)) {
    if (isBroken) report.error([...group.path, ...key], message);
  }
  warnOfDuplicates(spec, group, report);
  warnOfNoOffer(group, report);
}
