// What the capacity reservation groups that a spec names hold.
import { unlessMissing } from "../../../cloud/errors";
import { type Fact, isKnown, lookUp } from "../../../cloud/facts";
import { lastSegment, sameId } from "../../../cloud/ids";
import type { NodeSpec } from "../../../spec";
import { azureZones } from "../../../spec/azure/placement";
import type { Misfit } from "../../../spec/fit";
import { isPool } from "../../../spec/node-groups";
import { isRegion } from "../../../spec/region-names";
import { ARM_API, type ArmClient, type ArmResource } from "../client";

type Reservation = ArmResource & { sku?: { name?: string; capacity?: number }; zones?: string[] };

const described = (size = "", zone?: string): string => `${size} ${zone ? `in zone ${zone}` : "with no zone"}`;

export class Reservations {
  /** By the group's id as the spec has it. A group that does not exist holds nothing. */
  private constructor(private readonly groups: Map<string | undefined, Fact<Reservation[]>>) {}

  static async read(arm: ArmClient, nodes: NodeSpec[], region: string): Promise<Reservations> {
    const list = async (id: string): Promise<Reservation[]> => {
      const all = await unlessMissing(arm.list<Reservation>(`${id}/capacityReservations`, ARM_API.compute));
      return (all ?? []).filter(({ location = region }) => isRegion(location, region));
    };
    const ids = new Set(nodes.flatMap(({ azure }) => azure.capacityReservation ?? []));
    const read = [...ids].map(async (id) => [id, await lookUp("Reader on that group", () => list(id))] as const);
    return new Reservations(new Map(await Promise.all(read)));
  }

  /** Azure refuses a VM for whose size and zone its group has no reservation. */
  objection(node: NodeSpec, size: string): string | undefined {
    const { capacityReservation: id = "" } = node.azure;
    const held = this.groups.get(id);
    if (!held || !isKnown(held)) return undefined;
    const lacking = this.matching(held, node, size).find(({ reservation }) => !reservation);
    if (!lacking) return undefined;
    const holds = held.map(({ sku, zones }) => described(sku?.name, zones?.[0])).join(", ");
    const subject = `is not reserved ${described("", lacking.zone).trim()} in ${lastSegment(id)}`;
    return `${subject}, which ${holds ? `holds ${holds}` : "does not exist or holds nothing in this region"}`;
  }

  doubts(node: NodeSpec): Misfit[] {
    const held = this.groups.get(node.azure.capacityReservation);
    const doubt = (message: string): Misfit[] => [{ key: ["azure", "capacityReservation"], message, isUnsure: true }];
    if (!held) return [];
    if (!isKnown(held)) return doubt(`was not checked: ${held.reason}`);
    const matches = this.matching(held, node, node.size);
    const reserved = matches.reduce((sum, { reservation }) => sum + (reservation?.sku?.capacity ?? 0), 0);
    const wanted = isPool(node) ? node.count : 1;
    if (reserved >= wanted || matches.some(({ reservation }) => !reservation)) return [];
    return doubt(`holds ${reserved} of the ${wanted} nodes; the rest need quota, and may find no capacity`);
  }

  private matching(held: Reservation[], node: NodeSpec, size: string): { zone?: string; reservation?: Reservation }[] {
    const zones = azureZones(node);
    return (zones.length > 0 ? zones : [undefined]).map((zone) => ({
      zone,
      reservation: held.find((each) => sameId(each.sku?.name, size) && each.zones?.[0] === zone),
    }));
  }
}
