import type { InstanceTemplate } from "@pulumi/gcp/compute";
import * as pulumi from "@pulumi/pulumi";
import { after } from "../pulumi/ordering";
import type { InputTags } from "../pulumi/spec-inputs";
import { gcpFabricOf } from "../spec/gcp/fabrics";
import { defaultImageFor } from "../spec/gcp/images";
import { fitName, shortHash } from "../spec/names";
import { sortedEntries } from "../spec/node-groups";
import { STACK_ID_TAG, stackTags, type Tags } from "../spec/tags";
import { FlexStartRequest } from "./flex-start";
import { findGroup } from "./live-group";
import {
  aliasRangesOf,
  diskTypeOf,
  extraInterfacesOf,
  type GcpMachine,
  type GcpNodeArgs,
  nicTypeOf,
  originOf,
  metadataOf,
  regionOf,
  schedulingOf,
  sharedInputs,
} from "./machine";
import { compute } from "./sdk";
import { gcpSession } from "./sign-in";

const LOCAL_SSD = { type: "SCRATCH", diskType: "local-ssd", interface: "NVME", diskSizeGb: 375, autoDelete: true };

export interface GcpInstanceGroupArgs extends GcpNodeArgs {
  /** One zone gives a zonal group, and several a regional one. */
  zones: string[];
  count: number;
  /** Someone else sizes the group, and `count` is only where a new group starts. Default: false. */
  sizedExternally?: boolean;
  /** Leave the size alone, which a stop has lowered. Default: false. */
  hasStoppedNodes?: boolean;
  /** The description of the group, if it exists, so that handing its size to someone else does not replace it. Default: looked up. */
  existingDescription?: string;
  /** Labels for the machines that may change. `labels` go into the template and onto disks, where they cannot. */
  machineLabels?: Record<string, pulumi.Input<string>>;
  /**
   * Bring running nodes up to date with labels, metadata and network tags. Default: unless a node has disks of
   * another size than `machine` says, since GCP would swap those for blank ones.
   */
  refreshNodes?: boolean;
}

/**
 * A managed instance group and its template. A change that needs new machines replaces the group, so that a preview
 * shows it. New disk sizes, and all changes to a group that someone else sizes, reach only the nodes made afterwards.
 */
export class GcpInstanceGroup extends pulumi.ComponentResource {
  /** Differs for each group that has had this name. */
  readonly instanceId: pulumi.Output<string>;
  /** The path of the group's manager. */
  readonly groupId: pulumi.Output<string>;
  readonly template: pulumi.Resource;

  constructor(name: string, args: GcpInstanceGroupArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:GcpInstanceGroup", name, {}, opts);
    const { project, machine } = args;
    const zones = [...new Set(args.zones)].sort();
    const [zone] = zones;
    if (zone === undefined) throw new pulumi.ResourceError("zones is empty; name at least one zone.", this);
    if (Object.values(machine.disks ?? {}).some((disk) => disk.keep)) {
      throw new pulumi.ResourceError(
        "A group deletes its disks with their nodes; use a GcpInstance to keep one.",
        this,
      );
    }
    // A flex-start group gets all its nodes from one request, and they take their settings from the template alone.
    const isFlexStart = machine.provisioningModel === "FLEX_START";
    if (isFlexStart && (zones.length > 1 || args.sizedExternally)) {
      throw new pulumi.ResourceError(
        "A flex-start group is one request in one zone; name one, and size it here.",
        this,
      );
    }
    const region = regionOf(zone);
    const location = zones.length > 1 ? `regions/${region}` : `zones/${zone}`;
    const path = `projects/${project}/${location}/instanceGroupManagers/${args.name}`;
    const live = pulumi.output(
      gcpSession(this, opts?.parent).then(({ listings }) => findGroup(listings, path, region, machine)),
    );
    const options = { parent: this, dependsOn: opts?.dependsOn };
    const { "startup-script": script, ...rest } = metadataOf(args);
    const scriptEntry = script === undefined ? undefined : { "startup-script": script };
    // To replace what `madeFor` comes from, Pulumi may first delete all that holds it, and a template in use cannot go.
    const scriptInTemplate = args.madeFor === undefined || isFlexStart;
    // A group's disks cannot take a new label, so its templates keep the stack's mark, or the lack of one.
    const labels = isFlexStart
      ? { ...args.labels, ...args.machineLabels }
      : live.apply(({ labels: made }) => withMarkOf(made, args.labels));
    const metadata = scriptInTemplate ? { ...rest, ...scriptEntry } : rest;
    const template = declareTemplate(name, args, { labels, metadata }, options);

    const everyNode = { labels: args.machineLabels, metadata: scriptInTemplate ? undefined : scriptEntry };
    const isEmpty = isFlexStart || Object.keys({ ...everyNode.labels, ...everyNode.metadata }).length === 0;
    const size = args.sizedExternally ? live.apply((found) => found.size ?? args.count) : args.count;
    const group = {
      name: args.name,
      baseInstanceName: args.name,
      project,
      description: live.apply(({ description }) => describeNodes(args, args.existingDescription ?? description)),
      versions: [{ instanceTemplate: template.selfLink }],
      targetSize: isFlexStart ? undefined : size,
      instanceLifecyclePolicy: takesRepairs(machine) ? undefined : { defaultActionOnFailure: "DO_NOTHING" },
      // The provider sends nothing for an empty block, and would then miss it on every run.
      allInstancesConfig: isEmpty ? undefined : everyNode,
      listManagedInstancesResults: "PAGINATED",
    };
    const updatePolicy = {
      // An outside autoscaler drains its nodes before it changes them.
      type: live.apply(({ hasOlderDisks }) =>
        (args.refreshNodes ?? !hasOlderDisks) && !args.sizedExternally && !isFlexStart ? "PROACTIVE" : "OPPORTUNISTIC",
      ),
      minimalAction: "REFRESH",
      mostDisruptiveAllowedAction: "REFRESH",
      replacementMethod: "RECREATE",
      maxSurgeFixed: 0,
      maxUnavailableFixed: zones.length,
    };
    const groupOptions = {
      ...pulumi.mergeOptions(options, { dependsOn: args.bootsAfter }),
      replaceOnChanges: ["description"],
      deleteBeforeReplace: true,
      ignoreChanges: args.sizedExternally || args.hasStoppedNodes ? ["targetSize"] : [],
    };

    const regional = {
      region,
      distributionPolicyZones: zones,
      // Spread evenly where capacity allows, and never delete a working node to even things out.
      distributionPolicyTargetShape: "BALANCED",
      updatePolicy: { ...updatePolicy, instanceRedistributionType: "NONE" },
    };
    const manager =
      zones.length > 1
        ? new (compute().RegionInstanceGroupManager)(name, { ...group, ...regional }, groupOptions)
        : new (compute().InstanceGroupManager)(name, { ...group, zone, updatePolicy }, groupOptions);
    this.template = template;
    this.groupId = after([manager], path);
    this.instanceId = manager.instanceGroupManagerId.apply(String);
    if (isFlexStart && args.count > 0) {
      const { groupId, instanceId } = this;
      new FlexStartRequest(name, { groupId, instanceId, count: args.count }, { parent: this, dependsOn: template });
    }
    this.registerOutputs({ groupId: this.groupId });
  }
}

