import type { MachineDefaults, MachineNeeds } from "../cloud-traits";
import { sizesOf } from "../node-groups";
import { infiniBandOf } from "./hardware";
import { azureImageFacts, ubuntu } from "./images";
import { type AzureSize, azureSizeFacts } from "./sizes";

/** The disk size of Ray's own default image. Ray's containers, or a GPU's driver and libraries, fill Ubuntu's 30 GiB. */
const LARGE_DISK_GIB = 150;

/** For a Ray file that names no size. New subscriptions may not deploy Ray's own default, which edition 1 has. */
export const defaultSize = (edition: number): string => (edition >= 2 ? "Standard_D2s_v5" : "Standard_D2s_v3");

function ubuntuFor({ architecture, isConfidential, generations }: AzureSize): string {
  if (architecture === "arm64") return ubuntu("server-arm64");
  if (isConfidential) return ubuntu("cvm");
  return ubuntu(generations?.includes("V2") === false ? "server-gen1" : "server");
}

export function azureMachineDefaults(needs: MachineNeeds): MachineDefaults {
  if (needs.imageGlob !== undefined) return {};
  const withDrivers = needs.fabric && needs.image === undefined ? infiniBandOf(needs.size)?.image : undefined;
  if (withDrivers) return { image: withDrivers, diskSizeGiB: LARGE_DISK_GIB };
  if (needs.defaults < 2) return {};
  const image = needs.image ?? ubuntuFor(azureSizeFacts(needs.size));
  const mayHaveGpus = sizesOf(needs).some((size) => azureSizeFacts(size).hasGpus);
  // An image of unknown size keeps its own, which may be larger.
  const isSmall = (azureImageFacts(image).leastDiskGiB ?? Infinity) < LARGE_DISK_GIB;
  return { image, diskSizeGiB: isSmall && (needs.runsContainer || mayHaveGpus) ? LARGE_DISK_GIB : undefined };
}
