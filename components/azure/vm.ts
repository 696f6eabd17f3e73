import type { Disk } from "@pulumi/azure-native/compute";
import type { NetworkInterface, PublicIPAddress } from "@pulumi/azure-native/network";
import * as pulumi from "@pulumi/pulumi";
import { lowerKeys } from "../cloud/inventory";
import { isMarkedToKeep } from "../cloud/ownership";
import { after } from "../pulumi/ordering";
import type { InputTags } from "../pulumi/spec-inputs";
import { DEFAULT_DISK_TYPE } from "../spec/azure/fit";
import { DISK_TAG, isReservedTag, KEEP_TAG, STACK_ID_TAG, stackTags, type Tags } from "../spec/tags";
import { lasting, unlessAbsent, withForeignTags } from "./live";
import { loginKeyOf } from "./login-key";
import { OsDiskSize } from "./os-disk";
import { azure } from "./sdk";
import * as machine from "./machine";

export interface AzureVmDisk extends machine.AzureDataDisk {
  /** Leave the disk in Azure when it leaves the stack. Default: false. */
  keep?: boolean;
  /** Default: the VM's. */
  resourceGroupName?: pulumi.Input<string>;
  /** The id of a disk that was kept, to take it back in place of making one. */
  adoptId?: string;
  /** Leave it as `keep` does, though it was made without. Default: false. */
  rescued?: boolean;
  /** When this resource goes too, Pulumi leaves the disk to cleanup, which reads its tags first. Default: none. */
  deletedWith?: pulumi.Resource;
}

export interface AzureVmArgs extends machine.AzureMachineArgs {
  /** Default: Azure chooses. */
  zone?: string;
  /** The id of an availability set, for a VM with no `zone`. Default: none. */
  availabilitySetId?: pulumi.Input<string>;
  /** Default: none. */
  disks?: AzureVmDisk[];
}

/** Says that the spec set the keep tag, and so may remove it. A keep tag that a person set has none. */
const KEPT_BY_TAG = "muster-kept-by";
const KEPT_BY_SPEC = { [KEEP_TAG]: "true", [KEPT_BY_TAG]: "spec" };

export function interfaceName(vmName: string): string {
  return `${vmName}-nic`;
}

export function addressName(vmName: string): string {
  return `${vmName}-ip`;
}

export function diskName(vmName: string, disk: string): string {
  return `${vmName}-${disk}`;
}

export function diskPlacement(
  type: string | undefined,
  zone: string | undefined,
): { sku: { name: string }; zones?: string[] } {
  // A zone-redundant disk belongs to no zone.
  return {
    sku: { name: type ?? DEFAULT_DISK_TYPE },
    zones: zone === undefined || type?.endsWith("_ZRS") ? undefined : [zone],
  };
}

/** One Linux VM with its network interface, public address and disks. Its addresses outlast a replacement of it. */
export class AzureVm extends pulumi.ComponentResource {
  readonly vmId: pulumi.Output<string>;
  /** Differs for each machine that has had this name. */
  readonly instanceId: pulumi.Output<string>;
  readonly privateIp: pulumi.Output<string>;
  readonly podIps: pulumi.Output<string[]>;
  readonly publicIp?: pulumi.Output<string>;
  /** All that the machine itself waits for. */
  readonly parts: pulumi.Resource[];
  private readonly childOptions: pulumi.CustomResourceOptions;

