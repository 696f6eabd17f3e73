// Azure's refusals for capacity. Most leave the VM or scale set standing as failed. The rest are only in its log.
import { isStockOut } from "../../../cloud/error-classes";
import type { CloudError } from "../../../cloud/errors";
import { type Deployed, type Fact, isKnown, lookUp } from "../../../cloud/facts";
import type { Refusal, Stock } from "../../../cloud/stock";
import { listsFallbacks, movableGroups } from "../../../preflight/fallbacks";
import { machinesOf } from "../../../preflight/memory";
import type { AzureClusterSpec } from "../../../spec";
import { nodeGroupName, scaleSetName, vmName } from "../../../spec/azure/names";
import { azureZones } from "../../../spec/azure/placement";
import { isPool, type NodeGroup } from "../../../spec/node-groups";
import { failedWrites } from "../activity-log";
import type { InstanceView, Vm } from "../bodies";
import { ARM_API, type ArmClient } from "../client";
import { failuresIn } from "../operations/nodes";
import type { AzureMachine } from "./deployed";

/** A VM that Azure cannot start again fails with the same codes. Only the time tells it from one that never ran. */
const LONGEST_ALLOCATION_MS = 15 * 60_000;
const WITH_VIEW = { $expand: "instanceView" };

function neverRan({ properties }: Vm): boolean {
  const statuses = properties?.instanceView?.statuses ?? [];
  const failure = statuses.find(({ code = "" }) => /^ProvisioningState\/failed/i.test(code));
  const hasHost = statuses.some(({ code = "" }) => /^PowerState\/(running|stopped)/i.test(code));
  return (
    !hasHost && Date.parse(failure?.time ?? "") - Date.parse(properties?.timeCreated ?? "") < LONGEST_ALLOCATION_MS
  );
}

/** Undefined if any of its VMs may have run. */
async function standingRefusals(arm: ArmClient, machine: AzureMachine): Promise<Refusal[] | undefined> {
  const { failed: { id = "", zones = [] } = {}, size, spot } = machine;
  const isSet = machine.kind === "group";
  const vms = isSet
    ? await arm.list<Vm>(`${id}/virtualMachines`, ARM_API.compute, WITH_VIEW)
    : [await arm.get<Vm>(id, ARM_API.compute, WITH_VIEW)];
  if (!vms.every(neverRan)) return undefined;
  const ofSet = isSet ? await arm.get<InstanceView>(`${id}/instanceView`, ARM_API.compute) : undefined;
  const failure = [ofSet, ...vms.map((vm) => vm.properties?.instanceView)].flatMap(failuresIn).find(isStockOut);
  return failure ? [{ code: failure.code, size, spot, ...(isSet ? { zones } : { zone: zones[0] }) }] : [];
}

type Log = { name: string; error: CloudError }[];

/** One run may be refused several VMs, so those of the VM that was refused last stand for all. */
function loggedRefusals(log: Log, names: string[]): Refusal[] {
  const refused = log.filter(({ name, error }) => names.includes(name) && isStockOut(error));
  return refused
    .filter(({ name }) => name === refused[0]?.name)
    .map(({ error }) => ({ code: error.code ?? "", size: /\bStandard_[\w-]+/i.exec(error.message)?.[0] }))
    .reverse();
}

export async function azureStock(
  spec: AzureClusterSpec,
  arm: ArmClient,
  subscriptionId: string,
  deployed: Fact<Deployed>,
): Promise<Stock> {
  async function readLog(group: string): Promise<Log> {
    const log: Log = [];
    for await (const write of failedWrites(arm, subscriptionId, group)) log.push(write);
    return log;
  }
  const logs = new Map<string, Promise<Log>>();

  async function fromLog({ pool, node }: NodeGroup): Promise<Refusal[]> {
    const inOwnGroup = pool !== undefined && node.azure.resourceGroupPerNode;
    const group = inOwnGroup ? nodeGroupName(spec, pool, 0) : spec.azure.resourceGroup;
    const log = logs.get(group) ?? readLog(group);
    logs.set(group, log);
    if (pool === undefined || !isPool(node)) return loggedRefusals(await log, [vmName(spec)]);
    const vms = Array.from({ length: node.count }, (_, index) => vmName(spec, pool, index));
    return loggedRefusals(await log, node.kind === "vms" ? vms : [scaleSetName(spec, pool)]);
  }

  const refusals: Stock["refusals"] = new Map();
  async function read(group: NodeGroup, machines: AzureMachine[]): Promise<void> {
    if (machines.some(({ kind, nodes, failed }) => kind === "ray" || (nodes > 0 && !failed))) return;
    const failed = machines.filter((machine) => machine.failed);
    if (failed.length === 0) {
      const permission = "Microsoft.Insights/eventtypes/values/read";
      refusals.set(group.pool, listsFallbacks(group.node) ? await lookUp(permission, () => fromLog(group)) : []);
      return;
    }
    const found = await lookUp("Reader", () => Promise.all(failed.map((machine) => standingRefusals(arm, machine))));
    if (!isKnown(found) || found.includes(undefined)) return;
    refusals.set(group.pool, found.find((each) => each?.length) ?? []);
  }
  if (isKnown(deployed)) {
    await Promise.all(movableGroups(spec).map((group) => read(group, machinesOf(spec, group, deployed.machines))));
  }
  return {
    zonesOf: ({ node }) => azureZones(node),
    mayChangeZone: () => true,
    // Each scale set has a fabric of its own.
    sharesFabric: ({ node }) => isPool(node) && node.kind === "vms" && node.fabric === true,
    sellsOnDemand: () => true,
    refusals,
  };
}
