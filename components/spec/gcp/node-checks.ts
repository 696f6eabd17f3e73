import { type Path, type Report, show } from "../findings";
import { isPool, type NodeGroup, rayRange } from "../node-groups";
import { isReservedTag, type Tags } from "../tags";
import { valueAt } from "../tree";
import type { GcpClusterSpec, NodeSpec } from "../types";
import { checkCapacity } from "./capacity-checks";
import { checkFit, checkScratchSsds } from "./fit-checks";
import { defaultImageFor, UBUNTU } from "./images";
import { checkInterconnect } from "./interconnect-checks";
import { cleanLabelKey, cleanLabelValue } from "./labels";
import { GCP_NAME, gcpMainZone, gcpZones } from "./names";
import { gcpSizeFacts, gcpSizeFit } from "./sizes";
import { hasSeveralHosts } from "./tpus";

// GCP allows 64, and Muster, Ray and the provider need some of them.
const MOST_USER_LABELS = 45;

const IMAGE = /^((https:\/\/\S+\/)?projects\/[^/]+\/)?global\/images\/(family\/)?[a-z][a-z0-9-]*$/;

type Fault = (key: Path, value: unknown, remedy: string) => void;

export function checkAccountEmail(path: Path, email: string | undefined, report: Report): void {
  if (email === undefined || /^(default|[\w.-]+@[a-z0-9.-]+\.gserviceaccount\.com)$/.test(email)) return;
  report.error(path, `got ${show(email)}; use a service account's e-mail, NAME@PROJECT.iam.gserviceaccount.com`);
}

export function checkGcpLabels(path: Path, tags: Tags, inherited: Tags, report: Report): void {
  const spellings = new Map(Object.keys(inherited).map((key) => [cleanLabelKey(key), key]));
  for (const [key, value] of Object.entries(tags)) {
    const [cleanKey, cleanValue] = [cleanLabelKey(key), cleanLabelValue(value)];
    const twin = spellings.get(cleanKey) ?? key;
    spellings.set(cleanKey, twin);
    if (twin !== key || isReservedTag(cleanKey)) {
      const other = twin === key ? "one that Muster or Ray sets" : `as ${twin} does`;
      report.error([...path, key], `becomes the label ${cleanKey}, ${other}; choose another name`);
    } else if (cleanKey !== key || cleanValue !== value) {
      const rule = "GCP allows up to 63 lower-case letters, digits, dashes and underscores";
      report.warn([...path, key], `${rule}, so this label becomes ${cleanKey}=${cleanValue}`);
    }
  }
  if (spellings.size > MOST_USER_LABELS && Object.keys(tags).length > 0) {
    report.error(path, `got ${spellings.size} labels; use up to ${MOST_USER_LABELS}`);
  }
}

function checkDisks(node: NodeSpec, fault: Fault): void {
  const check = (at: Path, [sizeKey, size]: [string, number?], [typeKey, type]: [string, string?]): void => {
    if (size !== undefined && (size < 10 || size > 65536)) fault([...at, sizeKey], size, "use 10 to 65536");
    if (type !== undefined && !/^(pd|hyperdisk)(-[a-z]+)+$/.test(type)) {
      fault([...at, typeKey], type, "use a GCP disk type, such as pd-balanced, pd-ssd or hyperdisk-balanced");
    }
  };
  check([], ["diskSizeGiB", node.diskSizeGiB], ["diskType", node.diskType]);
  for (const [name, disk] of Object.entries(node.disks)) {
    check(["disks", name], ["sizeGiB", disk.sizeGiB], ["type", disk.type]);
  }
}

