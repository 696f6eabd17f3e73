// The image and boot disk that a node gets by default, and what to use in place of images that Google has withdrawn.
import type { MachineDefaults, MachineNeeds } from "../cloud-traits";
import { FIRST_EDITION } from "../editions";
import { sizesOf } from "../node-groups";
import { gcpSizeFacts } from "./sizes";

const family = (project: string, name: string): string => `projects/${project}/global/images/family/${name}`;

export const UBUNTU = {
  x64: family("ubuntu-os-cloud", "ubuntu-2404-lts-amd64"),
  arm64: family("ubuntu-os-cloud", "ubuntu-2404-lts-arm64"),
};

/** Canonical's Ubuntu with NVIDIA's driver and the RDMA drivers, on which Google's own training clusters boot. */
const FABRIC_IMAGE = family("ubuntu-os-accelerator-images", "ubuntu-accelerator-2404-amd64-with-nvidia-580");

/** These have 10 GB. Other images may be larger than Muster's default disk, and so keep their own size. */
const SMALL_IMAGES = /\bprojects\/(ubuntu-os-cloud|debian-cloud)\//;
const DISK_GIB = { ray: 50, containerOrGpu: 100 };

const DEEP_LEARNING = String.raw`/(deeplearning-platform-release|ml-images)/.*`;

/** The first that fits. Deep Learning VM now has images for GPUs only, and none with TensorFlow. */
const SUCCESSORS: [pattern: string, successor: string][] = [
  [
    `${DEEP_LEARNING}pytorch.*(gpu|cu\\d)`,
    family("deeplearning-platform-release", "pytorch-2-9-cu129-ubuntu-2204-nvidia-580"),
  ],
  [`${DEEP_LEARNING}(gpu|cu\\d)`, family("deeplearning-platform-release", "common-cu129-ubuntu-2204-nvidia-580")],
  [DEEP_LEARNING, UBUNTU.x64],
  ["/ubuntu-os-cloud/.*arm64", UBUNTU.arm64],
  ["/ubuntu-os-cloud/", UBUNTU.x64],
  ["/debian-cloud/.*arm64", family("debian-cloud", "debian-13-arm64")],
  ["/debian-cloud/", family("debian-cloud", "debian-13")],
];

export function successorOf(image: string): string | undefined {
  return SUCCESSORS.find(([pattern, successor]) => successor !== image && new RegExp(pattern).test(image))?.[1];
}

export function defaultImageFor(size: string): string {
  return gcpSizeFacts(size).isArm ? UBUNTU.arm64 : UBUNTU.x64;
}

export function gcpMachineDefaults(needs: MachineNeeds): MachineDefaults {
  if (needs.fabric && needs.imageGlob === undefined && (needs.image ?? FABRIC_IMAGE) === FABRIC_IMAGE) {
    return { image: FABRIC_IMAGE, diskSizeGiB: DISK_GIB.containerOrGpu };
  }
  // No Arm node has ever booted the x64 image, so this replaces none in any edition.
  const image = defaultImageFor(needs.size);
  const isSmall = needs.imageGlob === undefined && SMALL_IMAGES.test(needs.image ?? image);
  if (needs.defaults === FIRST_EDITION || !isSmall) return { image };

  const hasGpus = needs.gcp.accelerators.length > 0 || sizesOf(needs).some((size) => gcpSizeFacts(size).hasBuiltInGpus);
  if (needs.runsContainer || hasGpus) return { image, diskSizeGiB: DISK_GIB.containerOrGpu };
  return { image, diskSizeGiB: needs.runsRay ? DISK_GIB.ray : undefined };
}
