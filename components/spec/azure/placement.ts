// How Azure keeps a pool's nodes together: for InfiniBand, or only to be near each other.
import { resourceName } from "../names";
import { isPool } from "../node-groups";
import type { ClusterIdentity, NodeSpec, PoolSpec } from "../types";

/** What a pool's nodes join. A scale set needs neither for its fabric, which is its single placement group. */
export interface AzurePlacement {
  /** Pools with the same key share it. */
  key: string;
  name: string;
  /** Single VMs reach each other over InfiniBand only within one. */
  hasAvailabilitySet: boolean;
  hasProximityGroup: boolean;
  /** The VMs of an availability set have no zone of their own, so the proximity group holds them in this one. */
  pinnedZone?: string;
}

export const staysTogether = (node: NodeSpec): boolean =>
  isPool(node) && (node.fabric === true || node.placement !== undefined);

/** Where the fixed nodes go, in turn. Empty where Azure chooses. */
export function azureZones(node: NodeSpec): string[] {
  const listed = Array.isArray(node.zones) ? node.zones : [];
  return isPool(node) && !staysTogether(node) ? listed : listed.slice(0, 1);
}

/** The sizes of one series run on the same hardware: `hbrs-v4` for Standard_HB176-96rs_v4. */
export function seriesOf(size: string): string {
  return size
    .toLowerCase()
    .replace(/^[a-z]+_([a-z]+)[\d-]+/, "$1")
    .replaceAll("_", "-");
}

export function placementOf(cluster: ClusterIdentity, name: string, pool: PoolSpec): AzurePlacement | undefined {
  const hasAvailabilitySet = pool.fabric === true && pool.kind === "vms";
  if (!hasAvailabilitySet && pool.placement === undefined) return undefined;
  const [zone] = azureZones(pool);
  // Either is tied to a data centre while it holds a node, so another series or zone takes a new one.
  const parts = [hasAvailabilitySet ? "fabric" : `compact-${name}`, seriesOf(pool.size), zone];
  const key = parts.filter(Boolean).join("-");
  return {
    key,
    name: resourceName(cluster, key),
    hasAvailabilitySet,
    // An availability set lies in one data centre as it is.
    hasProximityGroup: !hasAvailabilitySet || zone !== undefined,
    pinnedZone: hasAvailabilitySet ? zone : undefined,
  };
}
