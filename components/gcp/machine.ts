// A machine's settings, in the form that instances, instance templates and Ray's workers share.
import * as pulumi from "@pulumi/pulumi";
import type { ProvisioningModel } from "../spec/gcp/capacity";
import { defaultImageFor } from "../spec/gcp/images";
import { gcpSizeFacts } from "../spec/gcp/sizes";
import { fitName, shortHash } from "../spec/names";
import { sortedEntries } from "../spec/node-groups";

export interface GcpDisk {
  sizeGiB: number;
  /** Default: as for the boot disk. */
  type?: string;
  /** Leave the disk when its node goes. Only a `GcpInstance` can. Default: false. */
  keep?: boolean;
}

export interface GcpAccelerator {
  /** A short name, such as `nvidia-tesla-t4`. */
  type: string;
  count: number;
}

export interface GcpReservation {
  use: "any" | "none" | "specific";
  names?: string[];
}

export interface GcpInterface {
  /** The subnet's path. */
  subnet: string;
  nicType?: string;
}

export interface GcpShielding {
  enableSecureBoot?: boolean;
  enableVtpm?: boolean;
  enableIntegrityMonitoring?: boolean;
}

/** Each key means what it does in a spec, under a node or its `gcp` section, and has the same default. */
export interface GcpMachine {
  size: string;
  image?: pulumi.Input<string>;
  diskSizeGiB?: number;
  diskType?: string;
  /** Data disks by device name: a node finds each at `/dev/disk/by-id/google-<name>`. */
  disks?: Record<string, GcpDisk>;
  localSsds?: number;
  accelerators?: GcpAccelerator[];
  spot?: boolean;
  onEviction?: "delete" | "stop";
  preemptible?: boolean;
  onHostMaintenance?: "MIGRATE" | "TERMINATE";
  automaticRestart?: boolean;
  dedicatedHost?: string;
  minCpuPlatform?: string;
  reservation?: GcpReservation;
  provisioningModel?: ProvisioningModel;
  maxRunSeconds?: number;
  /** The policy's path. */
  resourcePolicy?: string;
  nicType?: string;
  extraInterfaces?: GcpInterface[];
  tier1Bandwidth?: boolean;
  shielded?: GcpShielding;
  publicIp?: boolean;
  podAddresses?: number;
  networkTags?: string[];
  metadata?: Record<string, string>;
  scopes?: string[];
  /** Not in a spec. Any text: a new one makes new machines. */
  revision?: pulumi.Input<string>;
}

export interface GcpLogin {
  user: string;
  /** One line of `authorized_keys`. */
  publicKey: pulumi.Input<string>;
  /** More such lines, for the same user. Default: none. */
  otherKeys?: string[];
}

export interface GcpNodeArgs {
  /** The name in GCP. */
  name: string;
  project: string;
  machine: GcpMachine;
  /** The subnet's path, `projects/…/regions/…/subnetworks/…`. */
  subnetId: pulumi.Input<string>;
  login: GcpLogin;
  /** The e-mail of the account that it runs as. Default: none, or for a TPU VM the project's default account. */
  serviceAccount?: pulumi.Input<string>;
  labels?: Record<string, pulumi.Input<string>>;
  /** A shell script that root runs on every boot. */
  startupScript?: pulumi.Input<string>;
  /** A value that nodes take in only when they are made, such as a head's address. A new value makes new nodes. */
  madeFor?: pulumi.Input<string>;
  /** What the machines wait for. Unlike `dependsOn`, it does not hold up their addresses, disks or template. */
  bootsAfter?: pulumi.Input<pulumi.Resource[]>;
}

export interface Scheduling {
  provisioningModel: "SPOT" | "STANDARD" | ProvisioningModel;
  preemptible: boolean;
  automaticRestart: boolean;
  onHostMaintenance: "MIGRATE" | "TERMINATE";
  instanceTerminationAction?: "DELETE" | "STOP";
  maxRunDuration?: { seconds: number };
  onInstanceStopAction?: { discardLocalSsd: boolean };
  nodeAffinities?: { key: string; operator: string; values: string[] }[];
}

export interface ReservationAffinity {
  type: string;
  specificReservation?: { key: string; values: string[] };
}

export const hasBuiltInSsds = ({ size }: GcpMachine): boolean => gcpSizeFacts(size).hasBuiltInSsds;

/** The part of a size that a machine cannot change: the whole size if it has built-in SSDs, the series if built-in GPUs. */
function fixedPartOfSize({ size }: GcpMachine): string | undefined {
  const facts = gcpSizeFacts(size);
  if (facts.hasBuiltInSsds) return size;
  return facts.hasBuiltInGpus ? facts.series : undefined;
}

