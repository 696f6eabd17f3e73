import type { Json } from "../../../cloud/json";
import { isUnknown } from "../../../plugins/values";
import type { Account } from "../../kinds/account";
import type { Bucket } from "../../kinds/bucket";
import type { TpuNode } from "../../kinds/tpu";
import { nameOf } from "../../paths";
import { bridged, type BridgedType } from "../schema";
import { fields } from "./fields";

const ACCOUNT_FIELDS = ["displayName", "description", "disabled"];
const namesOf = (email: string): Json => ({ email, member: `serviceAccount:${email}` });

const account = bridged<{ accountId: string; project: string }, Account>({
  path: "projects/{project}/serviceAccounts/{accountId}@{project}.iam.gserviceaccount.com",
  validate: ({ accountId }) =>
    isUnknown(accountId) || /^[a-z][-a-z0-9]{4,28}[a-z0-9]$/.test(accountId)
      ? []
      : [`"account_id" ("${accountId}") must be 6 to 30 lower-case letters, digits and dashes`],
  foresee: ({ accountId, project }) => namesOf(`${accountId}@${project}.iam.gserviceaccount.com`),
  toRest: (inputs) => fields(inputs, ACCOUNT_FIELDS),
  fromRest: (body) => fields(body, ACCOUNT_FIELDS),
  outputs: ({ uniqueId }, path) => ({ ...namesOf(nameOf(path)), name: path, uniqueId }),
});

interface BucketInputs {
  location: string;
  storageClass?: string;
  uniformBucketLevelAccess?: boolean;
  publicAccessPrevention?: string;
}

const bucket = bridged<BucketInputs, Bucket>({
  path: "projects/_/buckets/{name}",
  required: ["location"],
  defaults: { storageClass: "STANDARD" },
  computed: ["uniformBucketLevelAccess", "publicAccessPrevention"],
  forceNew: ["location", "project"],
  labelsAt: "labels",
  toRest: ({
    location,
    storageClass,
    uniformBucketLevelAccess: enabled = false,
    publicAccessPrevention = "inherited",
  }) => ({
    location: location.toUpperCase(),
    storageClass,
    iamConfiguration: { uniformBucketLevelAccess: { enabled }, publicAccessPrevention },
  }),
  fromRest: ({ location, storageClass, iamConfiguration: access }) => ({
    location,
    storageClass,
    uniformBucketLevelAccess: access?.uniformBucketLevelAccess?.enabled,
    publicAccessPrevention: access?.publicAccessPrevention,
  }),
  outputs: ({ name }) => ({ url: `gs://${name}`, selfLink: `https://www.googleapis.com/storage/v1/b/${name}` }),
});

const TPU_FIXED = [
  "runtimeVersion",
  "acceleratorType",
  "acceleratorConfig",
  "cidrBlock",
  "networkConfig",
  "schedulingConfig",
  "shieldedInstanceConfig",
];
const TPU_FIELDS = [...TPU_FIXED, "description", "metadata", "tags"];

const tpuVm = bridged<{ serviceAccount?: { email?: string; scopes?: string[] } }, TpuNode>({
  path: "projects/{project}/locations/{zone}/nodes/{name}",
  required: ["runtimeVersion"],
  computed: [
    "acceleratorType",
    "acceleratorConfig",
    "cidrBlock",
    "networkConfig",
    "networkConfig.network",
    "networkConfig.subnetwork",
    "serviceAccount",
  ],
  forceNew: [...TPU_FIXED, "serviceAccount"],
  labelsAt: "labels",
  toRest: ({ serviceAccount: as, ...inputs }) => ({
    ...fields(inputs, TPU_FIELDS),
    serviceAccount: as && { email: as.email, scope: as.scopes },
  }),
  fromRest: ({ serviceAccount: as, ...body }) => ({
    ...fields(body, TPU_FIELDS),
    serviceAccount: as && { email: as.email, scopes: as.scope },
  }),
  outputs: ({ state, networkEndpoints = [] }) => ({
    state,
    networkEndpoints: networkEndpoints.map(({ accessConfig, ...host }) => ({
      ...host,
      accessConfigs: accessConfig?.externalIp ? [accessConfig] : [],
    })),
  }),
});

export const SERVICE_TYPES: Record<string, BridgedType> = {
  "serviceaccount/account:Account": account,
  "storage/bucket:Bucket": bucket,
  "tpu/v2Vm:V2Vm": tpuVm,
};
