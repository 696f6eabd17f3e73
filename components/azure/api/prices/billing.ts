// What Azure charges a cluster for.
import {
  type BillingRules,
  type Charge,
  diskCharge,
  IDLE_RESERVATIONS,
  largerImages,
  machineCharge,
  type Maker,
} from "../../../cloud/prices";
import { DEFAULT_DISK_TYPE, RAY_DISK_TYPE } from "../../../spec/azure/fit";
import { azureImageFacts } from "../../../spec/azure/images";
import { passedOnParameters } from "../../../spec/azure/ray-template";
import { CLOUDS } from "../../../spec/clouds";
import { elasticPools, nodeGroups, sortedEntries } from "../../../spec/node-groups";
import { isRegion } from "../../../spec/region-names";
import type { AzureClusterSpec, NodeSpec } from "../../../spec/types";

/** That of Azure's usual Linux images. */
const SMALLEST_IMAGE_GIB = 30;

const PUBLIC_ADDRESS: Charge = {
  name: "public address",
  product: { kind: "address", heldBy: "machine" },
  outlastsStop: true,
};

const osDiskGiB = (node: NodeSpec): number | undefined =>
  node.diskSizeGiB ?? azureImageFacts(node.image ?? "").leastDiskGiB;

/** Ray's template has one disk, of one type, and gives all its workers an address or none. */
function rayWorker(spec: AzureClusterSpec, node: NodeSpec): Charge[] {
  const { priority = node.spot ? "Spot" : "Regular", osDiskSize } = passedOnParameters(node);
  const provider = spec.ray?.provider ?? {};
  const isPublic = CLOUDS.azure.hasPublicRayWorkers(provider) || elasticPools(spec).some(([, pool]) => pool.publicIp);
  const isElsewhere = !isRegion(String(provider.location ?? spec.region), spec.region);
  return [
    machineCharge(
      { kind: "machine", size: node.size, term: /^spot$/i.test(String(priority)) ? "spot" : "onDemand" },
      isElsewhere ? "ray.provider.location sends Ray's workers to another region" : undefined,
    ),
    diskCharge("OS disk", RAY_DISK_TYPE, Number(osDiskSize) || (osDiskGiB(node) ?? SMALLEST_IMAGE_GIB)),
    ...(isPublic ? [PUBLIC_ADDRESS] : []),
  ];
}

function nodeCharges(spec: AzureClusterSpec, node: NodeSpec, maker: Maker): Charge[] {
  if (maker === "ray") return rayWorker(spec, node);
  return [
    machineCharge(
      { kind: "machine", size: node.size, term: node.spot ? "spot" : "onDemand" },
      node.dedicatedHost && "it is billed through its dedicated host",
    ),
    diskCharge("OS disk", node.diskType ?? DEFAULT_DISK_TYPE, osDiskGiB(node) ?? SMALLEST_IMAGE_GIB),
    ...sortedEntries(node.disks).map(([name, disk]) =>
      diskCharge(`disk ${name}`, disk.type ?? DEFAULT_DISK_TYPE, disk.sizeGiB),
    ),
    ...(node.publicIp ? [PUBLIC_ADDRESS] : []),
  ];
}

const NAT: Charge[] = [
  { name: "NAT gateway", product: { kind: "gateway" }, outlastsStop: true },
  { name: "address of the NAT gateway", product: { kind: "address", heldBy: "gateway" }, outlastsStop: true },
];

function leftOut(spec: AzureClusterSpec): string[] {
  const nodes = nodeGroups(spec).map(({ node }) => node);
  return [
    ...(nodes.some((node) => osDiskGiB(node) === undefined) ? [largerImages(SMALLEST_IMAGE_GIB)] : []),
    ...(nodes.some(({ azure }) => azure.capacityReservation) ? [IDLE_RESERVATIONS] : []),
  ];
}

export const azureBilling: BillingRules<AzureClusterSpec> = {
  node: nodeCharges,
  shared: (spec) => (spec.network.nat ? NAT : []),
  leftOut,
};
