import { type Path, type Report, show } from "../findings";
import { checkGcpMachine, COMPUTE_ONLY_KEYS } from "../gcp/node-checks";
import { canHaveNodes } from "../node-groups";
import { keysInUse } from "../schema/lookup";
import { poolSettings } from "../schema/node";
import { effectOf } from "../schema/setting";
import type { GkeClusterSpec, GkePoolSpec, Settings } from "../types";
import { GKE_IMAGES, isRetiredGpu, regionOfZone, RETIRED_GPU_REMEDY } from "./cluster";

const MOST_NODES_A_ZONE = 1000;
const LABEL_WORD = String.raw`[a-z0-9]([\w.-]{0,61}[a-z0-9])?`;
const LABEL_KEY = new RegExp(`^([a-z0-9][a-z0-9.-]{0,252}/)?${LABEL_WORD}$`, "i");
const LABEL_VALUE = new RegExp(`^(${LABEL_WORD})?$`, "i");

const KUBERNETES_LABEL = /(^|\.)(kubernetes|k8s)\.io\//;
const LABEL_FOR_NODES = /(^|\.)(node|kubelet)\.kubernetes\.io\//;

// GKE sets up its nodes through these, and refuses a pool that has one.
const RESERVED_METADATA =
  /^(cluster-(location|name|uid)|configure-sh|containerd-configure-sh|enable-os-?login|gci-.*|instance-template|kube-env|startup-script|user-data)$/;

/** Reports about one pool, by keys below it. */
interface PoolReport {
  error(key: Path, message: string): void;
  warn(key: Path, message: string): void;
}

function checkCounts(pool: GkePoolSpec, report: PoolReport): void {
  const zones = pool.zones.length;
  if (pool.max === pool.count && pool.count % zones !== 0) {
    const remedy = `use a multiple of ${zones}, or a higher max to have the pool autoscale`;
    report.error(
      ["count"],
      `got ${pool.count}, but GKE gives each of the ${zones} zones the same number of nodes; ${remedy}`,
    );
  }
  if (pool.max > MOST_NODES_A_ZONE * zones) {
    report.error(["max"], `got ${pool.max}; use up to ${MOST_NODES_A_ZONE} for each zone, or a second pool`);
  }
  const { initialCount = pool.count } = pool.gke;
  if (pool.max > pool.count && initialCount > pool.max) {
    report.warn(["gke", "initialCount"], `is over the pool's max, so the pool starts with up to ${pool.max} nodes`);
  }
}

function checkGpus(pool: GkePoolSpec, report: PoolReport): void {
  const { accelerators } = pool.gcp;
  accelerators.forEach(({ type }, index) => {
    if (!isRetiredGpu(type)) return;
    const [path, cause] = [["gcp", "accelerators", index, "type"], `Google has retired ${type}`];
    if (canHaveNodes(pool)) report.error(path, `${cause}; ${RETIRED_GPU_REMEDY}`);
    else report.warn(path, `${cause}; ${RETIRED_GPU_REMEDY}, before you give this pool nodes`);
  });
  if (accelerators.length > 1) report.error(["gcp", "accelerators"], "a node has one type of GPU; use a pool for each");
  if (accelerators.length === 0 && pool.gke.gpuDriver !== "default") {
    report.warn(
      ["gke", "gpuDriver"],
      "has no effect; list the GPUs in gcp.accelerators, even those built into the size",
    );
  }
}

