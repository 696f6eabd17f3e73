// The provider of `Cleanup`.
import {
  checkFormat,
  type CleanupRules,
  type CleanupState,
  clusterKey,
  type CommonState,
  UNKNOWN,
} from "../cloud/cleanup-state";
import { differ, plainError, type Provider } from "../cloud/dynamic-provider";
import { messageOf } from "../cloud/errors";
import type { ClientOptions } from "../cloud/http";
import { idKey, sameId } from "../cloud/ids";
import { type CleanupItem, dueOf, GIVEN_BY_OTHERS, itemOf } from "../cloud/inventory";
import type { CloudApi } from "../cloud/session";
import { ID_TAG } from "../spec/tags";
import type { Cloud } from "../spec/types";
import { objectToEdit } from "./harmful-edits";
import { listFailures, listItems } from "./report";
import { type Outcome, Sweeper } from "./sweeper";

export interface ProviderOptions extends ClientOptions {
  /** The engine shows what a provider prints. @default console.log */
  print?: (text: string) => void;
  /** Called with what stays in the cloud after a cluster is destroyed. */
  onLeft?: (state: CleanupState, items: CleanupItem[]) => void;
}

const MOST_REMEMBERED = 100;
const OTHERS_GRANTS_STAY = "Cleanup leaves these. To have it remove them, set cleanup.removeOtherGrants to true:";

/** The inputs that make it another cluster's resource. A scope is unknown when Pulumi is about to replace it. */
function moved(olds: CommonState, news: CommonState): string[] {
  const renamed = olds.cluster.name !== news.cluster.name || olds.cluster.id !== news.cluster.id;
  return [...(renamed ? ["cluster"] : []), ...(sameId(olds.scope, news.scope) ? [] : ["scope"])];
}

