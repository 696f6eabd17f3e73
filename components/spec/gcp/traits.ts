import type { CloudTraits, NodeOverrides, NodeTraits } from "../cloud-traits";
import type { Path } from "../findings";
import { listAt, textAt, type Tree, valueAt } from "../tree";
import type { ClusterSpec, NodeSpec } from "../types";
import { gcpMachineDefaults, UBUNTU } from "./images";
import { labelValue } from "./labels";
import { gcpRayResources } from "./ray-resources";

function rayOverrides(config: Tree): NodeOverrides {
  const bootDisk = listAt(config, ["disks"]).find((disk) => valueAt(disk, ["boot"]) === true);
  const accelerators = listAt(config, ["guestAccelerators"]);
  const accounts = [...listAt(config, ["serviceAccounts"]), ...listAt(config, ["serviceAccount"])];
  const hasAddress =
    listAt(config, ["networkInterfaces"]).some((nic) => listAt(nic, ["accessConfigs"]).length > 0) ||
    valueAt(config, ["networkConfig", "enableExternalIps"]) === true;
  return {
    size: textAt(config, ["machineType"], ["acceleratorType"]),
    image:
      textAt(bootDisk, ["initializeParams", "sourceImage"]) ??
      textAt(config, ["sourceMachineImage"], ["runtimeVersion"]),
    gpus: accelerators.reduce<number>((sum, each) => sum + (Number(valueAt(each, ["acceleratorCount"])) || 0), 0),
    serviceAccounts: accounts.map((account) => textAt(account, ["email"]) ?? "default"),
    publicIp: hasAddress,
    keepsBootDisk: valueAt(bootDisk, ["autoDelete"]) === false,
  };
}

function nodeTraits({ gcp, image }: NodeSpec, path: Path, { identity }: ClusterSpec): NodeTraits {
  const value = gcp.serviceAccount ?? identity.existing;
  const namedAt = gcp.serviceAccount === undefined ? ["identity", "existing"] : [...path, "gcp", "serviceAccount"];
  return {
    attachedGpus: gcp.accelerators.reduce((sum, { count }) => sum + count, 0),
    image: gcp.tpu?.runtimeVersion ?? image,
    serviceAccount: value === undefined ? undefined : { path: namedAt, value },
  };
}

export const gcpTraits: CloudTraits = {
  defaultImage: UBUNTU.x64,
  machineDefaults: gcpMachineDefaults,
  tagValue: labelValue,
  diskDevices: (name) => [`/dev/disk/by-id/google-${name}`],
  keyObjection: () => undefined,
  derivesPublicKey: true,
  changesKeysInPlace: true,
  hasIap: true,

  rayName: (name) => name.toLowerCase(),
  rayNamePattern: /^[a-z0-9-]+$/,
  longestRayName: () => 35,
  raySdk: { module: "ray.autoscaler._private.gcp.node_provider", packages: "google-api-python-client cryptography" },
  rayWorkersTakeBootData: true,
  rayPlaceKeys: ["region", "availability_zone"],
  hasPublicRayWorkers: () => false,
  rayOverrides,
  rayResources: gcpRayResources,

  nodeTraits,
  bootDataKeys: [
    ["gcp", "metadata"],
    ["ray", "nodeConfig", "metadata"],
  ],
};
