import { randomBytes } from "node:crypto";
import type { Store } from "../../cloud/store";
import { isInside, same } from "../ids";
import { amend, type Kind, oneOf, type Part, type Reference, refuse, required, type Resource, under } from "../model";
import { usersOf } from "../references";
import { type IpConfiguration, publicAddresses, SubnetAddresses } from "./addressing";
import { NETWORK_NAMES } from "./names";

export interface InterfaceProperties {
  ipConfigurations?: Part<IpConfiguration>[];
  virtualMachine?: Reference;
  macAddress?: string;
}

export interface AddressProperties {
  ipAddress?: string;
  publicIPAllocationMethod?: string;
  publicIPAddressVersion?: string;
  dnsSettings?: { domainNameLabel?: string; fqdn?: string };
  ipConfiguration?: Partial<Reference>;
  natGateway?: Reference;
}

const MAX_CONFIGURATIONS = 256;

export const publicAddress: Kind<AddressProperties> = {
  type: "Microsoft.Network/publicIPAddresses",
  names: NETWORK_NAMES,
  immutable: ["sku.name", "properties.publicIPAddressVersion"],
  inUseCode: "PublicIPAddressCannotBeDeleted",
  accept(store, { id, sku, location, properties }, old) {
    if (same(sku?.name ?? "Basic", "Basic")) {
      refuse("IPv4BasicSkuPublicIpCountLimitReached", "Basic public addresses are retired. Set sku.name to Standard.");
    }
    oneOf(sku?.name, ["Standard", "StandardV2"], "sku.name");
    if (!same(properties.publicIPAllocationMethod, "Static")) {
      refuse("StandardAndStandardV2SkuPublicIPAddressesMustBeStatic", `${id} must have Static allocation.`);
    }
    const label = properties.dnsSettings?.domainNameLabel;
    if (label !== undefined) {
      if (!/^[a-z][a-z0-9-]{1,61}[a-z0-9]$/.test(label)) {
        refuse("InvalidDomainNameLabel", `The domain name label ${label} must match ^[a-z][a-z0-9-]{1,61}[a-z0-9]$.`);
      }
      const fqdn = `${label}.${location}.cloudapp.azure.com`;
      const others = under<AddressProperties>(store, "", this.type).filter((other) => !same(other.id, id));
      if (
        others.some((other) => other.location === location && other.properties.dnsSettings?.domainNameLabel === label)
      ) {
        refuse("DnsRecordInUse", `DNS record ${fqdn} is already used by another public IP.`);
      }
      properties.dnsSettings = { ...properties.dnsSettings, fqdn };
    }
    properties.publicIPAddressVersion ??= "IPv4";
    properties.ipAddress = old?.properties.ipAddress ?? publicAddresses(store)();
    properties.ipConfiguration = old?.properties.ipConfiguration;
  },
  view(store, address) {
    const [gateway] = usersOf(store, address.id, "Microsoft.Network/natGateways");
    const [nic] = usersOf<InterfaceProperties>(store, address.id, networkInterface.type);
    const held = nic?.properties.ipConfigurations?.find((each) =>
      same(each.properties?.publicIPAddress?.id, address.id),
    );
    const holders = {
      ...(held && { ipConfiguration: { id: `${nic?.id}/ipConfigurations/${held.name}` } }),
      ...(gateway && { natGateway: { id: gateway.id } }),
    };
    return { ...address, properties: { ...address.properties, ...holders } };
  },
};

/** Of several items exactly one is primary. A single item is primary unasked. */
export function checkPrimary(items: Part<{ primary?: boolean }>[], code: string, owner: string): void {
  const primaries = items.filter(({ properties }) => properties?.primary).length;
  if (items.length > 1 && primaries !== 1) refuse(code, `${owner} has ${items.length} of them; mark one as primary.`);
}

