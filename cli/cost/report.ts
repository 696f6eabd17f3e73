// What `muster cost` prints.
import { type Charge, HOURS_PER_MONTH, type MachineProduct, type Term } from "../../components/cloud/prices";
import { type Bill, chargesOf } from "../../components/cost/bill";
import { isPriced, type Item, itemsOf, type Quantities, totalOf } from "../../components/cost/estimate";
import { priceIn, type Quote, waitSeconds } from "../../components/cost/quote";
import { amountOf, basisOf, dollars, unknownsText } from "../../components/cost/wording";
import { paragraphs } from "../output";
import { formatTable } from "../table";
import { lookUpPrices } from "./look-up";
import type { Subject } from "./subject";

export interface Priced extends Subject {
  quote: Quote;
  items: Item[];
}

/** Google's catalog takes a while to read. */
const WAIT_SECONDS = 120;

const COLUMNS = ["atCount", "atMax", "stopped"] as const;

const isMachine = (charge: Charge): charge is Charge & { product: MachineProduct } => charge.product.kind === "machine";

const poolsOf = ({ nodes }: Bill): string[] => [...new Set(nodes.flatMap(({ pool }) => pool ?? []))];

const machinesOf = ({ nodes }: Bill, pool: string): (Charge & { product: MachineProduct })[] =>
  nodes.filter((set) => set.pool === pool).flatMap(({ charges }) => charges.filter(isMachine));

/** On demand for a pool that is all spot, and spot for any other. */
const otherTerm = (bill: Bill, pool: string): Term =>
  machinesOf(bill, pool).every(({ product }) => product.term === "spot") ? "onDemand" : "spot";

/** The bill with one pool's machines on the other term. */
function switched(bill: Bill, pool: string): Bill {
  const term = otherTerm(bill, pool);
  const onTerm = (charge: Charge): Charge =>
    isMachine(charge) ? { ...charge, product: { ...charge.product, term } } : charge;
  const nodes = bill.nodes.map((set) => (set.pool === pool ? { ...set, charges: set.charges.map(onTerm) } : set));
  return { ...bill, nodes };
}

export async function priceSubject(subject: Subject, withOtherTerms: boolean): Promise<Priced> {
  const { bill, signIn } = subject;
  const others = withOtherTerms ? poolsOf(bill).flatMap((pool) => machinesOf(switched(bill, pool), pool)) : [];
  const charges = [...chargesOf(bill), ...others];
  const quote = await lookUpPrices(subject, charges, signIn, waitSeconds(process.env, WAIT_SECONDS));
  return { ...subject, quote, items: itemsOf(bill, quote) };
}

const rounded = (amount: number): number => Number(amount.toFixed(9));

export function costJson({ items, quote, leftOut }: Priced): object {
  const totals = (hours: number): object =>
    Object.fromEntries(COLUMNS.map((column) => [column, rounded(totalOf(items, column).perHour * hours)]));
  const shown = ({ name, kind, pool, atCount, atMax, stopped }: Item): object => ({
    name,
    kind,
    pool,
    atCount,
    atMax,
    stopped,
  });
  return {
    currency: "USD",
    prices: basisOf(quote.note),
    perHour: totals(1),
    perMonth: totals(HOURS_PER_MONTH),
    atLeast: Object.fromEntries(COLUMNS.map((column) => [column, totalOf(items, column).isPartial])),
    items: items.filter(isPriced).map((item) => ({ ...shown(item), unitPerHour: rounded(item.price) })),
    unpriced: items.filter((item) => !isPriced(item)).map((item) => ({ ...shown(item), reason: item.price })),
    leftOut,
  };
}

function itemTable(items: Item[]): string {
  const rows = items.map((item) => [
    item.pool ?? (item.isShared ? "(shared)" : "(head)"),
    item.name,
    isPriced(item) ? dollars(item.price) : "unknown",
    ...(["atCount", "atMax"] as const).flatMap((column) => [
      item[column],
      isPriced(item) ? dollars(item.price * item[column] * HOURS_PER_MONTH) : "unknown",
    ]),
  ]);
  return formatTable(["POOL", "ITEM", "EACH/HOUR", "COUNT", "MONTH", "MAX", "MONTH"], rows);
}

function totalTable(items: Item[]): string {
  const labels: Record<keyof Quantities, string> = { atCount: "At count", atMax: "At max", stopped: "Stopped" };
  const rows = COLUMNS.map((column) => {
    const total = totalOf(items, column);
    return [labels[column], amountOf(total), amountOf(total, HOURS_PER_MONTH)];
  });
  return formatTable(["TOTAL", "HOUR", "MONTH"], rows);
}

/** How the monthly total would change if a pool went to spot, or from it, where both prices are known. */
function otherTermLines(bill: Bill, quote: Quote, items: Item[]): string[] {
  return poolsOf(bill).flatMap((pool) => {
    const otherBill = switched(bill, pool);
    const both = [...machinesOf(bill, pool), ...machinesOf(otherBill, pool)];
    if (both.some((charge) => typeof priceIn(quote, bill, charge) === "string")) return [];
    const other = itemsOf(otherBill, quote);
    const [atCount, atMax] = (["atCount", "atMax"] as const).map((column) => {
      const change = (totalOf(other, column).perHour - totalOf(items, column).perHour) * HOURS_PER_MONTH;
      return `${change < 0 ? "-" : "+"}${dollars(Math.abs(change))}`;
    });
    const term = otherTerm(bill, pool) === "spot" ? "as spot" : "on demand";
    return [`Pool ${pool} ${term}: ${atCount} a month at count, ${atMax} at max.`];
  });
}

export function costText({ bill, quote, items, leftOut }: Priced): string {
  const isMixed = items.some(({ kind, atMax, most }) => kind === "machine" && atMax < most);
  return paragraphs(
    [`US dollars in ${bill.region}, at ${basisOf(quote.note)}. A month is ${HOURS_PER_MONTH} hours.`],
    [itemTable(items), ...(isMixed ? ["MAX is the dearest mix of workers that ray.maxWorkers allows."] : [])],
    [totalTable(items)],
    otherTermLines(bill, quote, items),
    [...unknownsText(items), `Left out: ${leftOut.join("; ")}.`],
  );
}
