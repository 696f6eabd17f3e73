// The quota that disks and public addresses take.
import type { Amounts, Attachments, Quotas } from "../../../cloud/facts";
import { idKey, lastSegment } from "../../../cloud/ids";
import { carriesClusterTags } from "../../../cloud/ownership";
import type { GcpClusterSpec, NodeSpec } from "../../../spec";
import { isFlexStart } from "../../../spec/gcp/capacity";
import { attachedSsds } from "../../../spec/gcp/local-ssds";
import { gcpSizeFacts } from "../../../spec/gcp/sizes";
import { isGke } from "../../../spec/gke/cluster";
import { isPool } from "../../../spec/node-groups";
import { clusterTags } from "../../../spec/tags";
import type { Disk, Instance } from "../bodies";
import type { GcpListings } from "../listings";
import { ofInstance } from "./deployed";
import type { GcpImages } from "./images";

const DISK_METRICS: Record<string, string> = {
  "pd-standard": "DISKS_TOTAL_GB",
  "pd-balanced": "SSD_TOTAL_GB",
  "pd-ssd": "SSD_TOTAL_GB",
  "hyperdisk-balanced": "HDB_TOTAL_GB",
  "hyperdisk-extreme": "SSD_TOTAL_GB",
  "hyperdisk-throughput": "DISKS_TOTAL_GB",
};
const LOCAL_SSD_GB = 375;
const GKE_DISK_GB = 100;
const SMALLEST_DISK_GB = 10;

/** What takes less of each of these quotas, besides fewer nodes. */
export const SAVINGS: Record<string, string> = {
  SSD_TOTAL_GB: "use smaller disks or pd-standard",
  DISKS_TOTAL_GB: "use smaller disks",
  HDB_TOTAL_GB: "use smaller disks",
  LOCAL_SSD_TOTAL_GB: "lower gcp.localSsds",
  PREEMPTIBLE_LOCAL_SSD_GB: "lower gcp.localSsds",
  IN_USE_ADDRESSES: "set publicIp to false",
  STATIC_ADDRESSES: "set publicIp to false",
};

interface Attached {
  size: string;
  /** Whether it draws on preemptible quota. */
  spot: boolean;
  disks: { type: string; sizeGiB: number }[];
  localSsds: number;
  address?: "static" | "ephemeral";
}

function amountsOf({ size, spot, disks, localSsds, address }: Attached, quotas: Quotas): Amounts {
  const amounts: Amounts = new Map();
  const add = (metric: string | undefined, amount: number): unknown =>
    metric && amount > 0 && amounts.set(metric, (amounts.get(metric) ?? 0) + amount);
  for (const { type, sizeGiB } of disks) add(DISK_METRICS[type], sizeGiB);
  const hasSpotQuota = spot && (quotas.get("PREEMPTIBLE_LOCAL_SSD_GB")?.limit ?? 0) > 0;
  const ssdGb = gcpSizeFacts(size).hasBuiltInSsds ? 0 : localSsds * LOCAL_SSD_GB;
  add(hasSpotQuota ? "PREEMPTIBLE_LOCAL_SSD_GB" : "LOCAL_SSD_TOTAL_GB", ssdGb);
  add(address && "IN_USE_ADDRESSES", 1);
  if (address === "static") add("STATIC_ADDRESSES", 1);
  return amounts;
}

const diskOf = ({ type = "", sizeGb }: Disk): Attached["disks"][number] => ({
  type: lastSegment(type),
  sizeGiB: Number(sizeGb),
});

function heldBy(instance: Instance, disks: Disk[]): { attached: Attached; isRays: boolean } {
  const { kind, size, ...shape } = ofInstance(instance);
  const spot = shape.spot || shape.flexStart === true;
  const localSsds = instance.disks?.filter(({ type }) => type === "SCRATCH").length ?? 0;
  const hasAddress = instance.networkInterfaces?.some(({ accessConfigs }) => accessConfigs?.length);
  const address = hasAddress ? (kind === "machine" ? "static" : "ephemeral") : undefined;
  return { attached: { size, spot, disks: disks.map(diskOf), localSsds, address }, isRays: kind === "ray" };
}

export async function readAttachments(
  spec: GcpClusterSpec,
  listings: GcpListings,
  project: string,
  images: GcpImages,
): Promise<Attachments> {
  const [instances, disks] = await Promise.all([
    listings.instances(project, spec.region, clusterTags(spec)),
    // The boot disks of GKE's nodes need not have their labels.
    listings.disks(project, spec.region, isGke(spec) ? undefined : clusterTags(spec)),
  ]);
  const byId = new Map(disks.map((disk) => [idKey(disk.selfLink), disk]));
  const machines = instances
    .filter(({ labels }) => carriesClusterTags(spec, labels))
    .map((instance) => {
      const own = (instance.disks ?? []).flatMap(({ source = "" }) => byId.get(idKey(source)) ?? []);
      return heldBy(instance, own);
    });
  // A kept disk goes back to its node.
  const waiting = disks.filter(({ users, labels }) => !users?.length && carriesClusterTags(spec, labels)).map(diskOf);
  const held = [...machines, { attached: { size: "", spot: false, disks: waiting, localSsds: 0 }, isRays: false }];

  const wanted = (node: NodeSpec, size: string, isFixed: boolean): Attached => {
    const { defaultDiskType } = gcpSizeFacts(size);
    const imageGiB = isGke(spec) ? GKE_DISK_GB : (images.leastDiskGiB(node.image ?? "") ?? SMALLEST_DISK_GB);
    const all = [{ type: node.diskType, sizeGiB: node.diskSizeGiB ?? imageGiB }, ...Object.values(node.disks)];
    const isSingle = isFixed && (!isPool(node) || node.kind === "vms");
    return {
      size,
      spot: node.spot || isFlexStart(node),
      disks: all.map(({ type = defaultDiskType, sizeGiB }) => ({ type, sizeGiB })),
      // A reservation has taken the quota for its local SSDs.
      localSsds: node.gcp.reservation?.use === "specific" ? 0 : attachedSsds(node, size),
      address: node.publicIp ? (isSingle ? "static" : "ephemeral") : undefined,
    };
  };
  return {
    cost: (node, size, isFixed, quotas) => amountsOf(wanted(node, size, isFixed), quotas),
    held: (quotas) => held.map(({ attached, isRays }) => ({ amounts: amountsOf(attached, quotas), isRays })),
  };
}
