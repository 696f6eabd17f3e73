// The provider of `Storage`. Only `delete` ever loses data, and only where `keep` is off and the stack's mark is on it.
import { checkFormat, UNKNOWN } from "../cloud/cleanup-state";
import { differ, plainError, type Provider } from "../cloud/dynamic-provider";
import { messageOf } from "../cloud/errors";
import { sameId } from "../cloud/ids";
import { isMarkedToKeep } from "../cloud/ownership";
import type { CloudApi } from "../cloud/session";
import { includesSettings, type LiveStorage, type StorageApi, type StorageState } from "../cloud/storage";
import { CLUSTER_TAG, ID_TAG, KEEP_TAG, STACK_ID_TAG } from "../spec/tags";
import type { Cloud } from "../spec/types";
import type { ProviderOptions } from "./provider";

function isAsDeclared(live: LiveStorage | undefined, { tags, body, sizeGiB }: StorageState): boolean {
  return live?.source !== undefined && live.sizeGiB === sizeGiB && includesSettings(live, { tags, body });
}

function reasonToLeave({ keep, tags, source }: StorageState, live: LiveStorage): string | undefined {
  if (live.tags[STACK_ID_TAG] !== tags[STACK_ID_TAG]) return "it does not have this stack's mark";
  // A run made the account and failed before the share or the container, so there never was any data.
  if (live.isEmpty && source === undefined) return undefined;
  if (keep) return "a new cluster of this name takes it back";
  return isMarkedToKeep(live.tags) ? `it is tagged ${KEEP_TAG}` : undefined;
}

export function createStorageProvider(
  apiOf: (cloud: Cloud) => CloudApi,
  { print = console.log, ...options }: ProviderOptions = {},
): Provider<StorageState> {
  // The engine checks all that is declared before it deletes the rest.
  const stillDeclared = new Set<string>();
  const open = ({ cloud, signIn = "{}" }: StorageState): StorageApi =>
    apiOf(cloud).open(JSON.parse(signIn), options).storage();

  /** `formerTags` are dropped unless the state has them too. Others' tags stay. */
  async function settle(state: StorageState, formerTags: string[]): Promise<StorageState> {
    const { key, resourceId, tags } = state;
    const api = open(state);
    const live = await api.read(resourceId);
    if (live && [CLUSTER_TAG, ID_TAG].some((tag) => live.tags[tag] !== tags[tag])) {
      throw new Error(`${key}: ${resourceId} exists and is not this cluster's; give yours another name`);
    }
    const others = Object.entries(live?.tags ?? {}).filter(([tag]) => !formerTags.includes(tag));
    await api.write({ ...state, tags: { ...Object.fromEntries(others), ...tags } }, live);
    if (live && live.tags[STACK_ID_TAG] !== tags[STACK_ID_TAG]) print(`Took back ${resourceId}, with its data.`);
    const source = (await api.read(resourceId))?.source;
    if (source === undefined) throw new Error(`${key}: ${resourceId} cannot be mounted yet. Run \`pulumi up\` again.`);
    return { ...state, source };
  }

  return {
    async check(olds, news) {
      stillDeclared.add(news.resourceId.toLowerCase());
      const moves = olds.resourceId !== undefined && !sameId(olds.resourceId, news.resourceId);
      if (!moves || !(olds.keep || news.keep)) return { inputs: news };
      const reason =
        `${news.key}: with this edit an empty one would take the place of ${olds.resourceId}, which is to be kept. ` +
        "Undo the edit. To go on without its data, first take it out of the spec and run `pulumi up`.";
      return { failures: [{ property: "", reason }] };
    },

    // It reads the cloud, so that `up` mends what has gone missing or been opened, with no refresh.
    async diff(_id, olds, news) {
      if (news.resourceId === UNKNOWN) return { changes: true };
      if (!sameId(olds.resourceId, news.resourceId)) return { changes: true, replaces: ["resourceId"] };
      return { changes: differ(olds, news, ["source"]) || !isAsDeclared(await open(news).read(news.resourceId), news) };
    },

    create: async (state) => ({ id: state.resourceId, outs: await settle(state, [KEEP_TAG]) }),
    update: async (_id, olds, news) => ({ outs: await settle(news, Object.keys(olds.tags)) }),

    async delete(_id, state) {
      checkFormat(state);
      const { key, resourceId, keep } = state;
      // After `--replace`, or a new name in Pulumi, another resource of this run stands for the same storage.
      if (stillDeclared.has(resourceId.toLowerCase())) return;
      const api = open(state);
      try {
        const live = await api.read(resourceId);
        const reason = live && reasonToLeave(state, live);
        if (!reason) return await api.delete(state);
        print(
          `Kept ${key}, which goes on billing: ${reason}.\n  To delete it, with its data: ${api.deleteCommand(state)}`,
        );
      } catch (error) {
        // It was not to be deleted anyway, so the error need not stop the run.
        if (keep) return print(`Kept ${key}, ${resourceId}, which cannot be read. ${messageOf(error)}`);
        throw plainError(
          `${key} was not deleted. ${messageOf(error)}\nRemove the cause, then run the same command again.`,
        );
      }
    },
  };
}
