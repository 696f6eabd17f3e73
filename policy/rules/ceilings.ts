// Ceilings on a whole stack, with every pool at its `max`.
import type { Field } from "../field";
import { builtInGpus } from "../gpus";
import { type Capacity, capacitiesOf, type Group, plannedCapacity } from "../read/capacity";
import { provisioningLimits } from "../read/gke";
import { PLAN_TYPE } from "../read/plan";
import { type Resource, type Rule, Verdict } from "../rule";
import { listed } from "../text";

interface Share {
  resource: Resource;
  label: string;
  specKey: string;
  amount: number;
}

/** How much one node of a group counts for. */
type Weigh = (group: Group, verdict: Verdict, config: Field) => number;

/** The worst case: the limit that pools share is filled with the nodes that count for most. */
function sharesOf({ groups, room }: Capacity, weigh: (group: Group) => number): Share[] {
  const weighed = groups
    .filter(({ nodes, elastic }) => nodes + elastic > 0)
    .map((group) => ({ group, weight: weigh(group) }));
  let left = room;
  return weighed
    .sort((a, b) => b.weight - a.weight)
    .map(({ group, weight }) => {
      const added = Math.min(Math.max(left, 0), group.elastic);
      left -= added;
      return { ...group, amount: (group.nodes + added) * weight };
    });
}

const totalOf = (shares: Share[]): number => shares.reduce((sum, { amount }) => sum + amount, 0);

function judgeTotal(unit: string, shares: Share[], verdict: Verdict, ceiling: number): void {
  const counted = shares.filter(({ amount }) => amount > 0).sort((a, b) => b.amount - a.amount);
  const [largest] = counted;
  if (!largest || totalOf(counted) <= ceiling) return;
  const parts = listed(counted.map(({ label, amount }) => `${label}: ${amount}`));
  const size =
    largest.amount === Infinity
      ? `${largest.label} has no limit on ${unit}`
      : `the stack can grow to ${totalOf(counted)} ${unit} (${parts})`;
  verdict.report(largest.resource, {
    problem: `${size}, and the ceiling is ${ceiling}`,
    remedy: "Set a lower limit",
    specKey: largest.specKey,
  });
}

function ceiling(unit: "nodes" | "GPUs", weigh: Weigh, settings: Rule["settings"]): Rule {
  const key = unit === "nodes" ? "nodes" : "gpus";
  const judgePlan: Rule["judge"] = (resource, verdict, config) => {
    const max = config.at("max").number();
    if (max === undefined || resource.type !== PLAN_TYPE) return;
    const shares = sharesOf(plannedCapacity(resource), (group) => weigh(group, verdict, config));
    judgeTotal(unit, shares, verdict, max);
  };
  return {
    name: `max-${key}`,
    description: `The stack stays under the organisation's ceiling on ${unit}, however far its autoscalers go.`,
    level: "mandatory",
    settings: { max: { type: "integer", minimum: 0 }, ...settings },
    // A cluster that is too large by itself is stopped at once, even in an update that skipped its preview.
    judge: judgePlan,
    judgeStack(resources, verdict, config) {
      const max = config.at("max").number();
      const alone = new Verdict();
      for (const resource of resources) alone.attempt(() => judgePlan(resource, alone, config));
      if (max === undefined || alone.findings.length > 0) return;
      const shares = capacitiesOf(resources).flatMap(
        (count) => verdict.attempt(() => sharesOf(count(), (group) => weigh(group, verdict, config))) ?? [],
      );
      const provisioned = resources.map((resource) => ({
        resource,
        label: `auto-provisioning in ${resource.name}`,
        specKey: "gke.autoProvisioning",
        amount: verdict.attempt(() => provisioningLimits(resource))?.[key] ?? 0,
      }));
      judgeTotal(unit, [...shares, ...provisioned], verdict, max);
    },
  };
}

const gpusOnANode: Weigh = (group, verdict, config) => {
  const stated = config.at("gpusBySize");
  const gpusOf = (size: string): number | undefined => {
    const key = stated.keys().find((each) => each.toLowerCase() === size.toLowerCase());
    return key === undefined ? builtInGpus(size) : stated.at(key).number();
  };
  const sizes = group.sizes();
  const unlisted = sizes.find((size) => gpusOf(size) === undefined);
  if (sizes.length === 0 || unlisted !== undefined) {
    verdict.report(group.resource, {
      problem: `the GPUs of ${group.label} cannot be counted, since ${unlisted ? `the size ${unlisted} is new to this pack` : "the stack states no size for it"}`,
      remedy: unlisted ? "Add the size to this policy's gpusBySize, or use another" : "State the size",
      specKey: group.specKey.replace(/max$/, "size"),
    });
  }
  // A size with GPUs built in may list the same ones as attached.
  return Math.max(group.attachedGpus(), ...sizes.map((size) => gpusOf(size) ?? 0));
};

export const maxNodes = ceiling("nodes", () => 1, {});

export const maxGpus = ceiling("GPUs", gpusOnANode, {
  gpusBySize: { type: "object", additionalProperties: { type: "integer", minimum: 0 } },
});
