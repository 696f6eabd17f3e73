const { RoleAssignment } = require("@pulumi/azure-native/authorization/roleAssignment");
const { ResourceGroup } = require("@pulumi/azure-native/resources/resourceGroup");
const { StorageAccount } = require("@pulumi/azure-native/storage/storageAccount");
const pulumi = require("@pulumi/pulumi");

const STORAGE_BLOB_DATA_CONTRIBUTOR = "ba92f5b4-2d11-453d-a403-e96b0029c9fe";

/**
 * @param {import("pulumi-muster").ClusterReference} cluster
 * @returns {import("@pulumi/pulumi").Output<string>} The URL of the storage.
 */
function azureStorage(cluster) {
  // In a group of its own, the data outlives the cluster.
  const group = new ResourceGroup("data", { location: cluster.region });
  const account = new StorageAccount("data", {
    resourceGroupName: group.name,
    location: cluster.region,
    kind: "StorageV2",
    sku: { name: "Standard_LRS" },
    allowBlobPublicAccess: false,
    allowSharedKeyAccess: false,
  });
  const roles = pulumi.interpolate`/subscriptions/${cluster.require("subscriptionId")}/providers/Microsoft.Authorization/roleDefinitions`;
  new RoleAssignment("workers-use-data", {
    scope: account.id,
    roleDefinitionId: pulumi.interpolate`${roles}/${STORAGE_BLOB_DATA_CONTRIBUTOR}`,
    principalId: cluster.workerPrincipal,
    principalType: "ServicePrincipal",
  });
  return account.primaryEndpoints.blob;
}

module.exports = { azureStorage };
