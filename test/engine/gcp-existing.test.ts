import assert from "node:assert/strict";
import { stringify } from "yaml";
import { named } from "../support/azure-cloud";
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

const PROGRAM = `
const muster = require("pulumi-muster");
const [project, zone] = ["my-project", "us-west1-b"];
const { networkId, subnetId } = new muster.GcpNetwork("net", { name: "net", project, region: "us-west1", addressRange: "10.3.0.0/24" });
new muster.GcpFirewall("rules", { name: "allow", project, networkId, nodeTag: "mine", iap: true });
const { email, member } = new muster.GcpIdentity("robot", { accountId: "my-robot", project });
new muster.GcpGrants("robot", { member, roles: [{ project, role: "roles/logging.logWriter" }] });
const login = { user: "me", publicKey: new muster.KeyPair("key", {}).publicKey };
const node = { project, subnetId, login, serviceAccount: email, machine: { size: "e2-small", networkTags: ["mine"] } };
exports.address = new muster.GcpInstance("one", { ...node, name: "one", zone }).privateIp;
new muster.GcpInstanceGroup("many", { ...node, name: "many", zones: [zone], count: 2 });
new muster.GcpTpu("tpu", { ...node, name: "tpu", zone, networkId, machine: { size: "v4-8" }, tpu: { runtimeVersion: "base" } });
`;

describe("the GCP components", () => {
  const sandbox = Sandbox.forSuite();

  it("work without a Cluster", async () => {
    await sandbox.up({ cwd: sandbox.project("parts", PROGRAM) });
    const { address } = sandbox.plainOutputs("parts");
    assert.match(address, /^10\.3\.0\./);
    assert.equal(named(sandbox, "instances", "one").networkInterfaces[0].networkIP, address);
    const counts = ["instances", "nodes", "firewalls"].map((kind) => sandbox.resources(kind).length);
    assert.deepEqual(counts, [3, 1, 2]);
    assert.deepEqual(sandbox.cloud().resources["projects/my-project/iamPolicy"].bindings, [
      { role: "roles/logging.logWriter", members: ["serviceAccount:my-robot@my-project.iam.gserviceaccount.com"] },
    ]);
  });
});