  constructor(name: string, args: AzureVmArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:AzureVm", name, {}, opts);
    this.childOptions = { parent: this, dependsOn: opts?.dependsOn, deleteBeforeReplace: true };
    const { resourceGroupName, location, dedicatedHost } = args;
    const address = args.publicIp ? this.publicAddress(name, args) : undefined;
    const nic = this.networkInterface(name, args, address);
    // Each disk waits for the one before. If two were replaced at once, only the first would wait for the VM's deletion.
    const disks: Disk[] = [];
    for (const disk of args.disks ?? []) disks.push(this.dataDisk(name, args, disk, [nic, ...disks]));
    const osDiskSize = this.osDiskSize(name, args, nic);
    this.parts = [nic, ...disks, ...(osDiskSize ? [osDiskSize] : [])];
    const lookUp = <T>(get: (group: string) => Promise<T>): pulumi.Output<T | undefined> =>
      pulumi.output(resourceGroupName).apply((group) => unlessAbsent(get(group)));
    const live = lookUp((group) =>
      azure.compute.getVirtualMachine({ resourceGroupName: group, vmName: args.name }, { parent: this }),
    );

    const bootData = bootDataWithDisks(args);
    const fixed = [
      bootData,
      args.adminUser,
      args.image,
      args.zone,
      machine.spotSettings(args),
      dedicatedHost,
      args.availabilitySetId,
    ];
    const login = loginKeyOf(args.changesOwnKey && !args.replaceOnResize ? live : undefined, args.publicKey, fixed);
    const resizing = args.replaceOnResize ? ["hardwareProfile.vmSize"] : [];
    const vm = new azure.compute.VirtualMachine(
      name,
      {
        resourceGroupName,
        location,
        vmName: after([nic, ...disks], args.name),
        tags: live.apply((current) =>
          login.tags.apply((own) => withForeignTags({ ...args.tags, ...own }, current?.tags)),
        ),
        zones: args.zone === undefined ? undefined : [args.zone],
        hardwareProfile: { vmSize: args.size },
        plan: args.plan,
        securityProfile: machine.securityProfile(args),
        diagnosticsProfile: machine.diagnosticsProfile(args),
        identity: machine.identity(args),
        osProfile: { ...machine.osProfile({ ...args, bootData, publicKey: login.publicKey }), computerName: args.name },
        storageProfile: {
          imageReference: pulumi.output(args.image).apply(machine.imageReference),
          osDisk: { ...machine.osDisk(args), deleteOption: "Delete" },
          // Pulumi deletes the interface and the data disks itself, so they are there for a replacement to take.
          dataDisks: disks.map(({ id }, lun) => ({
            lun,
            createOption: "Attach",
            deleteOption: "Detach",
            managedDisk: { id },
          })),
        },
        networkProfile: { networkInterfaces: [{ id: nic.id, primary: true, deleteOption: "Detach" }] },
        [/\/hostGroups\/[^/]+\/hosts\//i.test(dedicatedHost ?? "") ? "host" : "hostGroup"]:
          machine.reference(dedicatedHost),
        availabilitySet: machine.reference(args.availabilitySetId),
        proximityPlacementGroup: machine.reference(args.proximityGroupId),
        capacityReservation: machine.reservation(args),
        ...machine.spotSettings(args),
      },
      pulumi.mergeOptions(this.childOptions, {
        dependsOn: osDiskSize,
        replaceOnChanges: [
          ...machine.IMMUTABLE_IN_PROFILE,
          machine.LOGIN_KEY,
          "zones",
          "host",
          "hostGroup",
          "availabilitySet",
          ...resizing,
        ],
      }),
    );

    const addressesOf = (configurations: { privateIPAddress?: string }[] = []): string[] =>
      configurations.map(({ privateIPAddress = "" }) => privateIPAddress);
    const privateIps = lasting(nic, nic.ipConfigurations.apply(addressesOf), () =>
      lookUp(async (group) => {
        const where = { resourceGroupName: group, networkInterfaceName: interfaceName(args.name) };
        return addressesOf((await azure.network.getNetworkInterface(where, { parent: this })).ipConfigurations);
      }),
    );
    this.vmId = vm.id;
    this.instanceId = lasting(vm, vm.vmId, () => live.apply((current) => current?.vmId));
    this.privateIp = privateIps.apply(([primary = ""]) => primary);
    this.podIps = privateIps.apply((addresses) => addresses.slice(1));
    this.publicIp =
      address &&
      lasting(address, address.ipAddress, () =>
        lookUp(async (group) => {
          const where = { resourceGroupName: group, publicIpAddressName: addressName(args.name) };
          return (await azure.network.getPublicIPAddress(where, { parent: this })).ipAddress;
        }),
      ).apply((ip = "") => ip);
    this.registerOutputs();
  }

  /** It has no zone, which makes it zone-redundant: it suits a VM in any zone, and stays when the VM moves. */
  private publicAddress(name: string, args: AzureVmArgs): PublicIPAddress {
    const address = {
      ...placeOfParts(args),
      publicIpAddressName: addressName(args.name),
      sku: { name: "Standard" },
      publicIPAllocationMethod: "Static",
      dnsSettings: args.dnsLabel === undefined ? undefined : { domainNameLabel: args.dnsLabel },
    };
    return new azure.network.PublicIPAddress(name, address, this.childOptions);
  }

  private networkInterface(name: string, args: AzureVmArgs, address: PublicIPAddress | undefined): NetworkInterface {
    const [primary, ...pods] = machine.ipConfigurations(args);
    const configurations = [{ ...primary, publicIPAddress: machine.reference(address?.id) }, ...pods];
    const nic = {
      ...placeOfParts(args),
      networkInterfaceName: after([args.subnet, address], interfaceName(args.name)),
      enableAcceleratedNetworking: args.acceleratedNetworking ?? false,
      networkSecurityGroup: machine.reference(args.securityGroupId),
      ipConfigurations: configurations.map((configuration) => ({
        ...configuration,
        privateIPAllocationMethod: "Dynamic",
      })),
    };
    const replaceOnChanges = ["location", "ipConfigurations[0].subnet"];
    return new azure.network.NetworkInterface(name, nic, { ...this.childOptions, replaceOnChanges });
  }

  /** Azure refuses a VM whose OS disk's size is not that of the disk, so the disk grows first. */
  private osDiskSize(name: string, args: AzureVmArgs, nic: NetworkInterface): OsDiskSize | undefined {
    if (args.diskSizeGiB === undefined) return undefined;
    const vmId = nic.id.apply(
      (id) => `${id.split("/", 5).join("/")}/providers/Microsoft.Compute/virtualMachines/${args.name}`,
    );
    return new OsDiskSize(name, { vmId, sizeGiB: args.diskSizeGiB }, { parent: this });
  }

  private dataDisk(name: string, args: AzureVmArgs, disk: AzureVmDisk, dependsOn: pulumi.Resource[]): Disk {
    const place = placeOfParts(args);
    const resourceGroupName = disk.resourceGroupName ?? args.resourceGroupName;
    const tags = { ...place.tags, [DISK_TAG]: disk.name, ...(disk.keep && KEPT_BY_SPEC) };
    const live = pulumi.output(resourceGroupName).apply((group) => {
      const where = { resourceGroupName: group, diskName: diskName(args.name, disk.name) };
      return unlessAbsent(azure.compute.getDisk(where, { parent: this }));
    });
    const inputs = {
      ...place,
      resourceGroupName,
      tags: live.apply((current) => ({ ...tags, ...lastingTags(current?.tags, disk.keep) })),
      diskName: diskName(args.name, disk.name),
      creationData: { createOption: "Empty" },
      diskSizeGB: disk.sizeGiB,
      ...diskPlacement(disk.type, args.zone),
    };
    const takingBack = disk.adoptId === undefined ? {} : { import: disk.adoptId, ignoreChanges: ["*"] };
    const lifetime = disk.keep
      ? { retainOnDelete: true }
      : {
          replaceOnChanges: ["location", "zones", "sku"],
          retainOnDelete: disk.rescued || undefined,
          deletedWith: disk.deletedWith,
        };
    const options = pulumi.mergeOptions(this.childOptions, { ...lifetime, ...takingBack, dependsOn });
    return new azure.compute.Disk(`${name}-${disk.name}`, inputs, options);
  }
}

/**
 * Another type of OS disk, or another disk at a LUN, takes a new VM. But a deallocated VM does not report its disks'
 * types, so watching those would replace it after a refresh. Azure never reports boot data, so that stands in for them.
 */
function bootDataWithDisks({ bootData = "#!/bin/sh", diskType, disks = [] }: AzureVmArgs): pulumi.Output<string> {
  const layout = [diskType ?? DEFAULT_DISK_TYPE, ...disks.map(({ name }) => name)];
  return pulumi.interpolate`${bootData}\n# Disks: ${layout.join(" ")}\n`;
}

/** Azure replaces all tags on each write. A person's mark to keep stays, and so does a kept disk's maker. */
function lastingTags(tags: Tags | undefined, keep = false): Tags {
  const maker = stackTags({ stackId: tags?.[STACK_ID_TAG] });
  if (keep) return maker;
  const mark = Object.entries(tags ?? {}).filter(([key]) => key.toLowerCase() === KEEP_TAG);
  return isKeptByHand(tags) ? { ...maker, ...Object.fromEntries(mark) } : {};
}

export function isKeptByHand(tags: Tags | null | undefined): boolean {
  return isMarkedToKeep(lowerKeys(tags)) && !tags?.[KEPT_BY_TAG];
}

/** For a VM's interface, address and disks, which do not get Ray's tags. */
function placeOfParts({ resourceGroupName, location, tags = {} }: AzureVmArgs): {
  resourceGroupName: pulumi.Input<string>;
  location: string;
  tags: InputTags;
} {
  const isRays = (key: string): boolean => key.startsWith("ray-") && isReservedTag(key);
  return {
    resourceGroupName,
    location,
    tags: Object.fromEntries(Object.entries(tags).filter(([key]) => !isRays(key))),
  };
}
