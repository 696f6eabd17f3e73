// A group that has no node yet, and was refused for capacity, moves on: to its next zone, then its next size, and
// last from spot to on-demand.
import { isDeepStrictEqual } from "node:util";
import { type Catalog, type CloudFacts, type Deployed, type Fact, isKnown } from "../cloud/facts";
import { sameId } from "../cloud/ids";
import type { Refusal, Stock } from "../cloud/stock";
import type { ClusterSpec } from "../spec";
import { formatPath, type Report } from "../spec/findings";
import { elasticPools, type NodeGroup, nodeGroups } from "../spec/node-groups";
import {
  type Fallback,
  listsFallbacks,
  movableGroups,
  rememberedFallbacks,
  withFallback,
  withFallbacks,
} from "./fallbacks";
import { candidateSizes, poolTagOf } from "./memory";
import { chooseSizes, type SizeChoices } from "./sizes";

/** One way to ask the cloud for a group's nodes. */
interface Attempt extends Fallback {
  size: string;
  zones: string[];
  spot: boolean;
}

interface Knowledge {
  spec: ClusterSpec;
  catalog: Catalog;
  deployed: Deployed;
  stock: Stock;
  choices: SizeChoices;
}

const LIST_MORE = "try later, or list more in zones or fallbackSizes";

function describe({ size, zones, spot, onDemand }: Attempt): string {
  const place = zones.length > 0 ? ` in zone${zones.length > 1 ? "s" : ""} ${zones.join(", ")}` : "";
  return `${spot ? "spot " : onDemand ? "on-demand " : ""}${size}${place}`;
}

/** Each zone by itself, after the zones as written. */
function otherZones(group: NodeGroup, size: string, { spec, catalog, stock }: Knowledge): string[] {
  const [{ zones }, written] = [group.node, stock.zonesOf(group)];
  if (written.length === 0 || zones === "none" || !stock.mayChangeZone(group)) return [];
  // Ray's workers follow the head, on a cloud where Ray sees one zone.
  const followers = group.pool === undefined && catalog.rayZone !== undefined ? elasticPools(spec) : [];
  return [...new Set(zones === "auto" ? catalog.openZones(size) : zones)]
    .filter((zone) => !isDeepStrictEqual(written, [zone]))
    .filter((zone) => followers.every(([, pool]) => !catalog.objection({ ...pool, zones: [zone] }, pool.size)));
}

/** In order, without those that are not offered or have no quota. */
function attemptsOf(group: NodeGroup, known: Knowledge): Attempt[] {
  const { spec, catalog, stock, choices } = known;
  const { node } = group;
  const markets = node.spot && node.fallbackToOnDemand ? [false, true] : [false];
  const all = markets.flatMap((onDemand) =>
    [...new Set(candidateSizes(node))].flatMap((size) =>
      [undefined, ...otherZones(group, size, known)].map((zone): Attempt => {
        const zones = zone === undefined ? stock.zonesOf(group) : [zone];
        return { size, zone, onDemand, zones, spot: node.spot && !onDemand };
      }),
    ),
  );
  return all.filter((attempt) => {
    if (attempt.onDemand && !stock.sellsOnDemand(attempt.size)) return false;
    const moved = withFallback(spec, node, attempt);
    return !catalog.objection(moved, moved.size) && choices.hasQuota({ ...group, node: moved }, moved.size);
  });
}

function mayHaveBeen(attempt: Attempt, { size = attempt.size, spot = attempt.spot, zone, zones }: Refusal): boolean {
  if (!sameId(size, attempt.size) || spot !== attempt.spot) return false;
  if (zones) return isDeepStrictEqual(zones.toSorted(), attempt.zones.toSorted());
  return zone === undefined || attempt.zones.includes(zone);
}

/**
 * A cloud's log tells only a part of each request, so the refusals are gone through as the runs met them. One that
 * fits no attempt dates from another spec.
 */
function lastRefused(attempts: Attempt[], first: number, refusals: Refusal[]): [Attempt, Refusal] | undefined {
  let [next, last]: [number, [Attempt, Refusal]?] = [first];
  for (const refusal of refusals) {
    const attempt = [...attempts.slice(next), ...attempts.slice(0, next)].find((each) => mayHaveBeen(each, refusal));
    if (attempt) [next, last] = [attempts.indexOf(attempt) + 1, [attempt, refusal]];
  }
  return last;
}

/** The pools that share the group's fabric, itself among them. They move together or not at all. */
function companionsOf(group: NodeGroup, { spec, stock }: Knowledge): NodeGroup[] {
  const fabricOf = (each: NodeGroup): unknown =>
    stock.sharesFabric(each) && "count" in each.node && each.node.count > 0 && [each.node.size, stock.zonesOf(each)];
  const fabric = fabricOf(group);
  return fabric ? nodeGroups(spec).filter((each) => isDeepStrictEqual(fabricOf(each), fabric)) : [group];
}

const waysOut = ({ node }: NodeGroup): unknown => [
  node.zones,
  node.fallbackSizes,
  node.spot,
  !!node.fallbackToOnDemand,
];

function reasonToStay(
  own: NodeGroup,
  companions: NodeGroup[],
  { spec, stock, deployed }: Knowledge,
): string | undefined {
  const running = companions.find(({ pool }) => !stock.refusals.has(pool));
  if (running) return `it shares a fabric with the nodes of pool ${running.pool}`;
  const unlike = companions.find((each) => !isDeepStrictEqual(waysOut(each), waysOut(own)));
  if (unlike) return `it shares a fabric with pool ${unlike.pool}, whose zones, fallbacks or spot differ`;
  const hasDisks = (group: NodeGroup): boolean =>
    deployed.disks.some(({ pool, disk, inModel }) => pool === poolTagOf(spec, group) && disk && !inModel);
  return companions.some(hasDisks) ? "its disks may hold data" : undefined;
}

