// What Azure asks of nodes on InfiniBand, in a proximity placement group, or in a capacity reservation.
import { isAddressRange, rangesOverlap } from "../addresses";
import { type Report, show } from "../findings";
import { type NodeGroup, nodeGroups, sortedEntries } from "../node-groups";
import type { AzureClusterSpec, PoolSpec } from "../types";
import { infiniBandOf } from "./hardware";
import { isResourceId } from "./node-checks";
import { placementOf, seriesOf, staysTogether } from "./placement";
import { azureSoftware } from "./software";

const INFINIBAND_RANGE = "172.16.0.0/16";
const MOST_NODES = { scaleSet: 100, scaleSetOnRequest: 300, availabilitySet: 200 };

/** Why nodes on a fabric cannot have their addresses in this range, if they cannot. */
export function fabricRangeFault({ pools }: AzureClusterSpec, range: string): string | undefined {
  if (!Object.values(pools).some(({ fabric }) => fabric) || !isAddressRange(range)) return undefined;
  if (!rangesOverlap(range, INFINIBAND_RANGE)) return undefined;
  return `${range} overlaps ${INFINIBAND_RANGE}, which Azure keeps for InfiniBand; use another range, or no fabric`;
}

function checkFabricHardware(name: string, pool: PoolSpec, report: Report): void {
  const sizes = [
    { key: ["size"], size: pool.size },
    ...pool.fallbackSizes.map((size, index) => ({ key: ["fallbackSizes", index], size })),
  ];
  const image = infiniBandOf(pool.size)?.image;
  const isPlain = pool.imageGlob === undefined && azureSoftware.plainImage.test(pool.image ?? "");
  for (const { key, size } of sizes) {
    const [fabric, at] = [infiniBandOf(size), ["pools", name, ...key]];
    if (!fabric) {
      const remedy = "use a size with an r in its name, such as Standard_ND96isr_H100_v5, or remove fabric";
      report.error(at, `${size} has no InfiniBand; ${remedy}`);
    } else if (fabric.image === undefined && (isPlain || (image && pool.image === image))) {
      report.warn(at, `Muster knows of no image with the drivers for ${size}; set image to one that has them`);
    }
  }
  if (isPlain && image) {
    const remedy = `remove it to get ${image}, or install them in initCommand`;
    report.warn(["pools", name, "image"], `lacks the drivers that InfiniBand needs between GPUs; ${remedy}`);
  }
}

function checkScaleSetSize(spec: AzureClusterSpec, name: string, pool: PoolSpec, report: Report): void {
  const key = pool.sizedBy === "external" ? "max" : "count";
  const { scaleSet: most, scaleSetOnRequest: onRequest } = MOST_NODES;
  if (pool[key] <= most) return;
  const fault = `got ${pool[key]}, but one fabric holds ${most} nodes, or up to ${onRequest} if Azure's support allows it`;
  if (pool[key] > onRequest) report.error(["pools", name, key], `${fault}; use fewer`);
  else if (spec.preflight !== "enforce") report.warn(["pools", name, key], fault);
  else report.error(["pools", name, key], `${fault}; use fewer or, once it has, set preflight to warn`);
}

function checkAvailabilitySet(spec: AzureClusterSpec, name: string, pool: PoolSpec, report: Report): void {
  const cause = "single VMs on a fabric share an availability set";
  if (pool.spot) report.error(["pools", name, "spot"], `${cause}, which takes no spot nodes; set kind to scaleSet`);
  if (pool.azure.resourceGroupPerNode) {
    const path = ["pools", name, "azure", "resourceGroupPerNode"];
    report.error(path, `${cause}, and must stand in its resource group; remove one of the two`);
  }
  const { key } = placementOf(spec, name, pool) ?? {};
  const sharing = sortedEntries(spec.pools).filter((other) => placementOf(spec, ...other)?.key === key);
  const total = sharing.reduce((sum, [, { count }]) => sum + count, 0);
  if (total > MOST_NODES.availabilitySet) {
    const fault = `${cause}, which holds ${MOST_NODES.availabilitySet}, and this one would have ${total}`;
    report.error(["pools", name, "count"], `${fault}; use fewer`);
  }
}

