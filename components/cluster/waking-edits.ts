// Why an update must wait until a stopped cluster runs. A machine that a cloud makes, remakes or reboots ends up running.
import type { ClusterNode } from "../cloud/operations";
import { nameSome } from "../cloud/wording";
import { headOf } from "../operations/power-state";
import { formatPath, KEY_PART } from "../spec/findings";
import { fixedCount, sortedEntries } from "../spec/node-groups";
import { settingsAlong } from "../spec/schema/lookup";
import { type Effect, effectOf, type NodeKind } from "../spec/schema/setting";
import type { ClusterSpec } from "../spec/types";
import type { LastRun } from "./last-run";
import { flatSettings } from "./plan-settings";

const HARMLESS: Effect[] = ["refused", "unused", "none", "updates"];

function kindsUnder({ pools }: ClusterSpec, key: string): NodeKind[] {
  const [, pool] = Object.entries(pools).find(([name]) => key.startsWith(`${formatPath(["pools", name])}.`)) ?? [];
  return key.startsWith("head.") || pool?.kind === "vms" ? ["single"] : ["single", "group"];
}

function wakingKeys(spec: ClusterSpec, before: LastRun["settings"]): string[] {
  const after = flatSettings(spec);
  return Object.keys({ ...before, ...after }).filter((key) => {
    if (before[key] === after[key]) return false;
    const along = settingsAlong(key.match(KEY_PART) ?? []);
    // An added or removed key also counts as an edit of its parent: a disk's new size key means a new disk.
    const settings = key in before && key in after ? along.slice(-1) : along;
    const effects = settings.flatMap((each) => kindsUnder(spec, key).map((kind) => effectOf(each, spec.cloud, kind)));
    return effects.some((effect) => !HARMLESS.includes(effect));
  });
}

/** What a refresh would find gone, and the update then make. */
function lacking(spec: ClusterSpec, nodes: ClusterNode[]): string[] {
  const short = sortedEntries(spec.pools).filter(([name, pool]) => {
    const present = nodes.filter((node) => node.pool === name && node.owner === "pulumi");
    return pool.sizedBy === "pulumi" && present.length < fixedCount(pool);
  });
  return [...(spec.head && !headOf(nodes) ? ["its head"] : []), ...short.map(([name]) => `nodes of the pool ${name}`)];
}

/** The end of a sentence that starts "The cluster is stopped, and". */
export function objectionWhileStopped(spec: ClusterSpec, nodes: ClusterNode[], last?: LastRun): string | undefined {
  if (!last) return "`pulumi stack export --show-secrets` does not give its state, to tell whether this would wake it";
  const [keys, gone] = [wakingKeys(spec, last.settings), lacking(spec, nodes)];
  if (keys.length > 0) return `the edit of ${nameSome(keys)} needs it running`;
  if (gone.length > 0) return `lacks ${nameSome(gone)}, which an update could make`;
  return last.isComplete ? undefined : "its last update did not end well, so this one could make machines";
}