function checkMachine(node: NodeSpec, fault: Fault): void {
  const { accelerators, onHostMaintenance, automaticRestart, reservation } = node.gcp;
  const { liveMigration } = gcpSizeFacts(node.size);
  const checkSize = (key: Path, size: string): void => {
    if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)+$/.test(size)) fault(key, size, "use a machine type, such as n2-standard-4");
  };
  checkSize(["size"], node.size);
  node.fallbackSizes.forEach((size, index) => checkSize(["fallbackSizes", index], size));
  if (node.image !== undefined && !IMAGE.test(node.image)) {
    fault(["image"], node.image, "use projects/PROJECT/global/images/NAME, or …/images/family/NAME");
  }
  if (
    Object.values(UBUNTU).includes(node.image ?? "") &&
    node.image !== defaultImageFor(node.size) &&
    gcpSizeFit(node.size)
  ) {
    fault(["image"], node.image, `${node.size} has another architecture; use ${defaultImageFor(node.size)}`);
  }
  if (onHostMaintenance === "TERMINATE" && !node.spot && liveMigration === "always") {
    fault(["gcp", "onHostMaintenance"], onHostMaintenance, "E2 nodes always migrate unless they are spot; remove this");
  }
  accelerators.forEach(({ type }, index) => {
    if (!GCP_NAME.test(type)) fault(["gcp", "accelerators", index, "type"], type, "use a name such as nvidia-tesla-t4");
  });
  if (onHostMaintenance === "MIGRATE" && (node.spot || accelerators.length > 0)) {
    fault(["gcp", "onHostMaintenance"], onHostMaintenance, "spot and GPU nodes cannot migrate, so remove this");
  }
  if (automaticRestart && node.spot)
    fault(["gcp", "automaticRestart"], true, "spot nodes cannot restart by themselves");
  if (reservation?.use === "specific" && (node.spot || reservation.names.length === 0)) {
    fault(
      ["gcp", "reservation", "use"],
      "specific",
      node.spot ? "spot nodes use no reservation" : "list its names too",
    );
  }
  if (node.dedicatedHost !== undefined && !GCP_NAME.test(node.dedicatedHost)) {
    fault(["dedicatedHost"], node.dedicatedHost, "use the name of a sole-tenant node group");
  }
  if (node.podAddresses > 256) fault(["podAddresses"], node.podAddresses, "use up to 256");
  checkDisks(node, fault);
}

function checkTpuHead({ access }: GcpClusterSpec, head: NodeSpec, report: Report): void {
  if (hasSeveralHosts(head)) {
    report.warn(["head", "size"], "is a slice of several hosts, and only the first host runs Ray; make it a worker");
  }
  if (access.iap && access.proxyCommand === undefined && !(head.publicIp && access.sshFrom?.length)) {
    report.warn(["access", "iap"], "Muster cannot tunnel to a TPU head; set access.proxyCommand, or run it in the VPC");
  }
}

function checkTpu(spec: GcpClusterSpec, { path, node }: NodeGroup, fault: Fault, report: Report): void {
  const topology = node.gcp.tpu?.topology;
  if (topology === undefined) {
    if (!/^v\d+[a-z]*-\d+$/i.test(node.size)) fault(["size"], node.size, "use a TPU type, such as v4-8");
  } else if (!/^\d+x\d+(x\d+)?$/.test(topology)) {
    fault(["gcp", "tpu", "topology"], topology, "use a layout such as 2x2x1");
  } else if (!/^(V5LITE_POD|V(?![23]$)\d+[a-zA-Z]*)$/.test(node.size)) {
    fault(["size"], node.size, "with a topology, use a generation from V4 on, such as V4 or V5LITE_POD");
  }
  if (isPool(node) && (!spec.ray || node.sizedBy === "external")) {
    report.error([...path, "gcp", "tpu"], "only Ray's autoscaler launches TPU workers; add a head, and remove sizedBy");
  }
  if (!isPool(node)) checkTpuHead(spec, node, report);
  const { image, imageGlob, diskSizeGiB, diskType, dedicatedHost, podAddresses, disks, gcp } = node;
  const unused = {
    ...{ image, imageGlob, diskSizeGiB, diskType, dedicatedHost, podAddresses },
    ...{ "gcp.accelerators": gcp.accelerators.length, "gcp.localSsds": gcp.localSsds },
    ...{ "gcp.minCpuPlatform": gcp.minCpuPlatform, "gcp.reservation": gcp.reservation },
  };
  for (const [key] of Object.entries(unused).filter(([, value]) => value)) {
    report.warn([...path, ...key.split(".")], "has no effect on a TPU VM");
  }
  if (Object.keys(disks).length > 0) report.error([...path, "disks"], "Muster gives a TPU VM no disks; remove them");
}

/** The keys that only Compute Engine's own machines take. */
export const COMPUTE_ONLY_KEYS = [
  "provisioningModel",
  "maxRunSeconds",
  "resourcePolicy",
  "nicType",
  "extraInterfaces",
  "tier1Bandwidth",
] as const;

