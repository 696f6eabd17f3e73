import assert from "node:assert/strict";
import { ClusterOperations, type ClusterRecord } from "../../../components/operations";
import { OWN_TAGS, refusal, useCannedCloud, ZONE_LINK } from "../../support/canned-cloud";

const MANAGER = "projects/lab-123/regions/us-west1/instanceGroupManagers/cpu";
const TPU = "projects/lab-123/locations/us-west1-b/nodes/ray-tpu";
const RAYS = { "ray-cluster-name": "demo", "ray-node-type": "worker", "ray-user-node-type": "cpu" };
const DONE = { status: "DONE" };
const STOCKOUT = { code: "ZONE_RESOURCE_POOL_EXHAUSTED", message: "The zone does not have enough resources." };

const record: ClusterRecord = {
  ...{ clusterName: "demo", clusterId: "ab12", cloud: "gcp", region: "us-west1", project: "lab-123" },
  ...{ subnetId: "projects/lab-123/regions/us-west1/subnetworks/ours", tpuZone: "us-west1-b" },
  pools: {
    cpu: { kind: "scaleSet", count: 3, max: 5, sizedBy: "pulumi", groupId: MANAGER },
    tpu: { kind: "scaleSet", count: 1, max: 2, sizedBy: "pulumi", tpu: true },
  },
};

const instance = (name: string, labels: object, subnet = "ours") => ({
  ...{ name, labels, selfLink: `${ZONE_LINK}/instances/${name}`, status: "RUNNING" },
  networkInterfaces: [
    {
      ...{ subnetwork: `regions/us-west1/subnetworks/${subnet}`, networkIP: "10.0.0.2" },
      ...{ accessConfigs: [{ natIP: "192.0.2.1" }], aliasIpRanges: [{ ipCidrRange: "10.1.0.7/32" }] },
    },
  ],
});
const member = (name: string, currentAction = "NONE", error?: object) => ({
  ...{ name, currentAction, instance: `${ZONE_LINK}/instances/${name}` },
  lastAttempt: error && { errors: { errors: [error] } },
});
const THREE = ["cpu-a", "cpu-b", "cpu-c"].map((name) => member(name));