export const regionOf = (zone: string): string => zone.slice(0, zone.lastIndexOf("-"));

export function dataDiskName(instance: string, disk: string): string {
  return fitName(`${instance}-${disk}`, 63);
}

export function diskTypeOf({ size }: GcpMachine, type: string | undefined): string {
  return type ?? gcpSizeFacts(size).defaultDiskType;
}

/**
 * What needs a new machine although the provider would not make one. It keeps GPUs and a reservation that are merely
 * left out, and attaches a new disk to a running node, which formats and mounts its disks only at boot. And it stops
 * a machine for any new size, also for one that GCP then refuses.
 */
export function madeFrom(machine: GcpMachine & { image?: string; revision?: string }): string {
  const { image = defaultImageFor(machine.size), accelerators = [], reservation, revision } = machine;
  const disks = sortedEntries(machine.disks ?? {}).map(([name, { type }]) => `${name}:${diskTypeOf(machine, type)}`);
  const gpus = accelerators.map(({ type, count }) => `${type}:${count}`);
  const held = reservation?.use === "any" ? undefined : reservation?.use;
  return [image, fixedPartOfSize(machine), ...disks, ...gpus, held, revision, connections(machine)]
    .filter(Boolean)
    .join(" ");
}

/** The provider would change some of these in place, which needs a stop that a machine with local SSDs cannot make. */
function connections({
  nicType,
  extraInterfaces = [],
  tier1Bandwidth,
  resourcePolicy,
}: GcpMachine): string | undefined {
  const extra = extraInterfaces.map((nic) => `${nic.subnet}:${nic.nicType ?? ""}`);
  const all = [nicType, ...extra, tier1Bandwidth, resourcePolicy].filter(Boolean);
  return all.length > 0 ? shortHash(all.join(" ")) : undefined;
}

/** The same, for a machine whose image may be an output. */
export function originOf(machine: GcpMachine): pulumi.Output<string> {
  const { image, revision } = machine;
  return pulumi.output({ image, revision }).apply((known) => madeFrom({ ...machine, ...known }));
}

/** A preemptible VM, the older kind of spot, can only stop when evicted. To delete it or limit its time needs Spot. */
function usesOlderPreemption({ spot, preemptible, onEviction, maxRunSeconds }: GcpMachine): boolean {
  return Boolean(spot && preemptible && onEviction === "stop" && !maxRunSeconds);
}

export function schedulingOf(machine: GcpMachine): Scheduling {
  const { spot = false, dedicatedHost, provisioningModel: model, maxRunSeconds } = machine;
  const isSpotModel = spot && !usesOlderPreemption(machine);
  const migrates =
    !spot && !model && !machine.accelerators?.length && gcpSizeFacts(machine.size).liveMigration !== "never";
  const [hasEnd, stops] = [Boolean(model ?? maxRunSeconds), machine.onEviction === "stop"];
  const hasSsds = Boolean(machine.localSsds) || hasBuiltInSsds(machine);
  return {
    provisioningModel: model ?? (isSpotModel ? "SPOT" : "STANDARD"),
    preemptible: spot,
    automaticRestart: !spot && model !== "FLEX_START" && (machine.automaticRestart ?? true),
    onHostMaintenance: machine.onHostMaintenance ?? (migrates ? "MIGRATE" : "TERMINATE"),
    ...((isSpotModel || hasEnd) && { instanceTerminationAction: stops ? "STOP" : "DELETE" }),
    ...(maxRunSeconds && { maxRunDuration: { seconds: maxRunSeconds } }),
    ...(hasEnd && stops && hasSsds && { onInstanceStopAction: { discardLocalSsd: true } }),
    ...(dedicatedHost && {
      nodeAffinities: [{ key: "compute.googleapis.com/node-group-name", operator: "IN", values: [dedicatedHost] }],
    }),
  };
}

export function reservationOf({ reservation, provisioningModel }: GcpMachine): ReservationAffinity | undefined {
  if (provisioningModel === "FLEX_START") return { type: "NO_RESERVATION" };
  if (!reservation) return undefined;
  if (reservation.use !== "specific") return { type: reservation.use === "any" ? "ANY_RESERVATION" : "NO_RESERVATION" };
  const specificReservation = { key: "compute.googleapis.com/reservation-name", values: reservation.names ?? [] };
  return { type: "SPECIFIC_RESERVATION", specificReservation };
}

