// A step names the cloud's properties. This finds the changed settings that can lie behind it.
import { KEY_PART } from "../../components/spec/findings";
import { settingsAlong } from "../../components/spec/schema/lookup";
import { type Effect, effectOf, type NodeKind, type Platform } from "../../components/spec/schema/setting";
import { GKE_CLUSTER_TYPE, NODE_POOL_TYPE } from "../../policy/read/gke";
import { type Disruption, isSingleMachine } from "./disruptions";
import type { ChangedSetting, PlanChange } from "./plans";
import type { Step } from "./preview";

const EFFECTS: Record<Disruption, Effect[]> = {
  replaced: ["replaces", "replacesCluster"],
  deleted: ["deletes"],
  rebooted: ["reboots"],
};

/** A new size reboots a node, unless the cloud cannot make that change in place. */
const SIZE_PROPERTY = /^(hardwareProfile|sku|machineType)\b/;

function platformOf({ type }: Step): Platform {
  if (type === NODE_POOL_TYPE || type === GKE_CLUSTER_TYPE) return "gke";
  return type.startsWith("gcp:") ? "gcp" : "azure";
}

/** A key that comes or goes can also stand for what holds it, as a disk's size does for a new disk. */
function effectsOf({ key, before, after }: ChangedSetting, platform: Platform, kind: NodeKind): Effect[] {
  const settings = settingsAlong(key.match(KEY_PART) ?? []);
  const edited = before === undefined || after === undefined ? settings : settings.slice(-1);
  return edited.map((setting) => effectOf(setting, platform, kind));
}

/** `ownerKey` is `head` or a pool's key in the spec. */
export function causesOf(step: Step, disruption: Disruption, plan?: PlanChange, ownerKey?: string): ChangedSetting[] {
  const isRemoved = !plan?.after?.nodes.some(({ key }) => key === ownerKey);
  const candidates = (plan?.settings ?? []).filter(({ key }) =>
    /^(head|pools)\b/.test(key) ? !isRemoved && key.startsWith(`${ownerKey}.`) : true,
  );
  const having = (effects: Effect[], kind: NodeKind): ChangedSetting[] =>
    candidates.filter((setting) => effectsOf(setting, platformOf(step), kind).some((each) => effects.includes(each)));

  if (step.type === GKE_CLUSTER_TYPE) return having(["replacesCluster"], "group");
  const isResized = step.change === "replace" && step.properties.some((property) => SIZE_PROPERTY.test(property));
  const size = isRemoved || isResized ? (plan?.settings ?? []).filter(({ key }) => key === `${ownerKey}.size`) : [];
  const causes = [...new Set([...size, ...having(EFFECTS[disruption], isSingleMachine(step) ? "single" : "group")])];
  // Nothing found. A single machine that cannot stop (a TPU, or one with local SSDs) is replaced for the same settings
  // as a group's nodes, and a GKE pool loses nodes over `zones`, which the schema lists as replacing them.
  return causes.length > 0 || disruption === "rebooted" ? causes : having(["replaces"], "group");
}
