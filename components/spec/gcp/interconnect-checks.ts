// Whether a node can have the fabric, the placement and the network interfaces that it asks for.
import { type Path, type Report, show } from "../findings";
import { canHaveNodes, isPool, type NodeGroup, rayRange, sizesOf, sortedEntries } from "../node-groups";
import type { GcpClusterSpec, NodeSpec, PoolSpec } from "../types";
import { FABRICS, gcpFabricOf } from "./fabrics";
import { isCompact, placedBy, policyPath } from "./interconnect";
import { gcpMainZone, gcpZones, parseSubnet, subnetPath } from "./names";
import { gcpSizeFacts, gcpSizeFit } from "./sizes";

const MOST_INTERFACES = 10;
const LEAST_TIER_1_CPUS = 30;
const MOST_COMPACT_NODES = 1500;
/** The series of the table that take no compact placement policy. */
const NEVER_COMPACT = /^(f1|g1|n1|e2|t2[ad]|n4[ad]?|c4a|x4)$/;
const WITHOUT_TIER_1 = /^(f1|g1|n1|e2|t2[ad]|n4[ad]?)$/;

type Fault = (key: Path, message: string) => void;

/** The first size whose name shows fewer vCPUs. That of an A series shows its GPUs. */
function sizeBelow(cpus: number, node: NodeSpec): string | undefined {
  return sizesOf(node).find((size) => !/^a\d/.test(size) && (gcpSizeFit(size)?.number ?? cpus) < cpus);
}

function checkInterfaces(spec: GcpClusterSpec, node: NodeSpec, fault: Fault): void {
  const home = { project: spec.gcp.project ?? "", region: spec.region };
  const main = parseSubnet(spec.network.subnet ?? "", home);
  const taken = new Set(main ? [subnetPath(main)] : []);
  const { extraInterfaces = [], resourcePolicy } = node.gcp;
  extraInterfaces.forEach(({ subnet }, index) => {
    const [key, place] = [["gcp", "extraInterfaces", index, "subnet"], parseSubnet(subnet, home)];
    if (place?.region !== spec.region) {
      return fault(key, `got ${show(subnet)}; use projects/…/regions/${spec.region}/subnetworks/…`);
    }
    if (taken.has(subnetPath(place))) fault(key, `got ${show(subnet)} again; give each interface a subnet of its own`);
    taken.add(subnetPath(place));
  });
  const all = extraInterfaces.length + 1;
  // Any size takes two.
  const small = all > 2 ? sizeBelow(all, node) : undefined;
  if (all > MOST_INTERFACES) {
    fault(["gcp", "extraInterfaces"], `got ${extraInterfaces.length}; use up to ${MOST_INTERFACES - 1}`);
  } else if (small) {
    fault(
      ["gcp", "extraInterfaces"],
      `${all} interfaces need ${all} vCPUs, which ${small} lacks; use fewer, or a larger size`,
    );
  }
  if (resourcePolicy !== undefined && !policyPath(resourcePolicy, home)?.includes(`/regions/${spec.region}/`)) {
    fault(
      ["gcp", "resourcePolicy"],
      `got ${show(resourcePolicy)}; use the name of a policy in ${spec.region}, or its path`,
    );
  }
}

function checkNicType(node: NodeSpec, fault: Fault): void {
  const { nicType, tier1Bandwidth } = node.gcp;
  const withDriver = sizesOf(node).find((size) => gcpSizeFit(size)?.networkDriver);
  if (nicType === "VIRTIO_NET" && (tier1Bandwidth || withDriver)) {
    fault(["gcp", "nicType"], `${withDriver ?? "Tier 1 bandwidth"} does not work with VIRTIO_NET; remove this`);
  }
  const slow =
    sizesOf(node).find((size) => WITHOUT_TIER_1.test(gcpSizeFacts(size).series)) ?? sizeBelow(LEAST_TIER_1_CPUS, node);
  if (tier1Bandwidth && slow) {
    const remedy = `use a size with ${LEAST_TIER_1_CPUS} vCPUs or more, of a series such as N2 or C3`;
    fault(["gcp", "tier1Bandwidth"], `${slow} has no Tier 1 bandwidth; ${remedy}`);
  }
}

