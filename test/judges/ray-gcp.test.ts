import assert from "node:assert/strict";
import type { CloudFile, Loose } from "../support/sandbox";
import { RayAutoscaler } from "./ray-autoscaler";

const withoutRole = (role: string) => (resources: CloudFile["resources"]) => {
  for (const policy of Object.values(resources).filter(({ bindings }) => bindings)) {
    policy.bindings = policy.bindings.filter((binding: Loose) => binding.role !== role);
  }
};

const MARK = "muster-stack-id";

// The tests of a suite are steps in the life of one stack.
describe("Ray's GCP provider, with the example's config", function () {
  this.bail(true);
  const ray = new RayAutoscaler("gcp", "examples/gcp-ray.yaml");
  let workers: { id: string; type: string }[];

  it("launches and labels CPU and GPU workers, and sees none of Pulumi's", async () => {
    workers = await ray.scale({ launch: { cpu: 2, gpu: 1 } }, ["cpu", "cpu", "gpu"]);
    const [gpu] = ray.sandbox.resources(RegExp(`instances/${workers.find(({ type }) => type === "gpu")!.id}`));
    assert.match(gpu.guestAccelerators[0].acceleratorType, /\/nvidia-tesla-t4$/);
    assert.match(gpu.serviceAccounts[0].email, /-worker@/);
    assert.equal(gpu.scheduling.provisioningModel, "SPOT");
  });

  it("gives each worker and its disk the stack's mark", () => {
    const { stackId } = ray.sandbox.plainOutputs();
    assert.match(stackId, /^sandbox-/);
    const marks = workers.flatMap(({ id }) => ray.sandbox.resources(RegExp(id)).map(({ labels }) => labels[MARK]));
    assert.deepEqual(marks, Array(6).fill(stackId));
  });

  it("deletes a worker with its disk", async () => {
    const { id } = workers.find(({ type }) => type === "cpu")!;
    assert.equal(ray.sandbox.resources(RegExp(id)).length, 2);
    await ray.scale({ terminate: [id] }, ["cpu", "gpu"]);
    assert.deepEqual(ray.sandbox.resources(RegExp(id)), []);
  });

  it("is refused once the head may not act as the workers' account", async () => {
    const errors = await ray.launchWithout("cpu", withoutRole("roles/iam.serviceAccountUser"));
    assert.match(errors, /Required 'iam.serviceAccounts.actAs' permission for '.*-worker@/);
  });

  it("leaves nothing after a destroy", async () => {
    await ray.destroy();
    assert.deepEqual(ray.ids(), []);
  });
});

describe("Ray's GCP provider, beside a flex-start pool on a fabric", function () {
  this.bail(true);
  const SIZE = "a3-ultragpu-8g";
  const ray = new RayAutoscaler("gcp", "examples/gcp-training.yaml", (cloud) => {
    cloud.gcp = { sizes: { [SIZE]: { exhaustedIn: ["us-central1-b"] } } };
  });
  const { sandbox } = ray;
  const nodesOf = (pool: string) =>
    sandbox.resources("instances").filter(({ labels }) => labels["muster-pool"] === pool);
  const status = async () => (await sandbox.muster(["status"])).stdout;

  it("comes up while the request is queued, and says so", async () => {
    assert.match(ray.said, /flex-start request for 2 nodes is queued/);
    assert.deepEqual(nodesOf("train"), []);
    assert.match(await status(), /^train +2 +0 .* queued$[^]*does not have enough resources/m);
  });

  it("launches a worker with the interfaces of the fixed nodes, once those have come", async () => {
    sandbox.editCloud(({ gcp }) => delete gcp.sizes[SIZE]);
    await ray.scale({ launch: { burst: 1 } }, ["burst"]);
    const [[worker], fixed] = [nodesOf("burst"), nodesOf("train")];
    const nics = ({ networkInterfaces }: Loose) => networkInterfaces.map((nic: Loose) => [nic.subnetwork, nic.nicType]);
    assert.deepEqual(fixed.map(nics), [nics(worker), nics(worker)]);
    assert.equal(nics(worker).filter(([, type]: string[]) => type === "MRDMA").length, 8);
    assert.match(worker.resourcePolicies[0], /-compact-burst$/);
    const expiry = /train: its first node expires at (\S+)\./.exec(await status())?.[1];
    assert.ok(
      fixed.some(({ creationTimestamp }) => Date.parse(expiry!) - Date.parse(creationTimestamp) === 86_400_000),
    );
  });

  it("refuses to take away what that worker uses", async () => {
    const { output } = await sandbox.up({ set: ["pools.burst.fabric=false"], fails: true });
    assert.match(output, /deletes \S+-compact-burst, which Ray's workers still use \(ray-training-worker/);
  });

  it("leaves nothing after a destroy", async () => {
    await ray.destroy();
    assert.deepEqual(ray.ids(), []);
  });
});

describe("Ray's GCP provider, with TPUs", function () {
  this.bail(true);
  const ray = new RayAutoscaler("gcp", "examples/gcp-tpu.yaml");

  it("launches, labels and deletes slices", async () => {
    const [first, second] = await ray.scale({ launch: { slice: 2 } }, ["slice", "slice"]);
    await ray.scale({ terminate: [first!.id] }, ["slice"]);
    assert.deepEqual(
      ray.sandbox.resources("nodes").map(({ name, acceleratorType, labels }) => [name, acceleratorType, labels[MARK]]),
      [[second!.id, "v4-16", ray.sandbox.plainOutputs().stackId]],
    );
  });

  it("is refused once the head may not act as the workers' account", async () => {
    assert.match(await ray.launchWithout("slice", withoutRole("roles/iam.serviceAccountUser")), /actAs/);
  });

  it("leaves nothing after a destroy", async () => {
    await ray.destroy();
    assert.deepEqual(ray.ids(), []);
  });
});

describe("Ray's GCP provider, on another project's subnet and image", function () {
  this.bail(true);
  const [NETWORK, SUBNET] = [
    "projects/lab-host/global/networks/net",
    "projects/lab-host/regions/us-west1/subnetworks/nodes",
  ];
  const IMAGE = "projects/lab-images/global/images/worker";
  const theirs = { [NETWORK]: {}, [SUBNET]: { network: NETWORK, ipCidrRange: "10.8.0.0/24" }, [IMAGE]: {} };
  const spec = {
    name: "lab",
    region: "us-west1",
    network: { subnet: SUBNET },
    head: { size: "n2-standard-4" },
    pools: { cpu: { size: "n2-standard-8", count: 0, max: 4, image: IMAGE } },
    ray: { provider: { cache_stopped_nodes: true } },
  };
  const ray = new RayAutoscaler("gcp", spec, (cloud) => Object.assign(cloud.resources, theirs));

  it("is refused without the roles that `up` asks for, and launches with them", async () => {
    assert.match(ray.said, /roles\/compute.networkUser/);
    assert.match(ray.said, /roles\/compute.imageUser/);
    assert.match((await ray.round({ launch: { cpu: 1 } })).errors.join(), /'compute.subnetworks.use'/);
    await ray.up({
      set: [
        "[0].role=roles/compute.networkUser",
        "[0].scope=lab-host",
        "[1].role=roles/compute.imageUser",
        "[1].scope=lab-images",
      ].map((setting) => `identity.headRoles${setting}`),
    });
    assert.doesNotMatch(ray.said, /warning: .*roles\/compute/);
    const errors = await ray.launchWithout("cpu", withoutRole("roles/compute.imageUser"));
    assert.match(errors, /'compute.images.useReadOnly'/);
  });

  it("stops idle workers, and starts one again in place of a new one", async () => {
    const ids = (await ray.scale({ launch: { cpu: 2 } }, ["cpu", "cpu"])).map(({ id }) => id);
    const [started] = await ray.scale({ terminate: ids, launch: { cpu: 1 } }, ["cpu"]);
    assert.ok(ids.includes(started!.id));
  });

  it("leaves only the other projects' things after a destroy", async () => {
    await ray.destroy();
    assert.deepEqual(ray.ids(), Object.keys(theirs).sort());
  });
});
