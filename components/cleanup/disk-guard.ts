// The provider of `DiskGuard`. Pulumi calls its `delete` just before it deletes the disk, and only then.
import { checkFormat, UNKNOWN } from "../cloud/cleanup-state";
import { differ, plainError, type Provider } from "../cloud/dynamic-provider";
import { hasStatus, messageOf } from "../cloud/errors";
import { idKey } from "../cloud/ids";
import type { IntentState, StrayFinder } from "../cloud/intents";
import { isMarkedToKeep } from "../cloud/ownership";
import { KEEP_TAG } from "../spec/tags";

export interface DiskGuardState extends IntentState {
  /** The engine asks with this unknown, to learn what must go before it deletes the disk for a replacement. */
  diskId?: string;
}

export function createDiskGuardProvider(finderFor: (state: IntentState) => StrayFinder): Provider<DiskGuardState> {
  const stillDeclared = new Set<string>();
  return {
    async check(_olds, news) {
      stillDeclared.add(idKey(news.resourceId));
      return { inputs: news };
    },
    diff: async (_id, olds, news) => ({
      changes: differ(olds, news, ["stack"]),
      replaces: news.diskId === UNKNOWN ? ["diskId"] : [],
    }),
    create: async (state) => ({ id: state.resourceName, outs: state }),
    update: async (_id, _olds, news) => ({ outs: news }),

    async delete(_id, state) {
      checkFormat(state);
      const { resourceId: id, retained } = state;
      if (retained || stillDeclared.has(idKey(id))) return;
      const [disk] = await finderFor(state)
        .find(id)
        .catch((error: unknown) => {
          // Pulumi's own call then fails too, unless the deployer may delete a disk but not read it.
          if (hasStatus(error, 403)) return [];
          throw plainError(`Cannot tell whether ${id} is tagged ${KEEP_TAG}. ${messageOf(error)}\nRun it again.`);
        });
      if (!disk || !isMarkedToKeep(disk.tags)) return;
      throw plainError(
        `The disk ${id} is tagged ${KEEP_TAG}, and Pulumi was about to delete it. Run \`pulumi up\` once, so that ` +
          "the stack takes note of the tag, and then the same command again. Or take the tag off.",
      );
    },
  };
}
