// What each thing that a sweep lists costs.
import { type CleanupItem, dueOf, type Verdict } from "../../components/cloud/inventory";
import type { SignInSettings } from "../../components/cloud/settings";
import { sum } from "../../components/cost/estimate";
import { arePricesOff, priceEach, waitSeconds } from "../../components/cost/quote";
import type { DeclaredCost } from "../../components/cost/record";
import { basisOf, hourAndMonth, monthlyPrice } from "../../components/cost/wording";
import { withPriceList } from "./look-up";

/** Absent on what is free, such as a grant, and where prices are off. */
export interface OrphanCost {
  /** US dollars, or null where the price is unknown. For a machine, that of an hour in which it runs. */
  perHour?: number | null;
  /** Why it is unknown. */
  unpriced?: string;
  /** Which prices these are. */
  prices?: string;
}

/** By id. It reads each thing, so it must come before any is deleted. */
export async function priceOrphans(
  cost: DeclaredCost | undefined,
  signIn: SignInSettings,
  verdicts: Verdict[],
): Promise<[string, OrphanCost][]> {
  if (!cost || arePricesOff(cost, process.env)) return [];
  // Where time runs out, those that are due have their prices.
  const inOrder = [...new Set([...dueOf(verdicts), ...verdicts])];
  return withPriceList(cost.bill, { [cost.bill.cloud]: signIn }, async (list) =>
    [...(await priceEach(list, inOrder, waitSeconds(process.env)))].map(([{ id }, price]) => [
      id,
      typeof price === "number" ? { perHour: price, prices: basisOf(list.note()) } : { perHour: null, unpriced: price },
    ]),
  );
}

export function withCostInReason<Item extends CleanupItem & OrphanCost>(item: Item): Item {
  const price = item.perHour ?? item.unpriced;
  if (price === undefined) return item;
  const when = item.kind === "machine" && typeof price === "number" ? " while it runs" : "";
  return { ...item, reason: `${item.reason} (${monthlyPrice(price)}${when})` };
}

/** One sentence, where anything has a price. */
export function orphansTotal(all: OrphanCost[], going: OrphanCost[]): string | undefined {
  const prices = all.find((each) => each.prices)?.prices;
  if (prices === undefined) return undefined;
  const perHour = sum(going.map((each) => each.perHour ?? 0));
  const total = { perHour, isPartial: going.some(({ unpriced }) => unpriced) };
  return `What goes costs ${hourAndMonth(total)}. All figures are at ${prices}.`;
}
