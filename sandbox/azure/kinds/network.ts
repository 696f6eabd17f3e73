import { contains, overlap, parseRange, type Range } from "../../cloud/addresses";
import type { Store } from "../../cloud/store";
import { parentOf, same } from "../ids";
import { find, type Kind, type Part, type Reference, refuse, required, type Resource, under } from "../model";
import { referTo, usersOf } from "../references";
import { deleteResource, putResource } from "../resources";
import { configurationsIn } from "./addressing";
import { NETWORK_NAMES } from "./names";
import { dropRulesFor } from "./storage";

export interface SubnetProperties {
  addressPrefix?: string;
  addressPrefixes?: string[];
  defaultOutboundAccess?: boolean;
  natGateway?: Reference;
  ipConfigurations?: Partial<Reference>[];
}

interface NetworkProperties {
  addressSpace?: { addressPrefixes?: string[] };
  subnets?: Part<SubnetProperties>[];
}

const SMALLEST_SUBNET = 8;

function rangeOf(prefix: string): Range {
  return (
    parseRange(prefix) ?? refuse("InvalidCIDRNotation", `The address prefix ${prefix} has an invalid CIDR notation.`)
  );
}

export function rangesOf({ addressPrefix, addressPrefixes }: SubnetProperties): Range[] {
  return (addressPrefix === undefined ? (addressPrefixes ?? []) : [addressPrefix]).map(rangeOf);
}

function checkInside(network: Resource<NetworkProperties>, name: string, ranges: Range[]): void {
  const space = (network.properties.addressSpace?.addressPrefixes ?? []).map(rangeOf);
  if (ranges.every((range) => space.some((outer) => contains(outer, range)))) return;
  refuse("NetcfgSubnetRangeOutsideVnet", `Subnet '${name}' is outside the address range of network '${network.name}'.`);
}

const subnetsOf = (store: Store, networkId: string): Resource<SubnetProperties>[] =>
  under(store, networkId, subnet.type);

export const virtualNetwork: Kind<NetworkProperties> = {
  type: "Microsoft.Network/virtualNetworks",
  names: [/^[a-z0-9][\w.-]{0,62}\w$/i, "2 to 64 letters, digits and _.-, starting with a letter or digit"],
  // The list in a PUT is the whole list: subnets that it leaves out are deleted. Each is stored under its own id.
  accept(store, next) {
    const { subnets = [], ...properties } = next.properties;
    if (!properties.addressSpace?.addressPrefixes?.map(rangeOf).length) {
      refuse("VnetMustHaveAddressSpace", `Virtual network ${next.id} must have an address space.`);
    }
    for (const { id, name } of subnetsOf(store, next.id)) {
      if (!subnets.some((kept) => same(kept.name, name))) deleteResource(store, id);
    }
    next.properties = properties;
    // In cloud.json a network may hold its subnets inline. Each is stored by itself before the network is overwritten.
    for (const held of subnetsOf(store, next.id)) store.put(held.id, held);
    store.put(next.id, next);
    for (const each of subnets) {
      putResource(store, `${next.id}/subnets/${required(each.name, "subnets.name")}`, { properties: each.properties });
    }
  },
  view: (store, network) => ({
    ...network,
    properties: { ...network.properties, subnets: subnetsOf(store, network.id).map((each) => viewSubnet(store, each)) },
  }),
};

function viewSubnet(store: Store, stored: Resource<SubnetProperties>): Resource<SubnetProperties> {
  const ipConfigurations = referTo(configurationsIn(store, stored.id));
  return { ...stored, properties: { ...stored.properties, ipConfigurations } };
}

export const subnet: Kind<SubnetProperties> = {
  type: "Microsoft.Network/virtualNetworks/subnets",
  names: NETWORK_NAMES,
  unlocated: true,
  inUseCode: "InUseSubnetCannotBeDeleted",
  accept(store, next, old) {
    const ranges = rangesOf(next.properties);
    if (ranges.length === 0) refuse("NoAddressPrefixOrPoolProvided", `Subnet ${next.id} has no address prefix.`);
    if (ranges.some(({ first, last }) => last - first + 1 < SMALLEST_SUBNET)) {
      refuse("NetcfgInvalidSubnet", `Subnet '${next.name}' is smaller than a /29.`);
    }
    checkInside(required(find(store, parentOf(next.id)), "virtualNetwork"), next.name, ranges);
    for (const other of subnetsOf(store, parentOf(next.id))) {
      if (same(other.id, next.id) || !rangesOf(other.properties).some((a) => ranges.some((b) => overlap(a, b))))
        continue;
      refuse("NetcfgSubnetRangesOverlap", `Subnet '${next.name}' overlaps subnet '${other.name}'.`);
    }
    const shrinks = old && rangesOf(old.properties).some((before) => !ranges.some((now) => contains(now, before)));
    if (shrinks && configurationsIn(store, next.id).length > 0) {
      refuse("InUseSubnetCannotBeUpdated", `Subnet ${next.name} is in use and cannot be updated.`);
    }
    const gateway = next.properties.natGateway?.id;
    if (gateway && usersOf(store, gateway, this.type).some(({ id }) => !same(parentOf(id), parentOf(next.id)))) {
      refuse("NatGatewayCannotBeAssociatedWithMultipleVnets", `${gateway} already serves another virtual network.`);
    }
    next.properties.ipConfigurations = undefined;
  },
  release: (store, { id }) => dropRulesFor(store, id),
  view: viewSubnet,
};

const MAX_GATEWAY_ADDRESSES = 16;

export const natGateway: Kind<{ publicIpAddresses?: Reference[]; subnets?: Partial<Reference>[] }> = {
  type: "Microsoft.Network/natGateways",
  names: NETWORK_NAMES,
  immutable: ["sku.name"],
  inUseCode: "CannotDeleteNatGatewayAssociatedToSubnet",
  accept(store, next) {
    const addresses = next.properties.publicIpAddresses ?? [];
    const sku = required(next.sku?.name, "sku.name");
    if (addresses.length > MAX_GATEWAY_ADDRESSES) {
      refuse("NatGatewayPublicIpLimitReached", `A NAT gateway takes at most ${MAX_GATEWAY_ADDRESSES} addresses.`);
    }
    for (const { id } of addresses) {
      if (!same(find(store, id)?.sku?.name, sku)) {
        refuse("PublicIPAndNatGatewaySkuDoNotMatch", `${id} must have the gateway's SKU, ${sku}.`);
      }
      const user = usersOf(store, id).find((other) => !same(other.id, next.id));
      if (user) refuse("PublicIPAddressInUse", `${id} is already allocated to ${user.id}.`);
    }
  },
  view: (store, gateway) => ({
    ...gateway,
    properties: { ...gateway.properties, subnets: referTo(usersOf(store, gateway.id, subnet.type)) },
  }),
};

export const routeTable: Kind = {
  type: "Microsoft.Network/routeTables",
  names: NETWORK_NAMES,
  inUseCode: "InUseRouteTableCannotBeDeleted",
};