/** Where the group goes now, if it moves, and what the next run will do if this one is refused. */
function plan(group: NodeGroup, at: Fallback, known: Knowledge, report: Report): { move?: Attempt; outlook?: string } {
  const attempts = attemptsOf(group, known);
  const size = known.choices.sizes.get(group.pool);
  const zones = at.zone === undefined ? known.stock.zonesOf(group) : [at.zone];
  const first = attempts.findIndex(
    (each) => each.size === size && each.onDemand === !!at.onDemand && isDeepStrictEqual(each.zones, zones),
  );
  // The checks of sizes and quota say what is wrong.
  if (first < 0) return {};

  const companions = companionsOf(group, known);
  const logs = companions.map(({ pool }): Fact<Refusal[]> => known.stock.refusals.get(pool) ?? []);
  const unread = logs.find((log) => !isKnown(log));
  if (unread && !isKnown(unread)) return { outlook: `the same, since its refusals cannot be read: ${unread.reason}` };
  const [refusals = []] = logs.filter(isKnown).toSorted((a, b) => b.length - a.length);
  const [refused, refusal] = lastRefused(attempts, first, refusals) ?? [];
  const warn = (outcome: string): void => {
    if (refused) report.warn(group.path, `${describe(refused)} had no capacity (${refusal?.code}), ${outcome}`);
  };

  const reason = attempts.length > 1 ? reasonToStay(group, companions, known) : undefined;
  if (reason) {
    warn(`and it stays, since ${reason}; try later, or set size or zones yourself. A new zone empties its disks`);
    return { outlook: `the same, since ${reason}` };
  }
  const index = refused ? (attempts.indexOf(refused) + 1) % attempts.length : first;
  const [now, next = attempts[0]] = attempts.slice(index);
  if (!now || !next) return {};
  if (index > 0) warn(`so this run tries ${describe(now)}, and the nodes then stay there`);
  else warn(`and no other size or zone is left, so this run starts again with ${describe(now)}; ${LIST_MORE}`);
  const again = `${next === now ? "the same" : describe(next)} again, with no other size or zone left to try; ${LIST_MORE}`;
  return {
    move: refused && attempts.length > 1 ? now : undefined,
    outlook: index + 1 < attempts.length ? describe(next) : again,
  };
}

/** If the cloud refuses this identity the look-up, no earlier run by it can have moved a group. */
function refuseToGuess(spec: ClusterSpec, { deployed, stock }: CloudFacts, report: Report): void {
  if (!stock || isKnown(deployed) || deployed.isRefused) return;
  const mayHaveMoved = (group: NodeGroup): boolean =>
    listsFallbacks(group.node) || (group.node.zones === "auto" && stock.zonesOf(group).length > 0);
  const group = movableGroups(spec).find(mayHaveMoved);
  const message = "cannot tell whether a stock-out has moved these nodes, and a wrong guess would replace them";
  if (group) report.error(group.path, `${message}; try again`);
}

/** The spec's own check knows the head's zone only as it is written. The cloud would refuse each of Ray's launches. */
function refuseDistantFabrics(spec: ClusterSpec, headZone: string, stock: Stock, report: Report): void {
  for (const group of nodeGroups(spec)) {
    const isElasticFabric = elasticPools(spec).some(([name, pool]) => name === group.pool && pool.fabric);
    const [zone] = stock.zonesOf(group);
    if (!isElasticFabric || zone === headZone) continue;
    const fault = `a stock-out has moved the head, and so Ray's workers, to ${headZone}, but the fabric is in ${zone}`;
    const remedy = `set the zones of both the head and the pool to [${headZone}], or lower max to count`;
    report.error([...group.path, "zones"], `${fault}; ${remedy}`);
  }
}

/**
 * The spec with each group where a stock-out has moved it, earlier or now. `outlook` has a line for each group that
 * gets its first nodes: a program ends with the step that fails, so it must say beforehand what comes next.
 */
export function avoidStockOuts<Spec extends ClusterSpec>(
  spec: Spec,
  facts: CloudFacts,
  report: Report,
): { spec: Spec; outlook: string[] } {
  const { catalog, deployed, stock } = facts;
  refuseToGuess(spec, facts, report);
  const fallbacks = rememberedFallbacks(spec, facts);
  const outlook: string[] = [];
  if (stock?.refusals.size && isKnown(catalog) && isKnown(deployed)) {
    const choices = chooseSizes(withFallbacks(spec, fallbacks, stock), facts);
    for (const group of movableGroups(spec).filter(({ pool }) => stock.refusals.has(pool))) {
      const known = { spec, catalog, deployed, stock, choices };
      const planned = plan(group, fallbacks.get(group.pool) ?? {}, known, report);
      if (planned.move) fallbacks.set(group.pool, planned.move);
      if (planned.outlook) outlook.push(`${formatPath(group.path)}: ${planned.outlook}`);
    }
  }
  const [settled, headZone] = [withFallbacks(spec, fallbacks, stock), fallbacks.get(undefined)?.zone];
  if (stock && headZone !== undefined) refuseDistantFabrics(settled, headZone, stock, report);
  return { spec: settled, outlook };
}
