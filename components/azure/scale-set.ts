import * as pulumi from "@pulumi/pulumi";
import { lastSegment, segmentAfter } from "../cloud/ids";
import { after } from "../pulumi/ordering";
import { DEFAULT_DISK_TYPE } from "../spec/azure/fit";
import { lasting, unlessAbsent, withForeignTags } from "./live";
import * as machine from "./machine";
import { azure } from "./sdk";

export interface AzureScaleSetArgs extends machine.AzureMachineArgs {
  count: number;
  /** An outside autoscaler sizes the set, and `count` is only its first size. Default: false. */
  sizedExternally?: boolean;
  /** Default: Azure chooses. */
  zones?: string[];
  /** Keep all nodes in one placement group, which InfiniBand needs. It holds 100. Default: false. */
  fabric?: boolean;
  /** Default: none. */
  disks?: machine.AzureDataDisk[];
  /** What the set waits for, where `dependsOn` would hold up this component too. Default: none. */
  bootsAfter?: pulumi.Resource[];
}

/** Identical Linux VMs in a uniform scale set, which is one resource at any size. Its name has up to 57 characters. */
export class AzureScaleSet extends pulumi.ComponentResource {
  readonly scaleSetId: pulumi.Output<string>;
  /** Differs for each scale set that has had this name. */
  readonly instanceId: pulumi.Output<string>;

  constructor(name: string, args: AzureScaleSetArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:AzureScaleSet", name, {}, opts);
    const { resourceGroupName, location } = args;
    const live = pulumi.output(resourceGroupName).apply((group) => {
      const where = { resourceGroupName: group, vmScaleSetName: args.name };
      return unlessAbsent(azure.compute.getVirtualMachineScaleSet(where, { parent: this }));
    });
    // `ignoreChanges` would send the size in the state, which is stale without a refresh.
    const capacity = args.sizedExternally ? live.apply((set) => set?.sku?.capacity ?? args.count) : args.count;
    const [primary, ...pods] = machine.ipConfigurations(args);
    const publicAddress = {
      name: "public",
      sku: { name: "Standard", tier: "Regional" },
      dnsSettings: args.dnsLabel === undefined ? undefined : { domainNameLabel: args.dnsLabel },
    };
    const nic = {
      name: "primary",
      primary: true,
      enableAcceleratedNetworking: args.acceleratedNetworking ?? false,
      networkSecurityGroup: machine.reference(args.securityGroupId),
      ipConfigurations: [
        { ...primary, publicIPAddressConfiguration: args.publicIp ? publicAddress : undefined },
        ...pods,
      ],
    };
    const dataDisks = (args.disks ?? []).map((disk, lun) => ({
      lun,
      createOption: "Empty",
      diskSizeGB: disk.sizeGiB,
      managedDisk: { storageAccountType: disk.type ?? DEFAULT_DISK_TYPE },
    }));
    const immutableInProfile = [
      ...machine.IMMUTABLE_IN_PROFILE,
      // A new key in the model reaches only the nodes that are made later.
      ...(args.changesOwnKey ? [] : [machine.LOGIN_KEY]),
      "storageProfile.osDisk.managedDisk.storageAccountType",
      "storageProfile.dataDisks[*].managedDisk.storageAccountType",
      "networkProfile.networkInterfaceConfigurations[0].ipConfigurations[0].subnet",
    ];

    const scaleSet = new azure.compute.VirtualMachineScaleSet(
      name,
      {
        resourceGroupName,
        location,
        vmScaleSetName: after([args.subnet], args.name),
        tags: live.apply((set) => withForeignTags(args.tags ?? {}, set?.tags)),
        zones: args.zones,
        sku: { name: args.size, tier: "Standard", capacity },
        plan: args.plan,
        identity: machine.identity(args),
        hostGroup: machine.reference(args.dedicatedHost),
        platformFaultDomainCount: this.faultDomains(args),
        proximityPlacementGroup: machine.reference(args.proximityGroupId),
        orchestrationMode: "Uniform",
        singlePlacementGroup: args.fabric ?? false,
        // Spare nodes would join the cluster and then vanish.
        overprovision: false,
        // An outside autoscaler drains its nodes before it changes them.
        upgradePolicy: { mode: args.sizedExternally ? "Manual" : "Automatic" },
        virtualMachineProfile: {
          osProfile: { ...machine.osProfile(args), computerNamePrefix: `${args.name}-` },
          storageProfile: {
            imageReference: pulumi.output(args.image).apply(machine.imageReference),
            osDisk: machine.osDisk(args),
            dataDisks,
          },
          securityProfile: machine.securityProfile(args),
          capacityReservation: machine.reservation(args),
          diagnosticsProfile: machine.diagnosticsProfile(args),
          networkProfile: { networkInterfaceConfigurations: [nic] },
          ...machine.spotSettings(args),
        },
      },
      {
        ...pulumi.mergeOptions({ parent: this, dependsOn: opts?.dependsOn }, { dependsOn: args.bootsAfter }),
        deleteBeforeReplace: true,
        replaceOnChanges: [
          "zones",
          "hostGroup",
          "singlePlacementGroup",
          ...(args.replaceOnResize ? ["sku.name"] : []),
          ...immutableInProfile.map((path) => `virtualMachineProfile.${path}`),
        ],
      },
    );
    this.scaleSetId = scaleSet.id;
    this.instanceId = lasting(scaleSet, scaleSet.uniqueId, () => live.apply((set) => set?.uniqueId));
    this.registerOutputs();
  }

  /** As many as its host group has. A fabric or a reservation may lack the five racks that are Azure's default. */
  private faultDomains(args: AzureScaleSetArgs): pulumi.Output<number | undefined> | number | undefined {
    const { dedicatedHost: hostGroupId, fabric, capacityReservation } = args;
    if (hostGroupId === undefined) return fabric || capacityReservation !== undefined ? 1 : undefined;
    const where = {
      resourceGroupName: segmentAfter(hostGroupId, "resourceGroups") ?? "",
      hostGroupName: lastSegment(hostGroupId),
    };
    const group = unlessAbsent(azure.compute.getDedicatedHostGroup(where, { parent: this }));
    return pulumi.output(group.then((found) => found?.platformFaultDomainCount));
  }
}
