// How many nodes a stack can come to, with every autoscaler at its limit.
import type { Field } from "../field";
import type { Resource, StackResource } from "../rule";
import { lastPart, textsOf } from "../text";
import { largest, type Machine } from "./machine";
import { machinesOf } from "./machines";
import { PLAN_TYPE } from "./plan";

export interface Group {
  resource: Resource;
  label: string;
  specKey: string;
  /** Nodes that no shared limit holds back. */
  nodes: number;
  /** Nodes that Ray may add, under a limit that the cluster's pools share. */
  elastic: number;
  sizes(): string[];
  attachedGpus(): number;
}

/** The nodes of one cluster, or of one resource outside any. */
export interface Capacity {
  groups: Group[];
  /** The most elastic nodes of all its groups together. */
  room: number;
}

export function plannedCapacity(plan: Resource): Capacity {
  const groups = plan.inputs.each("nodes").map((nodes): Group => {
    const key = nodes.at("key").text() ?? "";
    const elastic = largest(nodes.at("launchedByRay"));
    const sizes = [nodes.at("size"), ...nodes.each("fallbackSizes"), nodes.at("overrides", "size")];
    return {
      resource: plan,
      label: key,
      specKey: key === "head" ? "head.size" : `${key}.max`,
      nodes: largest(nodes.at("max")) - elastic,
      elastic,
      sizes: () => textsOf(sizes).map(lastPart),
      attachedGpus: () => largest(nodes.at("attachedGpus"), nodes.at("overrides", "gpus")),
    };
  });
  const fixedWorkers = groups.reduce((sum, { label, nodes }) => sum + (label === "head" ? 0 : nodes), 0);
  return { groups, room: largest(plan.inputs.at("maxWorkers")) - fixedWorkers };
}

function autoscalerLimits({ type, inputs }: Resource): Field[] {
  if (/^gcp:compute\/.*Autoscaler$/.test(type)) return [inputs.at("autoscalingPolicy", "maxReplicas")];
  return /^azure.*:AutoscaleSetting$/.test(type) ? inputs.each("profiles", "capacity", "maximum") : [];
}

const makesNodes = (resource: Resource): boolean => machinesOf(resource).some((machine) => machine.most);

function groupOf(resource: StackResource, machine: Machine, nodes: number): Group {
  const templates = resource.dependencies.filter(({ type }) => type.endsWith("InstanceTemplate")).flatMap(machinesOf);
  const descriptions = [machine, ...templates];
  return {
    resource,
    label: resource.name,
    specKey: machine.specKey("max"),
    nodes,
    elastic: 0,
    sizes: () => descriptions.flatMap((each) => each.sizes?.() ?? []),
    attachedGpus: () => Math.max(...descriptions.map((each) => each.attachedGpus?.() ?? 0)),
  };
}

function declaredGroups(resource: StackResource, autoscalers: StackResource[]): Group[] {
  if (autoscalers.includes(resource)) {
    if (resource.dependencies.some(makesNodes)) return [];
    // It scales something that another stack declares.
    return [groupOf(resource, { specKey: () => "pools.<name>.max" }, largest(...autoscalerLimits(resource)))];
  }
  const limits = autoscalers.filter(({ dependencies }) => dependencies.includes(resource)).flatMap(autoscalerLimits);
  return machinesOf(resource).flatMap((machine) =>
    machine.most ? [groupOf(resource, machine, Math.max(machine.most(), largest(...limits)))] : [],
  );
}

/** One function for each cluster and each other resource, since some can be counted while others wait for a value. */
export function capacitiesOf(resources: StackResource[]): (() => Capacity)[] {
  const plans = resources.filter(({ type }) => type === PLAN_TYPE);
  const clusters = new Set(plans.map(({ parent }) => parent).filter((parent) => parent?.type.startsWith("muster:")));
  const isPlanned = ({ parent }: StackResource): boolean => !!parent && (clusters.has(parent) || isPlanned(parent));
  const autoscalers = resources.filter((resource) => autoscalerLimits(resource).length > 0);
  return [
    ...plans.map((plan) => () => plannedCapacity(plan)),
    ...resources
      .filter((resource) => resource.type !== PLAN_TYPE && !isPlanned(resource))
      .map((resource) => () => ({ groups: declaredGroups(resource, autoscalers), room: 0 })),
  ];
}
