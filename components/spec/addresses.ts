import ipaddr from "ipaddr.js";

export interface PortRange {
  first: number;
  last: number;
}

/** An address alone stands for the range of that one address. */
export function toCidr(range: string): string {
  if (range.includes("/")) return range;
  return `${range}/${isIpv6(range) ? 128 : 32}`;
}

export function isIpv6(range: string): boolean {
  return range.includes(":");
}

export function isAddressRange(range: string): boolean {
  const cidr = toCidr(range);
  return ipaddr.IPv4.isValidCIDRFourPartDecimal(cidr) || ipaddr.IPv6.isValidCIDR(cidr);
}

/** The range with its host bits cleared, which is the only spelling that the clouds accept. */
export function canonicalRange(range: string): string {
  const cidr = toCidr(range);
  const family = isIpv6(cidr) ? ipaddr.IPv6 : ipaddr.IPv4;
  return `${family.networkAddressFromCIDR(cidr).toString()}/${prefixLength(cidr)}`;
}

export function prefixLength(range: string): number {
  return ipaddr.parseCIDR(toCidr(range))[1];
}

export function parsePortRange(ports: string): PortRange | undefined {
  const [, first, last = first] = /^(\d{1,5})(?:-(\d{1,5}))?$/.exec(ports) ?? [];
  const range = { first: Number(first), last: Number(last) };
  return range.first >= 1 && range.first <= range.last && range.last <= 65535 ? range : undefined;
}

export function contains(outer: string, inner: string): boolean {
  if (isIpv6(outer) !== isIpv6(inner) || prefixLength(outer) > prefixLength(inner)) return false;
  return ipaddr.parseCIDR(toCidr(inner))[0].match(ipaddr.parseCIDR(toCidr(outer)));
}

export function rangesOverlap(a: string, b: string): boolean {
  return contains(a, b) || contains(b, a);
}

/** The same addresses, without the ranges that lie inside others. */
export function disjointRanges(ranges: string[]): string[] {
  const distinct = [...new Set(ranges.map(canonicalRange))].sort();
  return distinct.filter((range) => !distinct.some((other) => other !== range && contains(other, range)));
}

/** The same ports, with overlapping ranges joined. */
export function disjointPortRanges(ports: string[]): string[] {
  const joined: PortRange[] = [];
  for (const range of ports.flatMap((text) => parsePortRange(text) ?? []).sort((a, b) => a.first - b.first)) {
    const previous = joined.at(-1);
    if (previous && range.first <= previous.last) previous.last = Math.max(previous.last, range.last);
    else joined.push(range);
  }
  return joined.map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`));
}
