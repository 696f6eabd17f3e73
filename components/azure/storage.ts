// Azure Files shares and blob containers.
import type * as pulumi from "@pulumi/pulumi";
import { UNKNOWN } from "../cloud/cleanup-state";
import { isWithin } from "../cloud/ids";
import { stackDescription } from "../cloud/ownership";
import type { BuildContext } from "../pulumi/builder";
import { AccessReview } from "../pulumi/read-access";
import {
  declareStorage,
  type DeclaredStorage,
  refuseStorage,
  type SurveyedStorage,
  surveyStorage,
  warnOfMissingRole,
} from "../pulumi/storage";
import type { AzureClusterSpec } from "../spec";
import { groupId } from "../spec/azure/names";
import type { BUILT_IN_ROLES } from "../spec/azure/roles";
import { isOwnShare, type StorageSpec } from "../spec/storage";
import { azureStorageId } from "../spec/azure/storage";
import { listAt, textAt, valueAt } from "../spec/tree";
import type { AzureSession } from "./api";
import { ARM_API, type ArmClient } from "./api/client";
import { accountOf, azureSource } from "./api/storage";
import { AzureGrants } from "./grants";
import type { AzureIdentityRef } from "./identity";
import { STORAGE_ENDPOINT } from "./network";
import { AzureReadAccess } from "./read-access";
import type { AzureRole, NodeGrant } from "./roles";
import { azureSignIn } from "./sign-in";

export interface AzureStorage extends SurveyedStorage {
  /** Of somebody's container: the identities whose role on it is the stack's to grant. Default: both. */
  holders?: AzureRole[];
}

const roleFor = ({ readOnly }: StorageSpec): keyof typeof BUILT_IN_ROLES =>
  readOnly ? "Storage Blob Data Reader" : "Storage Blob Data Contributor";

/** An account's rule can name only a subnet that has the service endpoint. */
async function checkEndpoint(share: StorageSpec, subnetId: string, arm: ArmClient): Promise<void> {
  const subnet = await arm.find(subnetId, ARM_API.network);
  const services = listAt(subnet, ["properties", "serviceEndpoints"]).map((each) => textAt(each, ["service"]) ?? "");
  if (!subnet || services.some((service) => STORAGE_ENDPOINT.test(service))) return;
  const all = [...services, "Microsoft.Storage"].join(" ");
  const remedy = `Run: az network vnet subnet update --ids '${subnetId}' --service-endpoints ${all}`;
  refuseStorage(share, undefined, `the subnet lacks the endpoint for storage, and Muster never changes it. ${remedy}`);
}

/** Why the nodes may be unable to mount somebody's share. A private endpoint or an exemption cannot be seen from here. */
function doubtsAbout(spec: AzureClusterSpec, share: SurveyedStorage): string[] {
  if (!share.live) return [];
  const { id, body } = share.live;
  if (textAt(body, ["part", "enabledProtocols"])?.toUpperCase() !== "NFS") {
    refuseStorage(share, "existing", `${id} is an SMB share, which takes an account key; use an NFS share`);
  }
  const home = groupId(spec.azure.subscriptionId ?? "", spec.azure.resourceGroup);
  const rules = listAt(body, ["properties", "networkAcls", "virtualNetworkRules"]);
  const isAdmitted = rules.some((rule) => isWithin(textAt(rule, ["id"]) ?? "", spec.network.subnet ?? home));
  const remedy = `its owner must add the cluster's subnet to the network rules of ${accountOf(id)}`;
  return [
    ...(isAdmitted ? [] : [`no rule admits the nodes; unless they reach a private endpoint of it, ${remedy}`]),
    ...(valueAt(body, ["properties", "supportsHttpsTrafficOnly"]) === true
      ? ["its account requires secure transfer; unless NFS is exempt from that, the nodes cannot mount it"]
      : []),
  ];
}