describe("operations on GCP", () => {
  const cloud = useCannedCloud();
  let written: (number | "restored")[];
  beforeEach(() => {
    written = [];
    cloud.routes = {
      "/aggregated/instances": [
        instance("head", OWN_TAGS),
        ...THREE.map(({ name }) => instance(name, { ...OWN_TAGS, "muster-pool": "cpu" })),
        instance("ray-a", { ...OWN_TAGS, ...RAYS }),
        instance("ray-up", RAYS, "default"),
        instance("stranger", {}),
      ],
      "/nodes": [{ name: TPU, state: "READY", labels: { ...OWN_TAGS, ...RAYS, "muster-pool": "tpu" } }],
      "/listManagedInstances": THREE,
      [MANAGER]: { targetSize: 3 },
    };
  });

  const counts = {
    write: async (_pool: string, count: number) => void written.push(count),
    restore: async () => void written.push("restored"),
  };
  const open = () => new ClusterOperations(record, { ...cloud.options, counts });
  const writes = () =>
    cloud.takeWrites().map(({ method, url, body }) => `${method} ${url.pathname}${url.search} ${body}`.trim());

  /** After the action the group shows each of the listings in turn. Returns those that nobody has read. */
  function after(action: string, targetSize: number, ...listings: object[][]) {
    cloud.routes[action] = () => {
      cloud.routes[MANAGER] = { targetSize };
      cloud.routes["/listManagedInstances"] = () => ({
        body: { managedInstances: listings.length > 1 ? listings.shift() : listings[0] },
      });
      return { body: DONE };
    };
    return listings;
  }

  it("names what the outputs lack", () => {
    const without = (key: string) => () => new ClusterOperations({ ...record, [key]: undefined });
    assert.throws(without("cloud"), /outputs lack cloud, which is azure or gcp\. Export all of them/);
    assert.throws(without("project"), /outputs lack project\. Export all of them/);
  });

  it("lists the head, members over all pages, Ray's workers and TPU VMs, and no stranger", async () => {
    const lines = (await open().nodes()).map(({ name, pool, owner, state }) => `${name} ${pool} ${owner} ${state}`);
    assert.deepEqual(lines, [
      "head null pulumi running",
      ...THREE.map(({ name }) => `${name} cpu pulumi running`),
      ...["ray-a cpu ray running", "ray-tpu tpu ray running"],
    ]);
  });

  it("does not take another project's disabled API for no TPU VMs", async () => {
    const message = "Cloud TPU API has not been used in project payer-1 before or it is disabled.";
    cloud.routes["/nodes"] = refusal(403, "SERVICE_DISABLED", message);
    await assert.rejects(open().nodes(), /count against the project payer-1/);
  });

  it("finds a node by provider id, path or link, with its addresses", async () => {
    const id = "projects/lab-123/zones/us-west1-b/instances/cpu-c";
    const cluster = open();
    for (const node of await cluster.nodes(["gce://lab-123/us-west1-b/cpu-c", id, `${ZONE_LINK}/instances/cpu-c`])) {
      assert.deepEqual(
        [node.id, node.privateIp, node.publicIp, node.podIps],
        [id, "10.0.0.2", "192.0.2.1", ["10.1.0.7"]],
      );
    }
    assert.equal(await cluster.find("gce://another-project/us-west1-b/cpu-c"), undefined);
  });

  it("refuses to scale a flex-start pool, or to remove one of its nodes, before anything changes", async () => {
    const pools = { cpu: { ...record.pools.cpu!, flexStart: true } };
    const cluster = new ClusterOperations({ ...record, pools }, { ...cloud.options, counts });
    const refused = { name: "OperationRefused", message: /cpu is one flex-start request\. Set its count in the spec/ };
    await assert.rejects(cluster.scale("cpu", 4), refused);
    await assert.rejects(cluster.remove(["cpu-a"]), refused);
    assert.deepEqual([writes(), written], [[], []]);
  });

  it("resizes a group, and waits for its members", async () => {
    const unread = after(
      "/resize",
      4,
      [...THREE, member("cpu-d", "CREATING")],
      [...THREE, member("cpu-d", "CREATING")],
      [...THREE, member("cpu-d")],
    );
    await open().scale("cpu", 4);
    assert.deepEqual(
      [writes(), written, unread.length],
      [[`POST /compute/compute/v1/${MANAGER}/resize?size=4`], [4], 1],
    );
  });

  it("fails with the class when a new member cannot be made, and keeps the count at the group's size", async () => {
    after("/resize", 4, [...THREE, member("cpu-d", "CREATING", STOCKOUT)]);
    await assert.rejects(open().scale("cpu", 4), /no-capacity-in-zone: .*keeps trying[^]*are now 4/);
    assert.deepEqual(written, [4]);
  });

  it("shrinks a group whose other members were failing before", async () => {
    const failing = member("cpu-c", "CREATING", STOCKOUT);
    cloud.routes["/listManagedInstances"] = [THREE[0]!, THREE[1]!, failing];
    after("/resize", 2, [THREE[0]!, failing]);
    assert.equal((await open().scale("cpu", 2)).group?.to, 2);
  });

  it("deletes members by their partial URLs, and waits until they are gone", async () => {
    const going = [member("cpu-a", "DELETING"), ...THREE.slice(1)];
    const unread = after("/deleteInstances", 2, going, going, THREE.slice(1));
    await open().remove(["cpu-a"]);
    const request = `POST /compute/compute/v1/${MANAGER}/deleteInstances {"instances":["zones/us-west1-b/instances/cpu-a"]}`;
    assert.deepEqual([writes(), written, unread.length], [[request], [2], 1]);
  });

  it("gives up waiting in the end", async () => {
    after("/deleteInstances", 2, [member("cpu-a", "DELETING")]);
    await assert.rejects(open().remove(["cpu-a"]), /still at work after 20 minutes/);
  });

  it("does not lower the count twice for a node that is on its way out", async () => {
    cloud.routes["/listManagedInstances"] = [member("cpu-a", "DELETING"), ...THREE.slice(1)];
    cloud.routes[MANAGER] = { targetSize: 2 };
    await open().remove(["cpu-a"]);
    assert.deepEqual([writes(), written], [[], [2]]);
  });

  it("deletes a TPU VM through its own service, and refuses to scale its pool", async () => {
    cloud.routes[TPU] = { done: true };
    await open().remove(["ray-tpu"]);
    await assert.rejects(open().scale("tpu", 2), /Ray launches the TPU VMs/);
    assert.deepEqual(writes(), [`DELETE /tpu/v2/${TPU}`]);
  });

  it("classes a shortage by a member's last attempt, or else by the group's latest error", async () => {
    const problems = async () => (await open().pools()).map(({ actual, problem }) => [actual, problem?.class]);
    cloud.routes["/listManagedInstances"] = [...THREE.slice(1), member("cpu-d", "CREATING", STOCKOUT)];
    cloud.routes["/aggregated/instances"] = THREE.slice(1).map(({ name }) => instance(name, OWN_TAGS));
    assert.deepEqual(await problems(), [
      [2, "no-capacity-in-zone"],
      [1, undefined],
    ]);
    cloud.routes["/listManagedInstances"] = THREE.slice(1);
    cloud.routes["/listErrors"] = [
      { timestamp: "2030-01-01T09:00:00Z", error: STOCKOUT },
      { timestamp: "2030-01-01T03:00:00-07:00", error: { code: "QUOTA_EXCEEDED", message: "Quota 'CPUS' exceeded." } },
    ];
    assert.deepEqual((await problems())[0], [2, "quota"]);
  });

  it("classes a missing single machine by the last attempt to make it", async () => {
    const pools = { cell: { kind: "vms", count: 1, max: 1, sizedBy: "pulumi" } as const };
    const insert = (index: number, hour: number, error?: object) => ({
      ...{ operationType: "insert", insertTime: `2030-01-01T0${hour}:00:00-07:00` },
      targetLink: `${ZONE_LINK}/instances/muster-demo-ab12-cell-${index}`,
      error: error && { errors: [error] },
    });
    const classAfter = async (...operations: object[]) => {
      cloud.routes["/aggregated/operations"] = operations;
      return (await new ClusterOperations({ ...record, pools }, cloud.options).pools())[0]!.problem?.class;
    };
    assert.equal(await classAfter(insert(0, 2, STOCKOUT), insert(0, 1)), "no-capacity-in-zone");
    assert.equal(await classAfter(insert(0, 3), insert(0, 2, STOCKOUT), insert(1, 4, STOCKOUT)), "other");
  });
});
