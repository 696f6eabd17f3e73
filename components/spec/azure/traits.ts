import type { CloudTraits } from "../cloud-traits";
import { textAt } from "../tree";
import { ubuntu } from "./images";
import { azureMachineDefaults } from "./machine-defaults";
import { azureRayResources } from "./ray-resources";

export const azureTraits: CloudTraits = {
  defaultImage: ubuntu("server"),
  machineDefaults: azureMachineDefaults,
  tagValue: (text) => text,
  diskDevices: (_name, lun) => [`/dev/disk/azure/scsi1/lun${lun}`, `/dev/disk/azure/data/by-lun/${lun}`],
  keyObjection: ({ type, size }) =>
    type === "ed25519" || (type === "rsa" && size >= 2048)
      ? undefined
      : "Azure takes Ed25519, or RSA of 2048 bits or more",
  derivesPublicKey: false,
  changesKeysInPlace: false,
  hasIap: false,

  rayName: (name) => name,
  rayNamePattern: /^[a-z0-9.-]+$/i,
  longestRayName: (clusterId) => 46 - clusterId.length,
  // The versions are those of Ray's own defaults.
  raySdk: {
    module: "ray.autoscaler._private._azure.node_provider",
    packages:
      "azure-core==1.35.0 azure-identity==1.23.1 azure-mgmt-compute==35.0.0 azure-mgmt-network==29.0.0 " +
      "azure-mgmt-resource==24.0.0 azure-common==1.1.28 msrest==0.7.1 msrestazure==0.6.4.post1",
  },
  rayWorkersTakeBootData: false,
  rayPlaceKeys: ["location"],
  hasPublicRayWorkers: (provider) => provider.use_internal_ips === false,
  rayResources: azureRayResources,
  // Ray's template has no parameter for the others.
  rayOverrides: (config) => ({
    image: textAt(config, ["azure_arm_parameters", "imageId"]),
    gpus: 0,
    serviceAccounts: [],
    publicIp: false,
    keepsBootDisk: false,
  }),

  nodeTraits: ({ image }) => ({ attachedGpus: 0, image }),
  bootDataKeys: [],
};
