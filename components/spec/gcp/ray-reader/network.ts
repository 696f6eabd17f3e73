// Where a GCP node is attached: `networkInterfaces` for Compute Engine, `networkConfig` for a TPU.
import type { Draft } from "../../read/draft";
import { type Field, Sourced } from "../../read/field";
import { ignoreUnlessEqual, ignoreRest } from "../../read/ray/leftovers";
import { resourcePath, shortName } from "./names";

export interface Attachment {
  subnet: Sourced<string>;
  /** No value where the file does not say. */
  publicIp: Sourced<boolean>;
}

/** A subnet's path, whole where the file tells its project. Else it is relative, and follows the stack's project. */
function subnetPath(reference: string, region: string, project: string | undefined): string {
  const path = resourcePath(reference);
  const inRegion = path.includes("/") ? path : `regions/${region}/subnetworks/${path}`;
  return project === undefined || !inRegion.startsWith("regions/") ? inRegion : `projects/${project}/${inRegion}`;
}

function readSubnet(section: Field, region: string): Sourced<string> {
  const [subnet, network] = [section.get("subnetwork"), section.get("network")];
  // A subnet belongs to one network, so beside it the network says nothing more.
  const owner = /^projects\/([^/]+)/.exec(resourcePath(network.verbatim().value ?? ""))?.[1];
  if (!subnet.isEmpty || network.isEmpty) return subnet.text().map((name) => subnetPath(name, region, owner));
  return network.text().map((name) => {
    network.warn(`is taken to be in auto mode, with a subnet ${shortName(name)}; name the subnetwork if it is not`);
    return subnetPath(shortName(name), region, owner);
  });
}

function readAccessConfig(config: Field): void {
  ignoreUnlessEqual(config, { name: "External NAT", type: "ONE_TO_ONE_NAT", kind: "compute#accessConfig" });
  ignoreRest(config, "Muster gives each public node an address of its own, in the default tier");
}

function readNicType(nic: Field): Sourced<string> {
  return nic
    .get("nicType")
    .text()
    .map((type) => type.toUpperCase());
}

function readExtraInterface(nic: Field, region: string): Sourced<Draft> {
  // Google takes an interface that names neither to be in the network `default`.
  const draft = { subnet: readSubnet(nic, region).or("default"), nicType: readNicType(nic) };
  nic.get("kind").verbatim();
  const access = nic.get("accessConfigs");
  if (!access.isEmpty) access.ignore("only a node's first interface gets a public address");
  ignoreRest(nic);
  return nic.as(draft);
}

/** `gcp` has keys of the node's `gcp` section. */
export function readInterfaces(section: Field, region: string, isFirstEdition: boolean): Attachment & { gcp?: Draft } {
  const [first, ...others] = section.node?.kind === "map" ? [section] : section.items();
  if (!first) return { subnet: section.as<string>(undefined), publicIp: section.as<boolean>(undefined) };
  const later = isFirstEdition ? [first.get("nicType"), ...others] : [];
  for (const field of later) field.ignore("these nodes were made without it; set defaults to 2 to replace them");
  const extra = isFirstEdition ? [] : others.map((nic) => readExtraInterface(nic, region));
  const gcp = isFirstEdition
    ? {}
    : { nicType: readNicType(first), extraInterfaces: extra.length > 0 ? section.as(extra) : undefined };
  const access = first.get("accessConfigs");
  const configs = access.node?.kind === "map" ? [access] : access.items();
  configs.forEach(readAccessConfig);
  first.get("kind").verbatim();
  const subnet = readSubnet(first, region);
  if (!first.get("aliasIpRanges").isEmpty) first.get("aliasIpRanges").ignore("set podAddresses in muster:cluster");
  ignoreRest(first);
  return { subnet, publicIp: access.as(configs.length > 0), gcp };
}

export function readNetworkConfig(section: Field, region: string): Attachment {
  const attachment = { subnet: readSubnet(section, region), publicIp: section.get("enableExternalIps").flag() };
  ignoreRest(section);
  return attachment;
}

/** The one subnet of the cluster. Types that name none go where the others are. */
export function commonSubnet(subnets: Sourced<string>[], project: string | undefined): Sourced<string> {
  const relative = (path = ""): string => path.replace(`projects/${project}/`, "");
  const named = subnets.filter(({ value }) => value !== undefined);
  const [first] = named;
  for (const other of named.filter(({ value }) => relative(value) !== relative(first?.value))) {
    other.fields[0]?.refuse(`a cluster has one subnet, and another node type names ${first?.value}; make them alike`);
  }
  const fields = [...named, ...subnets].flatMap((subnet) => subnet.fields).filter(({ isEmpty }) => !isEmpty);
  return new Sourced(first?.value, ...new Set(fields));
}
