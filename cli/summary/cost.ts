// What a change does to the bill. The preview holds both bills, and one set of prices for the two.
import { HOURS_PER_MONTH } from "../../components/cloud/prices";
import { isPriced, type Item, itemsOf, sum, type Total, totalOf, unknownsOf } from "../../components/cost/estimate";
import { COST_TYPE, type CostRecord } from "../../components/cost/record";
import { amountOf, dollars } from "../../components/cost/wording";
import { isTree, type Tree } from "../../components/spec/tree";
import { joined, type Line, line, type Section, words } from "./markdown";
import type { Preview } from "./preview";

interface Sides {
  before: Item[];
  after: Item[];
}

export interface CostChange extends Sides {
  /** The cluster's Pulumi name. */
  name: string;
  note?: string;
  /** False for a cluster that was last deployed by a release that kept no bill. */
  hasBefore: boolean;
}

const COLUMNS = ["atCount", "atMax"] as const;
type Column = (typeof COLUMNS)[number];

function recordIn(inputs: Tree | undefined): CostRecord | undefined {
  return isTree(inputs?.bill) && isTree(inputs.prices) ? (inputs as unknown as CostRecord) : undefined;
}

export function costChanges({ steps, stackOutputs }: Preview): CostChange[] {
  const records = steps.filter(({ type }) => type === COST_TYPE);
  return records.flatMap((step) => {
    const [before, after] = [recordIn(step.before), recordIn(step.after)];
    const quote = after ?? before;
    if (!quote) return [];
    const items = (record?: CostRecord): Item[] => (record ? itemsOf(record.bill, quote) : []);
    // A stack that has a cluster and no bill at all was last updated by the first release.
    const hasBefore = stackOutputs.clusterId === undefined || records.some((each) => each.before);
    return [{ name: step.name, note: quote.note, before: items(before), after: items(after), hasBefore }];
  });
}

/** Whether the change adds or removes anything of unknown price. If it does neither, the difference is exact. */
function unknownMoves({ before, after }: Sides, column: Column): { rise: boolean; fall: boolean } {
  // `atMax` counts a node of unknown price as the cheapest, though it may be the dearest. So its own limit counts too.
  const quantities = column === "atMax" ? (["atMax", "most"] as const) : [column];
  const countIn = (items: Item[], key: string, quantity: Column | "most"): number =>
    sum(items.filter((item) => item.key === key && !isPriced(item)).map((item) => item[quantity]));
  const keys = new Set([...before, ...after].filter((item) => !isPriced(item)).map(({ key }) => key));
  const moves = [...keys].flatMap((key) =>
    quantities.map((quantity) => countIn(after, key, quantity) - countIn(before, key, quantity)),
  );
  return { rise: moves.some((move) => move > 0), fall: moves.some((move) => move < 0) };
}

/** Dollars a month, to the cent. */
function riseOf({ before, after }: Sides, column: Column): number {
  return Number(((totalOf(after, column).perHour - totalOf(before, column).perHour) * HOURS_PER_MONTH).toFixed(2));
}

const monthly = (total: Total): string => amountOf(total, HOURS_PER_MONTH);

function cell(sides: Sides, column: Column, hasBefore: boolean): Line {
  const [before, after] = [monthly(totalOf(sides.before, column)), monthly(totalOf(sides.after, column))];
  if (!hasBefore) return words(after);
  const [rise, unknown] = [riseOf(sides, column), unknownMoves(sides, column)];
  if (unknown.rise || unknown.fall) return words(`**${before} → ${after}** (by an unknown amount)`);
  return words(rise === 0 ? after : `${before} → ${after} (**${rise < 0 ? "-" : "+"}${dollars(Math.abs(rise))}**)`);
}

const rowOf = (label: Line, sides: Sides, hasBefore: boolean): Line =>
  joined([label, ...COLUMNS.map((column) => cell(sides, column, hasBefore))], " | ");

function partRows(change: CostChange, isOnlyCluster: boolean): Line[] {
  const pools = [...new Set([...change.before, ...change.after].flatMap(({ pool }) => pool ?? []))].sort();
  const parts: [Line, (item: Item) => boolean][] = [
    [words("The head"), ({ pool, isShared }) => pool === null && !isShared],
    ...pools.map((name): (typeof parts)[number] => [line`${name}`, ({ pool }) => pool === name]),
    [words("Shared"), ({ isShared }) => isShared],
  ];
  const isSame = (sides: Sides): number => Number(COLUMNS.every((column) => riseOf(sides, column) === 0));
  // Parts that change come first, so that a table that is cut short keeps them.
  return parts
    .map(([label, has]) => ({ label, before: change.before.filter(has), after: change.after.filter(has) }))
    .filter(({ before, after }) => before.length + after.length > 0)
    .sort((a, b) => isSame(a) - isSame(b))
    .map((part) => rowOf(isOnlyCluster ? part.label : line`${change.name}: ${part.label}`, part, change.hasBefore));
}

function allOf(changes: CostChange[]): Sides {
  return { before: changes.flatMap(({ before }) => before), after: changes.flatMap(({ after }) => after) };
}

export function costSections(changes: CostChange[]): Section[] {
  const all = allOf(changes);
  const items = [...all.before, ...all.after];
  if (items.length === 0) return [];
  const unknowns = unknownsOf(items).map(([reason, names]) => line`No price for ${joined(names)}: ${reason}`);
  if (!items.some(isPriced)) return [{ title: "Cost", rows: unknowns }];
  const note = changes.find((change) => change.note !== undefined)?.note;
  const hasBefore = changes.every((change) => change.hasBefore);
  const sides = hasBefore ? ", the same before and after." : ". The last update left no bill to compare with.";
  return [
    {
      title: "Cost",
      lead: line`US dollars a month, at ${note ?? words("list prices")}${words(sides)}`,
      columns: ["Part", "At `count`", "At `max`"],
      rows: [rowOf(words("**In all**"), all, hasBefore), ...changes.flatMap((c) => partRows(c, changes.length === 1))],
    },
    { rows: unknowns },
  ];
}

/** Why the month may rise by more than `limit` dollars, at `count` or at `max`. */
export function costRefusal(changes: CostChange[], limit: number): string | undefined {
  const all = allOf(changes);
  const rise = Math.max(...COLUMNS.map((column) => riseOf(all, column)));
  if (!changes.every(({ hasBefore }) => hasBefore) && rise > limit) return "the cost before is not known";
  if (COLUMNS.some((column) => unknownMoves(all, column).rise)) return "something is added whose price is unknown";
  const basis = changes.find(({ note }) => note !== undefined)?.note;
  return rise > limit ? `the month costs ${dollars(rise)} more${basis ? ` at ${basis}` : ""}` : undefined;
}
