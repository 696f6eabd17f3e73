const { Bucket } = require("@pulumi/gcp/storage/bucket");
const { BucketIAMMember } = require("@pulumi/gcp/storage/bucketIAMMember");

/**
 * @param {import("pulumi-muster").ClusterReference} cluster
 * @returns {import("@pulumi/pulumi").Output<string>} The URL of the storage.
 */
function gcpStorage(cluster) {
  const bucket = new Bucket("cluster-data", {
    project: cluster.require("project"),
    location: cluster.region,
    uniformBucketLevelAccess: true,
    publicAccessPrevention: "enforced",
  });
  new BucketIAMMember("workers-use-data", {
    bucket: bucket.name,
    role: "roles/storage.objectUser",
    member: cluster.workerPrincipal,
  });
  return bucket.url;
}

module.exports = { gcpStorage };
