// A `node_config` for GCP, which is the body of a request for an instance or for a TPU VM.
import type { Draft } from "../../read/draft";
import { type Field, Sourced } from "../../read/field";
import { ignoreUnlessEqual, ignoreRest, passRestOn } from "../../read/ray/leftovers";
import type { Machine, NodeType } from "../../read/ray/ray-cloud";
import { readDisks } from "./disks";
import { readShortName } from "./names";
import { type Attachment, readInterfaces, readNetworkConfig } from "./network";
import { readScheduling, readTpuScheduling } from "./scheduling";

export interface GcpMachine extends Machine, Attachment {
  /** The node's `gcp` section. */
  gcp: Draft;
  serviceAccount: Sourced<string>;
}

interface Context {
  region: string;
  /** Such nodes were made without the file's extra interfaces, policy, tier and time limit. Adding one would replace them. */
  isFirstEdition: boolean;
}

const RESERVATION_USES = { ANY_RESERVATION: "any", NO_RESERVATION: "none", SPECIFIC_RESERVATION: "specific" };

/** Takes the keys that Muster has no setting for. Only the autoscaler's workers can get them. */
function leftOver(section: Field, { hasWorkers }: NodeType, caveat: string): Draft {
  if (hasWorkers) return passRestOn(section, caveat);
  ignoreRest(section, "Muster has no such setting for the head");
  return {};
}

/** `{items: [{key, value}]}` as Compute Engine has it, the bare list, or a map as TPUs have it. */
function readMetadata(section: Field): Sourced<Draft> {
  const isPairs =
    section.node?.kind === "list" &&
    section.items().every(({ node }) => node?.kind === "map" && node.entries.has("key"));
  const items = isPairs ? section : section.joined().get("items");
  const pairs = items.items().flatMap((item) => {
    const [key, value] = [item.get("key"), item.get("value").verbatim().or("")];
    if (key.isEmpty && item.node?.kind === "map") key.error("is missing; give each item a key and a value");
    ignoreRest(item);
    const name = key.verbatim().value;
    return name && name !== "__proto__" ? [[name, value] as const] : [];
  });
  const named = (isPairs ? [] : section.rest()).map((field) => [field.name, field.verbatim().or("")] as const);
  return section.as(Object.fromEntries([...pairs, ...named]));
}

/** `{items: [...]}`, a list of such maps, or the bare list. */
function readNetworkTags(section: Field): Sourced<Sourced<string>[]> {
  const isBare = section.node?.kind === "list" && section.node.items.every(({ kind }) => kind === "scalar");
  const list = isBare ? section : section.joined().get("items");
  if (!isBare) ignoreRest(section);
  return list.as(list.items().map((tag) => tag.text()));
}

function readAccount(section: Field, scopesKey: string): { serviceAccount: Sourced<string>; scopes: unknown } {
  const [account = section, ...others] = section.node?.kind === "list" ? section.items() : [];
  for (const other of others) other.ignore("a node has one service account");
  const scopes = account.get(scopesKey);
  const read = {
    serviceAccount: account.get("email").text(),
    scopes: scopes.node?.kind === "scalar" ? scopes.text().map((scope) => [scope]) : scopes.lines(),
  };
  if (read.serviceAccount.value?.startsWith("ray-autoscaler-sa-v1@")) {
    const remedy = "it must exist already, or remove it to get an account with only the rights needed";
    account.get("email").warn(`is the account that \`ray up\` makes, with admin roles on the project; ${remedy}`);
  }
  ignoreRest(account);
  return read;
}

function readAccelerators(section: Field): Sourced<Draft[]> {
  const accelerators = (section.node?.kind === "map" ? [section] : section.items()).map((item) => {
    const draft = {
      type: readShortName(item.get("acceleratorType")),
      count: item.get("acceleratorCount").number(),
    };
    if (draft.count.value === 0) item.ignore("it asks for no GPU");
    ignoreRest(item);
    return draft;
  });
  return section.as(accelerators.filter(({ count }) => count.value !== 0));
}

function readReservation(section: Field): Draft | undefined {
  if (section.isEmpty) return undefined;
  const reservation = {
    use: section.get("consumeReservationType").choice(RESERVATION_USES),
    names: section.get("values").lines(),
  };
  if (reservation.use.value === "specific")
    ignoreUnlessEqual(section, { key: "compute.googleapis.com/reservation-name" });
  else for (const key of ["key", "values"]) section.get(key).ignore("it is for SPECIFIC_RESERVATION");
  ignoreRest(section);
  return reservation;
}

/** What an instance and a TPU VM have in common. */
function readShared(config: Field): Draft {
  const shielded = config.get("shieldedInstanceConfig");
  return {
    metadata: readMetadata(config.get("metadata")),
    networkTags: readNetworkTags(config.get("tags")),
    shielded: shielded.record((field) => field.flag()),
  };
}