/** A job that spans two fabrics finds adapters on every node, and then hangs. */
function warnOfSeparateFabrics(spec: AzureClusterSpec, name: string, pool: PoolSpec, report: Report): void {
  const fabricOf = (each: string, node: PoolSpec): string | undefined =>
    node.kind === "vms" ? placementOf(spec, each, node)?.key : `set ${each}`;
  const [other] =
    sortedEntries(spec.pools).find(
      ([each, node]) =>
        each < name &&
        node.fabric &&
        seriesOf(node.size) === seriesOf(pool.size) &&
        fabricOf(each, node) !== fabricOf(name, pool),
    ) ?? [];
  if (other === undefined) return;
  const remedy = "keep each job within one pool, or give both the kind vms and the same first zone";
  report.warn(["pools", name, "fabric"], `is apart from that of pool ${other}, so a job across both hangs; ${remedy}`);
}

function checkFabric(spec: AzureClusterSpec, name: string, pool: PoolSpec, report: Report): void {
  checkFabricHardware(name, pool, report);
  if (pool.max > pool.count && pool.sizedBy !== "external") {
    const cause = "Ray's autoscaler launches single VMs, which cannot join the pool's InfiniBand";
    report.error(["pools", name, "max"], `got ${pool.max}, but ${cause}; set max to count`);
  }
  (pool.kind === "vms" ? checkAvailabilitySet : checkScaleSetSize)(spec, name, pool, report);
  warnOfSeparateFabrics(spec, name, pool, report);
}

function warnOfUnusedFabric(name: string, pool: PoolSpec, report: Report): void {
  if (pool.fabric !== undefined || pool.max < 2 || !infiniBandOf(pool.size)) return;
  const fixed = pool.max > pool.count && pool.sizedBy !== "external" ? " with max equal to count" : "";
  const remedy = `set this to true${fixed}, which replaces the pool's nodes, or to false if each works alone`;
  report.warn(["pools", name, "fabric"], `these ${pool.size} nodes get no InfiniBand between them; ${remedy}`);
}

function checkReservation({ path, node }: NodeGroup, report: Report): void {
  const [id, at] = [node.azure.capacityReservation, [...path, "azure", "capacityReservation"]];
  if (id === undefined) return;
  const type = "Microsoft.Compute/capacityReservationGroups/…";
  if (!isResourceId(id, type)) {
    report.error(at, `got ${show(id)}; use the group's whole id, /subscriptions/…/resourceGroups/…/providers/${type}`);
  }
  const excluded = { spot: node.spot, dedicatedHost: node.dedicatedHost, "fabric or placement": staysTogether(node) };
  for (const [key] of Object.entries(excluded).filter(([, isSet]) => isSet)) {
    report.error(at, `Azure reserves no capacity for nodes with ${key}; remove one of the two`);
  }
}

export function checkAzurePlacement(spec: AzureClusterSpec, report: Report): void {
  const rangeFault = spec.network.subnet === undefined && fabricRangeFault(spec, spec.network.addressRange);
  if (rangeFault) report.error(["network", "addressRange"], rangeFault);
  for (const [name, pool] of sortedEntries(spec.pools)) {
    if (pool.fabric) checkFabric(spec, name, pool, report);
    else warnOfUnusedFabric(name, pool, report);
    if (staysTogether(pool) && pool.dedicatedHost !== undefined) {
      const message = "a dedicated host places its nodes itself; remove this, or fabric and placement";
      report.error(["pools", name, "dedicatedHost"], message);
    }
  }
  for (const group of nodeGroups(spec)) checkReservation(group, report);
}
