import type { Json } from "../../../cloud/json";
import type { Group, Template, UpdatePolicy } from "../../kinds/group";
import type { AttachedDisk } from "../../kinds/machine";
import type { Labels } from "../../model";
import { linkTo, nameOf, projectOf, randomDigits } from "../../paths";
import { bridged, type BridgedType } from "../schema";
import { fields, itemsOf } from "./fields";
import { imageLink } from "./instance";
import {
  MACHINE_COMPUTED,
  MACHINE_DEFAULTS,
  machineFromRest,
  type MachineInputs,
  machineToRest,
  validateMachine,
} from "./machine";

interface TemplateDisk extends Omit<AttachedDisk, "initializeParams"> {
  sourceImage?: string;
  diskSizeGb?: number;
  diskType?: string;
  diskName?: string;
  labels?: Labels;
}

interface TemplateInputs extends MachineInputs {
  name?: string;
  namePrefix?: string;
  region?: string;
  disks: TemplateDisk[];
}

const ATTACHMENT = ["type", "boot", "autoDelete", "deviceName", "source", "mode", "interface"];
const MAKING = ["diskType", "diskName", "labels"];

function validateTemplate(inputs: TemplateInputs): string[] {
  const { name, namePrefix = "" } = inputs;
  const scratch = itemsOf(inputs.disks).filter(({ type, diskType }) => type === "SCRATCH" || diskType === "local-ssd");
  const rules: [broken: unknown, why: string][] = [
    [name && namePrefix, '"name_prefix": conflicts with name'],
    [namePrefix.length > 54, '"name_prefix" cannot be longer than 54 characters'],
    [
      scratch.some(({ type, diskType }) => type !== "SCRATCH" || diskType !== "local-ssd"),
      "SCRATCH disks, and only they, must have a disk_type of local-ssd",
    ],
    [
      scratch.some(({ diskSizeGb }) => diskSizeGb !== 375 && diskSizeGb !== 3000),
      "SCRATCH disks must be one of [375 3000] GB",
    ],
  ];
  return [...validateMachine(inputs), ...rules.filter(([broken]) => broken).map(([, why]) => why)];
}

const template = bridged<TemplateInputs, Template>({
  path: "projects/{project}/global/instanceTemplates/{name}",
  required: ["machineType", "disks"],
  defaults: { ...MACHINE_DEFAULTS, "disks[].autoDelete": true },
  computed: [
    ...MACHINE_COMPUTED,
    ...["boot", "deviceName", "diskType", "diskSizeGb", "type", "sourceImage"].map((key) => `disks[].${key}`),
  ],
  forceNew: ["*"],
  labelsAt: "properties.labels",
  nameOnCreate: ({ namePrefix }) => namePrefix && namePrefix + randomDigits(namePrefix.length > 37 ? 9 : 26),
  validate: validateTemplate,
  toRest: (inputs, path) => ({
    ...fields(inputs, ["description"]),
    properties: {
      ...machineToRest(inputs, `projects/${projectOf(path)}/regions/${inputs.region}`),
      resourcePolicies: inputs.resourcePolicies ? [nameOf(inputs.resourcePolicies)] : undefined,
      disks: inputs.disks.map((disk, index) => ({
        ...fields(disk, ATTACHMENT),
        boot: disk.boot ?? index === 0,
        initializeParams: disk.source
          ? undefined
          : {
              ...fields(disk, MAKING),
              sourceImage: imageLink(disk.sourceImage),
              diskSizeGb: disk.diskSizeGb?.toString(),
            },
      })),
    },
  }),
  fromRest: ({ properties = {}, ...body }, { prior }) => ({
    ...fields(body, ["description"]),
    ...machineFromRest(properties, prior),
    disks: properties.disks?.map(({ initializeParams: made, ...disk }) => ({
      ...fields(disk, ATTACHMENT),
      ...fields(made, [...MAKING, "sourceImage"]),
      diskSizeGb: made?.diskSizeGb && Number(made.diskSizeGb),
    })),
  }),
  outputs: ({ selfLink, id }) => ({ selfLinkUnique: `${selfLink}?uniqueId=${id}`, numericId: id }),
});

