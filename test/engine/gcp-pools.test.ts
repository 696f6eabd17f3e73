import assert from "node:assert/strict";
import { stringify } from "yaml";
import { named } from "../support/azure-cloud";
import { changesIn } from "../support/previews";
import { ONE_CHECKPOINT, Sandbox } from "../support/sandbox";

const size = "n2-standard-2";

const SPEC = {
  ...{ name: "plain", id: "t1", cloud: "gcp", region: "us-west1" },
  access: { user: "batch", sshFrom: [] },
  pools: {
    agents: { size, count: 1, max: 10, sizedBy: "external", podAddresses: 2 },
    spread: { size, count: 2, spot: true, zones: ["us-west1-a", "us-west1-c"], disks: { scratch: { sizeGiB: 64 } } },
    cells: {
      ...{ size, kind: "vms", count: 2, publicIp: true, podAddresses: 2, initCommand: "echo hello" },
      inbound: { agent: { from: ["198.51.100.0/24"], ports: [6421] } },
    },
    store: {
      ...{ size: "c3-standard-4-lssd", kind: "vms", count: 1, dedicatedHost: "licensed" },
      disks: { data: { sizeGiB: 100, keep: true }, scratch: { sizeGiB: 32 } },
    },
  },
};

describe("plain pools on GCP", () => {
  const sandbox = Sandbox.forSuite();
  const agents = () => named(sandbox, "instanceGroupManagers", "agents");
  const spread = () => sandbox.resources(/\/instances\/.*-spread-/);
  const keptDisk = () => named(sandbox, "disks", "store-0-data");
  const resizeAgents = (targetSize: number) =>
    sandbox.editCloud(
      ({ resources }) => (resources[sandbox.plainOutputs().pools.agents.groupId].targetSize = targetSize),
    );
  let keptId: string;

  it("come up with no head, no Ray and no role, over their zones and on their hosts", async () => {
    sandbox.settings.file = sandbox.write("pools.yaml", stringify(SPEC));
    await sandbox.up();
    const { headPrivateIp, rayAddress, sshUser } = sandbox.plainOutputs();
    assert.deepEqual([headPrivateIp, rayAddress, sshUser], [undefined, undefined, "batch"]);
    assert.deepEqual([sandbox.resources(/iamPolicy/), sandbox.takeRemoteOperations()], [[], []]);
    assert.deepEqual(
      spread()
        .map(({ zone, scheduling }) => `${zone.split("/").at(-1)} ${scheduling.provisioningModel}`)
        .sort(),
      ["us-west1-a SPOT", "us-west1-c SPOT"],
    );
    assert.deepEqual(named(sandbox, "instances", "store-0").scheduling.nodeAffinities[0].values, ["licensed"]);
    keptId = keptDisk().id;
    assert.ok(keptId);
  });

  it("give each node's private, public and pod addresses as outputs", () => {
    const { cells, store } = sandbox.plainOutputs().pools;
    const addresses = cells.nodes.flatMap(({ privateIp, publicIp, podIps }) => [privateIp, publicIp, ...podIps]);
    assert.equal(new Set(addresses.filter((address) => /^[\d.]+$/.test(address))).size, 8);
    assert.equal(store.nodes[0].publicIp, undefined);
    assert.equal(named(sandbox, "addresses", "cells-1").address, cells.nodes[1].publicIp);
  });

  it("open a pool's port to that pool's nodes alone", () => {
    const [rule, ...others] = sandbox.resources("firewalls").filter(({ name }) => !name.endsWith("-internal"));
    assert.deepEqual([rule.allowed[0].ports, others], [["6421"], []]);
    const opened = sandbox.resources("instances").filter(({ tags }) => tags.items.includes(rule.targetTags[0]));
    assert.deepEqual(opened.map(({ name }) => name).sort(), ["muster-plain-t1-cells-0", "muster-plain-t1-cells-1"]);
  });

  it("keep an outside autoscaler's size, grow disks with no node lost, and remove all that a removed node had", async () => {
    const survivors = () => [...spread(), named(sandbox, "instances", "store-0")].map(({ id }) => id).sort();
    const before = survivors();
    resizeAgents(7);
    sandbox.settings.set = [
      ...["pools.agents.tags.round=2", "pools.agents.size=n2-standard-4", "pools.cells.count=1"],
      ...["pools.store.disks.data.sizeGiB=150", "pools.spread.disks.scratch.sizeGiB=128"],
    ];
    const { output } = await sandbox.up();
    assert.deepEqual([agents().targetSize, agents().allInstancesConfig.properties.labels.round], [7, "2"]);
    assert.deepEqual([keptDisk().sizeGb, keptDisk().id, survivors()], ["150", keptId, before]);
    assert.match(output, /new nodes get 128 GiB, and running nodes may keep their 64 GiB/);
    assert.deepEqual(sandbox.resources(/cells-1/), []);
  });

  it("do not reset that size with a refresh either", async () => {
    resizeAgents(4);
    assert.deepEqual(changesIn(await sandbox.preview({ args: ["--refresh"] })), []);
  });

  it("leave a disk that is marked to keep, which the next cluster takes back", async () => {
    await sandbox.destroy({ env: ONE_CHECKPOINT });
    assert.deepEqual(sandbox.resources(), [keptDisk()]);
    await sandbox.up({ env: ONE_CHECKPOINT });
    assert.deepEqual([keptDisk().id, keptDisk().users], [keptId, [named(sandbox, "instances", "store-0").selfLink]]);
    assert.deepEqual(changesIn(await sandbox.preview()), []);
  });

  it("change the labels of the disk that was taken back, beside another's, and let it go with `keep: false`", async () => {
    const path = keptDisk().selfLink.replace(/.*\/v1\//, "");
    sandbox.editCloud(({ resources }) => (resources[path].labels.theirs = "x"));
    await sandbox.up({ set: ["tags.phase=later", "pools.store.disks.data.keep=false"], env: ONE_CHECKPOINT });
    const { phase, theirs, "muster-keep": keep } = keptDisk().labels;
    assert.deepEqual([phase, theirs, keep], ["later", "x", undefined]);
    await sandbox.destroy({ env: ONE_CHECKPOINT });
    assert.deepEqual(sandbox.resources(), []);
  });
});
