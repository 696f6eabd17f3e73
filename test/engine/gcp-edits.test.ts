import assert from "node:assert/strict";
import { stringify } from "yaml";
import { named } from "../support/azure-cloud";
import { byId, gcpInstance } from "../support/cleanup-bodies";
import { plant } from "../support/cleanup-engine";
import { lostIn } from "../support/previews";
import { ONE_CHECKPOINT, Sandbox } from "../support/sandbox";

const POLICY = "projects/my-project/iamPolicy";
const THEIR_POLICY = {
  bindings: [
    { role: "roles/compute.instanceAdmin.v1", members: ["user:ann@example.com"] },
    { role: "roles/storage.admin", members: ["group:ops@example.com"], condition: { title: "t", expression: "true" } },
  ],
  auditConfigs: [{ service: "allServices", auditLogConfigs: [{ logType: "DATA_READ" }] }],
};

const bootDisk = (diskSizeGb: number) => ({
  disks: [
    {
      boot: true,
      initializeParams: { diskSizeGb, sourceImage: "projects/debian-cloud/global/images/family/debian-12" },
    },
  ],
});
const nodeType = (limits: object, config: object) => ({
  ...limits,
  resources: { CPU: 4 },
  node_config: { machineType: "n1-standard-4", labels: { team: "vision" }, ...config },
});
const GPU = {
  guestAccelerators: [
    { acceleratorType: "projects/p/zones/us-west1-a/acceleratorTypes/nvidia-tesla-t4", acceleratorCount: 1 },
  ],
  scheduling: [{ preemptible: true }],
  metadata: { items: [{ key: "install-nvidia-driver", value: "True" }] },
  tags: { items: ["theirs"] },
};

