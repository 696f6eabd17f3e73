import { type Path, type Report, show } from "../findings";
import { isPool, isScaleSet, type NodeGroup, sizesOf } from "../node-groups";
import type { Tags } from "../tags";
import type { AzureClusterSpec } from "../types";
import { checkAzureFit } from "./fit";
import { hasLocalNvme } from "./hardware";

// Azure allows 50, and Muster and Ray need some of them.
const MOST_USER_TAGS = 35;
const DISK_TYPES = ["Standard_LRS", "StandardSSD_LRS", "Premium_LRS", "StandardSSD_ZRS", "Premium_ZRS"];

/** Whether `id` is that of a resource of `type`, in which `…` stands for a name. */
export function isResourceId(id: string, type: string): boolean {
  const pattern = `^/subscriptions/…/resourceGroups/…/providers/${type}$`.replaceAll("…", "[^/]+");
  return new RegExp(pattern, "i").test(id);
}

export function checkAzureTags(path: Path, tags: Tags, inherited: Tags, report: Report): void {
  const spellings = new Map(Object.keys(inherited).map((key) => [key.toLowerCase(), key]));
  for (const [key, value] of Object.entries(tags)) {
    const twin = spellings.get(key.toLowerCase()) ?? key;
    spellings.set(key.toLowerCase(), twin);
    if (!/^[^<>%&\\?/\p{Cc}]{1,512}$/u.test(key) || /^(microsoft|azure|windows)/i.test(key)) {
      const remedy = "use up to 512 characters without <>%&\\?/, not starting with microsoft, azure or windows";
      report.error([...path, key], `Azure refuses this tag name; ${remedy}`);
    } else if (twin !== key) {
      report.error([...path, key], `Azure takes this for the tag ${twin}; spell both alike`);
    } else if (value.length > 256) {
      report.error([...path, key], `got ${value.length} characters; use up to 256`);
    }
  }
  if (spellings.size > MOST_USER_TAGS) report.error(path, `got ${spellings.size} tags; use up to ${MOST_USER_TAGS}`);
}

function checkMachine({ path, node }: NodeGroup, report: Report): void {
  const fault = (key: Path, value: unknown, remedy: string): void =>
    report.error([...path, ...key], `got ${show(value)}; ${remedy}`);
  const checkSize = (key: Path, size: string): void => {
    if (!/^(standard|basic)_[\w-]+$/i.test(size)) fault(key, size, "use an Azure size, such as Standard_D4s_v5");
  };
  const checkDiskType = (key: Path, type: string | undefined): void => {
    if (type !== undefined && !DISK_TYPES.includes(type)) fault(key, type, `use one of ${DISK_TYPES.join(", ")}`);
  };
  checkSize(["size"], node.size);
  node.fallbackSizes.forEach((size, index) => checkSize(["fallbackSizes", index], size));
  const imageForms = /^[^:\s/]+(:[^:\s/]+){3}$|^\/(subscriptions|CommunityGalleries|SharedGalleries)\/\S+$/i;
  if (node.image !== undefined && !imageForms.test(node.image)) {
    fault(["image"], node.image, "use publisher:offer:sku:version, or an image's id");
  }
  if ((node.diskSizeGiB ?? 0) > 4095)
    fault(["diskSizeGiB"], node.diskSizeGiB, "use up to 4095, and a data disk for more");
  checkDiskType(["diskType"], node.diskType);
  for (const [name, disk] of Object.entries(node.disks)) {
    checkDiskType(["disks", name, "type"], disk.type);
    if (disk.sizeGiB > 32767) fault(["disks", name, "sizeGiB"], disk.sizeGiB, "use up to 32767");
  }
  if (node.podAddresses > 255) fault(["podAddresses"], node.podAddresses, "use up to 255");
}

function checkPlacement(spec: AzureClusterSpec, { path, node }: NodeGroup, report: Report): void {
  const badZone = Array.isArray(node.zones) ? node.zones.find((zone) => !/^[1-9]$/.test(zone)) : undefined;
  if (badZone !== undefined) {
    report.error(node.zones === spec.zones ? ["zones"] : [...path, "zones"], `got ${show(badZone)}; use 1, 2 or 3`);
  }
  const hostTypes = [
    "Microsoft.Compute/hostGroups/…",
    ...(isScaleSet(node) ? [] : ["Microsoft.Compute/hostGroups/…/hosts/…"]),
  ];
  const host = node.dedicatedHost;
  if (host !== undefined && !hostTypes.some((type) => isResourceId(host, type))) {
    report.error([...path, "dedicatedHost"], `got ${show(host)}; use the id of a ${hostTypes.join(" or ")}`);
  }
  if (node.azure.resourceGroupPerNode && (isScaleSet(node) || !isPool(node))) {
    report.error([...path, "azure", "resourceGroupPerNode"], "is for pools of kind vms; set that kind, or remove this");
  }
  if (!isPool(node) || !isScaleSet(node)) return;
  // Only a scale set of platform or gallery images reaches 1000.
  const most = /\/Microsoft\.Compute\/images\//i.test(node.image ?? "") || node.imageGlob !== undefined ? 600 : 1000;
  if (node.count > most) report.error([...path, "count"], `got ${node.count}; use up to ${most}, and a second pool`);
}

export function checkAzureNode(spec: AzureClusterSpec, group: NodeGroup, report: Report): void {
  const { path, node } = group;
  const { dnsLabel, maxPrice } = node.azure;
  const longestLabel = isScaleSet(node) ? 26 : 59;
  if (dnsLabel !== undefined && !node.publicIp) {
    report.error([...path, "azure", "dnsLabel"], "needs a public address; set publicIp, or remove this");
  } else if (
    dnsLabel !== undefined &&
    (!/^[a-z][a-z0-9-]+[a-z0-9]$/.test(dnsLabel) || dnsLabel.length > longestLabel)
  ) {
    const remedy = `use 3 to ${longestLabel} lower-case letters, digits and inner dashes, a letter first`;
    report.error([...path, "azure", "dnsLabel"], `got ${show(dnsLabel)}; ${remedy}`);
  }
  if (maxPrice !== undefined && !node.spot) {
    report.warn([...path, "azure", "maxPrice"], "has no effect, since these nodes are not spot");
  }
  if (maxPrice !== undefined && Number(maxPrice.toFixed(5)) !== maxPrice) {
    report.error([...path, "azure", "maxPrice"], `got ${maxPrice}; use up to five decimals`);
  }
  const lacking = node.scratch && sizesOf(node).find((size) => !hasLocalNvme(size));
  if (lacking) {
    const remedy = "choose one that has, such as Standard_D8ds_v6 or Standard_L8s_v3, or remove this";
    report.error([...path, "scratch"], `the size ${lacking} has no local NVMe disk; ${remedy}`);
  }
  checkMachine(group, report);
  checkAzureFit(spec, group, report);
  checkPlacement(spec, group, report);
  checkAzureTags([...path, "tags"], node.tags, spec.tags, report);
}
