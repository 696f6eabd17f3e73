import type { Field } from "../field";
import type { Resource } from "../rule";
import { lastPart, textsOf } from "../text";
import { firstSet, type Machine, placeInSpec, poolInName, poolKey, stated } from "./machine";

export const sum = (fields: Field[]): number => fields.reduce((total, field) => total + (field.number() ?? 0), 0);

export const sizesIn = (fields: Field[]): string[] => textsOf(fields).map(lastPart);

export const imagePath = (image: string): string => image.replace(/^https:\/\/[^/]+\/compute\/\w+\//, "");

export function fromMetadata(owner: Field): Pick<Machine, "bootData" | "loginKeys" | "passwordLogin"> {
  const metadata = owner.at("metadata");
  const keys = metadata.isKnown ? metadata.keys() : [];
  // The list of public keys is no boot data, and is often unknown.
  const values = keys.filter((key) => key !== "ssh-keys").map((key) => metadata.at(key));
  return {
    bootData: [...(metadata.isKnown ? values : [metadata]), owner.at("metadataStartupScript")],
    loginKeys: [metadata.at("ssh-keys")],
    passwordLogin: () => (keys.includes("windows-keys") ? `${metadata.path}.windows-keys is set` : undefined),
  };
}

function computeNode(node: Field, bootDisk: () => Field, image: (disk: Field) => Field): Machine {
  const nics = (key: string): Field[] => node.each("networkInterfaces", key);
  const scheduling = node.at("scheduling");
  return {
    ...placeInSpec(node.at("labels")),
    ...fromMetadata(node),
    sizes: () => sizesIn([node.at("machineType")]),
    attachedGpus: () => sum(node.each("guestAccelerators", "count")),
    images: () => textsOf([image(bootDisk())]).map(imagePath),
    isSpot: () => scheduling.at("provisioningModel").text() === "SPOT" || scheduling.at("preemptible").flag() === true,
    publicAddress: () => firstSet([...nics("accessConfigs"), ...nics("ipv6AccessConfigs")]),
    // The provider's default is to delete the disk.
    keptOsDisk: () => (bootDisk().at("autoDelete").flag() === false ? stated(bootDisk().at("autoDelete")) : undefined),
    serviceAccounts: () => textsOf([node.at("serviceAccount", "email")]),
  };
}

function instance(vm: Field): Machine {
  const image = (disk: Field): Field => disk.at("initializeParams", "image");
  return { ...computeNode(vm, () => vm.at("bootDisk"), image), most: () => 1 };
}

function template(inputs: Field): Machine {
  const bootDisk = (): Field => inputs.each("disks").find((disk) => disk.at("boot").flag()) ?? inputs.at("disks", 0);
  return computeNode(inputs, bootDisk, (disk) => disk.at("sourceImage"));
}

/** What it leaves out comes from its template, which is judged as a resource of its own. */
function instanceFromTemplate(vm: Field): Machine {
  const { sizes, images, serviceAccounts, ...rest } = instance(vm);
  const overrides = (...keys: string[]): boolean => !vm.at(...keys).isKnown || vm.at(...keys).isSet();
  return {
    ...rest,
    ...(overrides("machineType") && { sizes }),
    ...(overrides("bootDisk", "initializeParams", "image") && { images }),
    ...(overrides("serviceAccount") && { serviceAccounts }),
  };
}

function instanceGroup(group: Field): Machine {
  const choices = group.at("instanceFlexibilityPolicy").each("instanceSelections", "machineTypes");
  const everyInstance = group.at("allInstancesConfig");
  return {
    ...placeInSpec(everyInstance.at("labels")),
    ...fromMetadata(everyInstance),
    most: () => sum(["targetSize", "targetStoppedSize", "targetSuspendedSize"].map((key) => group.at(key))),
    ...(choices.length > 0 && { sizes: () => sizesIn(choices) }),
  };
}

function tpu(node: Field): Machine {
  const networks = [...node.each("networkConfig"), ...node.each("networkConfigs")];
  return {
    ...placeInSpec(node.at("labels")),
    ...fromMetadata(node),
    most: () => 1,
    sizes: () => textsOf([node.at("acceleratorType"), node.at("acceleratorConfig", "type")]),
    images: () => textsOf([node.at("runtimeVersion")]),
    isSpot: () => ["spot", "preemptible"].some((key) => node.at("schedulingConfig", key).flag()),
    publicAddress() {
      if (networks.length === 0) return "networkConfig is not set";
      const flag = networks.map((network) => network.at("enableExternalIps")).find((each) => each.flag());
      return flag && stated(flag);
    },
    serviceAccounts: () => textsOf([node.at("serviceAccount", "email")]),
  };
}

const READERS: [RegExp, (inputs: Field) => Machine[]][] = [
  [/^gcp:compute\/.*:Instance$/, (vm) => [instance(vm)]],
  [/^gcp:compute\/.*:(Region)?InstanceTemplate$/, (inputs) => [template(inputs)]],
  [/^gcp:compute\/.*:InstanceFrom(Template|MachineImage)$/, (vm) => [instanceFromTemplate(vm)]],
  [/^gcp:compute\/.*:(Region)?InstanceGroupManager$/, (group) => [instanceGroup(group)]],
  [
    /^gcp:compute\/.*:ProjectMetadata$/,
    (project) => [{ ...placeInSpec(project.at("labels")), ...fromMetadata(project) }],
  ],
  // A flex-start group declares no size: this request brings its nodes.
  [
    /muster:FlexStartRequest$/,
    (request) => [{ ...placeInSpec(request.at("labels")), most: () => sum([request.at("count")]) }],
  ],
  [/^gcp:tpu\/.*:V2Vm$/, (node) => [tpu(node)]],
  [/^gcp:tpu\/.*:V2QueuedResource$/, (queued) => queued.at("tpu").each("nodeSpecs", "node").map(tpu)],
];

export function gcpMachines(resource: Resource): Machine[] {
  const machines = READERS.find(([pattern]) => pattern.test(resource.type))?.[1](resource.inputs) ?? [];
  const pool = poolInName(resource);
  if (pool === undefined) return machines;
  return machines.map((machine) => ({ ...machine, isHead: false, specKey: (key) => `${poolKey(pool)}.${key}` }));
}