export function createCleanupProvider(
  apiOf: (cloud: Cloud) => CloudApi,
  { print = console.log, onLeft, ...options }: ProviderOptions = {},
): Provider<CleanupState> {
  // The engine does not tell `delete` why it is called. But one process serves a whole run, and where a cluster lives
  // on, `check` or `diff` has seen its new inputs by then. That holds for a deletion left over from a killed run too.
  const successors = new Map<string, CleanupState>();

  // The engine also calls `check` with no old inputs for a replacement, once it has called `check` or `diff` with them.
  const established = new Set<string>();
  const heldIdentities = new Set<string>();
  const nameKey = ({ cluster }: CleanupState): string => `${cluster.name} ${cluster.id}`;

  const rulesOf = ({ cloud }: CleanupState): CleanupRules => apiOf(cloud).cleanupRules;
  const sweeperFor = (state: CleanupState): Sweeper =>
    new Sweeper(state, apiOf(state.cloud).open(JSON.parse(state.signIn ?? "{}"), options));

  function noteEstablished(state: CleanupState): void {
    established.add(nameKey(state));
    for (const identity of rulesOf(state).identities(state)) heldIdentities.add(identity);
  }

  /** Whether no earlier cluster of the stack had these identities. On GKE, a cluster with a new id keeps its accounts. */
  function hasNewIdentities(state: CleanupState): boolean {
    return rulesOf(state)
      .identities(state)
      .every((identity) => !heldIdentities.has(identity));
  }

  /** The inputs that make the cluster leave its network, which cannot be deleted until Ray's workers are out of it. */
  function leftBehind(olds: CleanupState, news: CleanupState): string[] {
    const ofCloud = olds.cloud === news.cloud ? (rulesOf(news).leftBehind?.(olds, news) ?? []) : [];
    if (ofCloud.length > 0) return ofCloud;
    return news.subnetId === UNKNOWN || !sameId(olds.subnetId, news.subnetId) ? ["subnetId"] : [];
  }

  /** Whether the cluster has been built again in another subnet, so that its listings show a new head and workers. */
  function movedSubnet(state: CleanupState, next: CleanupState | undefined): boolean {
    return next !== undefined && next.subnetId !== UNKNOWN && leftBehind(state, next).includes("subnetId");
  }

  /** The names of a GKE cluster's accounts hold no id, so they pass to the same cluster under a new id. */
  function sharesIdentities(one: CleanupState, other: CleanupState): boolean {
    const theirs = rulesOf(other).identities(other);
    return rulesOf(one)
      .identities(one)
      .some((identity) => theirs.includes(identity));
  }

  async function objectionTo(olds: CleanupState, news: CleanupState): Promise<string | undefined> {
    const ofCloud = olds.cloud === news.cloud ? rulesOf(news).objection?.(olds, news) : undefined;
    // A released stack has no `EditGuard` yet, which would have asked this sooner.
    if (ofCloud || olds.cluster.stackId !== undefined) return ofCloud;
    return objectToEdit(olds, news, apiOf(olds.cloud), options);
  }

  function report({ deleted, failed }: Outcome): string | undefined {
    if (deleted.length > 0) print(listItems("Cleanup deleted:", deleted));
    return failed.length > 0 ? listFailures(failed) : undefined;
  }

  /** Deletes what `check` announced, if it is still due. */
  async function sweep(state: CleanupState): Promise<CleanupState> {
    if (!state.due?.length) return state;
    const announced = new Set(state.due.map(({ id }) => idKey(id)));
    // `check` has decided which grants may go, so any that it announced is deleted.
    const sweeper = sweeperFor({ ...state, removesOtherGrants: true });
    const { verdicts } = await sweeper.assess();
    const failures = report(await sweeper.remove(verdicts.filter(({ id }) => announced.has(idKey(id)))));
    if (failures) print(`${failures}\nThe next \`pulumi up\` or \`muster sweep --yes\` tries again.`);
    return state;
  }

  return {
    // The only method that runs in a preview and also sees the last run's inputs, so it decides what is due.
    async check(previous, { arrival, ...declared }) {
      const olds = previous.format === undefined ? undefined : previous;
      if (olds) checkFormat(olds);
      if (olds) noteEstablished(olds);
      const isNew = !olds && !established.has(nameKey(declared));
      const objection = olds ? await objectionTo(olds, declared) : isNew && arrival?.refusal;
      if (objection) return { failures: [{ property: "", reason: objection }] };
      const news = carryOver(olds, declared, rulesOf(declared));
      successors.set(clusterKey(news), news);
      if (!news.enabled || news.scope === UNKNOWN || news.signIn === UNKNOWN) return { inputs: news };
      try {
        // Nobody has had time to give a new cluster's accounts a role, so an earlier deployment left any that they have.
        const removesOtherGrants = news.removesOtherGrants || (isNew && arrival?.isVacant && hasNewIdentities(news));
        const state = { ...forThisRun(olds, news, rulesOf(news)), removesOtherGrants };
        const { verdicts, firstSeen } = await sweeperFor(state).assess();
        const others = verdicts.filter(({ reason }) => reason === GIVEN_BY_OTHERS);
        if (others.length > 0) print(listItems(OTHERS_GRANTS_STAY, others));
        const due = dueOf(verdicts).map(itemOf);
        if (due.length === 0) return { inputs: { ...news, firstSeen } };
        print(listItems("Due for cleanup:", due));
        return { inputs: { ...news, firstSeen, due, round: (news.round ?? 0) + 1 } };
      } catch (error) {
        const remedy = "Nothing was deleted. Run it again, or set cleanup.enabled to false to go on without cleanup.";
        return {
          failures: [
            { property: "", reason: `Cleanup cannot list the cluster's resources. ${messageOf(error)}\n${remedy}` },
          ],
        };
      }
    },

    async diff(_id, olds, news) {
      noteEstablished(olds);
      const replaces = [...moved(olds, news), ...leftBehind(olds, news)];
      // Before it deletes a subnet to make it again, the engine asks this, and deletes us ahead of any `check`.
      if (news.subnetId === UNKNOWN) successors.set(clusterKey(olds), news);
      // The engine saves new inputs even when it is told of no change, and `delete` can do with older values of these.
      return { changes: differ(olds, news, ["due", "firstSeen", "owned", "keptDisks"]), replaces };
    },

    async create(state) {
      return { id: `${state.cluster.name}-${state.cluster.id}`, outs: await sweep(state) };
    },

    async update(_id, _olds, news) {
      return { outs: await sweep(news) };
    },

    async delete(_id, state) {
      checkFormat(state);
      const next = successors.get(clusterKey(state));
      if (!state.enabled || (next && (!next.enabled || leftBehind(state, next).length === 0))) return;
      // A cluster that only moves keeps its disks, addresses and grants.
      const heirs = [...successors.values()].filter((other) => other === next || sharesIdentities(state, other));
      const remains = { ...state, owned: next?.owned ?? [], managesGrants: state.managesGrants && heirs.length === 0 };
      const { head, left, ...outcome } = await sweeperFor(remains).tearDown({
        onlyIn: movedSubnet(state, next) ? state.subnetId : undefined,
        formerlyOwned: next ? [] : state.owned,
      });
      const failures = report(outcome);
      // Nothing deletes the workers after this resource has gone, so its deletion must fail while any may be left.
      if (head) {
        throw plainError(
          `Cleanup cannot delete Ray's workers while the head ${head} exists, and Pulumi has not deleted it.\n` +
            `Delete that machine, or if it is a copy take off its ${ID_TAG} tag. Then run the same command again. ` +
            "If it is another stack's, run `pulumi up` on that stack first, which marks it as such.",
        );
      }
      if (failures) throw plainError(`${failures}\nRemove the cause, then run the same command again.`);
      // Pulumi deletes a NAT gateway's address after this.
      const billing = left.filter(({ kind, name }) => kind !== "publicAddress" || !state.owned.includes(name));
      if (!next && billing.length > 0) print(listItems("Cleanup leaves these, which may go on billing:", billing));
      if (!next) onLeft?.(state, billing);
    },
  };
}

/** The new inputs, with what earlier runs have learnt. */
function carryOver(olds: CleanupState | undefined, news: CleanupState, rules: CleanupRules): CleanupState {
  const past = olds && moved(olds, news).length === 0 ? olds : undefined;
  const remembered = [...new Set([...(past?.remembered ?? []), ...rules.identities(news)])].slice(-MOST_REMEMBERED);
  // Workers outlive the settings that they were launched under.
  const cluster = { ...news.cluster, runsRay: news.cluster.runsRay || (past?.cluster.runsRay ?? false) };
  const learnt = { cluster, due: [], round: olds?.round ?? 0, firstSeen: past?.firstSeen ?? {}, remembered };
  return { ...news, ...learnt, ...rules.carryOver?.(past, news) };
}

/** What the program has just stopped declaring is still in Pulumi's state, and Pulumi deletes it later in this run. */
function forThisRun(olds: CleanupState | undefined, news: CleanupState, rules: CleanupRules): CleanupState {
  const ofCloud = olds?.cloud === news.cloud ? rules.forThisRun?.(olds, news) : undefined;
  return { ...news, ...ofCloud, owned: [...(olds?.owned ?? []), ...news.owned] };
}
