import assert from "node:assert/strict";
import { named } from "../support/azure-cloud";
import { changesIn } from "../support/previews";
import { Sandbox } from "../support/sandbox";

const PROGRAM = `
const muster = require("pulumi-muster");

const [project, zone] = ["muster-sandbox", "us-west1-b"];
const { subnetId } = new muster.GcpNetwork("lab", { name: "lab", project, region: "us-west1", addressRange: "10.1.0.0/24" });
const node = { project, subnetId, login: { user: "ubuntu", publicKey: new muster.KeyPair("lab", {}).publicKey } };
// The provider cannot match this family to its images by name.
const machine = { size: "n2-standard-4", image: "projects/ml-images/global/images/family/pytorch-latest-gpu" };
const disks = { data: { sizeGiB: 20, keep: true } };
exports.address = new muster.GcpInstance("one", { ...node, name: "one", zone, machine: { ...machine, disks } }).privateIp;
const group = { name: "many", zones: [zone], count: 1, sizedExternally: true };
new muster.GcpInstanceGroup("many", { ...node, ...group, machine });
`;

describe("the GCP components in someone else's program", () => {
  const sandbox = Sandbox.forSuite();
  const keptDisk = () => sandbox.resources(/\/disks\/one-data$/)[0];

  it("work with no Cluster and no spec, and then preview no change", async () => {
    sandbox.settings.cwd = sandbox.project("lab", PROGRAM);
    await sandbox.up();
    assert.match(sandbox.plainOutputs("lab").address, /^10\.1\.0\.\d+$/);
    assert.deepEqual(changesIn(await sandbox.preview({ args: ["--refresh"] })), []);
  });

  it("take back a kept disk, with nothing passed in", async () => {
    const { id } = keptDisk();
    await sandbox.destroy();
    await sandbox.up();
    assert.equal(keptDisk().id, id);
    assert.match(keptDisk().users[0], /\/instances\/one$/);
  });
});

const WITH_IDENTITY_AND_TPU = `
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

describe("the GCP components with a firewall, an identity and a TPU", () => {
  const sandbox = Sandbox.forSuite();

  it("work without a Cluster", async () => {
    await sandbox.up({ cwd: sandbox.project("parts", WITH_IDENTITY_AND_TPU) });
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
