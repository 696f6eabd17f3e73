// Edits that would lose data or mislead, judged from the last run's inputs. A program cannot read those by itself.
import type { dynamic } from "@pulumi/pulumi";
import { checkFormat, type PlacementState, UNKNOWN } from "../cloud/cleanup-state";
import { hasStatus, messageOf } from "../cloud/errors";
import type { ClientOptions } from "../cloud/http";
import { isWithin, sameId, segmentAfter } from "../cloud/ids";
import type { ListedDisk } from "../cloud/inventory";
import { isMarkedToKeep } from "../cloud/ownership";
import type { CloudApi } from "../cloud/session";
import { CLUSTER_TAG, DISK_TAG, ID_TAG, KEEP_TAG } from "../spec/tags";
import type { Cloud } from "../spec/types";
import { StackRecord } from "./stack-record";
import { objectWhileStopped } from "./stopped-cluster";
import { findUnfinishedReplacement } from "./unfinished-replacements";

type EditGuardProvider = Required<Pick<dynamic.ResourceProvider<PlacementState, object>, "check" | "diff" | "create">>;

function newSubscription(olds: PlacementState, { subscriptionId }: PlacementState): string | undefined {
  const built = segmentAfter(olds.scope, "subscriptions");
  if (!built || !subscriptionId || sameId(built, subscriptionId)) return undefined;
  return (
    `azure.subscriptionId: got ${subscriptionId}, from the spec or the provider, but the cluster is in ${built} and ` +
    `cannot move. Set azure.subscriptionId to ${built}, or run \`pulumi destroy\` first.`
  );
}

function newAdminKey({ adminKey: old }: PlacementState, { adminKey }: PlacementState): string | undefined {
  if (!old || !adminKey || old.id === adminKey.id || adminKey.hasPrevious) return undefined;
  const where = old.id === "generated" ? " `pulumi stack output sshPrivateKey --show-secrets` prints it." : "";
  return (
    "access.privateKeyFile: the admin's key has changed, and the head knows only the old one. Set " +
    `access.previousKeyFile to a file with the old private key, for one \`pulumi up\`.${where}`
  );
}

/** The edited setting that renames or moves the cluster, if there is one. */
function editedKey(olds: PlacementState, news: PlacementState): string | undefined {
  if (olds.cloud !== news.cloud) return "cloud";
  if (olds.region !== undefined && olds.region !== news.region) return "region";
  if (news.scope !== UNKNOWN && !sameId(olds.scope, news.scope)) return "project or resource group";
  return (["name", "id"] as const).find((key) => olds.cluster[key] !== news.cluster[key]);
}

/** A scope is a group's id or a project's name. Azure's group for kept disks lies outside it, and stays as it is. */
function liesIn(id: string, scope: string): boolean {
  return isWithin(id, scope) || segmentAfter(id, "projects") === scope;
}

/** A disk that goes to another group is made anew, under the same name. */
function changesGroup(name: string, olds: PlacementState, news: PlacementState): boolean {
  const [from, to] = [olds.diskGroups?.[name], news.diskGroups?.[name]];
  return from !== undefined && to !== undefined && !sameId(from, to);
}

/** A run that failed after this guard left its edit in `olds`, made or not. So the disks' own place is believed. */
function asBuilt(olds: PlacementState, disks: ListedDisk[]): PlacementState {
  const region = disks.find(({ id }) => liesIn(id, olds.scope))?.region ?? olds.region;
  const groups = disks
    .filter(({ name }) => olds.diskGroups?.[name])
    .map(({ id, name }) => [name, segmentAfter(id, "resourceGroups")]);
  return { ...olds, region, diskGroups: Object.fromEntries(groups) };
}

