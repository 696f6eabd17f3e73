// What the cleanup resources keep in a stack's state. `destroy` and `muster sweep` work from this alone.
import type { Cloud } from "../spec/types";
import type { ClusterMarks, Sightings, CleanupItem } from "./inventory";

/** Raise this when older code would misread a state, and keep reading the older formats. */
export const STATE_FORMAT = 1;

export const CLEANUP_TYPE = "pulumi-nodejs:dynamic/muster:Cleanup";

/** What the engine sends for a value that a preview cannot know. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export interface CommonState {
  format: number;
  cluster: ClusterMarks;
  /** The id of the resource group, or the project. */
  scope: string;
  /** The provider's sign-in settings, as JSON and always a secret. Never a token that Muster fetched. */
  signIn?: string;
  /** Whether they are those of a provider that the program passed, and not the stack's config. */
  explicitProvider?: boolean;
  __provider?: string;
}

/** Where the cluster is and which disks it has, by which an edit is judged. */
export interface PlacementState extends CommonState {
  cloud: Cloud;
  region?: string;
  /** `organization/project/stack`. Only `EditGuard` has it. */
  stack?: string;
  /** Azure: the one that the spec or the provider names now. */
  subscriptionId?: string;
  /** The names of the network interfaces, public addresses and disks that the stack declares. */
  owned: string[];
  /** Those of its disks that Pulumi leaves when they go out of the stack. A released state does not say. */
  keptDisks?: string[];
  /** Azure: the resource group of each data disk that moves with its node, by name. Only `EditGuard` has it. */
  diskGroups?: Record<string, string>;
  /** Set on a cloud that cannot change a running head's key itself. `id` is the public key, or "generated". */
  adminKey?: { id: string; hasPrevious: boolean };
}

/** What the program found where the cluster is to go. It matters only on a stack's first update. */
export interface Arrival {
  refusal?: string;
  isVacant?: boolean;
}

/** Each cloud adds keys of its own. */
export interface CleanupState extends PlacementState {
  enabled: boolean;
  graceMinutes: number;
  /** False where someone else makes the cluster's grants. They are then not cleanup's to judge. */
  managesGrants: boolean;
  /** Whether the roles that others gave to the cluster's accounts go. */
  removesOtherGrants?: boolean;
  subnetId: string;
  /** Never stored. */
  arrival?: Arrival;

  // The provider's `check` fills in the keys below.
  /** What this run deletes. */
  due?: CleanupItem[];
  /** Counts the runs that had something due, so that each differs from the one before. */
  round?: number;
  firstSeen?: Sightings;
  /** The principal ids or e-mails that the cluster's own identities have had. */
  remembered?: string[];
}

/** What differs by cloud when one state follows another. Both are of the same cloud. */
export interface CleanupRules<State extends CleanupState = CleanupState> {
  /** The principal ids or e-mails of the identities that the stack makes. */
  identities(state: State): string[];
  /** Why the update must not go on, with the remedy. */
  objection?(olds: State, news: State): string | undefined;
  /** The cloud's own inputs that make the cluster leave its network. */
  leftBehind?(olds: State, news: State): string[];
  /** The cloud's own part of what earlier runs have learnt. `past` is absent for a new cluster. */
  carryOver?(past: State | undefined, news: State): Partial<State>;
  /** What only this run knows, from the state before it. It is not stored. */
  forThisRun?(olds: State, news: State): Partial<State>;
}

export function checkFormat({ format }: Pick<CommonState, "format">): void {
  if (format === STATE_FORMAT) return;
  throw new Error(
    `This stack's cleanup state has format ${format}, and this version of Muster reads ${STATE_FORMAT}. ` +
      "Install the version that last deployed the stack, or a later one.",
  );
}

export function known(values: string[] | typeof UNKNOWN): string[] {
  return values === UNKNOWN ? [] : values.filter((value) => value !== UNKNOWN);
}

/** Equal for two states that are about the same cluster in the same place. */
export function clusterKey({ cluster, scope }: CommonState): string {
  return JSON.stringify([cluster.name, cluster.id, scope.toLowerCase()]);
}
