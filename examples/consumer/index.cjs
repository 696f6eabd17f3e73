// Makes storage that a cluster's workers may use. Name the cluster's stack with:
//   pulumi config set clusterStack <org>/<project>/<stack>
// Without that, it looks in the project `muster` for a stack with the same name as this one.
const pulumi = require("@pulumi/pulumi");
const { clusterReference } = require("pulumi-muster");
const { azureStorage } = require("./azure.cjs");
const { gcpStorage } = require("./gcp.cjs");

module.exports = async () => {
  const namesake = `${pulumi.getOrganization()}/muster/${pulumi.getStack()}`;
  const cluster = clusterReference(new pulumi.Config().get("clusterStack") ?? namesake);
  const declareStorage = (await cluster.value("cloud")) === "azure" ? azureStorage : gcpStorage;
  return { storageUrl: declareStorage(cluster), rayAddress: cluster.rayAddress };
};