type PolicyInputs = Omit<UpdatePolicy, "maxSurge" | "maxUnavailable"> &
  Partial<Record<`max${"Surge" | "Unavailable"}${"Fixed" | "Percent"}`, number>>;

interface GroupInputs extends Pick<Group, "versions" | "targetSize"> {
  allInstancesConfig?: { labels?: Labels; metadata?: Labels };
  distributionPolicyZones?: string[];
  distributionPolicyTargetShape?: string;
  updatePolicy?: PolicyInputs;
}

const GROUP_FIELDS = [
  "baseInstanceName",
  "description",
  "versions",
  "listManagedInstancesResults",
  "instanceLifecyclePolicy",
];

/** The provider always sends both limits, as a fixed 0 if neither form is given. */
function policyToRest({
  maxSurgeFixed = 0,
  maxSurgePercent,
  maxUnavailableFixed = 0,
  maxUnavailablePercent,
  ...rest
}: PolicyInputs): UpdatePolicy {
  return {
    ...rest,
    maxSurge: maxSurgePercent ? { percent: maxSurgePercent } : { fixed: maxSurgeFixed },
    maxUnavailable: maxUnavailablePercent ? { percent: maxUnavailablePercent } : { fixed: maxUnavailableFixed },
  };
}

function policyFromRest({ maxSurge, maxUnavailable, ...rest }: UpdatePolicy): PolicyInputs {
  return {
    ...rest,
    maxSurgeFixed: maxSurge?.fixed,
    maxSurgePercent: maxSurge?.percent,
    maxUnavailableFixed: maxUnavailable?.fixed,
    maxUnavailablePercent: maxUnavailable?.percent,
  };
}

function groupToRest(inputs: GroupInputs): Group {
  const {
    distributionPolicyZones: zones,
    distributionPolicyTargetShape: targetShape,
    allInstancesConfig: properties,
  } = inputs;
  return {
    ...fields(inputs, GROUP_FIELDS),
    targetSize: inputs.targetSize ?? 0,
    allInstancesConfig: properties && { properties },
    distributionPolicy:
      (zones ?? targetShape) ? { zones: zones?.toSorted().map((zone) => ({ zone })), targetShape } : undefined,
    updatePolicy: inputs.updatePolicy && policyToRest(inputs.updatePolicy),
  };
}

function groupFromRest(body: Group): Json {
  return {
    ...fields(body, [...GROUP_FIELDS, "targetSize"]),
    allInstancesConfig: body.allInstancesConfig?.properties,
    distributionPolicyZones: body.distributionPolicy?.zones?.map(({ zone }) => nameOf(zone)),
    distributionPolicyTargetShape: body.distributionPolicy?.targetShape,
    updatePolicy: body.updatePolicy && policyFromRest(body.updatePolicy),
  };
}

const manager = (scope: string, forceNew: string[]): BridgedType =>
  bridged<GroupInputs, Group>({
    path: `projects/{project}/${scope}/instanceGroupManagers/{name}`,
    required: ["baseInstanceName", "versions"],
    defaults: { listManagedInstancesResults: "PAGELESS" },
    computed: [
      "targetSize",
      "instanceLifecyclePolicy",
      "updatePolicy",
      "updatePolicy.maxSurgeFixed",
      "updatePolicy.maxUnavailableFixed",
      "distributionPolicyZones",
      "distributionPolicyTargetShape",
    ],
    forceNew: ["baseInstanceName", ...forceNew],
    toRest: groupToRest,
    fromRest: groupFromRest,
    outputs: ({ id, status }, path) => ({
      instanceGroupManagerId: Number(id),
      instanceGroup: linkTo(path.replace("/instanceGroupManagers/", "/instanceGroups/")),
      statuses: [{ isStable: status?.isStable, versionTargets: [status?.versionTarget] }],
    }),
  });

export const GROUP_TYPES: Record<string, BridgedType> = {
  "compute/instanceTemplate:InstanceTemplate": template,
  "compute/instanceGroupManager:InstanceGroupManager": manager("zones/{zone}", []),
  "compute/regionInstanceGroupManager:RegionInstanceGroupManager": manager("regions/{region}", [
    "description",
    "distributionPolicyZones",
  ]),
};
