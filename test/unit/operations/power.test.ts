import assert from "node:assert/strict";
import { ClusterOperations, type ClusterRecord, PowerFailed } from "../../../components/operations";
import { failedLaunchesIn } from "../../../components/operations/ray/failed-launches";
import { GROUP, OWN_TAGS, refusal, SUBSCRIPTION, useCannedCloud, ZONE_LINK } from "../../support/canned-cloud";
import type { Loose } from "../../support/sandbox";

const IDENTITY = { clusterName: "demo", clusterId: "ab12" };
const RAYS = { "ray-cluster-name": "demo", "ray-node-type": "worker", "muster-pool": "cpu" };
const namesOf = (nodes: { name: string }[]) => nodes.map(({ name }) => name);

describe("stop and start", () => {
  const cloud = useCannedCloud();
  const writes = () =>
    cloud.takeWrites().map(({ method, url, body }) => {
      const end = url.pathname.split("/").slice(-2).join("/") + url.search.replace(/\?api-version=.*/, "");
      return `${method} ${end} ${body}`.trim();
    });

  describe("on GCP", () => {
    const MANAGER = "projects/lab-123/zones/us-west1-b/instanceGroupManagers/cpu";
    const record: ClusterRecord = {
      ...{ ...IDENTITY, cloud: "gcp", region: "us-west1", project: "lab-123", tpuZone: "us-west1-b" },
      pools: {
        cpu: { kind: "scaleSet", count: 1, max: 3, sizedBy: "pulumi", groupId: MANAGER },
        tpu: { kind: "scaleSet", count: 2, max: 2, sizedBy: "pulumi", tpu: true },
      },
    };
    const open = (more = {}, options = {}) =>
      new ClusterOperations({ ...record, ...more }, { ...cloud.options, ...options });
    let machines: Record<string, Loose>;

    function add(name: string, labels: object, more = {}) {
      const machine = { name, selfLink: `${ZONE_LINK}/instances/${name}`, machineType: "n2", status: "RUNNING" };
      machines[name] = { ...machine, labels: { ...OWN_TAGS, ...labels }, ...more };
      const calls = { [`/${name}/stop`]: "TERMINATED", [`/${name}/start`]: "RUNNING", [`/${name}`]: "gone" };
      for (const [call, status] of Object.entries(calls)) cloud.routes[call] = becomes(name, status);
    }
    const becomes = (name: string, status: string) => () => {
      machines[name].status = status;
      return { body: { status: "DONE" } };
    };

    beforeEach(() => {
      machines = {};
      add("head", {}, { disks: [{ type: "SCRATCH" }] });
      add("cpu-a", { "muster-pool": "cpu" });
      Object.assign(cloud.routes, {
        "/aggregated/instances": () => Object.values(machines).filter(({ status }) => status !== "gone"),
        "/listManagedInstances": () => [
          { instance: `${ZONE_LINK}/instances/cpu-a`, instanceStatus: machines["cpu-a"].status },
        ],
        "/stopInstances": becomes("cpu-a", "TERMINATED"),
        "/startInstances": becomes("cpu-a", "RUNNING"),
        [MANAGER]: { targetSize: 1 },
      });
    });

    it("stops the head first, deletes a worker whose launch was under way, and starts the head first", async () => {
      cloud.routes["/stopInstances"] = () => (add("late", RAYS), becomes("cpu-a", "TERMINATED")());
      const members = '{"instances":["zones/us-west1-b/instances/cpu-a"]}';
      assert.deepEqual(namesOf((await open().stop()).deletes), ["late"]);
      assert.deepEqual(writes(), [
        "POST head/stop?discardLocalSsd=true",
        `POST cpu/stopInstances ${members}`,
        "DELETE instances/late",
      ]);
      await open().start();
      await open().start();
      assert.deepEqual(writes(), ["POST head/start", `POST cpu/startInstances ${members}`]);
    });

    it("stops the members of a group without repairs one by one", async () => {
      cloud.routes[MANAGER] = { targetSize: 1, instanceLifecyclePolicy: { defaultActionOnFailure: "DO_NOTHING" } };
      await open().stop();
      assert.equal(writes()[1], "POST cpu-a/stop");
    });

    it("names, and leaves, a TPU pod, a flex-start node, and workers that are kept or not proven its own", async () => {
      const name = "projects/lab-123/locations/us-west1-b/nodes/pod";
      const labels = { ...OWN_TAGS, ...RAYS, "muster-pool": "tpu" };
      cloud.routes["/nodes"] = [{ name, labels, state: "READY", networkEndpoints: [{}, {}] }];
      add("flex", RAYS, { scheduling: { provisioningModel: "FLEX_START" } });
      add("kept", { ...RAYS, "muster-keep": "true" });
      add("unproven", {}, { labels: RAYS });
      assert.match((await open().pools())[1]!.problem!.remedy, /^Ray's autoscaler launches/);
      const { leaves } = await open().stop();
      assert.deepEqual(namesOf(leaves.map(({ node }) => node)), ["flex", "kept", "unproven", "pod"]);
      assert.doesNotMatch(writes().join(), /DELETE/);
    });

    it("touches nothing else while the head will not stop or start", async () => {
      add("elastic", RAYS);
      cloud.routes["/head/stop"] = refusal(403, "forbidden", "No.");
      await assert.rejects(open().stop(), PowerFailed);
      for (const name of ["head", "cpu-a"]) machines[name].status = "TERMINATED";
      cloud.routes["/head/start"] = refusal(400, "ZONE_RESOURCE_POOL_EXHAUSTED", "None left.");
      await assert.rejects(open().start(), /head: no-capacity-in-zone: .*\nNothing else was started/);
      assert.deepEqual(writes(), ["POST head/stop?discardLocalSsd=true", "POST head/start"]);
    });

    it("waits for a stop that is under way before it starts a machine", async () => {
      machines.head.status = "STOPPING";
      const onProgress = (text: string) => text.startsWith("Waiting") && (machines.head.status = "TERMINATED");
      assert.deepEqual(namesOf(await open({}, { onProgress }).start()), ["head"]);
    });

    it("says whether the head is stopped or gone, and refuses GKE", async () => {
      assert.equal(await open().headProblem(), undefined);
      machines.head.status = "TERMINATED";
      assert.match((await open().headProblem())!.remedy, /muster start/);
      machines.head.status = "gone";
      assert.match((await open().headProblem())!.remedy, /pulumi up --refresh/);
      cloud.routes["/clusters/demo"] = {};
      const gke = open({ gkeClusterId: "projects/lab-123/locations/us-west1/clusters/demo" });
      for (const act of [gke.stop, gke.start]) await assert.rejects(act.call(gke), /GKE cluster cannot be stopped/);
    });

    it("shows and stops no node of a namesake", async () => {
      machines.head.labels["muster-stack-id"] = "ours";
      add("elastic", RAYS);
      const seen = async (options = {}) => namesOf(await open({ stackId: "ours" }, options).nodes());
      assert.deepEqual(await seen(), ["head", "cpu-a", "elastic"]);
      add("marked", { "muster-pool": "other", "muster-stack-id": "theirs" });
      add("released", { "muster-pool": "other" });
      assert.deepEqual(await seen(), ["head", "cpu-a"]);
      assert.deepEqual(await seen({ nodesMade: "none" }), []);
      await open({ stackId: "ours" }).stop();
      assert.equal(writes().length, 2);
    });
  });

  it("on Azure, deallocates a machine that is only powered off, deletes a worker with its parts, and tells of a part that stays", async () => {
    const idOf = (path: string) => `${GROUP}/providers/Microsoft.${path}`;
    const [set, disk] = [idOf("Compute/virtualMachineScaleSets/cpu"), idOf("Compute/disks/os")];
    const [nic, address] = [idOf("Network/networkInterfaces/nic"), idOf("Network/publicIPAddresses/ip")];
    const vm = (id: string, tags: object, power: string, vmSize: string) => ({
      ...{ id, name: id.split("/").at(-1), tags: { ...OWN_TAGS, ...tags } },
      properties: {
        ...{ hardwareProfile: { vmSize }, instanceView: { statuses: [{ code: `PowerState/${power}` }] } },
        ...{
          storageProfile: { osDisk: { managedDisk: { id: disk } } },
          networkProfile: { networkInterfaces: [{ id: nic }] },
        },
      },
    });
    const worker = vm(idOf("Compute/virtualMachines/elastic"), RAYS, "running", "Standard_D2s_v5");
    cloud.routes = {
      "/Microsoft.Compute/virtualMachines": [
        vm(idOf("Compute/virtualMachines/head"), {}, "stopped", "Standard_D2s_v5"),
        worker,
      ],
      "/virtualMachineScaleSets": [{ id: set, name: "cpu", tags: { ...OWN_TAGS, "muster-pool": "cpu" } }],
      "/cpu/virtualMachines": ["running", "deallocated"].map((power, n) =>
        vm(`${set}/virtualMachines/${n}`, {}, power, "Standard_D2ds_v5"),
      ),
      ...{ "/elastic": worker, "/os": { id: disk }, "/ip": { id: address } },
      "/nic": { id: nic, properties: { ipConfigurations: [{ properties: { publicIPAddress: { id: address } } }] } },
    };
    const place = {
      cloud: "azure",
      region: "westus2",
      resourceGroup: "group",
      subscriptionId: SUBSCRIPTION.split("/")[2],
    } as const;
    const cluster = new ClusterOperations({ ...IDENTITY, ...place, pools: {} }, cloud.options);
    assert.deepEqual(
      (await cluster.stop()).stops.map(({ hasLocalDisks }) => hasLocalDisks),
      [undefined, true],
    );
    await cluster.start();
    assert.deepEqual(writes(), [
      ...["POST head/deallocate", 'POST cpu/deallocate {"instanceIds":["0"]}', "DELETE virtualMachines/elastic"],
      ...["DELETE disks/os", "DELETE networkInterfaces/nic", "DELETE publicIPAddresses/ip"],
      ...["POST head/start", 'POST cpu/start {"instanceIds":["1"]}'],
    ]);

    cloud.routes["/elastic"] = ({ method }) => {
      if (method === "DELETE") (cloud.routes["/Microsoft.Compute/virtualMachines"] as object[]).pop();
      return { body: worker };
    };
    cloud.routes["/os"] = refusal(403, "AuthorizationFailed", "No.");
    await assert.rejects(cluster.stop(), /elastic: .*AuthorizationFailed.*\n.*still bills\. `muster sweep --yes`/);
  });
});

describe("the failed launches in the autoscaler's log", () => {
  it("are the last of each type within the hour, unless one has succeeded since", () => {
    const record = (time: string, text: string) => `2026-03-02 ${time}:00,123\tINFO provider.py:1 -- ${text}\n`;
    const log = [
      "now: 2026-03-02 12:00:00\n",
      record("10:00", "Failed to launch 1 nodes of type old: QUOTA_EXCEEDED"),
      record("11:30", "Failed to launch 1 nodes of type mended: QUOTA_EXCEEDED"),
      record("11:40", "Launched 1 nodes of type mended."),
      record(
        "11:50",
        "Failed to launch 2 nodes of type ray.gpu: (DeploymentFailed) See below.\nCode: ZonalAllocationFailed",
      ),
      record("11:51", "Failed to launch 2 nodes of type ray.gpu with request id 024878be-9014: "),
      record("11:55", "NodeLauncher0: Failed to launch {} node(s) of type first."),
      record(
        "11:55",
        'NodeLauncher0: Traceback (most recent call last):\n  File "node.py"\n    raise\nException: QUOTA_EXCEEDED',
      ),
    ];
    assert.deepEqual(
      failedLaunchesIn(log.join("")).map((each) => `${each.nodeType} ${each.minutesAgo} ${each.class}`),
      ["ray.gpu 10 no-capacity-in-zone", "first 5 quota"],
    );
  });
});
