import assert from "node:assert/strict";
import { stringify } from "yaml";
import { ONE_CHECKPOINT, Sandbox } from "../support/sandbox";

const NETWORK = "projects/host-project/global/networks/company";
const SUBNET = "projects/host-project/regions/us-central2/subnetworks/research";
const ACCOUNT = "nodes@my-project.iam.gserviceaccount.com";
const COMPANY = {
  [NETWORK]: { name: "company", autoCreateSubnetworks: false },
  [SUBNET]: {
    ...{ name: "research", ipCidrRange: "10.9.0.0/20", privateIpGoogleAccess: true },
    network: `https://www.googleapis.com/compute/v1/${NETWORK}`,
  },
  [`projects/my-project/serviceAccounts/${ACCOUNT}`]: { email: ACCOUNT },
};

const serviceAccounts = [{ email: ACCOUNT, scopes: ["https://www.googleapis.com/auth/cloud-platform"] }];
const tpu = { acceleratorType: "v4-8", runtimeVersion: "base", networkConfig: { subnetwork: SUBNET }, serviceAccounts };
const RAY_FILE = {
  ...{ cluster_name: "guest", max_workers: 6, auth: { ssh_user: "ubuntu" }, head_node_type: "head" },
  provider: { type: "gcp", availability_zone: "us-central2-b", project_id: "my-project", use_internal_ips: true },
  available_node_types: {
    head: { resources: { TPU: 4 }, node_config: tpu },
    slice: { min_workers: 2, max_workers: 4, resources: { TPU: 4 }, node_config: tpu },
    cpu: {
      ...{ min_workers: 1, max_workers: 2, resources: { CPU: 2 } },
      node_config: { machineType: "n2-standard-2", networkInterfaces: [{ subnetwork: SUBNET }], serviceAccounts },
    },
  },
};

describe("a GCP cluster with a TPU head, in a Shared VPC, for a user with no right to IAM", () => {
  const sandbox = Sandbox.forSuite();

  it("comes up in the company's subnet, as its account, and leaves TPU workers to Ray", async () => {
    sandbox.editCloud(({ resources }) => Object.assign(resources, COMPANY));
    sandbox.settings.file = sandbox.write("cluster.yaml", stringify(RAY_FILE));
    const { output } = await sandbox.up();
    assert.match(output, /The Shared VPC of host-project must allow/);

    const [head, ...slices] = sandbox.resources("nodes");
    assert.match(head.name, /-head-tpu$/);
    assert.deepEqual([head.serviceAccount.email, head.labels["ray-node-type"], slices], [ACCOUNT, "head", []]);
    const [worker] = sandbox.resources("instances");
    assert.ok(worker.networkInterfaces[0].subnetwork.endsWith(SUBNET));
    assert.equal(worker.serviceAccounts[0].email, ACCOUNT);
    const { networkId, subnetId, headPrincipal, rayAddress } = sandbox.plainOutputs();
    assert.deepEqual(
      [networkId, subnetId, headPrincipal, rayAddress],
      [NETWORK, SUBNET, `serviceAccount:${ACCOUNT}`, `${head.networkEndpoints[0].ipAddress}:6379`],
    );
  });

  it("is destroyed, and has never called IAM or written to the company's network", async () => {
    await sandbox.destroy({ env: ONE_CHECKPOINT });
    assert.deepEqual(sandbox.cloud().resources, COMPANY);
    const requests = sandbox.takeRequests();
    assert.ok(requests.some(({ method }) => method === "DELETE"));
    assert.deepEqual(
      requests.filter(
        ({ method, path }) => /iam|serviceAccounts/i.test(path) || (method !== "GET" && path.includes("host-project")),
      ),
      [],
    );
  });
});
