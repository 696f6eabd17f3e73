import type { Store } from "../../cloud/store";
import { checkLabels, find, invalid, type Kind, type Labels, need, oneOf, required } from "../model";
import { linkTo, nameOf, pathOf, projectOf, regionOf, resolve, scopeOf, ZONE, zoneOf, zonesIn } from "../paths";
import { checkOffered } from "../quota";
import { erase } from "../resources";
import { joinSubnet } from "./instance";
import { checkMachine, checkMetadata, type Machine, metadataItems } from "./machine";
import { madeFrom, membersOf, reconcile, rollOut, vacanciesOf } from "./members";
import { queuedIn } from "./resize-request";

export interface Template {
  properties?: Machine;
}

export const template: Kind<Template> = {
  service: "compute",
  paths: ["global/instanceTemplates/*"],
  immutable: ["properties", "description"],
  accept(store, next, { path }) {
    const machine = required(next.properties, "properties");
    checkMachine(store, machine, path);
    for (const nic of machine.networkInterfaces ?? []) {
      if (nic.subnetwork) joinSubnet(store, nic, resolve(nic.subnetwork, path));
    }
  },
};

export interface UpdatePolicy {
  type?: string;
  minimalAction?: string;
  replacementMethod?: string;
  instanceRedistributionType?: string;
  maxSurge?: { fixed?: number; percent?: number };
  maxUnavailable?: { fixed?: number; percent?: number };
}

export interface Group {
  baseInstanceName?: string;
  instanceTemplate?: string;
  versions?: { name?: string; instanceTemplate?: string }[];
  targetSize?: number;
  allInstancesConfig?: { properties?: { labels?: Labels; metadata?: Labels } };
  distributionPolicy?: { zones?: { zone: string }[]; targetShape?: string };
  updatePolicy?: UpdatePolicy;
  instanceLifecyclePolicy?: { defaultActionOnFailure?: string };
  listManagedInstancesResults?: string;
  status?: { isStable: boolean; versionTarget: { isReached: boolean } };
}

const isRegional = (path: string): boolean => scopeOf(path).startsWith("regions/");

export const templateOf = ({ versions, instanceTemplate }: Group, path: string): string =>
  resolve(versions?.[0]?.instanceTemplate ?? instanceTemplate ?? "", path, "global/instanceTemplates");

export function zonesOf({ distributionPolicy }: Group, path: string): string[] {
  if (!isRegional(path)) return [zoneOf(path)];
  return distributionPolicy?.zones?.map(({ zone }) => nameOf(zone)) ?? zonesIn(regionOf(path)).slice(0, 3);
}

function checkUpdatePolicy(
  { updatePolicy: policy = {}, distributionPolicy }: Group,
  zones: number,
  path: string,
): void {
  oneOf(policy.type, ["OPPORTUNISTIC", "PROACTIVE"], "updatePolicy.type");
  oneOf(policy.minimalAction, ["NONE", "REFRESH", "RESTART", "REPLACE"], "updatePolicy.minimalAction");
  const [surge, unavailable] = [policy.maxSurge, policy.maxUnavailable].map(
    (most) => most?.fixed ?? most?.percent ?? zones,
  );
  const isEven = (distributionPolicy?.targetShape ?? "EVEN") === "EVEN";
  const rules: [broken: boolean, why: string][] = [
    [surge === 0 && unavailable === 0, "maxSurge and maxUnavailable cannot both be 0."],
    [
      policy.replacementMethod === "RECREATE" && surge !== 0,
      "maxSurge must be 0 when the replacement method is RECREATE.",
    ],
    [
      [policy.maxSurge?.fixed, policy.maxUnavailable?.fixed].some((fixed) => fixed && fixed < zones),
      "A fixed maxSurge or maxUnavailable has to be either 0 or at least equal to the number of zones.",
    ],
    [
      isRegional(path) && !isEven && policy.instanceRedistributionType !== "NONE",
      "Only the target shape EVEN supports proactive instance redistribution.",
    ],
  ];
  for (const [broken, why] of rules) if (broken) invalid("updatePolicy", policy, why);
}