function refuseOnTpu({ path, node }: NodeGroup, report: Report): void {
  for (const key of [["fabric"], ["placement"], ["scratch"], ...COMPUTE_ONLY_KEYS.map((name) => ["gcp", name])]) {
    if (valueAt(node, key)) report.error([...path, ...key], "Muster has no such setting for a TPU VM; remove this");
  }
}

function checkMetadata(spec: GcpClusterSpec, { path, node }: NodeGroup, report: Report): void {
  for (const [key, value] of Object.entries(node.gcp.metadata)) {
    const at = [...path, "gcp", "metadata", key];
    const isOn = /^(true|1|y|yes)$/i.test(value);
    if (!/^[\w-]{1,127}$/.test(key) || key.startsWith("muster-")) {
      report.error(at, "name a key with up to 127 letters, digits, dashes and underscores, not starting muster-");
    } else if (Buffer.byteLength(value) > (key === "startup-script" ? 131_072 : 262_144)) {
      report.error(at, `got ${Buffer.byteLength(value)} bytes, more than metadata holds; have the node fetch it`);
    } else if (key === "enable-oslogin" && isOn && spec.head) {
      report.error(at, "with OS Login a node ignores the key by which Muster and Ray set it up; remove this");
    } else if (key === "block-project-ssh-keys" && !isOn) {
      report.warn(at, "has no effect, since project-wide keys are always blocked; list more keys under ssh-keys");
    }
  }
}

function checkPlacement(spec: GcpClusterSpec, { path, node }: NodeGroup, report: Report): void {
  const zonesPath = node.zones === spec.zones ? ["zones"] : [...path, "zones"];
  const named = Array.isArray(node.zones) ? node.zones : [];
  const stray = named.find((zone) => zone.replace(/-[a-z]+\d?[a-z]?$/, "") !== spec.region);
  if (stray !== undefined) {
    return report.error(zonesPath, `got ${show(stray)}; use a zone of the region, such as ${spec.region}-b`);
  }
  if (!isPool(node)) return;
  const zones = gcpZones(spec, node);
  if (!node.fabric && rayRange(spec, node).max > 0 && zones.some((zone) => zone !== gcpMainZone(spec))) {
    const message = `Ray's autoscaler sees one zone, so the nodes that it adds run in the head's, ${gcpMainZone(spec)}`;
    report.warn([...path, "zones"], message);
  }
  if (node.sizedBy === "external" && zones.length > 1) {
    report.warn(
      [...path, "zones"],
      "the Kubernetes autoscaler sizes only groups in one zone; use a pool for each zone",
    );
  }
  const most = zones.length > 1 ? 2000 : 1000;
  if (node.kind === "scaleSet" && !node.gcp.tpu && node.count > most) {
    report.error([...path, "count"], `got ${node.count}; use up to ${most}, and a second pool`);
  }
}

/** The checks that hold on GKE too: all but those of zones, interconnect and capacity. */
export function checkGcpMachine(spec: GcpClusterSpec, group: NodeGroup, report: Report): void {
  const { path, node } = group;
  const fault: Fault = (key, value, remedy) => report.error([...path, ...key], `got ${show(value)}; ${remedy}`);
  if (node.gcp.tpu) checkTpu(spec, group, fault, report);
  else {
    checkMachine(node, fault);
    checkFit(group, report);
  }
  node.gcp.networkTags.forEach((tag, index) => {
    if (GCP_NAME.test(tag)) return;
    fault(
      ["gcp", "networkTags", index],
      tag,
      "use up to 63 lower-case letters, digits and inner dashes, a letter first",
    );
  });
  if (node.gcp.networkTags.length > 62) report.error([...path, "gcp", "networkTags"], "has too many; use up to 62");
  if (node.gcp.preemptible && !node.spot) {
    report.warn([...path, "gcp", "preemptible"], "has no effect, since these nodes are not spot");
  }
  checkAccountEmail([...path, "gcp", "serviceAccount"], node.gcp.serviceAccount, report);
  checkMetadata(spec, group, report);
  checkGcpLabels([...path, "tags"], node.tags, spec.tags, report);
}

export function checkGcpNode(spec: GcpClusterSpec, group: NodeGroup, report: Report): void {
  checkGcpMachine(spec, group, report);
  checkPlacement(spec, group, report);
  if (group.node.gcp.tpu) return refuseOnTpu(group, report);
  checkInterconnect(spec, group, report);
  checkCapacity(spec, group, report);
  checkScratchSsds(group, report);
}
