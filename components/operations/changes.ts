// Decides whether a change may be made, and then makes it so that the cloud and the configuration agree.
import { rethrowClassed } from "../cloud/error-classes";
import { messageOf } from "../cloud/errors";
import {
  type CloudOperations,
  type ClusterNode,
  type ClusterRecord,
  OperationRefused,
  type PoolRecord,
} from "../cloud/operations";
import { ID_TAG } from "../spec/tags";

/** Where the `count` of a pool that Pulumi sizes is written down. */
export interface CountKeeper {
  /** Throws `OperationRefused` where the pool may not have this count. Default: the `max` in the outputs decides. */
  check?(pool: string, count: number): Promise<void>;
  write(pool: string, count: number): Promise<void>;
  /** Undoes all writes. */
  restore(pool: string): Promise<void>;
}

export interface Change {
  pool: string;
  /** The nodes to delete. It is empty for a resize, in which the cloud chooses. */
  nodes: ClusterNode[];
  /** Absent when all the nodes are Ray's. */
  group?: { id: string; from: number; to: number };
  /** Whether the pool's `count` changes with it. */
  setsCount: boolean;
}

export interface ChangeContext {
  cluster: ClusterRecord;
  cloud: CloudOperations;
  counts?: CountKeeper;
}

function refuse(message: string): never {
  throw new OperationRefused(message);
}

function poolNamed({ pools }: ClusterRecord, name: string): PoolRecord {
  const pool = Object.hasOwn(pools, name) ? pools[name] : undefined;
  const names = Object.keys(pools).join(", ");
  return (
    pool ?? refuse(`The cluster has no pool "${name}". ${names ? `Its pools are: ${names}.` : "It has no pools."}`)
  );
}

async function groupOf({ cluster, cloud }: ChangeContext, name: string): Promise<{ id: string; from: number }> {
  if (cluster.gkeClusterId) {
    refuse(
      "GKE sizes this cluster's pools, and drains a node before it goes. Set count and max in the spec, and run `pulumi up`.",
    );
  }
  const { kind, tpu, flexStart, groupId: id } = poolNamed(cluster, name);
  const instead = "Set its count in the spec, and run `pulumi up`";
  if (tpu) refuse(`Ray launches the TPU VMs of the pool ${name}. ${instead}.`);
  if (flexStart)
    refuse(`The pool ${name} is one flex-start request. ${instead}, which gives up all its nodes and asks anew.`);
  if (kind === "vms") {
    refuse(`The pool ${name} is of single VMs, which are in Pulumi's state. ${instead}; the highest numbers go first.`);
  }
  const from = id === undefined ? undefined : await cloud.groupSize(id);
  if (id !== undefined && from !== undefined) return { id, from };
  return refuse(`The pool ${name} has no scale set in the cloud. ${instead}.`);
}

/** Refuses a size that the pool may not have. Returns whether the pool's `count` must change with it. */
async function checkSize({ cluster, counts }: ChangeContext, name: string, from: number, to: number): Promise<boolean> {
  const { sizedBy, max } = poolNamed(cluster, name);
  if (to > max && to > from && (sizedBy === "external" || !counts?.check)) {
    refuse(`${to} is over the max of the pool ${name}, which is ${max}. Raise max first.`);
  }
  if (sizedBy === "external") return false;
  if (!counts) {
    refuse(
      `Pulumi sizes the pool ${name}, and would undo this. Give the option \`counts\`, or set sizedBy to external.`,
    );
  }
  await counts.check?.(name, to);
  return true;
}

export async function planScale(context: ChangeContext, pool: string, size: number): Promise<Change> {
  if (!Number.isSafeInteger(size) || size < 0)
    refuse(`A pool cannot have ${size} nodes. Use a whole number, 0 or more.`);
  const group = { ...(await groupOf(context, pool)), to: size };
  // A size that the user names must be within max, even on the way down.
  return { pool, nodes: [], group, setsCount: await checkSize(context, pool, 0, size) };
}

