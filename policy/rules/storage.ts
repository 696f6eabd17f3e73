import * as ipaddr from "ipaddr.js";
import type { Field } from "../field";
import { isInternet } from "../internet";
import { exportedRanges, publicSetting, shareRules, STORAGE_TYPE, storageKey } from "../read/storage";
import type { Resource, Rule, Verdict } from "../rule";
import { listed, textsOf } from "../text";

export const noPublicStorage: Rule = {
  name: "no-public-storage",
  description: "No bucket or container can be read without signing in.",
  level: "mandatory",
  judge(resource, verdict) {
    const problem = publicSetting(resource);
    const remedy = "Keep it private, and grant roles to those who need it";
    if (problem) verdict.report(resource, { problem, remedy, specKey: storageKey(resource) });
  },
};

function reportOpen(resource: Resource, verdict: Verdict, to: string): void {
  const remedy = "Admit the cluster's subnet alone";
  verdict.report(resource, { problem: `the share is open to ${to}`, remedy, specKey: storageKey(resource) });
}

function beyondTheSubnet(rules: Field, isMusters: boolean): string | undefined {
  if (rules.at("defaultAction").lowerCase() !== "deny") return "all networks";
  if (rules.each("ipRules").length > 0) return "addresses on the internet";
  return isMusters && rules.each("virtualNetworkRules").length > 1 ? "more than one subnet" : undefined;
}

function isWithin(range: string, subnet: string): boolean {
  const cidr = range.includes("/") ? range : `${range}/32`;
  if (![cidr, subnet].every((each) => ipaddr.IPv4.isValidCIDR(each))) return false;
  const [[address, prefix], outer] = [ipaddr.IPv4.parseCIDR(cidr), ipaddr.IPv4.parseCIDR(subnet)];
  return prefix >= outer[1] && address.match(outer);
}

export const noOpenShare: Rule = {
  name: "no-open-share",
  description: "A share admits the cluster's subnet alone: NFS trusts whoever reaches it.",
  level: "mandatory",
  judge(resource, verdict) {
    const [rules, ranges] = [shareRules(resource), exportedRanges(resource)];
    const beyond = rules && beyondTheSubnet(rules, resource.type === STORAGE_TYPE);
    if (beyond) reportOpen(resource, verdict, beyond);
    if (ranges?.length === 0) reportOpen(resource, verdict, "its whole network");
    const texts = textsOf(ranges ?? []);
    if (isInternet(texts, { ipv4: 7, ipv6: 16 })) reportOpen(resource, verdict, listed(texts));
  },
  // Only a subnet that the stack makes can be compared: the range of an existing one is in no resource.
  judgeStack(resources, verdict) {
    verdict.forEach(resources, (share) => {
      const subnets = share.dependencies.filter(({ type }) => type === "gcp:compute/subnetwork:Subnetwork");
      const own = textsOf(subnets.map(({ inputs }) => inputs.at("ipCidrRange")));
      const outside = textsOf(exportedRanges(share) ?? []).filter(
        (range) => !own.some((each) => isWithin(range, each)),
      );
      if (own.length > 0 && outside.length > 0) reportOpen(share, verdict, listed(outside));
    });
  },
};
