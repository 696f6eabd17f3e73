// Whether an image suits a node's size and disk. `muster check` judges by their names, and a preview by the cloud's records.
import type { Architecture } from "./cloud-traits";
import type { Path } from "./findings";
import type { NodeSpec } from "./types";

/** Something in a node's settings that the cloud would refuse. */
export interface Misfit {
  /** The key, within the node. */
  key: Path;
  /** With the remedy. */
  message: string;
  /** The cloud would not say, so this only warns. */
  isUnsure?: boolean;
}

export interface ImageNeeds {
  architecture?: Architecture;
  leastDiskGiB?: number;
}

/** The key that gave the node its image. */
export const imageKey = (node: NodeSpec): string => (node.imageGlob === undefined ? "image" : "imageGlob");

export function imageMisfits(node: NodeSpec, image: ImageNeeds, ofSize: Architecture | undefined): Misfit[] {
  const { architecture, leastDiskGiB = 0 } = image;
  const misfits: Misfit[] = [];
  if (architecture && ofSize && architecture !== ofSize) {
    const message = `${node.image} is for ${architecture}, and ${node.size} is ${ofSize}`;
    misfits.push({ key: [imageKey(node)], message: `${message}; use an ${ofSize} image, or an ${architecture} size` });
  }
  if ((node.diskSizeGiB ?? Infinity) < leastDiskGiB) {
    const message = `got ${node.diskSizeGiB}, but ${node.image} needs ${leastDiskGiB} GiB`;
    misfits.push({ key: ["diskSizeGiB"], message: `${message}; use ${leastDiskGiB} or more` });
  }
  return misfits;
}
