// The provider of `Cost`. Its `check` sees the last run's bill beside the new one, and so can price both at once.
import { type PlacementState, UNKNOWN } from "../cloud/cleanup-state";
import { differ, type Provider } from "../cloud/dynamic-provider";
import { type ClientOptions, parseJson } from "../cloud/http";
import { sameId } from "../cloud/ids";
import type { CleanupItem } from "../cloud/inventory";
import { isMarkedToKeep } from "../cloud/ownership";
import { HOURS_PER_MONTH, type PriceList } from "../cloud/prices";
import type { CloudApi } from "../cloud/session";
import type { SignInSettings } from "../cloud/settings";
import { CLUSTER_TAG, ID_TAG } from "../spec/tags";
import type { Cloud } from "../spec/types";
import { chargesOf } from "./bill";
import { itemsOf, totalOf } from "./estimate";
import { arePricesOff, priceEach, priceIn, quote, type Quote, waitSeconds } from "./quote";
import type { CostRecord, CostState } from "./record";
import { basisOf, costLine, monthlyPrice, unknownsText } from "./wording";

export interface CostOptions extends ClientOptions {
  /** The engine shows what a provider prints. @default console.log */
  print?: (text: string) => void;
}

export interface CostProvider extends Provider<CostState> {
  /** Cleanup tells what it has spared. One process serves a whole run, and `Cost` is deleted later in it. */
  noteLeft(state: PlacementState, items: CleanupItem[]): void;
}

const keyOf = ({ cluster }: Pick<CostState, "cluster">): string => `${cluster.name} ${cluster.id}`;

/** Without the prices, which are no part of what an update changes. */
const declaredIn = ({ cluster, bill, isOff, signIn }: CostState): CostState =>
  withoutUndefined({ cluster, bill, isOff, signIn });

/** The provider's host cannot send an undefined value. */
const withoutUndefined = <T>(value: T): T => JSON.parse(JSON.stringify(value));

export function createCostProvider(
  apiOf: (cloud: Cloud) => CloudApi,
  { print = console.log, ...options }: CostOptions = {},
): CostProvider {
  const env = options.env ?? process.env;
  const left = new Map<string, { place: PlacementState; spared: CleanupItem[] }>();

  function listFor({ bill, signIn = "{}" }: CostState): PriceList {
    const settings = parseJson(signIn) as SignInSettings | undefined;
    if (settings) return apiOf(bill.cloud).open(settings, options).prices(bill.region);
    const refuse = (): Promise<never> => Promise.reject(new Error("the sign-in is not known until the update"));
    return { perHour: refuse, productOf: refuse, note: () => undefined };
  }

  async function quoteBoth(olds: CostState | undefined, news: CostState): Promise<Quote> {
    const stays = olds?.bill.cloud === news.bill.cloud && olds.bill.region === news.bill.region;
    const list = listFor(stays && news.signIn === UNKNOWN ? olds : news);
    const [after, before] = await Promise.all([
      quote(list, news.bill, chargesOf(news.bill), waitSeconds(env)),
      olds && quote(stays ? list : listFor(olds), olds.bill, chargesOf(olds.bill), waitSeconds(env)),
    ]);
    return { prices: { ...before?.prices, ...after.prices }, note: after.note };
  }

  /** Azure's kept disks lie in a group of their own, where cleanup does not look. */
  async function whatIsLeft(state: CostState): Promise<CleanupItem[]> {
    const { place, spared = [] } = left.get(keyOf(state)) ?? {};
    if (!place) return [];
    const session = apiOf(place.cloud).open(JSON.parse(place.signIn ?? "{}"), options);
    const disks = (await session.disks(place).catch(() => []))
      .filter(({ tags }) => tags[CLUSTER_TAG] === place.cluster.name && tags[ID_TAG] === place.cluster.id)
      .filter(({ id, tags }) => isMarkedToKeep(tags) && !spared.some((item) => sameId(item.id, id)));
    return [...spared, ...disks.map(({ id, name }) => ({ kind: "disk" as const, id, name, reason: "it is kept" }))];
  }

  return {
    async check(olds, news) {
      const isOff = arePricesOff(news, env);
      const quoted: Quote = isOff ? { prices: {} } : await quoteBoth(olds.bill ? olds : undefined, news);
      const items = itemsOf(news.bill, quoted);
      if (!isOff) print(costLine(items, quoted.note));
      const perMonthAtMax = totalOf(items, "atMax").perHour * HOURS_PER_MONTH;
      const record: CostRecord = { ...news, ...quoted, perMonthAtMax, unpriced: unknownsText(items, 3) };
      return { inputs: withoutUndefined(record) };
    },

    // A new price is no change. A new bill is one, or `pulumi preview --json` would leave this resource out.
    diff: async (_id, olds, news) => ({ changes: differ(declaredIn(olds), declaredIn(news), ["signIn"]) }),
    create: async (state) => ({ id: `${state.cluster.name}-${state.cluster.id}`, outs: declaredIn(state) }),
    update: async (_id, _olds, news) => ({ outs: declaredIn(news) }),

    noteLeft: (place, spared) => void left.set(keyOf(place), { place, spared }),

    async delete(_id, state) {
      if (arePricesOff(state, env)) return;
      const [shares, items] = [state.bill.shared.filter(({ isKept }) => isKept), await whatIsLeft(state)];
      const list = listFor(state);
      const [ofShares, ofItems] = await Promise.all([
        quote(list, state.bill, shares, waitSeconds(env)),
        priceEach(list, items, waitSeconds(env)),
      ]);
      const lines = [
        ...[...ofItems].map(([{ name }, price]) => `  ${name}: ${monthlyPrice(price)}`),
        ...shares.map((share) => `  ${share.name}: ${monthlyPrice(priceIn(ofShares, state.bill, share))}`),
      ];
      if (lines.length > 0) print([`What stays goes on billing, at ${basisOf(list.note())}:`, ...lines].join("\n"));
    },
  };
}
