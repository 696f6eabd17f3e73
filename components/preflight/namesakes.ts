// Two stacks of one file would share every name, and two heads of one Ray name would share their workers.
import type { Occupant } from "../cloud/occupant";
import { carriesClusterTags, carriesStackId, isMarkedToKeep, isRayWorker } from "../cloud/ownership";
import type { ClusterSpec } from "../spec";
import { rayClusterName } from "../spec/names";
import { CLUSTER_TAG, DISK_TAG, RAY_CLUSTER_TAG, RAY_KIND_TAG, STACK_ID_TAG, UNMARKED_WORKERS_TAG } from "../spec/tags";

export interface Namesakes {
  refusal?: string;
  /** A refusal that applies only to a new stack. One of Muster 0.1 has unmarked nodes of its own, as its state shows. */
  refusalIfNew?: string;
  warnings: string[];
  /** Whether the cloud holds nothing of a cluster with this name and id. */
  isVacant: boolean;
}

const OWN_NAME = "Give this cluster a name or an id of its own";
export const LOST_STATE =
  "If its state is lost, restore that from a backup, or see docs/ownership.md of the pulumi-muster package.";

const isNode = ({ kind, tags }: Occupant): boolean => (kind === "machine" || kind === "group") && !isRayWorker(tags);
const isHead = ({ kind, tags }: Occupant): boolean => kind === "machine" && tags[RAY_KIND_TAG] === "head";

/** What has the cluster's tags, is not marked by another stack, and is not kept for a later cluster. */
function possiblyOwn(spec: ClusterSpec, occupants: Occupant[]): Occupant[] {
  return occupants.filter(
    ({ tags }) =>
      carriesClusterTags(spec, tags) && !isMarkedToKeep(tags) && (!tags[STACK_ID_TAG] || carriesStackId(tags, spec)),
  );
}

/** `declaredParts` are the names of the disks and interfaces that the stack would make. */
export function judgeNamesakes(spec: ClusterSpec, occupants: Occupant[], declaredParts: string[]): Namesakes {
  const declared = new Set(declaredParts);
  // Cleanup would take a released stack's data disk for an orphan, whatever its name.
  const isAtRisk = ({ name, tags }: Occupant): boolean =>
    !isMarkedToKeep(tags) && (declared.has(name) || (DISK_TAG in tags && !tags[STACK_ID_TAG]));
  const inTheWay = occupants.filter(
    (each) => carriesClusterTags(spec, each.tags) && (each.kind !== "part" || isAtRisk(each)),
  );
  const own = new Set(possiblyOwn(spec, inTheWay));
  const hasMarkedNode = [...own].some((each) => isNode(each) && carriesStackId(each.tags, spec));
  const theirs = inTheWay.find((each) => !own.has(each) && each.tags[STACK_ID_TAG] && !carriesStackId(each.tags, spec));
  const unmarked = [...own].find((each) => !each.tags[STACK_ID_TAG] && (isNode(each) || each.kind === "part"));
  const taken = `name: the cluster ${spec.name} with the id ${spec.id} exists already, and`;

  const [refusals, warnings]: [string[], string[]] = [[], []];
  if (theirs) {
    const maker = theirs.tags[STACK_ID_TAG];
    (hasMarkedNode ? warnings : refusals).push(
      `${taken} another stack (${maker}) made its ${theirs.name}. ${OWN_NAME}, or destroy that stack first. ` +
        LOST_STATE,
    );
  }
  const rayTwin = spec.ray && describeRayTwin(spec, occupants);
  if (rayTwin) (own.size > 0 ? warnings : refusals).push(rayTwin);
  const refusalIfNew =
    unmarked && !hasMarkedNode
      ? `${taken} another stack made its ${unmarked.name}. ${OWN_NAME}, or destroy that stack first. ` + LOST_STATE
      : undefined;
  return { refusal: refusals[0], refusalIfNew, warnings, isVacant: inTheWay.length === 0 };
}

function describeRayTwin(spec: ClusterSpec, occupants: Occupant[]): string | undefined {
  const rayName = rayClusterName(spec);
  // After an edit of the id, only its mark tells that the old head is this stack's own.
  const heads = occupants.filter(
    (each) => isHead(each) && !carriesClusterTags(spec, each.tags) && !carriesStackId(each.tags, spec),
  );
  const ofRayUp = heads.find(
    ({ tags, isStopped }) =>
      !tags[CLUSTER_TAG] &&
      !isStopped &&
      [rayName, rayClusterName({ ...spec, rayName: undefined })].includes(tags[RAY_CLUSTER_TAG] ?? ""),
  );
  if (ofRayUp) {
    return (
      `name: \`ray up\` has a live cluster ${ofRayUp.tags[RAY_CLUSTER_TAG]} here, with the head ${ofRayUp.name}, and ` +
      "Muster does not take it over. Run `ray down` before Muster builds this cluster, or give this one another name."
    );
  }
  const twin = heads.find(
    ({ tags, isOutOfRaysSight }) => tags[CLUSTER_TAG] && !isOutOfRaysSight && tags[RAY_CLUSTER_TAG] === rayName,
  );
  return (
    twin &&
    `name: Ray knows both this cluster and its twin with the head ${twin.name} as ${rayName}, so each autoscaler ` +
      "sees, and may terminate, the other's workers. Give one of them another name, which builds it anew."
  );
}

/** The name under which the cluster's nodes run, or else `forNewCluster`. */
export function withRayName<Spec extends ClusterSpec>(spec: Spec, occupants: Occupant[], forNewCluster: string): Spec {
  const named = possiblyOwn(spec, occupants).filter(({ kind, tags }) => kind !== "part" && tags[RAY_CLUSTER_TAG]);
  return { ...spec, rayName: (named.find(isHead) ?? named[0])?.tags[RAY_CLUSTER_TAG] ?? forNewCluster };
}

/**
 * Ray replaces the workers whose launch settings change, and the mark is one of those. So a released stack leaves it
 * out until an update finds none of their workers running.
 */
export function withWorkersSpared<Spec extends ClusterSpec>(spec: Spec, occupants: Occupant[]): Spec {
  const machines = possiblyOwn(spec, occupants).filter(({ kind }) => kind === "machine");
  const launchesUnmarked = machines.some(
    (each) => isHead(each) && (!each.tags[STACK_ID_TAG] || each.tags[UNMARKED_WORKERS_TAG]),
  );
  const hasSuchWorkers = machines.some(({ tags }) => isRayWorker(tags) && !tags[STACK_ID_TAG]);
  if (!spec.head || !launchesUnmarked || !hasSuchWorkers) return spec;
  return { ...spec, head: { ...spec.head, tags: { ...spec.head.tags, [UNMARKED_WORKERS_TAG]: "true" } } };
}

/** The spec from which the settings of Ray's workers are made. */
export function forRayWorkers<Spec extends ClusterSpec>(spec: Spec): Spec {
  return spec.head?.tags[UNMARKED_WORKERS_TAG] ? { ...spec, stackId: undefined } : spec;
}