/** Google wants repairs off in a group of scarce machines, and in one of GPU machines on their fabric. */
function takesRepairs({ provisioningModel, size, extraInterfaces }: GcpMachine): boolean {
  return !provisioningModel && !(gcpFabricOf(size) && extraInterfaces?.length);
}

/** Changes with whatever running nodes cannot take on. If someone else sizes the group, only a new subnet counts. */
function describeNodes(args: GcpInstanceGroupArgs, existingDescription: string | undefined): pulumi.Output<string> {
  const { machine, madeFor } = args;
  const place = pulumi.interpolate`Nodes in ${args.subnetId}`;
  if (args.sizedExternally) {
    return place.apply((text) => (existingDescription?.startsWith(`${text},`) ? existingDescription : text));
  }
  const { tags, ...hardware } = sharedInputs(args);
  const fixed = [originOf(machine), hardware, schedulingOf(machine), aliasRangesOf(machine), madeFor];
  const more = [diskTypeOf(machine, machine.diskType), machine.localSsds ?? 0, machine.publicIp ?? false];
  const requested = machine.provisioningModel === "FLEX_START" ? [args.count] : [];
  const model = pulumi.jsonStringify([...fixed, ...more, ...requested]).apply(shortHash);
  return pulumi.interpolate`${place}, model ${model}`;
}

function withMarkOf(made: Tags | undefined, labels: InputTags | undefined): InputTags | undefined {
  if (!made || !labels) return labels;
  const { [STACK_ID_TAG]: mark, ...rest } = labels;
  return mark === undefined ? labels : { ...rest, ...stackTags({ stackId: made[STACK_ID_TAG] }) };
}

function declareTemplate(
  name: string,
  args: GcpInstanceGroupArgs,
  { labels, metadata }: { labels: pulumi.Input<InputTags | undefined>; metadata: InputTags },
  options: pulumi.CustomResourceOptions,
): InstanceTemplate {
  const { machine } = args;
  const disk = (type?: string, diskSizeGb?: number): object => ({
    type: "PERSISTENT",
    diskType: diskTypeOf(machine, type),
    diskSizeGb,
    autoDelete: true,
    labels,
  });
  const scheduling = schedulingOf(machine);
  return new (compute().InstanceTemplate)(
    name,
    {
      ...sharedInputs(args),
      // A template cannot change, and cannot go while in use, so each has a new name. Beyond 37 characters of
      // prefix, the provider's suffix repeats within a day.
      namePrefix: `${fitName(args.name, 36)}-`,
      labels,
      metadata,
      // A group refuses DELETE for spot nodes. With repairs on it recreates each evicted one, so none stays stopped.
      scheduling: {
        ...scheduling,
        ...(scheduling.provisioningModel === "SPOT" && { instanceTerminationAction: "STOP" }),
      },
      disks: [
        {
          ...disk(machine.diskType, machine.diskSizeGiB),
          boot: true,
          sourceImage: machine.image ?? defaultImageFor(machine.size),
        },
        ...sortedEntries(machine.disks ?? {}).map(([deviceName, { type, sizeGiB }]) => ({
          ...disk(type, sizeGiB),
          boot: false,
          deviceName,
        })),
        ...Array.from({ length: machine.localSsds ?? 0 }, () => LOCAL_SSD),
      ],
      networkInterfaces: [
        {
          subnetwork: args.subnetId,
          accessConfigs: machine.publicIp ? [{}] : undefined,
          aliasIpRanges: aliasRangesOf(machine),
          nicType: nicTypeOf(machine),
        },
        ...extraInterfacesOf(machine),
      ],
    },
    options,
  );
}
