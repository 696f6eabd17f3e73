// Changes to who can get in: firewall rules, public addresses, keys and roles, read from the resources themselves.
import { BUILT_IN_ROLES } from "../../components/spec/azure/roles";
import type { Tree } from "../../components/spec/tree";
import { Field } from "../../policy/field";
import { inboundKeyOf, openingsOf } from "../../policy/read/firewalls";
import { controlPlaneCallers } from "../../policy/read/gke";
import { isAzureGrant, isGcpGrant } from "../../policy/read/grants";
import { machinesOf } from "../../policy/read/machines";
import { type Resource, Verdict } from "../../policy/rule";
import { lastPart } from "../../policy/text";
import { joined, type Line, line, type Section, words } from "./markdown";
import { describeSetting, type PlanChange } from "./plans";
import type { Step } from "./preview";

const LOGIN_SETTING =
  /^access\.(user|privateKeyFile|publicKeyFile|previousKeyFile|proxyCommand)$|^ray\.tokenAuth$|^identity\.existing$|^network\.securityGroup$/;

export function resourceOf({ urn, name, type }: Step, inputs: Tree): Resource {
  return { urn, name, type, inputs: Field.of(inputs), provider: Field.of(undefined) };
}

const shown = (field: Field, absent = "any"): string => (field.isKnown ? (field.text() ?? absent) : "(not known yet)");

const firstOf = (inputs: Field, ...keys: string[]): string | undefined =>
  keys.map((key) => inputs.at(key).textIfKnown()).find(Boolean);

function openings(resource: Resource): Line[] {
  return openingsOf(resource)
    .filter((opening) => new Verdict().attempt(opening.admits) !== false)
    .flatMap((opening) => {
      const { protocol, ports, sources, otherSources } = opening;
      const [owner = "access"] = inboundKeyOf(resource, opening)?.split(".inbound") ?? [];
      const target = owner === "access" ? words("") : line` to ${owner}`;
      const callers = [...sources, ...otherSources].map((source) => shown(source, "a group of machines"));
      const kind = shown(protocol).toLowerCase();
      return (ports.length > 0 ? ports.map((port) => shown(port)) : ["any"]).flatMap((port) =>
        (callers.length > 0 ? callers : ["*"]).map((caller) => line`port ${port} (${kind}) from ${caller}${target}`),
      );
    });
}

function grants(resource: Resource): Line[] {
  const { inputs, name } = resource;
  if (isAzureGrant(resource)) {
    const id = lastPart(firstOf(inputs, "roleDefinitionName") ?? shown(inputs.at("roleDefinitionId")));
    const role = Object.entries(BUILT_IN_ROLES).find(([, guid]) => guid === id.toLowerCase())?.[0] ?? id;
    // A principal's id says nothing to a reviewer, and the grant's name says whose it is.
    return [line`role ${role} on ${shown(inputs.at("scope"))} (${name})`];
  }
  if (!isGcpGrant(resource)) return [];
  const target = firstOf(inputs, "serviceAccountId", "bucket", "folder", "orgId", "project") ?? name;
  if (resource.type.endsWith("Policy")) return [line`the whole IAM policy of ${target}`];
  const members = [...inputs.each("member"), ...inputs.each("members")];
  return members.map((member) => line`role ${shown(inputs.at("role"))} on ${lastPart(target)} for ${shown(member)}`);
}

function publicAddresses(resource: Resource): Line[] {
  const check = new Verdict();
  const machines = check.attempt(() => machinesOf(resource)) ?? [];
  return machines
    .filter((machine) => check.attempt(() => machine.publicAddress?.()))
    .map(({ specKey }) => specKey("").replace(/\.$/, ""))
    .map((owner) => line`a public address for ${owner === "pools.<name>" ? resource.name : owner}`);
}

function controlPlane(resource: Resource): Line[] {
  const callers = new Verdict().attempt(() => controlPlaneCallers(resource)) ?? ["(not known yet)"];
  return callers.map((caller) => line`the control plane of ${resource.name} from ${caller}`);
}

/** By their content, so that a rule which only moves, or a resource that is made again, is no change. */
function accessLines(steps: Step[], side: "before" | "after"): Map<string, Line> {
  const resources = steps.flatMap((step) => (step[side] ? [resourceOf(step, step[side])] : []));
  const ways = [openings, controlPlane, publicAddresses, grants].flatMap((read) => resources.flatMap(read));
  return new Map(ways.map((way) => [JSON.stringify(way), way]));
}

function keyChanges(steps: Step[]): Line[] {
  const loginKeys = (step: Step, inputs?: Tree): string | undefined =>
    new Verdict().attempt(() =>
      machinesOf(resourceOf(step, inputs ?? {}))
        .flatMap((machine) => machine.loginKeys ?? [])
        .map((key) => shown(key))
        .join(),
    );
  const rekeyed = steps.filter(
    (step) => step.before && step.after && loginKeys(step, step.before) !== loginKeys(step, step.after),
  );
  return rekeyed.length > 0
    ? [line`Changed: the SSH keys that log in to ${joined(rekeyed.map(({ name }) => name))}`]
    : [];
}

/** Each colleague's rights, and the digest of their key. */
function peopleIn(plan: PlanChange["after"]): Map<string, { may: string; key?: string }> {
  const settings = plan?.settings ?? {};
  const found = Object.entries(settings).flatMap(([key, may]) => {
    const [, owner, plain, quoted = ""] = /^(access\.people(?:\.(.+)|\["(.+)"\]))\.may$/.exec(key) ?? [];
    return owner ? [[plain ?? quoted, { may, key: settings[`${owner}.key`] }] as const] : [];
  });
  return new Map(found);
}

function peopleChanges(plan: PlanChange): Line[] {
  const [before, after] = [peopleIn(plan.before), peopleIn(plan.after)];
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((name) => {
    const [old, now] = [before.get(name), after.get(name)];
    if (!old || !now) return [now ? line`**Added:** ${name} (${now.may})` : line`Removed: ${name} (${old?.may ?? ""})`];
    return [
      ...(old.may === now.may ? [] : [line`**Changed:** ${name} (${old.may} → ${now.may})`]),
      ...(old.key === now.key ? [] : [line`**Changed:** the key of ${name}`]),
    ];
  });
}

export function accessSection(steps: Step[], plans: PlanChange[]): Section {
  const [before, after] = [accessLines(steps, "before"), accessLines(steps, "after")];
  const only = (these: Map<string, Line>, others: Map<string, Line>): Line[] =>
    [...these].filter(([id]) => !others.has(id)).map(([, way]) => way);
  const settings = plans.flatMap((plan) => plan.settings).filter(({ key }) => LOGIN_SETTING.test(key));
  const rows = [
    ...plans.flatMap(peopleChanges),
    ...only(after, before).map((way) => line`**Added:** ${way}`),
    ...keyChanges(steps.filter(({ change }) => change !== "same")),
    ...settings.map((setting) => line`Changed: ${describeSetting(setting)}`),
    ...only(before, after).map((way) => line`Removed: ${way}`),
  ];
  return { title: "Who can get in", lead: rows.length === 0 ? words("No change.") : undefined, rows };
}