function checkFabric(spec: GcpClusterSpec, pool: PoolSpec, fault: Fault): void {
  const plain = sizesOf(pool).find((size) => !gcpFabricOf(size));
  if (plain) {
    const sizes = Object.keys(FABRICS).join(", ");
    fault(["fabric"], `Muster has no fabric for ${plain}; use one of ${sizes}, or placement: compact in its place`);
  }
  if (pool.gcp.extraInterfaces?.length)
    fault(["gcp", "extraInterfaces"], "the fabric takes a node's further interfaces; remove one of the two");
  const [zone] = gcpZones(spec, pool);
  if (rayRange(spec, pool).max > 0 && zone !== gcpMainZone(spec)) {
    const remedy = "put the pool or the head in the other's zone, or lower max to count";
    fault(
      ["zones"],
      `Ray launches workers only in the head's zone, ${gcpMainZone(spec)}, and the fabric is in ${zone}; ${remedy}`,
    );
  }
}

/** A job that spans two RDMA networks finds adapters on every node, and then hangs. */
function warnOfSeparateFabrics(
  spec: GcpClusterSpec,
  { path, pool: name = "" }: NodeGroup,
  pool: PoolSpec,
  report: Report,
): void {
  if (!gcpFabricOf(pool.size)?.rdmaNics || !canHaveNodes(pool)) return;
  const isApart = (other: PoolSpec): boolean =>
    other.fabric === true &&
    canHaveNodes(other) &&
    other.size === pool.size &&
    gcpZones(spec, other)[0] !== gcpZones(spec, pool)[0];
  const [other] = sortedEntries(spec.pools).find(([each, node]) => each < name && isApart(node)) ?? [];
  if (other === undefined) return;
  const remedy = "keep each job within one pool, or give both the same first zone";
  report.warn([...path, "fabric"], `is apart from that of pool ${other}, so a job across both hangs; ${remedy}`);
}

function checkCompact(pool: PoolSpec, fault: Fault): void {
  const unfit = sizesOf(pool).find((size) => NEVER_COMPACT.test(gcpSizeFacts(size).series));
  if (unfit) fault(["placement"], `${unfit} takes no compact placement; use a series such as N2, C3 or G2`);
  const rival = placedBy(pool);
  if (rival)
    fault(["placement"], `${rival} places these nodes, and Google takes no compact policy beside it; remove this`);
}

export function checkInterconnect(spec: GcpClusterSpec, group: NodeGroup, report: Report): void {
  const { path, node } = group;
  const fault: Fault = (key, message) => report.error([...path, ...key], message);
  checkInterfaces(spec, node, fault);
  checkNicType(node, fault);
  if (!isPool(node)) return;
  if (node.fabric) {
    checkFabric(spec, node, fault);
    warnOfSeparateFabrics(spec, group, node, report);
  }
  if (node.fabric && gcpFabricOf(node.size)?.kind === "tcpx") {
    const cause = "GPUDirect-TCPX needs the kernel linux-gcp-tcpx, which Google gives out only on request";
    report.warn([...path, "fabric"], `${cause}, so NCCL uses plain TCP over the four extra networks`);
  }
  if (node.placement) checkCompact(node, fault);
  if (isCompact(node) && node.max > MOST_COMPACT_NODES) {
    fault(["max"], `got ${node.max}; Google places up to ${MOST_COMPACT_NODES} nodes together, so use a second pool`);
  }
  if (node.fabric === undefined && node.max > 1 && gcpFabricOf(node.size) && !node.gcp.extraInterfaces?.length) {
    const remedy = "set this to true, which replaces the pool's nodes, or to false if no job spans them";
    report.warn(
      [...path, "fabric"],
      `is not set, so the GPUs of these ${node.size} nodes reach each other only over the ordinary network; ${remedy}`,
    );
  }
}