export async function surveyAzureStorage(
  spec: AzureClusterSpec,
  subscriptionId: string,
  session: AzureSession,
  context: BuildContext,
): Promise<AzureStorage[]> {
  const idOf = ({ name, kind, existing }: StorageSpec): string =>
    existing ?? azureStorageId(spec, subscriptionId, name, kind);
  const all: AzureStorage[] = await surveyStorage(
    spec,
    { api: session.storage(), idOf, sourceOf: azureSource },
    context,
  );
  const [arm, review, { subnet }] = [session.client(subscriptionId), new AccessReview(), spec.network];
  const ownShare = all.find(isOwnShare);
  if (ownShare && subnet && subnet !== UNKNOWN) await checkEndpoint(ownShare, subnet, arm);
  const access = new AzureReadAccess(spec, arm, context.inputs, review);
  for (const entry of all) {
    const { name, kind, id, existing, source } = entry;
    const path = ["storage", name, "existing"];
    if (existing === undefined) {
      if (kind === "bucket" && !spec.identity.grants) warnOfMissingRole(entry, roleFor(entry), context);
    } else if (kind === "files") {
      for (const doubt of doubtsAbout(spec, entry)) review.warn(path, doubt);
    } else if (id && source) {
      entry.holders = await access.holdersOf(path, roleFor(entry), id, spec.head ? ["head", "workers"] : ["workers"]);
    }
  }
  await review.conclude(spec, context);
  return all;
}

const PRIVATE = { allowBlobPublicAccess: false, allowSharedKeyAccess: false, minimumTlsVersion: "TLS1_2" };

/** NFS has no sign-in and no TLS, so the network alone guards a share. */
export function shareBody(subnetId: pulumi.Input<string>): pulumi.Inputs {
  const virtualNetworkRules = [{ id: subnetId, action: "Allow" }];
  const networkAcls = { defaultAction: "Deny", bypass: "None", ipRules: [], virtualNetworkRules };
  return {
    kind: "FileStorage",
    sku: { name: "Premium_LRS" },
    properties: { ...PRIVATE, supportsHttpsTrafficOnly: false, networkAcls },
    part: { enabledProtocols: "NFS", rootSquash: "NoRootSquash" },
  };
}

export function containerBody(): pulumi.Inputs {
  const properties = { ...PRIVATE, supportsHttpsTrafficOnly: true };
  return { kind: "StorageV2", sku: { name: "Standard_LRS" }, properties, part: { publicAccess: "None" } };
}

export function declareAzureStorage(
  context: BuildContext,
  {
    spec,
    storage,
    sharedIdentity,
  }: { spec: AzureClusterSpec; storage: AzureStorage[]; sharedIdentity?: AzureIdentityRef },
  subnetId: pulumi.Input<string>,
  options: pulumi.ComponentResourceOptions,
): DeclaredStorage<NodeGrant> {
  const { name, parent, inputs } = context;
  const mounts = declareStorage(context, spec, storage, ({ kind }) => ({
    signIn: azureSignIn(parent),
    tags: inputs.bindTags(spec.tags),
    body: kind === "files" ? shareBody(subnetId) : containerBody(),
    ownsGroup: !spec.azure.existingResourceGroup,
  }));
  const grants = storage.flatMap((entry, at): NodeGrant[] => {
    const { kind, id: scope = "", existing: source, holders } = entry;
    const dependsOn = [mounts[at]?.resource ?? []].flat();
    return kind === "bucket" ? [{ role: roleFor(entry), scope, source, holders, dependsOn }] : [];
  });
  const resources: pulumi.Resource[] = mounts.flatMap(({ resource }) => resource ?? []);
  // Nobody else could have granted a role on a container that is only now made.
  const onOwn = grants.filter(({ source }) => source === undefined);
  const access: pulumi.Resource[] = [];
  if (sharedIdentity && spec.identity.grants && onOwn.length > 0) {
    const { principalId } = sharedIdentity;
    const args = { principalId, grants: onOwn, description: stackDescription(spec) };
    access.push(new AzureGrants(`${name}-storage`, args, options));
  }
  return { mounts, grants, resources, access };
}