/** The short names of gcloud and the provider, where they are not just the end of the scope's URL. */
const SCOPE_ALIASES: Record<string, string> = {
  "compute-ro": "compute.readonly",
  "compute-rw": "compute",
  "logging-write": "logging.write",
  "monitoring-read": "monitoring.read",
  "monitoring-write": "monitoring.write",
  "service-control": "servicecontrol",
  "service-management": "service.management.readonly",
  "sql-admin": "sqlservice.admin",
  "storage-full": "devstorage.full_control",
  "storage-ro": "devstorage.read_only",
  "storage-rw": "devstorage.read_write",
  trace: "trace.append",
  "userinfo-email": "userinfo.email",
};

export function scopesOf({ scopes = ["cloud-platform"] }: Pick<GcpMachine, "scopes">): string[] {
  return scopes.map((scope) =>
    scope.includes("/") ? scope : `https://www.googleapis.com/auth/${SCOPE_ALIASES[scope] ?? scope}`,
  );
}

/** An alias range is a power of two in size. Given as a mask alone, GCP finds room for it in the subnet. */
export function aliasRangesOf({ podAddresses = 0 }: GcpMachine): { ipCidrRange: string }[] | undefined {
  return podAddresses > 0 ? [{ ipCidrRange: `/${32 - Math.ceil(Math.log2(podAddresses))}` }] : undefined;
}

/** Of the first interface. */
export const nicTypeOf = ({ nicType, tier1Bandwidth }: GcpMachine): string | undefined =>
  nicType ?? (tier1Bandwidth ? "GVNIC" : undefined);

export const extraInterfacesOf = ({ extraInterfaces = [] }: GcpMachine): { subnetwork: string; nicType?: string }[] =>
  extraInterfaces.map(({ subnet, nicType }) => ({ subnetwork: subnet, nicType }));

export const bandwidthOf = ({ tier1Bandwidth }: GcpMachine): SharedInputs["networkPerformanceConfig"] =>
  tier1Bandwidth ? { totalEgressBandwidthTier: "TIER_1" } : undefined;

export function metadataOf(
  args: Pick<GcpNodeArgs, "machine" | "login" | "startupScript">,
): Record<string, pulumi.Input<string>> {
  const { machine, login, startupScript } = args;
  const own = machine.metadata ?? {};
  const others = (login.otherKeys ?? []).map((line) => `${login.user}:${line}`);
  const keys = pulumi
    .output(login.publicKey)
    .apply((key) => [`${login.user}:${key.trim()}`, ...others, own["ssh-keys"]?.trim()].filter(Boolean).join("\n"));
  return {
    // If this is unset, the project may turn OS Login on, and the node would then ignore the keys below.
    "enable-oslogin": "FALSE",
    ...own,
    "block-project-ssh-keys": "TRUE",
    "ssh-keys": keys,
    ...(startupScript !== undefined && {
      "startup-script": pulumi.output(startupScript).apply((script) => runFirst(own["startup-script"], script)),
    }),
  };
}

/** A machine has one startup script. The user's may be in any language, so it runs from a file of its own. */
export function runFirst(first: string | undefined, script: string): string {
  if (first === undefined) return script;
  const steps = [
    'first="$(mktemp -p /var/tmp)"',
    `echo ${Buffer.from(first).toString("base64")} | base64 -d >"$first" && chmod 700 "$first"`,
    `"$first" || echo "The startup-script of the node's own metadata failed." >&2`,
    'rm -f "$first"',
  ];
  return script.replace(/^(#!.*\n)?/, (interpreter) => `${interpreter}${steps.join("\n")}\n`);
}

/** The inputs that an instance and an instance template spell alike. */
export interface SharedInputs {
  project: string;
  machineType: string;
  minCpuPlatform?: string;
  guestAccelerators?: GcpAccelerator[];
  reservationAffinity?: ReservationAffinity;
  shieldedInstanceConfig?: GcpShielding;
  serviceAccount?: { email: pulumi.Input<string>; scopes: string[] };
  resourcePolicies?: string;
  networkPerformanceConfig?: { totalEgressBandwidthTier: string };
  tags?: string[];
}

export function sharedInputs({ project, machine, serviceAccount }: GcpNodeArgs): SharedInputs {
  return {
    project,
    machineType: machine.size,
    minCpuPlatform: machine.minCpuPlatform,
    guestAccelerators: machine.accelerators?.length ? machine.accelerators : undefined,
    reservationAffinity: reservationOf(machine),
    shieldedInstanceConfig: machine.shielded,
    serviceAccount: serviceAccount === undefined ? undefined : { email: serviceAccount, scopes: scopesOf(machine) },
    resourcePolicies: machine.resourcePolicy,
    networkPerformanceConfig: bandwidthOf(machine),
    tags: machine.networkTags && [...new Set(machine.networkTags)].sort(),
  };
}