function checkLabels({ gke: { labels, taints }, gcp }: GkePoolSpec, report: PoolReport): void {
  const pairs = [
    ...Object.entries(labels).map(([key, value]) => ["labels", key, value] as const),
    ...Object.entries(taints).map(([key, { value }]) => ["taints", key, value] as const),
  ];
  for (const [kind, key, value] of pairs) {
    if (!LABEL_KEY.test(key) || !LABEL_VALUE.test(value)) {
      const rule = "up to 63 letters, digits and inner dashes, dots and underscores";
      report.error(["gke", kind, key], `got ${show(`${key}=${value}`)}; give the key and the value each ${rule}`);
    } else if (kind === "labels" && key.startsWith("muster-")) {
      report.error(["gke", kind, key], "Muster sets such labels; choose another name");
    } else if (kind === "labels" && KUBERNETES_LABEL.test(key) && !LABEL_FOR_NODES.test(key)) {
      report.error(["gke", kind, key], "Kubernetes keeps this prefix for itself; use a domain of your own, or none");
    }
  }
  for (const key of Object.keys(gcp.metadata).filter((each) => RESERVED_METADATA.test(each))) {
    report.error(["gcp", "metadata", key], "GKE keeps this key for itself; remove it");
  }
}

function refuseWhatGkeLacks(pool: GkePoolSpec, report: PoolReport): void {
  const refusals: [Path, unknown, string][] = [
    [["kind"], pool.kind === "vms", "a GKE pool is never of single VMs; remove this"],
    [["initCommand"], pool.initCommand, "GKE runs no script of yours on a new node; use a DaemonSet"],
    [["disks"], Object.keys(pool.disks).length, "GKE nodes take no data disks; use gcp.localSsds, or volumes"],
    [["imageGlob"], pool.imageGlob, `GKE nodes boot its own images; set image to ${GKE_IMAGES.join(" or ")}`],
    [["fabric"], pool.fabric, "Muster builds no GPU fabric on GKE; remove this, and add the pool yourself"],
    [["placement"], pool.placement, "Muster places no GKE pool compactly; remove this, and add the pool yourself"],
    [["gcp", "tpu"], pool.gcp.tpu, "Muster builds no TPU pool on GKE; remove this, and add the pool yourself"],
  ];
  for (const key of COMPUTE_ONLY_KEYS) {
    refusals.push([["gcp", key], pool.gcp[key], "Muster gives a GKE pool no such setting; remove this"]);
  }
  for (const [key, , message] of refusals.filter(([, isSet]) => isSet)) report.error(key, message);
  if (!GKE_IMAGES.some((image) => image === pool.image)) {
    report.error(
      ["image"],
      `got ${show(pool.image)}; GKE nodes boot its own images, so use ${GKE_IMAGES.join(" or ")}`,
    );
  }
}

/** The `azure` section has a warning of its own, and `gcp.preemptible` goes with `onEviction: stop`. */
function warnOfUnusedKeys(written: Settings["pools"][string] | undefined, report: PoolReport): void {
  const unused = keysInUse(poolSettings, written, (traits) => effectOf(traits, "gke", "group") === "unused");
  for (const key of unused) {
    const isExcused = key[0] === "azure" || (key[0] === "onEviction" && written?.gcp.preemptible);
    if (!isExcused) report.warn(key, "has no effect on GKE");
  }
}

export function checkGkePool(
  spec: GkeClusterSpec,
  name: string,
  pool: GkePoolSpec,
  written: Settings,
  report: Report,
): void {
  const path = ["pools", name];
  const below: PoolReport = {
    error: (key, message) => report.error([...path, ...key], message),
    warn: (key, message) => report.warn([...path, ...key], message),
  };
  const listed = written.pools[name]?.zones ?? written.zones;
  const stray = Array.isArray(listed) ? listed.find((zone) => regionOfZone(zone) !== spec.region) : undefined;
  if (stray !== undefined && spec.region !== "") {
    const zonesPath = listed === written.zones ? ["zones"] : [...path, "zones"];
    report.error(zonesPath, `got ${show(stray)}; use a zone of the region, such as ${spec.region}-b`);
  }
  checkCounts(pool, below);
  checkGpus(pool, below);
  checkLabels(pool, below);
  refuseWhatGkeLacks(pool, below);
  warnOfUnusedKeys(written.pools[name], below);
  if (!pool.gcp.tpu) checkGcpMachine(spec, { path, pool: name, node: { ...pool, image: undefined } }, report);
}
