// Asks a price list about many products at once. It never fails, and never waits longer than it is told to.
import { messageOf } from "../cloud/errors";
import type { Environment } from "../cloud/http";
import type { CleanupItem } from "../cloud/inventory";
import type { Charge, PriceList, Product } from "../cloud/prices";
import type { Bill } from "./bill";

export type Place = Pick<Bill, "cloud" | "region">;

/** Dollars an hour, or why that is not known. */
export type Price = number | string;

export interface Quote {
  /** By `priceKey`. */
  prices: Record<string, Price>;
  /** What every figure from these prices must say of them. */
  note?: string;
}

const PRICES_OFF = "prices are turned off";

const USUAL_WAIT_SECONDS = 4;

/** By the spec's `prices`, or by MUSTER_PRICES. */
export function arePricesOff({ isOff }: { isOff?: boolean }, env: Environment): boolean {
  return isOff || /^(off|false|no|0)$/i.test(env.MUSTER_PRICES?.trim() ?? "");
}

/** How long a price list may hold up something that is not about prices. */
export function waitSeconds(env: Environment, usual = USUAL_WAIT_SECONDS): number {
  const seconds = Number(env.MUSTER_PRICES_WAIT);
  return seconds > 0 ? Math.min(seconds, 3600) : usual;
}

/** Sorts the product's keys, since a stack's state returns them in another order. */
export function priceKey({ cloud, region }: Place, product: Product): string {
  const words = (value: unknown): unknown[] =>
    typeof value === "object" && value !== null
      ? Object.entries(value)
          .sort(([a], [b]) => (a < b ? -1 : 1))
          .flatMap(([, each]) => (each === undefined ? [] : words(each)))
      : [value];
  return [cloud, region, ...words(product)].join(" ");
}

export function priceIn({ prices }: Quote, place: Place, { product, whyUnknown }: Charge): Price {
  return whyUnknown ?? prices[priceKey(place, product)] ?? PRICES_OFF;
}

/** Each price, or why it is unknown. A look-up that is late goes on, and so may still fill the cache. */
export async function withinTime(lookUps: Promise<number>[], seconds: number): Promise<Price[]> {
  let timer: NodeJS.Timeout | undefined;
  const tooLate = `the price list did not answer in ${seconds} s; raise MUSTER_PRICES_WAIT, or run \`muster cost\` first`;
  const deadline = new Promise<Price>((resolve) => (timer = setTimeout(resolve, seconds * 1000, tooLate)));
  const prices = await Promise.all(lookUps.map((lookUp) => Promise.race([lookUp.catch(messageOf), deadline])));
  clearTimeout(timer);
  return prices;
}

export async function quote(list: PriceList, place: Place, charges: Charge[], seconds: number): Promise<Quote> {
  const listed = charges.filter(({ whyUnknown }) => whyUnknown === undefined);
  const products = new Map(listed.map(({ product }) => [priceKey(place, product), product]));
  const lookUps = [...products.values()].map((product) => list.perHour(product));
  const prices = await withinTime(lookUps, seconds);
  const entries = [...products.keys()].map((key, index) => [key, prices[index]]);
  return { prices: Object.fromEntries(entries), note: list.note() };
}

const BILLED_KINDS = ["machine", "disk", "publicAddress"];

/** The prices of resources that exist, in their order. What is free, such as a grant, is left out. */
export async function priceEach(
  list: PriceList,
  items: CleanupItem[],
  seconds: number,
): Promise<Map<CleanupItem, Price>> {
  const billed = items.filter(({ kind }) => BILLED_KINDS.includes(kind));
  const lookUps = billed.map(async (item) => list.perHour(await list.productOf(item)));
  const prices = await withinTime(lookUps, seconds);
  return new Map(prices.map((price, index) => [billed[index] as CleanupItem, price]));
}
