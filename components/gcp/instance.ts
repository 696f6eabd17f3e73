import * as pulumi from "@pulumi/pulumi";
import ipaddr from "ipaddr.js";
import { stackDescription } from "../cloud/ownership";
import { after, onceConstructed } from "../pulumi/ordering";
import { peek } from "../pulumi/peek";
import type { InputTags } from "../pulumi/spec-inputs";
import { defaultImageFor } from "../spec/gcp/images";
import { canResize } from "../spec/gcp/sizes";
import { fitName, shortHash } from "../spec/names";
import { sortedEntries } from "../spec/node-groups";
import { CLUSTER_TAG, ID_TAG, STACK_ID_TAG, type Tags } from "../spec/tags";
import type { GcpSession } from "./api";
import type { Disk } from "./api/bodies";
import { MADE_FROM } from "./api/made-from";
import { declareDisk } from "./data-disk";
import { MachineLabels } from "./labels";
import { findInstance } from "./live-instance";
import {
  aliasRangesOf,
  dataDiskName,
  diskTypeOf,
  extraInterfacesOf,
  type GcpNodeArgs,
  hasBuiltInSsds,
  nicTypeOf,
  originOf,
  metadataOf,
  regionOf,
  schedulingOf,
  sharedInputs,
} from "./machine";
import { compute } from "./sdk";
import { gcpSession } from "./sign-in";

const NEED_A_STOP = [
  "machineType",
  "minCpuPlatform",
  "serviceAccount",
  "shieldedInstanceConfig",
  "scheduling.nodeAffinities",
];

export interface GcpInstanceArgs extends GcpNodeArgs {
  zone: string;
  /** Reserve the private address, so that it outlives a replacement of the machine. Default: false. */
  staticPrivateIp?: boolean;
  /** Labels for the machine alone, and not for its disks and addresses. */
  machineLabels?: Record<string, pulumi.Input<string>>;
  /**
   * Keys of labels that never change. The machine is made with only these, and gets the rest just afterwards, by the
   * provider's sign-in. Those can change with no refresh once others have labelled the machine. Default: all keys.
   */
  fixedLabels?: string[];
  /** Keys of labels that others may rewrite once the machine exists. */
  rewrittenLabels?: string[];
  /** Kept disks that exist already, by device name. They are taken over instead of made. Default: looked up. */
  existingDisks?: string[];
  /** When this resource goes too, Pulumi leaves the data disks to cleanup, which reads their labels first. Default: none. */
  disksDeletedWith?: pulumi.Resource;
  /** The `image` and `size` that the machine was made from, if it exists. Default: looked up. */
  existing?: { image?: string; size?: string };
}

type DeclaredInstance = Pick<GcpInstance, "machineId" | "instanceId" | "privateIp" | "podIps">;

/** One machine, with its data disks and its static addresses. */
export class GcpInstance extends pulumi.ComponentResource {
  /** The machine's path. */
  readonly machineId: pulumi.Output<string>;
  /** GCP's number for the machine, which a replacement changes. */
  readonly instanceId: pulumi.Output<string>;
  readonly privateIp: pulumi.Output<string>;
  readonly publicIp?: pulumi.Output<string>;
  readonly podIps: pulumi.Output<string[]>;
  private readonly declared: Promise<DeclaredInstance>;

