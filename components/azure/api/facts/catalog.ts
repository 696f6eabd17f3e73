import type { Catalog, SizeResources } from "../../../cloud/facts";
import type { NodeSpec } from "../../../spec";
import { type AzureSize, azureSizeFacts } from "../../../spec/azure/sizes";
import type { Architecture } from "../../../spec/cloud-traits";
import { isPool } from "../../../spec/node-groups";
import { ARM_API, type ArmClient } from "../client";

interface Sku {
  resourceType?: string;
  name: string;
  family?: string;
  locationInfo?: { location?: string; zones?: string[] }[];
  capabilities?: { name: string; value: string }[];
  restrictions?: { type?: string; restrictionInfo?: { zones?: string[] } }[];
}

export interface AzureCatalog extends Catalog {
  size(name: string): AzureSize;
  /** Whether it is a zone-redundant type, which only some regions have, and this one has not. */
  lacksDiskType(type: string): boolean;
}

/** Azure writes a list as `SCSI, NVMe`, with or without spaces and in any letter case. */
export const listOf = (text: string | undefined): string[] | undefined => text?.toUpperCase().split(/\s*,\s*/);

export const architectureOf = (text: string | undefined): Architecture | undefined =>
  (["x64", "arm64"] as const).find((each) => each === text?.toLowerCase());

/** The lists of sizes and of usages spell some families differently: `Standard NCASv3_T4 Family`. */
export function quotaKey(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

function capability(sku: Sku, name: string): string | undefined {
  return sku.capabilities?.find((entry) => entry.name === name)?.value.toLowerCase();
}

function sizeOf(name: string, sku: Sku | undefined): AzureSize {
  const byName = azureSizeFacts(name);
  if (!sku) return byName;
  const [premium, disks] = [capability(sku, "PremiumIO"), capability(sku, "MaxDataDiskCount")];
  return {
    ...byName,
    architecture: architectureOf(capability(sku, "CpuArchitectureType")) ?? byName.architecture,
    generations: listOf(capability(sku, "HyperVGenerations")) ?? byName.generations,
    // Only the sizes that know of NVMe say which controllers they have.
    diskControllers: listOf(capability(sku, "DiskControllerTypes")) ?? byName.diskControllers ?? ["SCSI"],
    hasPremiumStorage: premium === undefined ? byName.hasPremiumStorage : premium === "true",
    hasTrustedLaunch: capability(sku, "TrustedLaunchDisabled") !== "true",
    isConfidential: byName.isConfidential || /snp|tdx/.test(capability(sku, "ConfidentialComputingType") ?? ""),
    mostDataDisks: disks === undefined ? undefined : Number(disks),
  };
}

function openZones({ locationInfo = [], restrictions = [] }: Partial<Sku> = {}): string[] {
  const closed = restrictions.flatMap(({ restrictionInfo }) => restrictionInfo?.zones ?? []);
  return locationInfo.flatMap(({ zones = [] }) => zones.filter((zone) => !closed.includes(zone))).sort();
}

function resourcesOf(sku: Sku): SizeResources {
  const amount = (name: string): number => Number(capability(sku, name) ?? 0);
  // A constrained size, such as Standard_E8-4s_v5, takes quota for all its cores and can use only some.
  return { cpus: amount("vCPUsAvailable") || amount("vCPUs"), gpus: amount("GPUs"), memoryGiB: amount("MemoryGB") };
}

function objection(sku: Sku | undefined, node: NodeSpec, region: string): string | undefined {
  if (!sku) return `is not offered in ${region}`;
  const restrictions = sku.restrictions ?? [];
  if (restrictions.some(({ type }) => type === "Location")) {
    // Azure sells no size as spot or reserved alone. It rations the scarce ones by subscription.
    const way = azureSizeFacts(sku.name).hasGpus ? " (only Azure's support can open it, for spot too)" : "";
    return `is closed to this subscription in ${region}${way}`;
  }
  const open = openZones(sku);
  const lacking = Array.isArray(node.zones) ? node.zones.filter((zone) => !open.includes(zone)) : [];
  if (lacking.length > 0) {
    const elsewhere = open.length > 0 ? `only in ${open.join(", ")}` : "only without a zone";
    return `is not offered in zone ${lacking.join(", ")} of ${region} (${elsewhere})`;
  }
  if (node.spot && capability(sku, "LowPriorityCapable") === "false") return "is not offered as spot";
  if (isPool(node) && node.fabric && capability(sku, "RdmaEnabled") === "false") return "has no InfiniBand";
  if (node.azure.acceleratedNetworking && capability(sku, "AcceleratedNetworkingEnabled") === "false") {
    return "has no accelerated networking";
  }
  return undefined;
}

export async function readCatalog(arm: ArmClient, subscription: string, region: string): Promise<AzureCatalog> {
  const query = { $filter: `location eq '${region}'` };
  const listed = await arm.list<Sku>(`${subscription}/providers/Microsoft.Compute/skus`, ARM_API.skus, query);
  const machines = listed.filter(({ resourceType }) => resourceType === "virtualMachines");
  const skus = new Map(machines.map((sku) => [sku.name.toLowerCase(), sku]));
  const diskTypes = listed.filter(({ resourceType }) => resourceType === "disks").map(({ name }) => name);
  return {
    size: (name) => sizeOf(name, skus.get(name.toLowerCase())),
    lacksDiskType: (type) => type.endsWith("_ZRS") && diskTypes.length > 0 && !diskTypes.includes(type),
    objection: (node, size) => objection(skus.get(size.toLowerCase()), node, region),
    openZones: (size) => openZones(skus.get(size.toLowerCase())),
    hasClosedZones(size) {
      const sku = skus.get(size.toLowerCase());
      return openZones(sku).length < openZones({ locationInfo: sku?.locationInfo }).length;
    },
    resources(size) {
      const sku = skus.get(size.toLowerCase());
      return sku && resourcesOf(sku);
    },
    cost({ size, spot, reserved }) {
      const sku = skus.get(size.toLowerCase());
      if (!sku || reserved) return new Map();
      // A GPU has no quota of its own: its family's cores stand for it. Spot has one quota for all families.
      const names = spot ? ["lowPriorityCores"] : [sku.family ?? "", "cores"];
      const cores = Number(capability(sku, "vCPUs") ?? 0);
      return new Map([...names.map((name) => [quotaKey(name), cores] as const), [quotaKey("virtualMachines"), 1]]);
    },
  };
}
