// Reads the `muster` stack that has this stack's name, or else: pulumi config set clusterStack <org>/<project>/<stack>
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
