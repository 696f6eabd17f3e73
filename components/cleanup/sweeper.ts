// Carries out verdicts. It has no rules of its own about what may be deleted.
import pLimit from "p-limit";
import { checkFormat, type CleanupState } from "../cloud/cleanup-state";
import { messageOf } from "../cloud/errors";
import { idKey, lastSegment } from "../cloud/ids";
import {
  dueOf,
  type Inventory,
  type InventoryContents,
  RESOURCE_ORDER,
  type CleanupItem,
  itemOf,
  type Verdict,
} from "../cloud/inventory";
import { carriesStackId, findHead, findNamesake, isOurs } from "../cloud/ownership";
import type { CloudSession } from "../cloud/session";
import { decideResources, type ResourceVerdicts } from "./decisions";
import { inSubnet } from "./subnet";

export interface Failure extends CleanupItem {
  error: string;
}

export interface Outcome {
  deleted: CleanupItem[];
  failed: Failure[];
}

export interface Teardown extends Outcome {
  /** What is the cluster's and was spared. */
  left: CleanupItem[];
  /** The name of a head that still runs, because of which nothing was deleted. */
  head?: string;
}

export interface TeardownScope {
  /** The id of a subnet. */
  onlyIn?: string;
  /** The names of what the stack declared, where it now declares nothing. */
  formerlyOwned?: string[];
}

const DELETIONS_AT_ONCE = 100;
const MOST_PASSES = 10;

function keysOf(items: { id: string }[]): Set<string> {
  return new Set(items.map(({ id }) => idKey(id)));
}

export class Sweeper {
  private readonly inventory: Inventory;

  constructor(
    private readonly state: CleanupState,
    session: CloudSession,
  ) {
    checkFormat(state);
    this.inventory = session.inventory(state);
  }

  /** Decides on everything in the cluster's scope, and changes nothing. */
  async assess(): Promise<ResourceVerdicts> {
    return this.decide(await this.inventory.read(false), false);
  }

  /** Deletes what is due. One failure does not stop the rest. */
  remove(verdicts: Verdict[]): Promise<Outcome> {
    return this.carryOut(dueOf(verdicts), { deleted: [], failed: [] }, false);
  }

  /**
   * Deletes Ray's workers and all that is left of the cluster, or only what is in one subnet. While a head stands
   * there, it would launch them again, so nothing is deleted.
   */
  async tearDown({ onlyIn, formerlyOwned = [] }: TeardownScope = {}): Promise<Teardown> {
    const outcome: Outcome = { deleted: [], failed: [] };
    // A launch that the head had begun may end after the head has gone, so it looks again until nothing is new.
    for (let pass = 1; ; pass++) {
      const contents = await this.inventory.read(true);
      const listing = onlyIn === undefined ? contents.listing : inSubnet(contents.listing, onlyIn);
      const { cluster } = this.state;
      // This stack's machines have its mark, so a head without one belongs to another cluster of the same name.
      const besideNamesake = cluster.stackId !== undefined && findNamesake(listing, cluster, formerlyOwned);
      const head = findHead(
        besideNamesake ? listing.filter(({ tags }) => carriesStackId(tags, cluster)) : listing,
        cluster,
      );
      if (head) return { ...outcome, left: [], head: head.name };
      const { verdicts } = this.decide({ ...contents, listing }, true, formerlyOwned);
      const handled = keysOf([...outcome.deleted, ...outcome.failed]);
      const due = dueOf(verdicts).filter(({ id }) => !handled.has(idKey(id)));
      if (due.length === 0 || pass === MOST_PASSES) {
        // A failed deletion does not count if the resource has gone since, as a TPU node's instance goes with the node.
        const standing = keysOf(verdicts);
        const failed = outcome.failed.filter(({ id }) => standing.has(idKey(id)));
        failed.push(...due.map((item) => ({ ...itemOf(item), error: "New ones keep appearing." })));
        const ours = keysOf(listing.filter((item) => isOurs(item, this.state.cluster)));
        const left = verdicts.filter(({ action, id }) => action === "spare" && ours.has(idKey(id)));
        return { deleted: outcome.deleted, failed, left: left.map(itemOf) };
      }
      await this.carryOut(due, outcome, true);
    }
  }

  private decide(
    { listing, grants }: InventoryContents,
    destroying: boolean,
    formerlyOwned: string[] = [],
  ): ResourceVerdicts {
    const { cluster, owned, graceMinutes, firstSeen = {} } = this.state;
    const now = this.inventory.clock.now();
    const decided = decideResources(listing, {
      cluster,
      destroying,
      owned,
      formerlyOwned,
      graceMinutes,
      firstSeen,
      now,
    });
    return { ...decided, verdicts: [...decided.verdicts, ...grants] };
  }

  private async carryOut(due: Verdict[], outcome: Outcome, destroying: boolean): Promise<Outcome> {
    const gone = keysOf(outcome.deleted);
    const record = async (verdict: Verdict, deletion: Promise<void> | undefined): Promise<void> => {
      try {
        await deletion;
        gone.add(idKey(verdict.id));
        outcome.deleted.push(itemOf(verdict));
      } catch (error) {
        outcome.failed.push({ ...itemOf(verdict), error: messageOf(error) });
      }
    };
    const limit = pLimit(DELETIONS_AT_ONCE);
    for (const kind of RESOURCE_ORDER) {
      const stage = due.filter((verdict) => verdict.kind === kind);
      await Promise.all(stage.map((each) => limit(() => record(each, this.deleteResource(each, gone, destroying)))));
    }
    const grants = due.filter(({ kind }) => kind === "roleAssignment" || kind === "iamMember");
    const revocations = this.inventory.revoke(grants);
    await Promise.all(grants.map((grant, index) => record(grant, revocations[index])));
    return outcome;
  }

  private async deleteResource(verdict: Verdict, gone: Set<string>, destroying: boolean): Promise<void> {
    const holder = verdict.after?.find((id) => !gone.has(idKey(id)));
    if (holder) throw new Error(`It is still attached to ${lastSegment(holder)}.`);
    await this.inventory.deleteResource(verdict, destroying);
  }
}
