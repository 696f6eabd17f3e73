// GCP's refusals for capacity. A group keeps its members' last errors, and a single machine leaves a failed operation.
import { isStockOut } from "../../../cloud/error-classes";
import { type Deployed, type DeployedMachine, type Fact, isKnown, lookUp } from "../../../cloud/facts";
import { lastSegment, resourcePath, segmentAfter } from "../../../cloud/ids";
import { LOOK_BACK_MS, type Refusal, type Stock } from "../../../cloud/stock";
import { movableGroups } from "../../../preflight/fallbacks";
import { machinesOf } from "../../../preflight/memory";
import type { GcpClusterSpec, NodeSpec, PoolSpec } from "../../../spec";
import { waysToGet } from "../../../spec/gcp/capacity";
import { gcpGroupName, gcpHeadName, gcpMainZone, gcpNodeName, gcpTpuZone, gcpZones } from "../../../spec/gcp/names";
import { elasticPools, isPool, isScaleSet, type NodeGroup } from "../../../spec/node-groups";
import type { InstanceGroupManager, ManagedInstance } from "../bodies";
import type { GcpClient } from "../client";
import type { GcpListings } from "../listings";
import { failureOf, memberFailure } from "../operations/nodes";

type Group = InstanceGroupManager & { distributionPolicy?: { zones?: { zone: string }[] } };

interface Operation {
  targetLink: string;
  operationType?: string;
  insertTime: string;
  status?: string;
  error?: {
    errors?: {
      code?: string;
      message?: string;
      errorDetails?: { errorInfo?: { metadatas?: { vmType?: string } } }[];
    }[];
  };
}

/** One run may be refused several machines, so those of the machine that was asked for last stand for all. */
function loggedRefusals(operations: Operation[], names: string[], since: number): Refusal[] {
  const inserts = operations
    .filter(({ operationType, status }) => operationType === "insert" && status === "DONE")
    .filter(({ targetLink, insertTime }) => names.includes(lastSegment(targetLink)) && Date.parse(insertTime) >= since)
    .toSorted((a, b) => Date.parse(a.insertTime) - Date.parse(b.insertTime));
  const name = lastSegment(inserts.at(-1)?.targetLink ?? "");
  const own = inserts.filter(({ targetLink }) => lastSegment(targetLink) === name);
  return own.slice(own.findLastIndex(({ error }) => !error) + 1).flatMap(({ targetLink, error }) => {
    const cause = error?.errors?.find((each) => isStockOut(failureOf(each)));
    const size = cause?.errorDetails?.map(({ errorInfo }) => errorInfo?.metadatas?.vmType).find(Boolean);
    return cause ? [{ code: cause.code ?? "", size, zone: segmentAfter(targetLink, "zones") }] : [];
  });
}

async function groupRefusals(gcp: GcpClient, group: Group, { size, spot }: DeployedMachine): Promise<Refusal[]> {
  const path = `${resourcePath(group.selfLink)}/listManagedInstances`;
  const members = await gcp.list<ManagedInstance>("compute", path, "managedInstances", {}, "POST");
  const failure = members.flatMap((member) => memberFailure(member) ?? []).find(isStockOut);
  const links = group.distributionPolicy?.zones?.map(({ zone }) => zone) ?? [group.selfLink];
  const zones = links.map((link) => segmentAfter(link, "zones") ?? link);
  return failure ? [{ code: failure.code, size, spot, zones }] : [];
}

/** An RDMA network lies in one zone. */
const hasOwnRdma = ({ gcp }: NodeSpec): boolean =>
  !!gcp.extraInterfaces?.some(({ nicType }) => nicType?.endsWith("RDMA"));

function mayChangeZone(spec: GcpClusterSpec, { node }: NodeGroup): boolean {
  if (hasOwnRdma(node)) return false;
  // Ray launches in the head's zone, so the head stays with what its workers need there, and that with the head.
  const needsItsZone = (pool: PoolSpec): boolean =>
    pool.fabric === true ||
    hasOwnRdma(pool) ||
    pool.gcp.reservation?.use === "specific" ||
    (pool.placement !== undefined && pool.count > 0);
  const bound = elasticPools(spec).filter(([, pool]) => needsItsZone(pool));
  if (!isPool(node)) return gcpTpuZone(spec) === undefined && bound.length === 0;
  // A group in several zones seeks capacity in all of them by itself.
  const isRegional = node.kind === "scaleSet" && gcpZones(spec, node).length > 1;
  const isOnItsFabric = (pool: PoolSpec): boolean =>
    Boolean(node.fabric && pool.fabric) && node.size === pool.size && gcpZones(spec, node)[0] === gcpMainZone(spec);
  return !isRegional && !bound.some(([, pool]) => pool === node || isOnItsFabric(pool));
}

function zonesOf(spec: GcpClusterSpec, { node }: NodeGroup): string[] {
  const zones = gcpZones(spec, node).toSorted();
  return isPool(node) && node.kind === "vms" ? zones.slice(0, Math.max(1, node.count)) : zones;
}

export async function gcpStock(
  spec: GcpClusterSpec,
  gcp: GcpClient,
  listings: GcpListings,
  project: string,
  deployed: Fact<Deployed>,
): Promise<Stock> {
  let operations: Promise<Operation[]> | undefined;
  async function refusalsOf({ pool, node }: NodeGroup, model: DeployedMachine | undefined): Promise<Refusal[]> {
    if (pool !== undefined && isScaleSet(node)) {
      const group = (await listings.groups(project, spec.region)).find(({ name }) => name === gcpGroupName(spec, pool));
      return group && model ? groupRefusals(gcp, group, model) : [];
    }
    const nameAt = (index: number): string => (pool === undefined ? gcpHeadName(spec) : gcpNodeName(spec, pool, index));
    const names = Array.from({ length: isPool(node) ? node.count : 1 }, (_, index) => nameAt(index));
    const query = { filter: 'targetLink eq ".*/instances/muster-.*"' };
    operations ??= gcp.listInRegion<Operation>(project, spec.region, "operations", query);
    return loggedRefusals(await operations, names, gcp.clock.now() - LOOK_BACK_MS);
  }

  const refusals: Stock["refusals"] = new Map();
  async function read(group: NodeGroup, machines: DeployedMachine[]): Promise<void> {
    if (machines.some(({ kind }) => kind !== "group")) return;
    refusals.set(group.pool, await lookUp("the role compute.viewer", () => refusalsOf(group, machines[0])));
  }
  if (isKnown(deployed)) {
    await Promise.all(movableGroups(spec).map((group) => read(group, machinesOf(spec, group, deployed.machines))));
  }
  return {
    zonesOf: (group) => zonesOf(spec, group),
    mayChangeZone: (group) => mayChangeZone(spec, group),
    sharesFabric: ({ node }) => isPool(node) && node.fabric === true,
    sellsOnDemand: (size) => waysToGet(size) === undefined,
    refusals,
  };
}