/** Muster names the disks of every node, the autoscaler's too, and a request's own disks replace a template's. */
function warnOfLostImage(config: Field): void {
  for (const field of config.rest().filter(({ name }) => /^source(InstanceTemplate|MachineImage)$/.test(name))) {
    field.warn("does not choose the image, so these nodes boot Muster's default; name sourceImage under disks");
  }
}

/** The provider gives a machine one policy, so a longer list is left to be passed on. */
function readPolicy(config: Field): Sourced<string> | undefined {
  const list = config.rest().find(({ name }) => name === "resourcePolicies")?.node;
  if (list?.kind === "list" && list.items.length > 1) return undefined;
  return config.get("resourcePolicies").items()[0]?.text();
}

function readTier(section: Field): Sourced<boolean> {
  const isTier1 = section.get("totalEgressBandwidthTier").choice({ DEFAULT: false, TIER_1: true });
  ignoreRest(section);
  return isTier1;
}

function readInstance(type: NodeType, { region, isFirstEdition }: Context): GcpMachine {
  const { config } = type;
  const scheduling = config.get("scheduling").joined();
  const capacity = readScheduling(scheduling, type, isFirstEdition);
  const { serviceAccount, scopes } = readAccount(config.get("serviceAccounts"), "scopes");
  const disks = readDisks(config.get("disks"));
  const node = {
    ...disks.node,
    size: readShortName(config.get("machineType")),
    ...capacity.node,
    tags: config.get("labels").joined().texts(),
  };
  const { gcp: interfaces, ...attachment } = readInterfaces(config.get("networkInterfaces"), region, isFirstEdition);
  const gcp = {
    ...readShared(config),
    ...interfaces,
    ...(!isFirstEdition && {
      resourcePolicy: readPolicy(config),
      tier1Bandwidth: readTier(config.get("networkPerformanceConfig")),
    }),
    accelerators: readAccelerators(config.get("guestAccelerators")),
    localSsds: disks.localSsds,
    minCpuPlatform: config.get("minCpuPlatform").text(),
    ...capacity.gcp,
    reservation: readReservation(config.get("reservationAffinity")),
    scopes,
  };
  config.get("networkConfig").ignore("Ray reads it for TPUs only; use networkInterfaces");
  config.get("name").ignore("Ray overwrites it too");
  if (!disks.namesImage) warnOfLostImage(config);
  const caveat = ", and does not apply to the head or to the min_workers that Pulumi owns";
  const moreScheduling = leftOver(scheduling, type, caveat);
  const nodeConfig = {
    ...leftOver(config, type, caveat),
    ...(Object.keys(moreScheduling).length > 0 && { scheduling: moreScheduling }),
  };
  const pool = disks.keepsDisks || capacity.needsSingleVms ? { kind: "vms" } : {};
  return { node, gcp, nodeConfig, serviceAccount, ...attachment, pool };
}

function readTpu(type: NodeType, { region }: Context): GcpMachine {
  const { config } = type;
  const [acceleratorType, layout] = [config.get("acceleratorType"), config.get("acceleratorConfig")];
  if (!acceleratorType.isEmpty && !layout.isEmpty)
    layout.error("cannot stand beside acceleratorType; keep one of them");
  const topology = layout.get("topology");
  if (acceleratorType.isEmpty && topology.isEmpty && layout.node?.kind === "map") {
    topology.error("is missing; give the chips' layout, such as 2x2x1");
  }
  const scheduling = config.get("schedulingConfig").joined();
  const capacity = readTpuScheduling(scheduling);
  const [listed, own] = [config.get("serviceAccounts"), config.get("serviceAccount")];
  if (listed.isWritten) own.ignore("serviceAccounts takes its place");
  const { serviceAccount, scopes } = listed.isWritten ? readAccount(listed, "scopes") : readAccount(own, "scope");
  const generation = layout.get("type").text();
  const size = acceleratorType.isEmpty && layout.isWritten ? generation : acceleratorType.text();
  const node = { size, ...capacity.node, tags: config.get("labels").joined().texts() };
  const tpu = {
    runtimeVersion: config.get("runtimeVersion").text(),
    topology: topology.text(),
    reserved: capacity.reserved,
  };
  const gcp = { ...readShared(config), ...capacity.gcp, tpu, scopes };
  const attachment = readNetworkConfig(config.get("networkConfig"), region);
  config.get("networkInterfaces").ignore("Ray drops it for TPUs too; use networkConfig");
  ignoreRest(layout);
  ignoreRest(scheduling);
  const nodeConfig = leftOver(config, type, type.isHead ? ", and does not apply to the head" : "");
  return { node, gcp, nodeConfig, serviceAccount, ...attachment };
}

export function readGcpMachine(type: NodeType, context: Context): GcpMachine {
  const has = (key: string): boolean => type.config.node?.kind === "map" && type.config.node.entries.has(key);
  const isTpu = !has("machineType") && (has("acceleratorType") || has("acceleratorConfig"));
  return (isTpu ? readTpu : readInstance)(type, context);
}
