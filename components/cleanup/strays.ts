// Decides what to do with a resource that the cloud has and the state lacks. One is deleted only if it has both the
// intent's exact id and the stack's mark.
import { hasStatus } from "../cloud/errors";
import { idKey, lastSegment } from "../cloud/ids";
import type { FoundResource, IntentState, StrayFinder } from "../cloud/intents";
import { isMarkedToKeep, reasonToKeep } from "../cloud/ownership";

/** A resource in a stack's state. */
export interface RecordedResource {
  type: string;
  id?: string;
  inputs?: Record<string, unknown>;
  outputs?: Record<string, unknown>;
  /** It has been deleted, and its replacement is not recorded. */
  pendingReplacement?: boolean;
}

export interface Stray {
  id: string;
  /** Whether the stack provably made it. */
  isOurs: boolean;
  /** `import` is for `muster repair` to take into the state, and `reclaim` for the next `up`. */
  action: "delete" | "import" | "reclaim" | "spare";
  reason: string;
  createdAt?: string;
  /** Of a disk: whether it is tagged to keep. */
  isKept?: boolean;
}

/** A provider may record an id in a short form, such as `<project>/<region>/<router>/<name>`. */
export function isRecorded(id: string, type: string, state: RecordedResource[]): boolean {
  const key = idKey(id);
  const isFormOfId = (recorded: string): boolean =>
    lastSegment(recorded) === lastSegment(key) && recorded.split("/").every((part) => key.split("/").includes(part));
  return state.some((each) => each.type === type && !each.pendingReplacement && isFormOfId(idKey(each.id ?? "")));
}

function decide(found: FoundResource, intent: IntentState): Omit<Stray, "id"> {
  const isOurs = found.stackId === intent.stackId;
  if (found.isReclaimable || intent.imported) return { isOurs, action: "reclaim", reason: "it is used as it is" };
  if (!isOurs) {
    const reason = found.stackId === undefined ? "nothing marks it as this stack's" : "another stack made it";
    return { isOurs, action: "spare", reason };
  }
  if (found.isDisk) {
    const isKept = isMarkedToKeep(found.tags);
    return { isOurs, action: "import", reason: "it is this stack's, and may hold data", isKept };
  }
  const objection = reasonToKeep(found) ?? found.holds ?? (intent.predates && "it is older than this stack's state");
  if (objection) return { isOurs, action: "spare", reason: objection };
  return { isOurs, action: "delete", reason: "this stack made it, and Pulumi never learnt of that" };
}

/** What stands at an intent's id and is not in `state`. */
export async function findStrays(
  intent: IntentState,
  state: RecordedResource[],
  finder: StrayFinder,
): Promise<Stray[]> {
  const isUnrecorded = (id: string): boolean => !isRecorded(id, intent.resourceType, state);
  if (intent.retained || !isUnrecorded(intent.resourceId)) return [];
  const found = await finder.find(intent.resourceId).catch((error: unknown) => {
    // The cloud refuses this id, so it made nothing with it.
    if (hasStatus(error, 400)) return [];
    throw error;
  });
  return found
    .filter(({ id }) => isUnrecorded(id))
    .map((each) => ({ id: each.id, createdAt: each.createdAt, ...decide(each, intent) }));
}