function assignAddresses(store: Store, next: Resource<InterfaceProperties>, old?: Resource<InterfaceProperties>): void {
  const pools = new Map<string, SubnetAddresses>();
  const unassigned: [IpConfiguration, SubnetAddresses][] = [];
  for (const { name, properties = {} } of next.properties.ipConfigurations ?? []) {
    const subnetId = properties.subnet?.id ?? refuse("SubnetIsRequired", `IP configuration ${name} needs a subnet.`);
    const pool = pools.get(subnetId.toLowerCase()) ?? new SubnetAddresses(store, subnetId);
    pools.set(subnetId.toLowerCase(), pool);
    const before = old?.properties.ipConfigurations?.find((each) => same(each.name, name))?.properties;
    const held = same(before?.subnet?.id, subnetId) ? before?.privateIPAddress : undefined;
    oneOf((properties.privateIPAllocationMethod ??= "Dynamic"), ["Dynamic", "Static"], "privateIPAllocationMethod");
    properties.privateIPAddressVersion ??= "IPv4";
    if (same(properties.privateIPAllocationMethod, "Static")) {
      const address = required(properties.privateIPAddress, "privateIPAddress");
      if (address !== held) pool.claim(address);
    } else if (held) properties.privateIPAddress = held;
    else unassigned.push([properties, pool]);
  }
  if (pools.size > 1) refuse("IpConfigurationsOnSameNicCannotUseDifferentSubnets", `${next.id} spans subnets.`);
  for (const [properties, pool] of unassigned) properties.privateIPAddress = pool.next("SubnetIsFull");
}

/** Keeps each public address's reference to the configuration that holds it. */
function linkAddresses(store: Store, nic: Resource<InterfaceProperties> | undefined, linked: boolean): void {
  for (const { id, properties } of nic?.properties.ipConfigurations ?? []) {
    if (!properties?.publicIPAddress) continue;
    amend<AddressProperties>(store, properties.publicIPAddress.id, (address) => {
      // `accept` has refused an address of another interface, which leaves two configurations of this one.
      const holder = address.properties.ipConfiguration?.id;
      if (linked && holder && isInside(holder, nic?.id ?? "")) {
        refuse("PublicIPAddressInUse", `${address.id} is already allocated to ${holder}.`);
      }
      address.properties.ipConfiguration = linked ? { id } : undefined;
    });
  }
}

export const networkInterface: Kind<InterfaceProperties> = {
  type: "Microsoft.Network/networkInterfaces",
  names: NETWORK_NAMES,
  inUseCode: "NicInUse",
  accept(store, next, old) {
    const configurations = next.properties.ipConfigurations ?? [];
    if (configurations.length === 0 || configurations.length > MAX_CONFIGURATIONS) {
      refuse("InvalidIpConfigurationCount", `${next.id} must have 1 to ${MAX_CONFIGURATIONS} IP configurations.`);
    }
    checkParts(next, "ipConfigurations", configurations);
    checkPrimary(configurations, "NicMustHaveOnePrimaryIpConfiguration", next.id);
    for (const { properties = {} } of configurations) {
      properties.primary = configurations.length === 1 || Boolean(properties.primary);
      const addressId = properties.publicIPAddress && required(properties.publicIPAddress.id, "publicIPAddress.id");
      const user = addressId && usersOf(store, addressId).find(({ id }) => !same(id, next.id));
      if (user) refuse("PublicIPAddressInUse", `${addressId} is already allocated to ${user.id}.`);
    }
    assignAddresses(store, next, old);
    linkAddresses(store, old, false);
    linkAddresses(store, next, true);
    next.properties.virtualMachine = old?.properties.virtualMachine;
    next.properties.macAddress = old?.properties.macAddress ?? macAddress();
  },
  release: (store, nic) => linkAddresses(store, nic, false),
  view(store, nic) {
    const [machine] = usersOf(store, nic.id, "Microsoft.Compute/virtualMachines");
    return machine ? { ...nic, properties: { ...nic.properties, virtualMachine: { id: machine.id } } } : nic;
  },
};

export function macAddress(): string {
  return `000D3A${randomBytes(3).toString("hex")}`.toUpperCase().replace(/..(?!$)/g, "$&-");
}

/** The items of a list need valid, distinct names. Gives each its id. */
export function checkParts(owner: Resource<object>, list: string, parts: Part<object>[]): void {
  const [pattern, rule] = NETWORK_NAMES;
  const seen = new Set<string>();
  for (const part of parts) {
    const name = required(part.name, `${list}.name`);
    if (!pattern.test(name)) refuse("InvalidResourceName", `The name '${name}' in ${list} is invalid: ${rule}.`);
    if (seen.has(name.toLowerCase())) refuse("DuplicateResourceName", `${owner.id} has two ${list} named ${name}.`);
    seen.add(name.toLowerCase());
    part.id = `${owner.id}/${list}/${name}`;
  }
}
