// What a cluster's machines cost as they stand, for `muster status` and `muster stop`.
import type { StopPlan } from "../../components/operations";
import { chargesOf } from "../../components/cost/bill";
import { isPriced, itemsOf, totalOf } from "../../components/cost/estimate";
import { arePricesOff, waitSeconds } from "../../components/cost/quote";
import { type BilledNode, billOfNodes } from "../../components/cost/running";
import { basisOf, hourAndMonth, unknownsText } from "../../components/cost/wording";
import type { OpenStack } from "../operations/open";
import { lookUpPrices } from "./look-up";

/** US dollars an hour. */
export interface RunningCost {
  /** Of all that has a price. */
  perHour: number;
  /** The parts of the pools in which all has a price. */
  byPool: Record<string, number>;
  /** One sentence for each reason why a price is lacking. */
  unpriced: string[];
  /** Which prices these are. */
  prices: string;
}

/** Undefined where prices are off, or the state holds no bill. */
export async function runningCost(
  { cost, options }: Pick<OpenStack, "cost" | "options">,
  nodes: BilledNode[],
): Promise<RunningCost | undefined> {
  if (!cost || arePricesOff(cost, process.env)) return undefined;
  const bill = billOfNodes(cost.bill, nodes);
  const quote = await lookUpPrices(cost, chargesOf(bill), options, waitSeconds(process.env));
  const items = itemsOf(bill, quote);
  const perHourOf = (some: typeof items): number => Number(totalOf(some, "atCount").perHour.toFixed(9));
  const pools = new Set([...cost.bill.nodes, ...bill.nodes].flatMap(({ pool }) => pool ?? []));
  const byPool = [...pools].flatMap((name) => {
    const ofPool = items.filter(({ pool }) => pool === name);
    return ofPool.every(isPriced) ? [[name, perHourOf(ofPool)]] : [];
  });
  return {
    perHour: perHourOf(items),
    byPool: Object.fromEntries(byPool),
    unpriced: unknownsText(items, 3),
    prices: basisOf(quote.note),
  };
}

export function costAfterStop(stack: OpenStack, plan: StopPlan): Promise<RunningCost | undefined> {
  const stopped = [...plan.stops, ...plan.stopped].map((node): BilledNode => ({
    ...node,
    state: "stopped",
    isAllocated: false,
  }));
  return runningCost(stack, [...stopped, ...plan.leaves.map(({ node }) => node)]);
}

export function formatRunningCost(label: string, { perHour, unpriced, prices }: RunningCost): string {
  const amount = hourAndMonth({ perHour, isPartial: unpriced.length > 0 });
  return [`${label}: ${amount}, at ${prices}.`, ...unpriced].join("\n  ");
}