function objectToLeaving(kept: ListedDisk[], olds: PlacementState, news: PlacementState): string | undefined {
  const [key, declared] = [editedKey(olds, news), new Set(news.owned)];
  const left = kept.filter(
    ({ id, name }) => !declared.has(name) || changesGroup(name, olds, news) || (key && liesIn(id, olds.scope)),
  );
  const namesOf = (list: ListedDisk[]): string => list.map(({ name }) => name).join(", ");

  // `news.keptDisks` is no guide: it comes from the new place, where no disk has been tagged.
  const swapped = key ? left : left.filter(({ name }) => declared.has(name));
  if (swapped.length > 0) {
    return (
      `With a new ${key ?? "resource group"}, empty disks would take the place of these kept ones, which would go on ` +
      `billing: ${namesOf(swapped)}. Undo the edit. To move without their data, first take those disks out of the ` +
      "spec and run `pulumi up`, or run `pulumi destroy`; either leaves them for you to copy or delete."
    );
  }
  const unnoticed = left.filter(({ name }) => !olds.keptDisks?.includes(name));
  if (unnoticed.length === 0) return undefined;
  return (
    `This edit could delete disks that are tagged ${KEEP_TAG}: ${namesOf(unnoticed)}. Run \`pulumi up\` once without ` +
    "it, so that the stack takes note of the tag, and then make the edit. Or take the tag off."
  );
}

/** Why the update must not go on, with the remedy. */
export async function objectToEdit(
  olds: PlacementState,
  news: PlacementState,
  api: CloudApi,
  options: ClientOptions,
): Promise<string | undefined> {
  const objection = newSubscription(olds, news) ?? newAdminKey(olds, news);
  if (objection) return objection;
  const [key, declared, had] = [editedKey(olds, news), new Set(news.owned), new Set(olds.owned)];
  if (!key && olds.owned.every((name) => declared.has(name) && !changesGroup(name, olds, news))) return undefined;

  // The old secret may have been rotated since.
  const signIn = olds.cloud === news.cloud && news.signIn !== UNKNOWN ? news.signIn : olds.signIn;
  const session = api.open(JSON.parse(signIn ?? "{}"), options);
  const whileStopped = key && (await objectWhileStopped(olds, key, session));
  if (whileStopped || had.size === 0) return whileStopped;

  let disks: ListedDisk[];
  try {
    disks = await session.disks(olds);
  } catch (error) {
    // Otherwise a stack whose project has been closed could never be edited again.
    if (hasStatus(error, 403, 404)) return undefined;
    return `Muster cannot tell whether this edit would lose a kept disk. ${messageOf(error)}\nRun it again.`;
  }
  const kept = disks
    .filter(({ name, tags }) => had.has(name) && tags[DISK_TAG] && isMarkedToKeep(tags))
    .filter(({ tags }) => tags[CLUSTER_TAG] === olds.cluster.name && tags[ID_TAG] === olds.cluster.id);
  return objectToLeaving(kept, asBuilt(olds, kept), news);
}

/** Asked here, since later in the run the state would also show the run's own replacements. */
async function objectToState({ stack, cluster }: PlacementState, record: StackRecord): Promise<string | undefined> {
  const state = stack && (await record.state({ stack, stackId: cluster.stackId }).catch(() => undefined));
  const unfinished = state ? findUnfinishedReplacement(state) : undefined;
  if (!unfinished) return undefined;
  return (
    `An earlier run deleted ${unfinished.id} and did not make it again. Before 3.131, ` +
    "Pulumi would corrupt the state if it went on from there. Run `muster repair`."
  );
}

export function createEditGuardProvider(
  apiOf: (cloud: Cloud) => CloudApi,
  { record = new StackRecord(), ...options }: ClientOptions & { record?: StackRecord } = {},
): EditGuardProvider {
  return {
    async check(olds, news) {
      if (olds.format === undefined) return { inputs: news };
      checkFormat(olds);
      const reason =
        (await objectToEdit(olds, news, apiOf(olds.cloud), options)) ?? (await objectToState(news, record));
      return reason ? { failures: [{ property: "", reason }] } : { inputs: news };
    },
    // The engine saves new inputs even when it is told of no change.
    diff: async () => ({ changes: false }),
    create: async ({ cluster }) => ({ id: `${cluster.name}-${cluster.id}`, outs: {} }),
  };
}
