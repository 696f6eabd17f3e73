import { canonicalRange, isIpv6, prefixLength } from "../addresses";
import { type Report, show } from "../findings";
import { canHaveNodes, isPool, nodeGroups } from "../node-groups";
import type { ClusterSpec, Settings } from "../types";

// Azure keeps five addresses of each subnet, and GCP four.
const RESERVED_ADDRESSES = 5;

function checkAddressRange(spec: ClusterSpec, report: Report): void {
  const path = ["network", "addressRange"];
  const range = spec.network.addressRange;
  if (isIpv6(range) || prefixLength(range) < 8 || prefixLength(range) > 29) {
    return report.error(path, `got ${show(range)}; use an IPv4 range from /8 to /29, such as 10.0.0.0/16`);
  }
  if (canonicalRange(range) !== range) return report.error(path, `got ${show(range)}; use ${canonicalRange(range)}`);

  const room = 2 ** (32 - prefixLength(range)) - RESERVED_ADDRESSES;
  const addressesAt = (limit: "count" | "max"): number =>
    nodeGroups(spec).reduce((sum, { node }) => sum + (isPool(node) ? node[limit] : 1) * (1 + node.podAddresses), 0);
  const shortOf = (needed: number): string => `${range} has ${room} addresses for ${needed}; use a wider range`;
  if (addressesAt("count") > room) report.error(path, shortOf(addressesAt("count")));
  else if (addressesAt("max") > room) report.warn(path, `${shortOf(addressesAt("max"))} to let pools reach their max`);
}

export function checkNetwork(spec: ClusterSpec, written: Settings, report: Report): void {
  const hasPrivateNodes = nodeGroups(spec).some(({ node }) => canHaveNodes(node) && !node.publicIp);
  if (spec.network.subnet === undefined) {
    checkAddressRange(spec, report);
    if (hasPrivateNodes && !spec.network.nat) {
      report.warn(["network", "nat"], "is off, so nodes with no public address need a route of yours to the internet");
    }
    return;
  }
  if (written.network.addressRange !== undefined) {
    report.warn(["network", "addressRange"], "has no effect, since network.subnet names an existing subnet");
  }
  if (spec.network.nat) {
    report.error(
      ["network", "nat"],
      "Muster never changes an existing subnet; remove this, and add a NAT to it yourself",
    );
  }
}