  constructor(name: string, args: GcpInstanceArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:GcpInstance", name, {}, opts);
    const { project, zone, machine, labels, subnetId } = args;
    if (machine.provisioningModel === "FLEX_START") {
      throw new pulumi.ResourceError("A single machine cannot wait for flex-start; use a GcpInstanceGroup.", this);
    }
    const options = { parent: this, dependsOn: opts?.dependsOn, deleteBeforeReplace: true };
    // An address gets its labels in a second call, which a killed run never makes. A new description would replace it.
    const description = pulumi.output(labels?.[STACK_ID_TAG]).apply((stackId) => stackDescription({ stackId }));
    const place = { project, region: regionOf(zone), labels, description };
    const addressOptions = { ...options, ignoreChanges: ["description"] };

    if (machine.publicIp) {
      const address = { ...place, name: args.name, addressType: "EXTERNAL" };
      this.publicIp = new (compute().Address)(`${name}-public`, address, addressOptions).address;
    }
    let reserved: pulumi.Output<string> | undefined;
    if (args.staticPrivateIp) {
      // Workers' templates hold this address, so in a new subnet its successor must come first, under another name.
      const addressName = pulumi.output(subnetId).apply((id) => `${fitName(args.name, 56)}-${shortHash(id)}`);
      const address = { ...place, name: addressName, addressType: "INTERNAL", subnetwork: subnetId };
      reserved = new (compute().Address)(`${name}-private`, address, { ...addressOptions, deleteBeforeReplace: false })
        .address;
    }
    this.declared = lookUp(gcpSession(this, opts?.parent), args).then((live) =>
      this.declareMachine(name, args, { ...live, reserved }, options),
    );
    const declared = <Key extends keyof DeclaredInstance>(key: Key): DeclaredInstance[Key] =>
      pulumi.output(this.declared.then((all) => all[key])) as DeclaredInstance[Key];
    this.machineId = declared("machineId");
    this.instanceId = declared("instanceId");
    this.privateIp = reserved ?? declared("privateIp");
    this.podIps = declared("podIps");
    this.registerOutputs({ machineId: this.machineId, privateIp: this.privateIp, publicIp: this.publicIp });
  }

  protected override initialize(): Promise<unknown> {
    return onceConstructed(() => this.declared);
  }

  private declareMachine(
    name: string,
    args: GcpInstanceArgs,
    { waitingDisks, liveDisks, falseChanges, takesSize, reserved }: LookedUp & { reserved?: pulumi.Output<string> },
    options: pulumi.CustomResourceOptions,
  ): DeclaredInstance {
    const { project, zone, machine, labels, subnetId } = args;
    const disks = sortedEntries(machine.disks ?? {});
    const attachedDisks = disks.map(([deviceName, disk]) => {
      const diskName = dataDiskName(args.name, deviceName);
      const path = `projects/${project}/zones/${zone}/disks/${diskName}`;
      const found = { isWaiting: waitingDisks.includes(deviceName), live: liveDisks.get(diskName) };
      const resource = declareDisk(`${name}-${deviceName}`, args, { ...disk, ...found, deviceName, path }, options);
      return { deviceName, source: after([resource], path) };
    });

    const [fixedLabels, editableLabels] = splitLabels(args);
    const lateLabels = Object.keys(editableLabels).filter((key) => key in fixedLabels);
    const image = machine.image ?? defaultImageFor(machine.size);
    const origin = pulumi.all([originOf(machine), args.madeFor]).apply((parts) => parts.filter(Boolean).join(" "));
    const instance = new (compute().Instance)(
      name,
      {
        ...sharedInputs(args),
        name: args.name,
        zone,
        labels: fixedLabels,
        metadata: { ...metadataOf(args), [MADE_FROM]: origin },
        scheduling: schedulingOf(machine),
        bootDisk: {
          autoDelete: true,
          initializeParams: { image, size: machine.diskSizeGiB, type: diskTypeOf(machine, machine.diskType), labels },
        },
        attachedDisks,
        scratchDisks: Array.from({ length: machine.localSsds ?? 0 }, () => ({ interface: "NVME" })),
        networkInterfaces: [
          {
            subnetwork: subnetId,
            networkIp: reserved,
            accessConfigs: this.publicIp && [{ natIp: this.publicIp }],
            aliasIpRanges: aliasRangesOf(machine),
            nicType: nicTypeOf(machine),
          },
          ...extraInterfacesOf(machine),
        ],
        allowStoppingForUpdate: true,
      },
      {
        ...pulumi.mergeOptions(options, { dependsOn: args.bootsAfter }),
        ignoreChanges: [...falseChanges, ...labelPaths([...(args.rewrittenLabels ?? []), ...lateLabels])],
        replaceOnChanges: [
          `metadata["${MADE_FROM}"]`,
          "networkInterfaces[0].subnetwork",
          // The provider cannot stop a machine that has local SSDs.
          ...(machine.localSsds || hasBuiltInSsds(machine) ? NEED_A_STOP : []),
          ...(takesSize ? [] : ["machineType"]),
        ],
      },
    );

    const nic = instance.networkInterfaces.apply(([first]) => first);
    const machineId = after([instance], `projects/${project}/zones/${zone}/instances/${args.name}`);
    const { instanceId } = instance;
    if (Object.keys(editableLabels).length > 0) {
      new MachineLabels(
        name,
        { machineId, instanceId, labels: editableLabels },
        { parent: this, deletedWith: instance },
      );
    }
    return {
      machineId,
      instanceId,
      privateIp: nic.apply((first) => first?.networkIp ?? ""),
      podIps: nic.apply((first) => firstAddresses(first?.aliasIpRanges?.[0]?.ipCidrRange, machine.podAddresses)),
    };
  }
}