function onlyPool(nodes: ClusterNode[]): string {
  const head = nodes.find(({ pool }) => pool === null);
  if (head) refuse(`${head.name} is the head, which only \`pulumi destroy\` removes.`);
  const [pool, ...others] = new Set(nodes.map((node) => node.pool ?? ""));
  if (others.length > 0)
    refuse(`The nodes are of different pools (${[pool, ...others].join(", ")}). Take one at a time.`);
  return pool ?? refuse("Name at least one node.");
}

export async function planRemoval(context: ChangeContext, named: ClusterNode[]): Promise<Change> {
  const nodes = [...new Set(named)];
  const pool = onlyPool(nodes);
  const unproven = nodes.find(({ owner, tags }) => owner === "ray" && !(ID_TAG in tags));
  if (unproven) {
    refuse(
      `${unproven.name} lacks this cluster's tags, and may belong to one that \`ray up\` made. Delete it by hand.`,
    );
  }
  const fixed = nodes.filter(({ owner }) => owner === "pulumi");
  if (fixed.length === 0) return { pool, nodes, setsCount: false };
  const { id, from } = await groupOf(context, pool);
  const outsider = fixed.find(({ groupId }) => groupId?.toLowerCase() !== id.toLowerCase());
  if (outsider) refuse(`${outsider.name} has the pool's tags, but is not in its scale set. Delete it by hand.`);
  // The group's size has dropped already for a node that is on its way out.
  const to = Math.max(0, from - fixed.filter(({ state }) => state !== "deleting").length);
  return { pool, nodes, group: { id, from, to }, setsCount: await checkSize(context, pool, from, to) };
}

async function changeGroup(
  cloud: CloudOperations,
  { nodes }: Change,
  group: NonNullable<Change["group"]>,
): Promise<void> {
  const members = nodes.filter(({ owner, state }) => owner === "pulumi" && state !== "deleting");
  if (members.length > 0) await cloud.deleteMembers(group.id, members);
  else if (nodes.length === 0 && group.to !== group.from) await cloud.resize(group.id, group.to);
}

/**
 * The count is written first, since that is the step that can be undone. A cloud can fail and still change the size,
 * so the count then follows whatever size the group has.
 */
async function changeGroupAndCount(
  { cloud, counts }: Required<ChangeContext>,
  change: Change,
  group: NonNullable<Change["group"]>,
): Promise<void> {
  await counts.write(change.pool, group.to);
  try {
    await changeGroup(cloud, change, group).catch(rethrowClassed);
  } catch (error) {
    const size = await cloud.groupSize(group.id).catch(() => undefined);
    if (size === group.from) await counts.restore(change.pool);
    else if (size !== undefined && size !== group.to) await counts.write(change.pool, size);
    const outcome =
      size === undefined
        ? `The pool's count is now ${group.to}, but its size is unknown: compare them with \`muster status\`.`
        : size === group.from
          ? "The pool's size and count are as they were."
          : `The pool's size and count are now ${size}.`;
    if (error instanceof Error) error.message += `\n${outcome}`;
    throw error;
  }
}

export async function applyChange({ cluster, cloud, counts }: ChangeContext, change: Change): Promise<void> {
  const { group, nodes, setsCount } = change;
  if (group && setsCount && counts) await changeGroupAndCount({ cluster, cloud, counts }, change, group);
  else if (group) await changeGroup(cloud, change, group);
  const results = await Promise.allSettled(
    nodes.filter(({ owner }) => owner === "ray").map((node) => cloud.deleteMachine(node)),
  );
  const failures = results.flatMap((result) => (result.status === "rejected" ? [result.reason as unknown] : []));
  if (failures.length > 1) throw new AggregateError(failures, failures.map(messageOf).join("\n"));
  if (failures.length === 1) throw failures[0];
}
