// A bill at given prices: at `count`, at `max` and stopped.
import type { Charge, Product } from "../cloud/prices";
import type { Bill, NodeSet } from "./bill";
import { type Price, priceIn, priceKey, type Quote } from "./quote";

export interface Quantities {
  atCount: number;
  atMax: number;
  stopped: number;
}

export interface Item extends Quantities {
  name: string;
  kind: Product["kind"];
  /** Null for the head and for shared things. */
  pool: string | null;
  /** Whether it belongs to no node. */
  isShared: boolean;
  /** Equal for items that cost the same each. */
  key: string;
  /** The most there can be in any mix of Ray's workers. */
  most: number;
  price: Price;
}

/** Dollars an hour. Where a price is unknown, it is the sum of the others. */
export interface Total {
  perHour: number;
  isPartial: boolean;
}

export const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

export const isPriced = <T extends { price: Price }>(item: T): item is T & { price: number } =>
  typeof item.price === "number";

/** The most expensive way to fill `ray.maxWorkers`: each pool gets its minimum, and the dearest nodes take the rest. */
function dearestMix(bill: Bill, quote: Quote): Map<NodeSet, number> {
  const perNode = ({ charges }: NodeSet): number =>
    sum(charges.map((charge) => (charge.perNode ?? 1) * (Number(priceIn(quote, bill, charge)) || 0)));
  const byRay = bill.nodes.filter((set) => set.byRay).map((set) => ({ set, cost: perNode(set) }));
  let room = Math.max(0, bill.rayRoom - sum(byRay.map(({ set }) => set.count)));
  const mix = new Map<NodeSet, number>();
  for (const { set } of byRay.sort((a, b) => b.cost - a.cost)) {
    const added = Math.min(room, set.max - set.count);
    room -= added;
    mix.set(set, set.count + added);
  }
  return mix;
}

/** A fixed flex-start node cannot be started again, so a stop leaves it running. */
const survivesStop = ({ byRay, charges }: NodeSet): boolean =>
  !byRay && charges.some(({ product }) => product.kind === "machine" && product.term === "flexStart");

export function itemsOf(bill: Bill, quote: Quote): Item[] {
  const items = new Map<string, Item>();
  const add = (charge: Charge, set: NodeSet | undefined, nodes: Quantities & { most: number }): void => {
    const { name, product, perNode = 1, sharedUpTo = Infinity } = charge;
    const isShared = !set || charge.sharedUpTo !== undefined;
    const [pool, price] = [isShared ? null : (set.pool ?? null), priceIn(quote, bill, charge)];
    const key = `${priceKey(bill, product)} ${charge.whyUnknown ?? ""}`;
    const id = JSON.stringify([pool, name, key]);
    const none = { atCount: 0, atMax: 0, stopped: 0, most: 0 };
    const item = items.get(id) ?? { name, kind: product.kind, pool, isShared, key, price, ...none };
    const billsStopped = charge.outlastsStop || (set ? survivesStop(set) : bill.nodes.some(survivesStop));
    for (const column of ["atCount", "atMax", "stopped", "most"] as const) {
      const more = column === "stopped" && !billsStopped ? 0 : nodes[column] * perNode;
      item[column] = Math.min(item[column] + more, sharedUpTo);
    }
    items.set(id, item);
  };
  const mix = dearestMix(bill, quote);
  for (const set of bill.nodes) {
    // A stop deletes Ray's workers.
    const nodes = { atCount: set.count, atMax: mix.get(set) ?? set.max, stopped: set.byRay ? 0 : set.count };
    for (const charge of set.charges) add(charge, set, { ...nodes, most: set.max });
  }
  for (const charge of bill.shared) add(charge, undefined, { atCount: 1, atMax: 1, stopped: 1, most: 1 });
  return [...items.values()].sort((a, b) => Number(a.isShared) - Number(b.isShared));
}

export function totalOf(items: Item[], column: keyof Quantities): Total {
  // A node of unknown price may be the dearest, so the maximum is partial even where `atMax` counts none of it.
  const counted = column === "atMax" ? "most" : column;
  return {
    perHour: sum(items.filter(isPriced).map((item) => item[column] * item.price)),
    isPartial: items.some((item) => !isPriced(item) && item[counted] > 0),
  };
}

/** The names of the items that have no price, by the reason. */
export function unknownsOf(items: Pick<Item, "name" | "price">[]): [reason: string, names: string[]][] {
  const byReason = new Map<string, Set<string>>();
  for (const { name, price } of items) {
    if (typeof price === "string") byReason.set(price, (byReason.get(price) ?? new Set<string>()).add(name));
  }
  return [...byReason].map(([reason, names]) => [reason, [...names]]);
}
