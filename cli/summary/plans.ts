// What the clusters' plans say before and after: their settings, and their pools.
import * as z from "zod";
import { DIGEST_MARK } from "../../components/cluster/plan-settings";
import { isTree, type Tree, valueAt } from "../../components/spec/tree";
import { PLAN_TYPE } from "../../policy/read/plan";
import { joined, type Line, line, type Section, words } from "./markdown";
import type { Preview, Step } from "./preview";

/** As much of a cluster's plan as a summary reads. */
const planShape = z.object({
  maxWorkers: z.number(),
  nodes: z.array(
    z.object({ key: z.string(), pool: z.string().optional(), size: z.string(), count: z.number(), max: z.number() }),
  ),
  settings: z.record(z.string(), z.string()),
});
type ClusterPlan = z.output<typeof planShape>;

export interface ChangedSetting {
  key: string;
  before?: string;
  after?: string;
}

export interface PlanChange {
  /** The cluster's Pulumi name, with which the names of its resources start. */
  name: string;
  before?: ClusterPlan;
  after?: ClusterPlan;
  /** Empty for a cluster that is new or goes. */
  settings: ChangedSetting[];
}

export function changedKeys(before: Tree, after: Tree): string[] {
  return Object.keys({ ...before, ...after })
    .filter((key) => before[key] !== after[key])
    .sort();
}

export function planChanges({ steps }: Preview): PlanChange[] {
  return steps
    .filter(({ type }) => type === PLAN_TYPE)
    .map((step) => {
      const [before, after] = [step.before, step.after].map((inputs) => planShape.safeParse(inputs).data);
      const keys = before && after ? changedKeys(before.settings, after.settings) : [];
      const settings = keys.map((key) => ({ key, before: before?.settings[key], after: after?.settings[key] }));
      return { name: step.name, before, after, settings };
    });
}

export function planFor({ name }: Step, plans: PlanChange[]): PlanChange | undefined {
  const owners = plans.filter((plan) => plans.length === 1 || name === plan.name || name.startsWith(`${plan.name}-`));
  return owners.sort((a, b) => b.name.length - a.name.length)[0];
}

export function describeSetting({ key, before, after }: ChangedSetting): Line {
  const isHidden = (value?: string): boolean => value?.startsWith(DIGEST_MARK) ?? false;
  if (isHidden(before) || isHidden(after)) return line`${key}`;
  return line`${key} (${before ?? words("not set")} → ${after ?? words("not set")})`;
}

function transition(before: string | number | undefined, after: string | number | undefined): Line {
  if (before === after) return line`${after ?? words("–")}`;
  return line`**${before ?? words("–")} → ${after ?? words("–")}**`;
}

interface PoolFigures {
  size: string;
  count: number;
  max: number;
}

function poolsIn(plan: ClusterPlan | undefined): Map<string, PoolFigures> {
  const pools = (plan?.nodes ?? []).filter(({ pool }) => pool !== undefined);
  // A pool's own `max`; the last row has the limit that pools share.
  return new Map(
    pools.map((pool) => [String(pool.pool), { ...pool, max: Number(plan?.settings[`${pool.key}.max`] ?? pool.max) }]),
  );
}

function poolRow(name: Line, before: PoolFigures | undefined, after: PoolFigures | undefined): Line {
  const size = before && after ? transition(before.size, after.size) : ((after ?? before)?.size ?? "");
  const figures = (["count", "max"] as const).map((key) => transition(before?.[key] ?? 0, after?.[key] ?? 0));
  return joined([name, size, ...figures], " | ");
}

function planRows({ name, before, after }: PlanChange, isOnlyCluster: boolean): Line[] {
  const [poolsBefore, poolsAfter] = [poolsIn(before), poolsIn(after)];
  const named = (label: Line): Line => (isOnlyCluster ? label : line`${name}: ${label}`);
  const [headBefore, headAfter] = [before, after].map((plan) => plan?.nodes.find(({ pool }) => pool === undefined));
  const figuresOf = (pool?: PoolFigures): string => JSON.stringify([pool?.size, pool?.count, pool?.max]);
  const isSame = (pool: string): number => Number(figuresOf(poolsBefore.get(pool)) === figuresOf(poolsAfter.get(pool)));
  // Pools that change come first, so that a table that is cut short keeps them.
  const pools = [...new Set([...poolsBefore.keys(), ...poolsAfter.keys()])]
    .sort()
    .sort((a, b) => isSame(a) - isSame(b));
  const total = (all: Map<string, PoolFigures>): number => [...all.values()].reduce((sum, { count }) => sum + count, 0);
  const totals = [
    transition(total(poolsBefore), total(poolsAfter)),
    transition(before?.maxWorkers ?? 0, after?.maxWorkers ?? 0),
  ];
  return [
    ...(headBefore || headAfter ? [poolRow(named(words("The head")), headBefore, headAfter)] : []),
    ...pools.map((pool) => poolRow(named(line`${pool}`), poolsBefore.get(pool), poolsAfter.get(pool))),
    ...(pools.length > 0 ? [joined([named(words("All workers")), words(""), ...totals], " | ")] : []),
  ];
}

/** The one-document form leaves out a plan that does not change, but the stack's outputs have its pools. */
function outputRows({ stackOutputs: { pools } }: Preview): Line[] {
  return Object.entries(isTree(pools) ? pools : {}).map(([name, pool]) => {
    const [size, count, max] = ["size", "count", "max"].map((key) => valueAt(pool, [key]));
    const figures = { size: String(size), count: Number(count), max: Number(max) };
    return poolRow(line`${name}`, figures, figures);
  });
}

export function poolsSection(preview: Preview, plans: PlanChange[]): Section {
  const planned = plans.flatMap((plan) => planRows(plan, plans.length === 1));
  const rows = plans.length > 0 || preview.errors.length > 0 ? planned : outputRows(preview);
  return { title: "Nodes", columns: ["Pool", "Size", "At `count`", "At `max`"], rows };
}

export function settingsSection(plans: PlanChange[]): Section {
  const rowsOf = ({ before, after, settings }: PlanChange): Line[] => {
    // Every default of a new or removed pool would be a row, and the table of nodes has said it.
    const keysIn = (plan?: ClusterPlan): string[] => plan?.nodes.map(({ key }) => key) ?? [];
    const [old, fresh] = [keysIn(before), keysIn(after)];
    const addedOrRemoved = [...old, ...fresh].filter((key) => old.includes(key) !== fresh.includes(key));
    return settings
      .filter(({ key }) => !addedOrRemoved.some((owner) => key.startsWith(`${owner}.`)))
      .map(describeSetting);
  };
  return { title: "Settings that change", rows: plans.flatMap(rowsOf) };
}
