import { type CloudError, hasStatus, unlessMissing } from "../../../cloud/errors";
import type { Query } from "../../../cloud/http";
import { idKey, isWithin, lastSegment } from "../../../cloud/ids";
import { Membership, type NodeRole } from "../../../cloud/membership";
import type {
  CloudFailure,
  CloudOperations,
  ClusterNode,
  ClusterRecord,
  ConsoleOutput,
} from "../../../cloud/operations";
import { groupId as resourceGroupId } from "../../../spec/azure/names";
import type { InstanceView, NetworkInterface, PublicAddress, ScaleSet, Vm } from "../bodies";
import { ARM_API, type ArmClient, type ArmResource } from "../client";
import { azureConsole } from "../serial-console";
import { addressBook, azureNode, failuresIn } from "./nodes";
import { AzurePower } from "./power";
import { azureRefusal } from "./refusals";

const COMPUTE = "providers/Microsoft.Compute";
const NETWORK = "providers/Microsoft.Network";
/** The interfaces and addresses of a scale set are served only at this version. */
const SCALE_SET_NETWORK_API = "2018-10-01";

export class AzureOperations implements CloudOperations {
  readonly power: AzurePower;
  private readonly membership: Membership;
  private readonly subscription: string;
  private readonly group: string;

  constructor(
    private readonly cluster: ClusterRecord,
    private readonly arm: ArmClient,
  ) {
    this.membership = new Membership(cluster);
    this.subscription = `/subscriptions/${cluster.subscriptionId}`;
    this.group = resourceGroupId(cluster.subscriptionId ?? "", cluster.resourceGroup ?? "");
    this.power = new AzurePower(cluster, this.group, arm);
  }

  async listNodes(): Promise<ClusterNode[]> {
    return (await Promise.all([this.singleVms(), this.scaleSetVms()])).flat();
  }

  async groupSize(groupId: string): Promise<number | undefined> {
    const set = await this.arm.find<ScaleSet>(groupId, ARM_API.compute);
    return set && (set.sku?.capacity ?? 0);
  }

  async groupFailures(groupId: string): Promise<CloudFailure[]> {
    return failuresIn(await this.arm.find<InstanceView>(`${groupId}/instanceView`, ARM_API.compute));
  }

  refusal(pool: string, present: ClusterNode[]): Promise<CloudError | undefined> {
    return azureRefusal(this.arm, this.cluster, pool, present);
  }

  /** A PATCH of the capacity alone, which cannot undo a change that someone else makes meanwhile. */
  resize(groupId: string, capacity: number): Promise<void> {
    return this.arm.patch(groupId, ARM_API.compute, { sku: { capacity } });
  }

  deleteMembers(groupId: string, nodes: ClusterNode[]): Promise<void> {
    return this.arm.post(`${groupId}/delete`, ARM_API.compute, { instanceIds: nodes.map(({ id }) => lastSegment(id)) });
  }

  serialConsole(node: ClusterNode, from: number): Promise<ConsoleOutput> {
    return azureConsole(this.arm, node, from);
  }

  deleteMachine({ id }: ClusterNode): Promise<void> {
    return this.arm.delete(id, ARM_API.compute);
  }

  private async list<T>(path: string, apiVersion: string, query?: Query): Promise<T[]> {
    return (await unlessMissing(this.arm.list<T>(path, apiVersion, query))) ?? [];
  }

  private roleOf({ id, tags }: ArmResource): NodeRole | undefined {
    const inGroup = isWithin(id, this.group);
    const role = this.membership.roleOf(tags, inGroup);
    return inGroup || this.cluster.pools[role?.pool ?? ""]?.resourceGroupPerNode ? role : undefined;
  }

  private async singleVms(): Promise<ClusterNode[]> {
    const isSpread = Object.values(this.cluster.pools).some((pool) => pool.resourceGroupPerNode);
    const scope = isSpread ? this.subscription : this.group;
    const listed = await this.list<Vm>(`${scope}/${COMPUTE}/virtualMachines`, ARM_API.compute);
    const vms = listed.flatMap((vm) => [this.roleOf(vm) ?? []].flat().map((role) => ({ vm, role })));
    if (vms.length === 0) return [];
    const [nics, publicAddresses, views] = await Promise.all([
      this.list<NetworkInterface>(`${scope}/${NETWORK}/networkInterfaces`, ARM_API.network),
      this.list<PublicAddress>(`${scope}/${NETWORK}/publicIPAddresses`, ARM_API.network),
      this.instanceViews(vms.map(({ vm }) => vm.id)),
    ]);
    const addressesOf = addressBook(nics, publicAddresses);
    return vms.map(({ vm, role }) => azureNode(vm, role, addressesOf(vm), views.get(idKey(vm.id))));
  }

  /** Only the listing of a whole subscription has power states. One who may not read it asks each machine. */
  private async instanceViews(ids: string[]): Promise<Map<string, InstanceView | undefined>> {
    try {
      const path = `${this.subscription}/${COMPUTE}/virtualMachines`;
      const vms = await this.list<Vm>(path, ARM_API.compute, { statusOnly: true });
      return new Map(vms.map(({ id, properties }) => [idKey(id), properties?.instanceView]));
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
    }
    const viewOf = (id: string): Promise<InstanceView | undefined> =>
      this.arm
        .find<InstanceView>(`${id}/instanceView`, ARM_API.compute)
        .catch((error: unknown) => (hasStatus(error, 403) ? undefined : Promise.reject(error)));
    return new Map(await Promise.all(ids.map(async (id) => [idKey(id), await viewOf(id)] as const)));
  }

  private async scaleSetVms(): Promise<ClusterNode[]> {
    const sets = await this.list<ScaleSet>(`${this.group}/${COMPUTE}/virtualMachineScaleSets`, ARM_API.compute);
    return (await Promise.all(sets.map((set) => this.membersOf(set)))).flat();
  }

  private async membersOf(set: ScaleSet): Promise<ClusterNode[]> {
    const role = this.roleOf(set);
    if (!role) return [];
    const vms = await this.list<Vm>(`${set.id}/virtualMachines`, ARM_API.compute, { $expand: "instanceView" });
    if (vms.length === 0) return [];
    const [nics, publicAddresses] = await Promise.all([
      this.list<NetworkInterface>(`${set.id}/networkInterfaces`, SCALE_SET_NETWORK_API),
      this.list<PublicAddress>(`${set.id}/publicipaddresses`, SCALE_SET_NETWORK_API),
    ]);
    const addressesOf = addressBook(nics, publicAddresses);
    return vms.map((vm) => ({
      ...azureNode(vm, role, addressesOf(vm), vm.properties?.instanceView),
      tags: { ...set.tags, ...vm.tags },
      groupId: set.id,
    }));
  }
}