describe("edits to a GCP cluster", () => {
  const sandbox = Sandbox.forSuite({ set: ["pools.single.kind=vms"] });
  const use = (types: object) => {
    const provider = { type: "gcp", region: "us-west1", availability_zone: "us-west1-a", project_id: "my-project" };
    const file = { cluster_name: "edits", max_workers: 20, provider, auth: { ssh_user: "ubuntu" } };
    sandbox.settings.file = sandbox.write(
      "cluster.yaml",
      stringify({ ...file, head_node_type: "head", available_node_types: types }),
    );
  };
  const head = () => named(sandbox, "instances", "-head-compute");
  const headDisk = () => named(sandbox, "disks", "-head-compute");
  const group = () => sandbox.resources("instanceGroupManagers")[0];
  const members = () => sandbox.resources(/\/instances\/.*-gpu-\w+$/);
  const machineIds = () => sandbox.resources("instances").map(({ id }) => id);

  it("cannot start in a new project, which is told once how to enable its APIs", async () => {
    sandbox.editCloud((cloud) => (cloud.gcp = { disabledServices: ["compute", "iam", "tpu"] }));
    use({ head: nodeType({}, {}), single: nodeType({ min_workers: 1, max_workers: 1 }, {}) });
    const { messages } = await sandbox.preview({ fails: true });
    assert.deepEqual(messages.match(/gcloud services .*|it needs|compute.viewer/g), [
      "gcloud services enable compute.googleapis.com iam.googleapis.com --project my-project",
    ]);
    sandbox.editCloud((cloud) => delete cloud.gcp);
  });

  it("start from a node_config as people write it", async () => {
    sandbox.editCloud(({ resources }) => (resources[POLICY] = THEIR_POLICY));
    use({
      head: nodeType({}, bootDisk(50)),
      gpu: nodeType({ min_workers: 2, max_workers: 2 }, { ...GPU, ...bootDisk(50) }),
      single: nodeType({ min_workers: 1, max_workers: 1 }, bootDisk(50)),
    });
    await sandbox.up();

    assert.deepEqual([head().labels.team, head().labels["ray-node-type"], headDisk().sizeGb], ["vision", "head", "50"]);
    assert.equal(members().length, 2);
    const { scheduling, guestAccelerators, metadata, tags, labels } = members()[0];
    assert.deepEqual([scheduling.preemptible, scheduling.onHostMaintenance], [true, "TERMINATE"]);
    assert.match(guestAccelerators[0].acceleratorType, /nvidia-tesla-t4$/);
    assert.ok(metadata.items.some(({ key, value }) => key === "install-nvidia-driver" && value === "True"));
    assert.deepEqual([tags.items.includes("theirs"), labels["ray-node-type"]], [true, "unmanaged"]);
    assert.deepEqual(sandbox.cloud().resources[POLICY], THEIR_POLICY);
  });

  it("replace no machine for counts, limits, order, labels or a larger disk, and keep others' labels", async () => {
    const before = machineIds();
    sandbox.editCloud(({ resources }) => {
      const id = Object.keys(resources).find((each) => /instances\/.*-head-compute$/.test(each))!;
      resources[id].labels["cost-centre"] = "42";
    });
    use({
      single: nodeType({ min_workers: 2, max_workers: 2 }, bootDisk(50)),
      gpu: nodeType({ min_workers: 3, max_workers: 9 }, { ...GPU, ...bootDisk(50) }),
      head: nodeType({}, bootDisk(80)),
    });
    sandbox.settings.set!.push("tags.phase=second");

    const preview = await sandbox.preview();
    assert.deepEqual(lostIn(preview), []);
    await sandbox.up();

    assert.deepEqual([machineIds().length, before.filter((id) => !machineIds().includes(id))], [6, []]);
    assert.deepEqual([head().labels["cost-centre"], head().labels.phase, headDisk().sizeGb], ["42", "second", "80"]);
    assert.deepEqual(new Set(members().map(({ labels }) => labels.phase)), new Set(["second"]));
    const { bindings } = sandbox.cloud().resources[POLICY];
    assert.deepEqual(bindings[0].members.toSorted(), [sandbox.plainOutputs().headPrincipal, "user:ann@example.com"]);
  });

  it("preview a change to an immutable field as a replacement, and keep the head's addresses through it", async () => {
    const { headPrivateIp, headPublicIp } = sandbox.plainOutputs();
    const [headId, groupId] = [head().id, group().id];
    sandbox.settings.set!.push(
      "head.image=projects/ubuntu-os-cloud/global/images/family/ubuntu-2204-lts",
      "pools.gpu.spot=false",
      "pools.single.size=c3-standard-4",
    );

    assert.deepEqual(lostIn(await sandbox.preview()), [
      "Instance cluster-head",
      "Instance cluster-pool-single-0",
      "Instance cluster-pool-single-1",
      "InstanceGroupManager cluster-pool-gpu",
      "InstanceTemplate cluster-pool-gpu",
    ]);
    await sandbox.up();

    assert.ok(head().id !== headId && group().id !== groupId);
    assert.match(headDisk().sourceImage, /ubuntu-2204/);
    assert.deepEqual([head().labels.phase, head().labels["ray-user-node-type"]], ["second", "head"]);
    const after = sandbox.plainOutputs();
    assert.deepEqual([after.headPrivateIp, after.headPublicIp], [headPrivateIp, headPublicIp]);
    assert.deepEqual([sandbox.resources("disks").length, sandbox.resources("instanceTemplates").length], [6, 1]);
  });

  it("move everything to a new address range in one `up`", async () => {
    const { subnetId } = sandbox.plainOutputs();
    const labels = { ...head().labels, "ray-node-type": "worker" };
    const worker = gcpInstance("projects/my-project/zones/us-west1-a", "launched-by-ray", labels, subnetId);
    plant(sandbox, byId(worker.instance, worker.disk));
    sandbox.settings.set!.push("network.addressRange=10.7.0.0/16");
    await sandbox.up();
    assert.deepEqual(sandbox.resources(/launched-by-ray/), []);
    assert.match(sandbox.plainOutputs().rayAddress, /^10\.7\./);
    const addresses = sandbox.resources("instances").map(({ networkInterfaces }) => networkInterfaces[0].networkIP);
    assert.equal(addresses.filter((address) => address.startsWith("10.7.")).length, 6);
    assert.equal(sandbox.resources("networks").length, 1);
  });

  it("end with the project's policy as it was", async () => {
    await sandbox.destroy({ env: ONE_CHECKPOINT });
    const { [POLICY]: policy, ...others } = sandbox.cloud().resources;
    assert.deepEqual([{ bindings: policy.bindings, auditConfigs: policy.auditConfigs }, others], [THEIR_POLICY, {}]);
  });
});
