// Which sizes, images and disks Azure takes together, and which of them Ray's VM template can ask for.
import { imageOnSize } from "../default-image";
import type { Report } from "../findings";
import { imageKey, imageMisfits, type Misfit } from "../fit";
import { isPool, type NodeGroup, rayRange } from "../node-groups";
import type { ClusterSpec, NodeSpec } from "../types";
import { type AzureImage, azureImageFacts, successorOfImage } from "./images";
import { type AzureSize, azureSizeFacts, successorOfSize } from "./sizes";

export type SecurityType = "TrustedLaunch" | "ConfidentialVM";

export const DEFAULT_DISK_TYPE = "StandardSSD_LRS";
export const RAY_DISK_TYPE = "Standard_LRS";

/** The security type without which Azure refuses the VM. An image that merely supports a type needs none. */
export function securityTypeOf(size: AzureSize, image: AzureImage): SecurityType | undefined {
  if (size.isConfidential || image.security === "confidentialvm") return "ConfidentialVM";
  return image.security === "trustedlaunch" ? "TrustedLaunch" : undefined;
}

/** Why the size cannot boot the image, if it cannot. */
function bootObstacle({ size: name }: NodeSpec, size: AzureSize, image: AzureImage): string | undefined {
  const { generation, diskControllers: offered, security } = image;
  const other = "use another image or size";
  if (image.isWindows) return "is Windows; use a Linux image";
  if (image.isSpecialized) return "is specialized, so it takes no user, key or boot data; use a generalized image";
  if (generation && size.generations?.includes(generation) === false) {
    return `is of Hyper-V generation ${generation}, and ${name} boots only ${size.generations.join()}; ${other}`;
  }
  if (offered && size.diskControllers?.every((controller) => !offered.includes(controller))) {
    const needed = size.diskControllers.join().replace("NVME", "NVMe");
    return `does not support ${needed}, the only disk controller of ${name}; ${other}`;
  }
  if (size.isConfidential && security?.includes("confidentialvm") === false) {
    return `cannot run as a confidential VM, and ${name} runs no others; ${other}`;
  }
  if (security === "confidentialvm" && !size.isConfidential) {
    return `runs only as a confidential VM, which ${name} does not offer; use a size such as Standard_DC2as_v5`;
  }
  if (security === "trustedlaunch" && size.hasTrustedLaunch === false) {
    return `needs Trusted Launch, which ${name} does not offer; ${other}`;
  }
  return undefined;
}

function diskMisfits(node: NodeSpec, size: AzureSize, image: AzureImage): Misfit[] {
  const { diskType = DEFAULT_DISK_TYPE } = node;
  const misfits = diskTypesOf(node)
    .filter(({ type }) => type.startsWith("Premium") && size.hasPremiumStorage === false)
    .map(({ key, type }) => {
      const remedy = `use ${DEFAULT_DISK_TYPE}, or a size with an s in its name`;
      return { key, message: `got ${type}, but ${node.size} has no premium storage; ${remedy}` };
    });
  if (image.refusedDiskTypes?.includes(diskType)) {
    misfits.push({ key: ["diskType"], message: `${node.image} does not allow ${diskType}; use another type` });
  }
  const [count, most = Infinity] = [Object.keys(node.disks).length, size.mostDataDisks];
  if (count > most) {
    misfits.push({
      key: ["disks"],
      message: `got ${count}, but ${node.size} takes ${most}; use fewer, or a larger size`,
    });
  }
  return misfits;
}

/** The types that the node names. */
export function diskTypesOf({ diskType, disks }: NodeSpec): { key: string[]; type: string }[] {
  const data = Object.entries(disks).map(([name, { type }]) => ({ key: ["disks", name, "type"], type }));
  return [{ key: ["diskType"], type: diskType }, ...data].flatMap(({ key, type }) => (type ? [{ key, type }] : []));
}

/** What a VM would need that Ray's template has no place for. */
function beyondRay(node: NodeSpec, size: AzureSize, image: AzureImage): string | undefined {
  if (/^\/(Community|Shared)Galleries\//i.test(node.image ?? "")) return "an image of a community or shared gallery";
  if (image.plan) return "the marketplace plan that this image needs";
  const securityType = securityTypeOf(size, image);
  if (securityType) return `the security type ${securityType} that these nodes need`;
  return image.refusedDiskTypes?.includes(RAY_DISK_TYPE)
    ? `another disk than ${RAY_DISK_TYPE}, and the image does not allow that type`
    : undefined;
}

export function azureMisfits(spec: ClusterSpec, node: NodeSpec, size: AzureSize, image: AzureImage): Misfit[] {
  const misfits = diskMisfits(node, size, image);
  const obstacle = bootObstacle(node, size, image);
  if (obstacle) misfits.push({ key: [imageKey(node)], message: `${node.image} ${obstacle}` });
  const lacking = beyondRay(node, size, image);
  if (lacking && isPool(node) && rayRange(spec, node).max > 0) {
    const key = size.isConfidential ? "size" : imageKey(node);
    const remedy = `use another ${size.isConfidential ? "size" : "image"}, or fix the pool's size: set max to count`;
    misfits.push({ key: [key], message: `Ray's autoscaler cannot ask Azure for ${lacking}; ${remedy}` });
  }
  return misfits;
}

function misfitsByName(spec: ClusterSpec, written: NodeSpec, name: string): Misfit[] {
  const image = written.imageGlob === undefined ? imageOnSize(spec, written, name) : undefined;
  const node = { ...written, size: name, image };
  const [size, facts] = [azureSizeFacts(name), azureImageFacts(image ?? "")];
  return [...imageMisfits(node, facts, size.architecture), ...azureMisfits(spec, node, size, facts)];
}

/** Judges by the names of the size and the image alone. A preview judges again, by Azure's records. */
export function checkAzureFit(spec: ClusterSpec, { path, node }: NodeGroup, report: Report): void {
  const refuse = spec.preflight === "enforce" ? report.error : report.warn;
  const misfits = misfitsByName(spec, node, node.size);
  for (const { key, message } of misfits) refuse([...path, ...key], message);
  node.fallbackSizes.forEach((size, index) => {
    const [misfit] = misfits.length > 0 ? [] : misfitsByName(spec, node, size);
    if (misfit) report.warn([...path, "fallbackSizes", index], `would be refused if chosen: ${misfit.message}`);
  });

  const size = successorOfSize(node.size);
  if (size) report.warn([...path, "size"], `Azure has retired the series of ${node.size}; use one such as ${size}`);
  const image = node.imageGlob === undefined ? successorOfImage(node.image ?? "") : undefined;
  if (image) report.warn([...path, "image"], `is out of support, and Azure may have withdrawn it; use ${image}`);
}
