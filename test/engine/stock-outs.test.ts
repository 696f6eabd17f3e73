import assert from "node:assert/strict";
import { idIn, named, plant } from "../support/azure-cloud";
import { changesIn, lostIn } from "../support/previews";
import { type Loose, Sandbox } from "../support/sandbox";

describe("InfiniBand pools on an Azure that has run out", () => {
  const sandbox = Sandbox.forSuite();
  const [H100, H200, HB] = ["Standard_ND96isr_H100_v5", "Standard_ND96isr_H200_v5", "Standard_HB176rs_v4"];
  const mpi = { size: HB, kind: "vms", count: 1, fabric: true, zones: ["1", "2"] };
  const RESERVATIONS = idIn("company", "Compute/capacityReservationGroups/lab");
  const T4 = "Standard_NC4as_T4_v3";
  const reserved = { size: T4, count: 1, zones: ["1"], azure: { capacityReservation: RESERVATIONS } };
  const pools = {
    reserved,
    single: { ...reserved, kind: "vms" },
    gpu: { size: H100, count: 2, fabric: true, zones: ["1", "2"], fallbackSizes: [H200] },
    ...{ rank0: mpi, ranks: mpi },
    near: { size: "Standard_D4s_v5", count: 2, placement: "compact", zones: ["3", "1"] },
    plain: { size: H200, count: 2 },
  };
  const fileWith = (pools: object) =>
    sandbox.write("cluster.json", JSON.stringify({ name: "train", cloud: "azure", region: "westus2", pools }));
  const set = (pool: string) => named(sandbox, "virtualMachineScaleSets", `${pool}-set`);
  const placeOf = ({ sku, zones, properties }: Loose) => `${sku.name} ${zones} ${properties.provisioningState}`;

  // Pools that fail come one at a time, since a failure ends a run wherever its other resources happen to be.
  it("get the nodes that are reserved all the same", async () => {
    sandbox.settings.file = fileWith({ ...pools, gpu: undefined, rank0: undefined, ranks: undefined });
    const reservation = { sku: { name: T4, capacity: 2 }, zones: ["1"] };
    plant(sandbox, { [RESERVATIONS]: {}, [`${RESERVATIONS}/capacityReservations/t4`]: reservation });
    sandbox.editCloud(
      (cloud) =>
        (cloud.azure = {
          sizes: { [H100]: { exhaustedIn: ["1", "2"] }, [HB]: { exhaustedIn: ["1"] }, [T4]: { exhaustedIn: ["1"] } },
        }),
    );
    assert.match((await sandbox.up()).output, /pools.plain.fabric: these \w+ nodes get no InfiniBand/);
    assert.equal(placeOf(set("reserved")), `${T4} 1 Succeeded`);
    assert.equal(named(sandbox, "virtualMachines", "single-0").properties.provisioningState, "Succeeded");
  });

  it("fail `up`, which says what the next one tries", async () => {
    sandbox.settings.file = fileWith({ ...pools, gpu: undefined });
    await sandbox.up({ fails: true });
    await sandbox.up();
    sandbox.settings.file = fileWith(pools);
    const { output } = await sandbox.up({ fails: true });
    assert.match(output, /ZonalAllocationFailed/);
    assert.match(output, RegExp(`the next \`up\` tries:\\s+pools.gpu: ${H100} in zone 2\\n`));
    assert.equal(placeOf(set("gpu")), `${H100} 1 Failed`);
  });

  it("move to the next zone, and then to the next size, while the running pools stay", async () => {
    const running = () => ["near", "plain"].map((pool) => set(pool).properties.uniqueId);
    const before = running();
    const { output } = await sandbox.up({ fails: true });
    assert.match(output, RegExp(`pools.gpu: ${H200} in zone 1\\n`));
    await sandbox.up();
    assert.equal(placeOf(set("gpu")), `${H200} 1 Succeeded`);
    assert.deepEqual(running(), before);
  });

  it("stand in one placement group, or in one availability set, on the image with the drivers", () => {
    const { singlePlacementGroup, platformFaultDomainCount, virtualMachineProfile } = set("gpu").properties;
    assert.deepEqual([singlePlacementGroup, platformFaultDomainCount], [true, 1]);
    assert.equal(virtualMachineProfile.storageProfile.imageReference.offer, "ubuntu-hpc");

    const shared = named(sandbox, "availabilitySets", "");
    const [pinned, near] = ["fabric-hbrs-v4-2", "compact-near-ds-v5-3"].map((name) =>
      named(sandbox, "proximityPlacementGroups", name),
    );
    assert.deepEqual([shared.properties.proximityPlacementGroup.id, pinned.zones], [pinned.id, ["2"]]);
    assert.deepEqual(
      sandbox
        .resources(/virtualMachines\/.*-rank[^/]+$/)
        .map(({ properties }) => [properties.availabilitySet.id, properties.provisioningState]),
      Array(2).fill([shared.id, "Succeeded"]),
    );
    assert.deepEqual([set("near").properties.proximityPlacementGroup.id, set("near").zones], [near.id, ["3"]]);
  });

  it("stay there when capacity returns, and a fabric, a placement or a reservation replaces its own pool alone", async () => {
    sandbox.editCloud((cloud) => delete cloud.azure);
    assert.deepEqual(changesIn(await sandbox.preview({ args: ["--refresh"] })), []);
    const changed = {
      ...pools,
      single: { ...pools.single, azure: undefined },
      plain: { ...pools.plain, fabric: true },
      near: { ...pools.near, placement: undefined, zones: ["3"] },
    };
    const edited = await sandbox.preview({ file: fileWith(changed) });
    assert.deepEqual(
      lostIn(edited).map((line) => line.replace(/ \w+-/, " ")),
      [
        "ProximityPlacementGroup compact-near-ds-v5-3",
        "VirtualMachine single-0",
        "VirtualMachineScaleSet near",
        "VirtualMachineScaleSet plain",
      ],
    );
  });

  it("leave nothing after `destroy`", async () => {
    await sandbox.destroy();
    assert.deepEqual(sandbox.resources(/^(?!.*\/company\/)/), []);
  });
});

