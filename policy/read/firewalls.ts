// Firewall rules of both clouds in one shape. Whatever a rule leaves out is read in its widest meaning.
import type { Field } from "../field";
import type { Resource } from "../rule";
import { poolKey } from "./machine";
import { isInCluster } from "./plan";

export interface Opening {
  /** The rule's name, or its place among the resource's inputs. */
  label: string;
  /** Azure only. */
  description?: string;
  /** False for a rule that denies, is switched off, or is for outbound traffic. */
  admits(): boolean;
  protocol: Field;
  /** None means every port. */
  ports: Field[];
  /** Addresses, ranges and service tags. */
  sources: Field[];
  /** Groups, tags and accounts. With neither these nor `sources`, the rule admits everyone. */
  otherSources: Field[];
}

/** True unless a field matches its pattern. Known fields are read first, so that one can settle it without a wait. */
function unless(...conditions: [Field, RegExp][]): () => boolean {
  return () => {
    const knownFirst = conditions.toSorted(([a], [b]) => Number(b.isKnown) - Number(a.isKnown));
    return !knownFirst.some(([field, pattern]) => pattern.test(field.text() ?? ""));
  };
}

const within = (field: Field, ...keys: string[]): Field[] => keys.flatMap((key) => field.each(key));

const labelOf = (rule: Field, ...keys: string[]): string =>
  keys.map((key) => rule.at(key).textIfKnown()).find(Boolean) ?? rule.path;

function azureRule(rule: Field): Opening {
  return {
    label: labelOf(rule, "name", "securityRuleName", "ruleName"),
    description: rule.at("description").textIfKnown(),
    admits: unless([rule.at("direction"), /^outbound$/i], [rule.at("access"), /^deny$/i]),
    protocol: rule.at("protocol"),
    ports: within(rule, "destinationPortRange", "destinationPortRanges"),
    sources: [
      ...within(rule, "sourceAddressPrefix", "sourceAddressPrefixes"),
      ...rule.each("sources", "addressPrefix"),
    ],
    otherSources: within(rule, "sourceApplicationSecurityGroups", "sourceApplicationSecurityGroupIds"),
  };
}

function gcpFirewall(firewall: Field): Opening[] {
  return firewall.each("allows").map((allow) => ({
    label: labelOf(firewall, "name"),
    admits: unless([firewall.at("direction"), /^egress$/i], [firewall.at("disabled"), /^true$/]),
    protocol: allow.at("protocol"),
    ports: allow.each("ports"),
    sources: firewall.each("sourceRanges"),
    otherSources: within(firewall, "sourceTags", "sourceServiceAccounts"),
  }));
}

function gcpPolicyRule(rule: Field): Opening[] {
  const match = rule.at("match");
  // A whole country is no list of known callers, so `srcRegionCodes` narrows nothing here.
  const otherSources = within(match, "srcAddressGroups", "srcFqdns", "srcSecureTags", "srcNetworks");
  const inside = /^(intra_vpc|non_internet|vpc_networks)$/i;
  return match.each("layer4Configs").map((config) => ({
    label: labelOf(rule, "ruleName"),
    admits: unless(
      [rule.at("direction"), /^egress$/i],
      [rule.at("action"), /^(deny|goto_?next)$/i],
      [rule.at("disabled"), /^true$/],
      [match.at("srcNetworkScope"), inside],
      [match.at("srcNetworkContext"), inside],
    ),
    protocol: config.at("ipProtocol"),
    ports: config.each("ports"),
    sources: match.each("srcIpRanges"),
    otherSources,
  }));
}

export function openingsOf({ type, inputs }: Resource): Opening[] {
  if (/^azure(-native)?:network\b.*:NetworkSecurityGroup$/.test(type))
    return inputs.each("securityRules").map(azureRule);
  if (/^azure(-native)?:network\b.*:((Network)?SecurityRule|AdminRule)$/.test(type)) return [azureRule(inputs)];
  if (type === "gcp:compute/firewall:Firewall") return gcpFirewall(inputs);
  if (/^gcp:compute\/.*FirewallPolicyRule$/.test(type)) return gcpPolicyRule(inputs);
  if (/^gcp:compute\/.*FirewallPolicyWithRules$/.test(type)) return inputs.each("rules").flatMap(gcpPolicyRule);
  return [];
}

/** The spec key of a Muster inbound rule. It is the description on Azure, and ends the name on GCP: `pool/gpu/ui`. */
export function inboundKeyOf(resource: Resource, { description }: Opening): string | undefined {
  if (!isInCluster(resource)) return undefined;
  const [, owner, pool, rule] = /-in-(all|head|pool\/(.+))\/(.+?)(?:\.v6)?$/.exec(resource.name) ?? [];
  if (owner === undefined) return description;
  return `${pool === undefined ? owner.replace("all", "access") : poolKey(pool)}.inbound.${rule}`;
}