function splitLabels({ labels, machineLabels, fixedLabels }: GcpInstanceArgs): [fixed: InputTags, editable: InputTags] {
  const [fixed, editable]: [InputTags, InputTags] = [{}, {}];
  for (const [key, value] of Object.entries({ ...labels, ...machineLabels })) {
    ((fixedLabels?.includes(key) ?? true) ? fixed : editable)[key] = value;
    // The stack's mark is in both: a new machine has it from the start, and an older one gets it afterwards.
    if (key === STACK_ID_TAG) editable[key] = value;
  }
  return [fixed, editable];
}

interface LookedUp {
  waitingDisks: string[];
  liveDisks: Map<string, Disk>;
  /**
   * Inputs for which the provider would replace the machine on every run: a family that it cannot match to its images
   * by name (`pytorch-latest-gpu`), and SSDs that came with the size. A replacement takes its ignored inputs from the
   * old machine, so each is ignored only while it stays the same.
   */
  falseChanges: string[];
  /** Whether GCP can give the machine that exists its new size. If not, the provider would stop it and then fail. */
  takesSize: boolean;
}

async function lookUp(session: Promise<GcpSession>, args: GcpInstanceArgs): Promise<LookedUp> {
  const { project, zone, name, machine } = args;
  const owner = { [CLUSTER_TAG]: args.labels?.[CLUSTER_TAG], [ID_TAG]: args.labels?.[ID_TAG] };
  const [{ value: labels = {} }, image] = await Promise.all([
    peek(pulumi.output(owner)),
    peek(machine.image ?? defaultImageFor(machine.size)),
  ]);
  const query = { project, zone, name, labels: labels as Tags, devices: Object.keys(machine.disks ?? {}) };
  const live = await findInstance((await session).listings, query);
  const existing = args.existing ?? live;
  const keepsImage = image.isKnown && existing.image === image.value;
  const keepsSsds = hasBuiltInSsds(machine) && (existing.size ?? machine.size) === machine.size;
  return {
    waitingDisks: args.existingDisks ?? live.waitingDisks,
    liveDisks: live.disks,
    falseChanges: [...(keepsImage ? ["bootDisk.initializeParams.image"] : []), ...(keepsSsds ? ["scratchDisks"] : [])],
    takesSize: canResize(existing.size ?? machine.size, machine.size),
  };
}

export function labelPaths(keys: string[] = []): string[] {
  return keys.map((key) => `labels["${key}"]`);
}

function firstAddresses(range: string | undefined, count = 0): string[] {
  if (range === undefined || !ipaddr.IPv4.isValidCIDR(range)) return [];
  const first = Buffer.from(ipaddr.IPv4.networkAddressFromCIDR(range).toByteArray()).readUInt32BE();
  return Array.from({ length: count }, (_, offset) => ipaddr.IPv4.parse(String(first + offset)).toString());
}