function checkTemplate(store: Store, next: Group, old: Group | undefined, path: string): void {
  const machine = need<Template>(store, templateOf(next, path)).properties ?? {};
  const refuse = (why: string): never => invalid("instanceTemplate", templateOf(next, path), why);
  const { provisioningModel: model, instanceTerminationAction: action, maxRunDuration } = machine.scheduling ?? {};
  if (maxRunDuration && (action !== "DELETE" || !/^(STANDARD|FLEX_START)$/.test(model ?? "STANDARD")))
    refuse("A time limit in a group needs the termination action DELETE, and the standard or flex-start model.");
  if (model === "FLEX_START" && next.instanceLifecyclePolicy?.defaultActionOnFailure !== "DO_NOTHING")
    refuse("A group of Flex-start VMs must have repairs turned off.");
  if (model === "FLEX_START" && machine.resourcePolicies?.length)
    refuse("Flex-start VMs in a group take no placement policy.");
  if (model === "SPOT" && action === "DELETE") {
    refuse("Spot virtual machines with termination action set to DELETE cannot be used with Managed Instance Groups.");
  }
  const [nic] = machine.networkInterfaces ?? [];
  if (nic?.subnetwork && regionOf(pathOf(nic.subnetwork)) !== regionOf(path))
    refuse("Its subnetwork is in another region.");
  const before = old && find<Template>(store, templateOf(old, path))?.properties?.networkInterfaces?.[0];
  if (before && before.network !== nic?.network)
    refuse("Networks specified in new and old network interfaces must be the same.");
  for (const zone of zonesOf(next, path)) checkOffered(store, machine, zone);
}

export const group: Kind<Group> = {
  service: "compute",
  paths: ["zones/*/instanceGroupManagers/*", "regions/*/instanceGroupManagers/*"],
  immutable: ["distributionPolicy.zones"],
  absorbsFailure: true,
  accept(store, next, { path, old }) {
    const base = required(next.baseInstanceName, "baseInstanceName");
    if (!/^[a-z][-a-z0-9]{0,57}$/.test(base))
      invalid("baseInstanceName", base, "Must be a match of regex '[a-z][-a-z0-9]{0,57}'");
    const size = required(next.targetSize, "targetSize");
    if (!Number.isInteger(size) || size < 0) invalid("targetSize", size, "Must be greater than or equal to 0.");
    const zones = zonesOf(next, path);
    const stray = zones.find((zone) => !ZONE.test(zone) || !zone.startsWith(`${regionOf(path)}-`));
    if (stray) invalid("distributionPolicy.zones", stray, "Must be a zone of the group's region.");
    if (old && old.targetSize !== size && queuedIn(store, path) > 0)
      invalid("targetSize", size, "It cannot change while the group has an accepted resize request.");
    checkUpdatePolicy(next, zones.length, path);
    checkTemplate(store, next, old, path);
    checkLabels(next.allInstancesConfig?.properties?.labels, "allInstancesConfig.properties.labels");
    checkMetadata(metadataItems(next.allInstancesConfig?.properties?.metadata));
    next.instanceTemplate = linkTo(templateOf(next, path));
    next.versions = [{ ...next.versions?.[0], instanceTemplate: next.instanceTemplate }];
    if (isRegional(path) && !old) {
      const links = zones.map((zone) => ({ zone: linkTo(`projects/${projectOf(path)}/zones/${zone}`) }));
      next.distributionPolicy = { targetShape: "EVEN", ...next.distributionPolicy, zones: links };
    }
  },
  settle(store, body, { path, old, failure }) {
    if (old && body.updatePolicy?.type === "PROACTIVE") rollOut(store, path, body, old);
    reconcile(store, path, body, { failure });
  },
  uses: (body, path) => [templateOf(body, path)],
  remains: ({ baseInstanceName }) => ({ baseInstanceName }),
  release(store, remains, path) {
    for (const { id } of membersOf(store, path, remains)) erase(store, id);
  },
  view(store, body, path) {
    const isReached = membersOf(store, path).every(
      (member) => nameOf(madeFrom(member.body) ?? "") === nameOf(templateOf(body, path)),
    );
    const queued = queuedIn(store, path);
    const status = { isStable: vacanciesOf(store, path).length + queued === 0, versionTarget: { isReached } };
    return { status, ...body, ...(queued > 0 && { targetSize: (body.targetSize ?? 0) + queued }) };
  },
};