describe("a Ray cluster on a GCP that has run out", () => {
  const sandbox = Sandbox.forSuite();
  const [a, b, c] = ["us-west1-a", "us-west1-b", "us-west1-c"];
  const spec = {
    ...{ name: "train", cloud: "gcp", region: "us-west1", access: { sshFrom: ["203.0.113.0/24"] } },
    head: { size: "n2-standard-2", zones: [b, c], fallbackSizes: ["e2-standard-2"] },
    pools: {
      steady: { size: "e2-standard-4", count: 1, max: 2 },
      scarce: { size: "n2-standard-4", count: 1 },
      spread: { size: "n2-standard-4", count: 2, zones: [a, b] },
    },
  };
  const machines = () =>
    sandbox
      .resources("instances")
      .map(
        ({ labels, machineType, zone }) =>
          `${labels["muster-pool"] ?? "head"} ${machineType.split("/").at(-1)} ${zone.at(-1)}`,
      )
      .sort();

  const [SPREAD, STEADY] = ["spread n2-standard-4 a", "steady e2-standard-4 b"];

  it("moves a pool that got no node, while a regional group finds its own way", async () => {
    sandbox.settings.file = sandbox.write("cluster.json", JSON.stringify(spec));
    sandbox.editCloud((cloud) => (cloud.gcp = { sizes: { "n2-standard-4": { exhaustedIn: [b] } } }));
    assert.match((await sandbox.up()).output, RegExp(`pools.scarce: n2-standard-4 in zone ${a}\\n`));
    assert.deepEqual(machines(), ["head n2-standard-2 b", SPREAD, SPREAD, STEADY]);
    await sandbox.up();
    assert.deepEqual(machines(), ["head n2-standard-2 b", "scarce n2-standard-4 a", SPREAD, SPREAD, STEADY]);
  });

  // The pools stand first, since a failure ends a run wherever its other resources happen to be.
  it("moves a refused head through its zones and sizes, saying what comes next, and no node that runs", async () => {
    sandbox.editCloud(({ resources, gcp }) => {
      for (const id of Object.keys(resources))
        if (/\/(instances|disks)\/.*-head-compute$/.test(id)) delete resources[id];
      Object.assign(gcp.sizes, { "n2-standard-2": { exhaustedIn: [b, c] }, "e2-standard-2": { exhaustedIn: [b] } });
    });
    const running = sandbox.resources("instances").map(({ id }) => id);
    await sandbox.refresh();
    for (const next of [`n2-standard-2 in zone ${c}`, `e2-standard-2 in zone ${b}`, `e2-standard-2 in zone ${c}`]) {
      const { output } = await sandbox.up({ fails: true });
      assert.match(output, /ZONE_RESOURCE_POOL_EXHAUSTED/);
      assert.match(output, RegExp(`head: ${next}\\n`));
    }
    assert.match(
      (await sandbox.up()).output,
      /head: n2-standard-2 in zone us-west1-b again, with no other size or zone/,
    );
    assert.deepEqual(machines(), ["head e2-standard-2 c", "scarce n2-standard-4 a", SPREAD, SPREAD, STEADY]);
    const ids = sandbox.resources("instances").map(({ id }) => id);
    assert.deepEqual(
      running.filter((id) => !ids.includes(id)),
      [],
    );
  });

  it("stays there when capacity returns", async () => {
    sandbox.editCloud((cloud) => delete cloud.gcp);
    assert.deepEqual(changesIn(await sandbox.preview()), []);
  });
});
