import assert from "node:assert/strict";
import { stringify } from "yaml";
import { groupId, idIn, named, plant } from "../support/azure-cloud";
import { changesIn } from "../support/previews";
import { ONE_CHECKPOINT, Sandbox } from "../support/sandbox";

const HOSTS = idIn("hosts", "Compute/hostGroups/licensed");
const size = "Standard_D2s_v5";

const SPEC = {
  ...{ name: "plain", id: "t1", cloud: "azure", region: "westus2" },
  access: { user: "batch", sshFrom: [] },
  pools: {
    agents: {
      ...{ size, count: 1, max: 10, sizedBy: "external", podAddresses: 2, dedicatedHost: HOSTS },
      disks: { scratch: { sizeGiB: 64 } },
    },
    cells: {
      ...{ size, kind: "vms", count: 2, publicIp: true, podAddresses: 2 },
      inbound: { agent: { from: ["198.51.100.0/24"], ports: [6421] } },
      azure: { dnsLabel: "cell", resourceGroupPerNode: true },
    },
    store: {
      ...{ size, kind: "vms", count: 1, dedicatedHost: HOSTS },
      disks: { data: { sizeGiB: 100, keep: true }, scratch: { sizeGiB: 32 } },
    },
  },
};

describe("plain pools on Azure", () => {
  const sandbox = Sandbox.forSuite();
  const agents = () => named(sandbox, "virtualMachineScaleSets", "agents-set");
  const keptDisk = () => named(sandbox, "disks", "store-0-data");
  let keptSince: string;

  it("come up with no head, no Ray and no role", async () => {
    const hosts = { properties: { supportAutomaticPlacement: true, platformFaultDomainCount: 2 } };
    plant(sandbox, { [groupId("hosts")]: {}, [HOSTS]: hosts });
    sandbox.settings.file = sandbox.write("pools.yaml", stringify(SPEC));
    await sandbox.up();
    const { headPrivateIp, rayAddress, sshUser } = sandbox.plainOutputs();
    assert.deepEqual([headPrivateIp, rayAddress, sshUser], [undefined, undefined, "batch"]);
    assert.deepEqual([sandbox.resources("roleAssignments"), sandbox.takeRemoteOperations()], [[], []]);
    assert.equal(named(sandbox, "virtualMachines", "store-0").properties.hostGroup.id, HOSTS);
    keptSince = keptDisk().properties.timeCreated;
    assert.ok(keptSince);
  });

  it("give each node's private, public and pod addresses as outputs", () => {
    const { cells, store } = sandbox.plainOutputs().pools;
    const addresses = cells.nodes.flatMap(({ privateIp, publicIp, podIps }) => [privateIp, publicIp, ...podIps]);
    assert.equal(new Set(addresses.filter((address) => /^[\d.]+$/.test(address))).size, 8);
    assert.equal(store.nodes[0].publicIp, undefined);
    const { properties } = named(sandbox, "publicIPAddresses", "cells-1-ip");
    assert.deepEqual(
      [properties.ipAddress, properties.publicIPAllocationMethod, properties.dnsSettings.domainNameLabel],
      [cells.nodes[1].publicIp, "Static", "cell-1"],
    );
  });

  it("open a pool's port to that pool's nodes alone", () => {
    const [rule, ...others] = sandbox.resources("networkSecurityGroups")[0].properties.securityRules;
    assert.deepEqual([rule.properties.destinationPortRanges, others], [["6421"], []]);
    const groupsOf = (node: string) =>
      named(sandbox, "networkInterfaces", `${node}-nic`).properties.ipConfigurations[0].properties
        .applicationSecurityGroups;
    assert.deepEqual(groupsOf("cells-0"), rule.properties.destinationApplicationSecurityGroups);
    assert.equal(groupsOf("store-0"), undefined);
  });

  it("carry the tags by which the Kubernetes autoscaler finds its pool", () => {
    const { min, max, "cluster-autoscaler-enabled": enabled, "cluster-autoscaler-name": name } = agents().tags;
    assert.deepEqual([min, max, enabled, name], ["1", "10", "true", "plain"]);
  });

  it("keep an outside autoscaler's size, grow a disk in place, and remove all that a removed node had", async () => {
    const { id } = agents();
    sandbox.editCloud(({ resources }) => (resources[id].sku.capacity = 7));
    sandbox.settings.set = ["pools.agents.tags.round=2", "pools.store.disks.data.sizeGiB=150", "pools.cells.count=1"];
    await sandbox.up();
    assert.deepEqual([agents().sku.capacity, agents().tags.round], [7, "2"]);
    assert.deepEqual([keptDisk().properties.diskSizeGB, keptDisk().properties.timeCreated], [150, keptSince]);
    assert.deepEqual(sandbox.resources(/cells-1/), []);
  });

  it("do not reset that size with a refresh either", async () => {
    const { id } = agents();
    sandbox.editCloud(({ resources }) => (resources[id].sku.capacity = 4));
    assert.deepEqual(changesIn(await sandbox.preview({ args: ["--refresh"] })), []);
  });

  it("move a public node to another group, and swap a disk for one of another name", async () => {
    const disks = { data: SPEC.pools.store.disks.data, temp: { sizeGiB: 32, mountPath: "/mnt/scratch" } };
    const pools = { ...SPEC.pools, store: { ...SPEC.pools.store, disks } };
    sandbox.settings.file = sandbox.write("pools.yaml", stringify({ ...SPEC, pools }));
    sandbox.settings.set!.push("pools.cells.azure.resourceGroupPerNode=false");
    await sandbox.up();
    assert.match(named(sandbox, "publicIPAddresses", "cells-0-ip").id, /resourceGroups\/muster-plain\//);
    assert.equal(named(sandbox, "disks", "store-0-temp").managedBy, keptDisk().managedBy);
    assert.equal(keptDisk().properties.timeCreated, keptSince);
  });

  it("leave a disk that is marked to keep, which the next cluster takes back", async () => {
    await sandbox.destroy({ env: ONE_CHECKPOINT });
    assert.deepEqual(
      sandbox.resources(/muster-plain/).map(({ name }) => name),
      ["muster-plain-t1-kept", "muster-plain-t1-store-0-data"],
    );
    await sandbox.up({ env: ONE_CHECKPOINT });
    assert.equal(keptDisk().properties.timeCreated, keptSince);
    assert.equal(keptDisk().managedBy, named(sandbox, "virtualMachines", "store-0").id);
    assert.deepEqual(changesIn(await sandbox.preview()), []);
  });
});
