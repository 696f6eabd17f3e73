import type { Charge, PriceList } from "../../components/cloud/prices";
import type { SessionOptions } from "../../components/cloud/session";
import { openSession } from "../../components/clouds";
import { arePricesOff, type Place, quote, type Quote } from "../../components/cost/quote";
import type { DeclaredCost } from "../../components/cost/record";

/** Ends what is still under way once `use` is done, so that a slow list does not keep the command from exiting. */
export async function withPriceList<T>(
  { cloud, region }: Place,
  signIn: SessionOptions,
  use: (list: PriceList) => Promise<T>,
): Promise<T> {
  const done = new AbortController();
  try {
    return await use(openSession(cloud, { ...signIn, signal: done.signal }).prices(region));
  } finally {
    done.abort();
  }
}

export async function lookUpPrices(
  cost: DeclaredCost,
  charges: Charge[],
  signIn: SessionOptions,
  seconds: number,
): Promise<Quote> {
  if (arePricesOff(cost, process.env)) return { prices: {} };
  return withPriceList(cost.bill, signIn, (list) => quote(list, cost.bill, charges, seconds));
}
