// The provider of `Intent`.
import { checkFormat, UNKNOWN } from "../cloud/cleanup-state";
import { differ, plainError, type Provider } from "../cloud/dynamic-provider";
import { hasStatus, messageOf } from "../cloud/errors";
import { idKey, sameId } from "../cloud/ids";
import type { IntentState, StrayFinder } from "../cloud/intents";
import type { CloudApi } from "../cloud/session";
import { STORAGE_TYPE, type StorageState } from "../cloud/storage";
import type { Cloud } from "../spec/types";
import type { ProviderOptions } from "./provider";
import { type AskPulumi, StackRecord } from "./stack-record";
import { createStorageProvider } from "./storage-provider";
import { hasStaleLabels } from "./stale-labels";
import { findStrays, type Stray } from "./strays";

interface IntentOptions extends ProviderOptions {
  askPulumi?: AskPulumi;
  /** One that other providers share, so that a run reads the state once. */
  record?: StackRecord;
}

export function createIntentProvider(
  apiOf: (cloud: Cloud) => CloudApi,
  { print = console.log, askPulumi, record = new StackRecord(askPulumi), ...options }: IntentOptions = {},
): Provider<IntentState> & { finderFor(intent: IntentState): StrayFinder } {
  // One process serves a whole run, and the engine checks all that is declared before it deletes the rest.
  const stillDeclared = new Set<string>();
  // A dropped intent holds an old sign-in, which may have expired. It borrows one that this run gave the same provider.
  const lastChecked = new Map<string, IntentState>();
  const providerKey = ({ cloud, stackId, resourceProvider }: IntentState): string =>
    `${cloud} ${stackId} ${resourceProvider}`;
  const finders = new Map<string, StrayFinder>();
  const storage = createStorageProvider(apiOf, { print, ...options });

  const signInOf = (intent: IntentState): string => (lastChecked.get(providerKey(intent)) ?? intent).signIn ?? "{}";

  function finderFor(intent: IntentState, reuseReads = false): StrayFinder {
    const [api, signIn] = [apiOf(intent.cloud), signInOf(intent)];
    const key = `${intent.cloud} ${reuseReads} ${signIn}`;
    const finder = finders.get(key) ?? api.open(JSON.parse(signIn), { ...options, reuseReads }).strays();
    finders.set(key, finder);
    return finder;
  }

  /** Why `up` must stop, where an earlier run has left the state behind the cloud. */
  async function objectToUpdate(intent: IntentState): Promise<string | undefined> {
    const { resources } = await record.state(intent);
    // The engine runs one check at a time, and each GCP pool's would list all templates again.
    const finder = finderFor(intent, true);
    // Only a warning: a preview with `--refresh` does not save the state that it reads.
    if (await hasStaleLabels(intent, resources, finder)) {
      print(
        `The labels of ${intent.resourceId} have changed since Pulumi read them, and GCP will refuse new ones. ` +
          "Run `muster repair` first, or pass --refresh.",
      );
    }
    const strays = await findStrays(intent, resources, finder);
    const id = strays.find(({ isOurs, action }) => isOurs && action !== "reclaim")?.id;
    if (id) return `An earlier run made ${id}, and the stack's state does not know it. Run \`muster repair\`.`;
    if (!(await record.mayHaveDeleted(intent)) || (await finder.find(intent.resourceId)).length > 0) return undefined;
    return `An earlier run deleted ${intent.resourceId}, and the stack's state still has it. Run \`muster repair\`.`;
  }

  /**
   * An interrupted `destroy` drops a disk and its intent before cleanup has deleted the disk. A refusal would keep the
   * new intent out of the state, where `muster repair` needs it, so the disk's own create is left to fail.
   */
  async function warnOfLeftDisk(intent: IntentState): Promise<void> {
    const strays = await findStrays(intent, [], finderFor(intent));
    const reason = strays.some(({ action }) => action === "import") && (await objectToUpdate(intent));
    if (reason) print(reason);
  }

  /** A resource that Pulumi was told to leave looks just like a stray. This says why it may be such a one. */
  async function reasonToSpare(intent: IntentState, createdAt?: string): Promise<string | undefined> {
    if (intent.isLost) return undefined;
    if (intent.mayBeRetained) return "a transform may have set retainOnDelete on it";
    try {
      return (await record.mayHaveLost(intent, createdAt))
        ? undefined
        : "no run lost it, so it was taken out of the state";
    } catch {
      return `Muster cannot read the state and history of ${intent.stack}, to see whether a run lost it`;
    }
  }

  const straysOf = (intent: IntentState): Promise<Stray[]> =>
    findStrays({ ...intent, imported: false }, [], finderFor(intent));

  /** Storage's provider decides on a lost share as on any other, and removes a group that was made for it. */
  async function deleteLostStorage(intent: IntentState): Promise<void> {
    // Before the share is read, so that a kept one that cannot be read does not stop `destroy`.
    if (intent.retained || intent.predates || (await reasonToSpare(intent))) return;
    const [found] = await straysOf(intent);
    if (await reasonToSpare(intent, found?.createdAt)) return;
    await storage.delete(intent.resourceId, { ...intent.resourceInputs, signIn: signInOf(intent) } as StorageState);
  }

  return {
    finderFor,

    async check(olds, news) {
      stillDeclared.add(idKey(news.resourceId));
      lastChecked.set(providerKey(news), news);
      if (!sameId(olds.resourceId, news.resourceId)) return { inputs: news };
      // If this cannot tell, the resource's own provider still fails, only with a worse message.
      const reason = await objectToUpdate(news).catch(() => undefined);
      return reason ? { failures: [{ property: "", reason }] } : { inputs: news };
    },

    // The engine also asks with an unknown id, to learn whether it must delete this before it replaces a dependency.
    diff: async (_id, olds, news) => ({
      changes: differ(olds, news, ["order", "stack", "resourceInputs", "imported", "labels", "predates", "isLost"]),
      replaces: news.resourceId === UNKNOWN || sameId(olds.resourceId, news.resourceId) ? [] : ["resourceId"],
    }),

    async create(intent) {
      if (intent.resourceType.endsWith(":Disk")) await warnOfLeftDisk(intent).catch(() => undefined);
      const found = intent.inheritsMark ? await findStrays(intent, [], finderFor(intent)) : [];
      return { id: intent.resourceName, outs: { ...intent, predates: found.some(({ isOurs }) => isOurs) } };
    },

    update: async (_id, { predates }, news) => ({ outs: { ...news, predates } }),

    // The resource depends on its intent, so if the state knew it, Pulumi has deleted it or let it go by now.
    async delete(_id, intent) {
      checkFormat(intent);
      if (!intent.enabled || stillDeclared.has(idKey(intent.resourceId))) return;
      const finder = finderFor(intent);
      try {
        if (intent.resourceType === STORAGE_TYPE) return await deleteLostStorage(intent);
        for (const { id, isOurs, action, reason, createdAt } of await straysOf(intent)) {
          // Disks are left to cleanup, which comes later.
          if (!isOurs || action === "import") continue;
          const objection = action === "delete" ? await reasonToSpare(intent, createdAt) : reason;
          if (!objection) await finder.delete(id);
          print(`${objection ? "Left" : "Deleted"} ${id}: ${objection ?? reason}.`);
        }
      } catch (error) {
        const message = `Cannot make sure that ${intent.resourceId} is gone. ${messageOf(error)}`;
        // A missing permission on one resource must not stop the rest from being destroyed.
        if (hasStatus(error, 403)) return print(message);
        throw plainError(`${message}\nRemove the cause, then run the same command again.`);
      }
    },
  };
}
