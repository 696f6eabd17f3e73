// What `scale` and `remove` share.
import { messageOf } from "../../components/cloud/errors";
import { sameId } from "../../components/cloud/ids";
import { namesOf } from "../../components/cloud/wording";
import { type Change, ClusterOperations } from "../../components/operations";
import { formatPath } from "../../components/spec/findings";
import { asJson, askForYes } from "../output";
import { NO_CLUSTER, pulumi, type StackOptions, stackResources } from "../stack";
import { ConfigCounts } from "./config-counts";
import type { ChangeFlags } from "./flags";
import { openStack } from "./open";

export type Request = { pool: string; size: number } | { nodes: string[] };

function describe({ pool, nodes, group, setsCount }: Change, isMade: boolean): string {
  const [deleted, resized, set] = isMade
    ? ["Deleted", "Resized", "Set"]
    : ["Would delete", "Would resize", "Would set"];
  const sizes = group && (group.from === group.to ? undefined : `from ${group.from} to ${group.to}`);
  return [
    nodes.length > 0 && `${deleted} ${namesOf(nodes).join(", ")}.`,
    group && (sizes ? `${resized} the pool ${pool} ${sizes}.` : `The pool ${pool} stays at ${group.to}.`),
    setsCount && `${set} ${formatPath(["pools", pool, "count"])}=${group?.to} in the stack's config.`,
    nodes.some(({ owner }) => owner === "ray") && "Ray's autoscaler launches another worker when it needs one.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** With the old size in the state, the new count would preview as a change, and the old one as none. */
export async function refreshGroup(groupId: string, stack: StackOptions): Promise<void> {
  try {
    const urn = (await stackResources(stack)).find(({ id }) => sameId(id, groupId))?.urn;
    if (urn === undefined) throw new Error("its scale set is not in the state");
    await pulumi(["refresh", "--yes", "--skip-preview", "--target", urn], stack);
  } catch (error) {
    console.error(
      `muster: the stack's state has the pool's old size; run \`pulumi refresh\`. The cause: ${messageOf(error)}`,
    );
  }
}

export async function runChange(request: Request, flags: ChangeFlags): Promise<void> {
  const { config, deployed, options } = await openStack(flags);
  if (!deployed) throw new Error(NO_CLUSTER);
  const counts = new ConfigCounts(config, deployed, flags);
  const cluster = new ClusterOperations(deployed, { ...options, counts });
  const change = await ("nodes" in request
    ? cluster.planRemoval(request.nodes)
    : cluster.planScale(request.pool, request.size));
  const isMade = flags.yes === true;
  if (isMade) console.error(`muster: changing the pool ${change.pool}. The cloud may take some minutes.`);
  try {
    if (isMade) await cluster.apply(change);
  } finally {
    if (isMade && change.group && (counts.written || !change.setsCount)) await refreshGroup(change.group.id, flags);
  }

  const { pool, nodes, group, setsCount } = change;
  const json = {
    dryRun: !isMade,
    pool,
    from: group?.from,
    to: group?.to,
    removed: namesOf(nodes),
    setsCount,
  };
  console.log(flags.json ? asJson(json) : describe(change, isMade));
  if (!isMade) askForYes();
  else if (setsCount && "rayAddress" in deployed) {
    console.error("muster: run `pulumi up` to give Ray's autoscaler its new limits.");
  }
}
