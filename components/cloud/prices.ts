// What costs money, in one vocabulary for both clouds. All prices are in US dollars an hour.
import type { ClusterSpec, NodeSpec } from "../spec/types";
import type { CleanupItem } from "./inventory";

/** As both clouds count a month. */
export const HOURS_PER_MONTH = 730;

/** How a machine is bought. */
export type Term = "onDemand" | "spot" | "flexStart";

export interface MachineProduct {
  kind: "machine";
  /** For a TPU, its accelerator type. */
  size: string;
  term: Term;
  /** Those attached to a size that has none built in. */
  gpus?: { type: string; count: number }[];
  isTpu?: true;
}

export interface DiskProduct {
  kind: "disk";
  type: string;
  sizeGiB: number;
  /** For a local SSD, which is bought with its machine. */
  term?: Term;
}

export type Product =
  | MachineProduct
  | DiskProduct
  | { kind: "address"; heldBy: "machine" | "spotMachine" | "gateway" | "nothing" }
  | { kind: "gateway" }
  | { kind: "storage"; sizeGiB: number }
  | { kind: "other"; fee: "zonalCluster" | "regionalCluster" | "bandwidth" };

/** One line of a bill. */
export interface Charge {
  name: string;
  product: Product;
  /** How many each node has. Default: 1. */
  perNode?: number;
  /** Whether it goes on billing while its node is stopped. */
  outlastsStop?: true;
  /** For a share: whether it outlives the cluster. */
  isKept?: boolean;
  /** For a charge that all nodes share: the most that the cluster pays for. */
  sharedUpTo?: number;
  /** Why no price list can tell what it costs. */
  whyUnknown?: string;
}

/** What makes a node: Pulumi as a single machine, a scale set or instance group, or Ray's autoscaler. */
export type Maker = "single" | "group" | "ray";

/** What a cloud charges for, from the spec alone. */
export interface BillingRules<Spec extends ClusterSpec = ClusterSpec> {
  node(spec: Spec, node: NodeSpec, maker: Maker): Charge[];
  shared(spec: Spec): Charge[];
  /** What this cluster may also be billed for, which the charges leave out. */
  leftOut(spec: Spec): string[];
}

/** A cloud's list prices in one region. */
export interface PriceList {
  /** Rejects, with the reason, where the list has no single price for it. */
  perHour(product: Product): Promise<number>;
  /** Reads a machine, disk or address that stands alone, to learn what it is billed as. */
  productOf(item: Pick<CleanupItem, "kind" | "id">): Promise<Product>;
  /** The server's note on its prices, such as that they are made up. Every figure from them repeats it. */
  note(): string | undefined;
}

export function machineCharge(product: MachineProduct, whyUnknown?: string): Charge {
  const gpus = (product.gpus ?? []).map(({ type, count }) => ` with ${count} ${type}`).join("");
  const term = { onDemand: "", spot: ", spot", flexStart: ", flex-start" }[product.term];
  return { name: `${product.isTpu ? "TPU " : ""}${product.size}${gpus}${term}`, product, whyUnknown };
}

export function diskCharge(role: string, type: string, sizeGiB: number): Charge {
  return { name: `${role}, ${sizeGiB} GiB ${type}`, product: { kind: "disk", type, sizeGiB }, outlastsStop: true };
}

export const IDLE_RESERVATIONS = "reserved capacity that no node uses";

export const largerImages = (assumedGiB: number): string =>
  `what an image's disk has above ${assumedGiB} GiB (set diskSizeGiB to count it)`;

/** The one price among the rows that match. Equal rows count as one, and a price of zero is a placeholder. */
export function solePrice(prices: number[], what: string): number {
  const [price, ...others] = new Set(prices.filter((each) => each > 0));
  if (price === undefined) throw new Error(`the price list has no row for ${what}`);
  if (others.length > 0) throw new Error(`the price list has ${others.length + 1} prices for ${what}`);
  return price;
}
