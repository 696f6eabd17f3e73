import { createHash } from "node:crypto";
import { groupId } from "./names";
import { resourceName } from "../names";
import type { AzureClusterSpec } from "../types";
import type { CloudStorage, StorageKind } from "../storage/cloud-storage";

const ACCOUNT = "/subscriptions/[0-9a-f-]{36}/resourceGroups/[^/\\s]+/providers/Microsoft\\.Storage/storageAccounts";
const EXAMPLE = "/subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Storage/storageAccounts/<account>";

/** Where a share or a container lies below its account. */
const COLLECTIONS: Record<StorageKind, string> = {
  files: "fileServices/default/shares",
  bucket: "blobServices/default/containers",
};

const formOf = (kind: StorageKind): CloudStorage["existingForms"][StorageKind] => ({
  pattern: new RegExp(`^${ACCOUNT}/[a-z0-9]{3,24}/${COLLECTIONS[kind]}/[a-z0-9-]{3,63}$`, "i"),
  example: `${EXAMPLE}/${COLLECTIONS[kind]}/<name>`,
});

/** Shares are premium ones of the provisioned v1 model, which every region with NFS has. */
export const azureStorage: CloudStorage = {
  shareGiB: { least: 100, most: 102_400 },
  existingForms: { files: formOf("files"), bucket: formOf("bucket") },
  bucketObstacles: () => [],
};

/**
 * The id of a share or a container that Muster makes. Each has an account of its own, whose name must be unique in
 * all of Azure, and stands outside any group that goes with the cluster.
 */
export function azureStorageId(
  spec: AzureClusterSpec,
  subscriptionId: string,
  name: string,
  kind: StorageKind,
): string {
  const group = spec.azure.existingResourceGroup ? spec.azure.resourceGroup : resourceName(spec, `${name}-${kind}`);
  const whose = JSON.stringify([
    subscriptionId.toLowerCase(),
    spec.azure.resourceGroup.toLowerCase(),
    spec.name,
    spec.id,
    name,
    kind,
  ]);
  const hash = createHash("sha256").update(whose).digest("hex");
  const account = `muster${name.replaceAll("-", "").slice(0, 6)}${hash}`.slice(0, 24);
  const accounts = `${groupId(subscriptionId, group)}/providers/Microsoft.Storage/storageAccounts`;
  return `${accounts}/${account}/${COLLECTIONS[kind]}/data`;
}
