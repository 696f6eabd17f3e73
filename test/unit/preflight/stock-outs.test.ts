import assert from "node:assert/strict";
import { openSession } from "../../../components/clouds";
import { review } from "../../../components/preflight/review";
import { formatFinding } from "../../../components/spec/findings";
import { bareSpec, GROUP, OWN_TAGS, refusal, useCannedCloud, ZONE_LINK } from "../../support/canned-cloud";
import type { Loose } from "../../support/sandbox";
import { loadOver } from "../../support/specs";

const placeOf = ({ size, zones, spot }: Loose) => `${spot ? "spot " : ""}${size} ${zones}`;

function useCloud(name: "azure" | "gcp") {
  const cloud = useCannedCloud();
  const ago = (minutes: number) => new Date(cloud.options.clock.now() - minutes * 60_000).toISOString();
  async function settle(changes: object) {
    const spec = bareSpec(name, changes);
    const found = review(spec, await openSession(name, cloud.options).facts(spec));
    const text = (findings: typeof found.errors) => findings.map((each) => formatFinding(each)).join("\n");
    const outlook = found.outlook.join("\n");
    return { ...(found.spec as Loose), errors: text(found.errors), warnings: text(found.warnings), outlook };
  }
  return { cloud, ago, settle };
}

describe("stock-outs on Azure", () => {
  const { cloud, ago, settle } = useCloud("azure");
  const [A, B, C] = ["Standard_HB120rs_v3", "Standard_HB176rs_v4", "Standard_HX176rs"];
  const COMPUTE = `${GROUP}/providers/Microsoft.Compute`;
  const pool = { size: A, count: 2, fabric: true, zones: ["1", "2"], fallbackSizes: [B] };
  const check = (changes: object = {}) => settle({ pools: { hpc: { ...pool, ...changes } } });
  const failedView = (minutes: number, code = "ZonalAllocationFailed", ...more: object[]) => ({
    statuses: [{ code: `ProvisioningState/failed/${code}`, time: ago(minutes) }, ...more],
  });
  const vm = (instanceView: object) => ({ properties: { timeCreated: ago(60), instanceView } });
  const event = (name: string, status: string, size = A) => ({
    resourceId: `${COMPUTE}/virtualMachineScaleSets/muster-demo-ab12-${name}`,
    operationName: { value: "Microsoft.Compute/virtualMachineScaleSets/write" },
    status: { value: status },
    properties: {
      statusMessage: JSON.stringify({
        error: { code: "SkuNotAvailable", message: `Following SKUs have failed for Capacity Restrictions: ${size}'` },
      }),
    },
  });

  /** The scale set that an `up` leaves for the pool as it was settled. */
  function leave({ size, zones, spot, tags }: Loose, provisioningState: string, vms = [vm(failedView(59))]) {
    const properties = { provisioningState, virtualMachineProfile: { priority: spot ? "Spot" : undefined } };
    cloud.routes["/virtualMachineScaleSets"] = [
      {
        ...{ id: `${COMPUTE}/virtualMachineScaleSets/set`, sku: { name: size, capacity: 2 }, properties },
        ...{ zones: zones.slice(0, 1), tags: { ...OWN_TAGS, ...tags, "muster-pool": "hpc" } },
      },
    ];
    cloud.routes["/set/virtualMachines"] = vms;
    cloud.routes["/set/instanceView"] = failedView(59);
  }

  beforeEach(() => {
    cloud.routes["/skus"] = [A, B, C].map((name) => ({
      ...{ name, family: name, resourceType: "virtualMachines", locationInfo: [{ zones: ["1", "2", "3"] }] },
      capabilities: [{ name: "vCPUs", value: "4" }],
    }));
    cloud.routes["/usages"] = [{ name: { value: C }, limit: 0, currentValue: 0 }];
  });

  async function walk(changes: object, runs: number) {
    const all = [];
    for (let run = 0; run < runs; run++) {
      all.push(await check(changes));
      leave(all[run].pools.hpc, "Failed");
    }
    return all;
  }

  it("go through the zones, then the sizes that have quota, and then start again, each as foretold", async () => {
    const runs = await walk({ fallbackSizes: [C, B] }, 5);
    assert.deepEqual(
      runs.map(({ pools }) => placeOf(pools.hpc)),
      [`${A} 1,2`, `${A} 2`, `${B} 1,2`, `${B} 2`, `${A} 1,2`],
    );
    assert.deepEqual(
      runs.slice(0, 3).map(({ outlook }) => outlook),
      [`${A} in zone 2`, `${B} in zone 1`, `${B} in zone 2`].map((next) => `pools.hpc: ${next}`),
    );
    assert.match(runs[3].outlook, /in zone 1 again, with no other size or zone left to try; try later, or list more/);
    assert.match(runs[1].warnings, /zone 1 had no capacity \(ZonalAllocationFailed\), so this run tries \w+ in zone 2/);
    assert.match(runs[4].warnings, /no other size or zone is left, so this run starts again/);
  });

  it("leave spot only where that is listed, and last", async () => {
    const places = async (more: object) => {
      delete cloud.routes["/virtualMachineScaleSets"];
      return (await walk({ spot: true, zones: ["1"], ...more }, 3)).map(({ pools }) => placeOf(pools.hpc));
    };
    assert.deepEqual(await places({}), [`spot ${A} 1`, `spot ${B} 1`, `spot ${A} 1`]);
    assert.deepEqual(await places({ fallbackToOnDemand: true }), [`spot ${A} 1`, `spot ${B} 1`, `${A} 1`]);
  });

  it("warn of a fallback from spot that no node can take", () => {
    for (const cpu of [{}, { spot: true, count: 0, max: 2 }]) {
      const { warnings } = loadOver({ pools: { cpu: { ...cpu, fallbackToOnDemand: true } } });
      assert.match(warnings.map((each) => formatFinding(each)).join(), /^pools.cpu.fallbackToOnDemand: has no effect/);
    }
  });

  it("keep nodes where they landed, until the spec no longer allows it", async () => {
    const spot = { spot: true, fallbackToOnDemand: true };
    leave((await walk(spot, 8))[7].pools.hpc, "Succeeded");
    const after = async (changes: object) => placeOf((await check({ ...spot, ...changes })).pools.hpc);
    assert.deepEqual([await after({}), (await check(spot)).outlook], [`${B} 2`, ""]);
    assert.equal(await after({ zones: ["3", "1", "2"], fallbackSizes: [C, B] }), `${B} 2`);
    assert.equal(await after({ fallbackSizes: [] }), `${A} 2`);
    assert.equal(await after({ zones: ["3"] }), `${B} 3`);
    assert.equal(await after({ fallbackToOnDemand: false }), `spot ${B} 2`);
  });

  const haveRun = {
    "one node runs": () => [vm(failedView(59)), vm({ statuses: [{ code: "PowerState/running" }] })],
    "a stopped node could not start again": () => [vm(failedView(5))],
    "a running node could not be resized": () => [
      vm(failedView(59, "AllocationFailed", { code: "PowerState/running" })),
    ],
    "a failure has no date": () => [vm({ statuses: [{ code: "ProvisioningState/failed/AllocationFailed" }] })],
  };
  for (const [name, vms] of Object.entries(haveRun)) {
    it(`move nothing where ${name}`, async () => {
      leave((await check()).pools.hpc, "Failed", vms());
      const { pools, outlook } = await check();
      assert.deepEqual([placeOf(pools.hpc), outlook], [`${A} 1,2`, ""]);
    });
  }

  it("move nothing for another kind of failure, or for a refusal of what the spec no longer asks", async () => {
    await walk({}, 1);
    assert.equal(placeOf((await check({ zones: ["3", "2"] })).pools.hpc), `${A} 3,2`);
    cloud.routes["/set/virtualMachines"] = [];
    cloud.routes["/set/instanceView"] = failedView(59, "InternalExecutionError");
    assert.equal(placeOf((await check()).pools.hpc), `${A} 1,2`);
  });

  it("are counted from the activity log where Azure left nothing, back to the last success", async () => {
    const [failed, other] = [event("hpc-set", "Failed"), event("other-set", "Failed")];
    cloud.routes["/values"] = [failed, other, event("hpc-set", "Succeeded"), failed];
    assert.equal(placeOf((await check()).pools.hpc), `${A} 2`);
    cloud.routes["/values"] = [event("hpc-set", "Failed", B), failed, failed];
    assert.equal(placeOf((await check()).pools.hpc), `${B} 2`);
    cloud.routes["/values"] = refusal(403, "AuthorizationFailed", "No.");
    assert.match((await check()).outlook, /^pools.hpc: the same, since its refusals cannot be read: it needs Micro/);
  });

  it("move pools on one fabric together, and neither once one of them has a node", async () => {
    const pools = { a: { ...pool, kind: "vms" }, b: { ...pool, kind: "vms" } };
    cloud.routes["/values"] = [event("b-1", "Failed"), event("b-0", "Failed")];
    assert.deepEqual(Object.values((await settle({ pools })).pools).map(placeOf), [`${A} 2`, `${A} 2`]);
    const properties = { hardwareProfile: { vmSize: A } };
    cloud.routes["/virtualMachines"] = [
      { id: `${COMPUTE}/virtualMachines/a`, properties, tags: { ...OWN_TAGS, "muster-pool": "a" } },
    ];
    const found = await settle({ pools });
    assert.equal(placeOf(found.pools.b), `${A} 1,2`);
    assert.match(found.warnings, /pools.b: .* it stays, since it shares a fabric with the nodes of pool a/);
  });

  it("move neither of two pools on one fabric where only one could go", async () => {
    cloud.routes["/values"] = [event("a-0", "Failed")];
    const found = await settle({ pools: { a: { ...pool, kind: "vms" }, b: { ...pool, kind: "vms", zones: ["1"] } } });
    assert.deepEqual(Object.values(found.pools).map(placeOf), [`${A} 1,2`, `${A} 1`]);
    assert.match(found.warnings, /pools.a: .* it stays, since it shares a fabric with pool b, whose zones/);
  });

  it("move a scale set beside a running one, since each has its own fabric", async () => {
    leave((await check()).pools.hpc, "Succeeded");
    cloud.routes["/values"] = [event("more-set", "Failed")];
    const { pools } = await settle({ pools: { hpc: pool, more: pool } });
    assert.deepEqual([pools.hpc, pools.more].map(placeOf), [`${A} 1,2`, `${A} 2`]);
  });

  it("never move a group whose disks may hold data, and find its place on them", async () => {
    cloud.routes["/values"] = [event("hpc-0", "Failed")];
    const { tags } = (await check({ kind: "vms" })).pools.hpc;
    const disk = { id: `${COMPUTE}/disks/data`, properties: { diskSizeGB: 128 } };
    cloud.routes["/disks"] = [{ ...disk, tags: { ...OWN_TAGS, ...tags, "muster-pool": "hpc", "muster-disk": "data" } }];
    const { pools, warnings } = await check({ kind: "vms", disks: { data: {} } });
    assert.equal(placeOf(pools.hpc), `${A} 2`);
    assert.match(warnings, /it stays, since its disks may hold data/);
  });

  it("stop the run where the nodes cannot be read for now", async () => {
    cloud.routes["/virtualMachines"] = refusal(500, "InternalServerError", "Oops.");
    assert.match((await check({ fallbackSizes: [] })).errors, /^pools.hpc: cannot tell whether a stock-out has moved/);
  });
});

describe("stock-outs on GCP", () => {
  const { cloud, ago, settle } = useCloud("gcp");
  const [N2, E2, G2] = ["n2-standard-4", "e2-standard-4", "g2-standard-4"];
  const link = (zone: string) => ZONE_LINK.replace(/b$/, zone);
  const insert = (zone: string, minutes: number, vmType?: string) => ({
    ...{ operationType: "insert", status: "DONE", insertTime: ago(minutes) },
    targetLink: `${link(zone)}/instances/muster-demo-ab12-head-compute`,
    error: {
      errors: [{ code: "ZONE_RESOURCE_POOL_EXHAUSTED", errorDetails: [{ errorInfo: { metadatas: { vmType } } }] }],
    },
  });
  const head = { size: N2, fallbackSizes: [E2] };
  const headAfter = async (operations: object[], more: object = {}) => {
    cloud.routes["/aggregated/operations"] = operations;
    return placeOf((await settle({ head, ...more })).head);
  };

  beforeEach(() => {
    const type = (name: string) => ({ name, guestCpus: 4, memoryMb: 16384 });
    cloud.routes["/regions/us-west1"] = {
      zones: [..."abc"].map(link),
      quotas: [{ metric: "CPUS", limit: 99, usage: 0 }],
    };
    cloud.routes["/machineTypes"] = [N2, E2, G2].map(type);
    cloud.routes["/us-west1-a/machineTypes"] = [N2, E2].map(type);
  });

  it("take a head through the region's zones and then its sizes, by the failed operations of the last day", async () => {
    const [b, a, c] = [insert("b", 30), insert("a", 20), insert("c", 10)];
    assert.equal(await headAfter([b]), `${N2} us-west1-a`);
    assert.equal(await headAfter([c, b, a]), `${E2} auto`);
    assert.equal(await headAfter([b, a, c, insert("b", 5)]), `${E2} us-west1-a`);
    assert.equal(await headAfter([insert("b", 25 * 60)]), `${N2} auto`);
    assert.equal(await headAfter([b, { ...a, error: undefined }]), `${N2} auto`);
    assert.equal(await headAfter([insert("b", 5, "c3-standard-4")]), `${N2} auto`);
    assert.equal(await headAfter([b], { zones: ["us-west1-b"] }), `${E2} us-west1-b`);
  });

  it("take a head only to where Ray's workers can follow, and leave the fixed nodes where they are", async () => {
    const pools = { gpu: { size: G2, count: 1, max: 2, ray: { resources: { GPU: 1 } } } };
    assert.equal(await headAfter([insert("b", 5)], { pools }), `${N2} us-west1-c`);
    assert.equal(placeOf((await settle({ head, pools })).pools.gpu), `${G2} us-west1-b`);
  });

  it("never leave spot for a size that is not sold on demand, nor a queue for another zone", async () => {
    const size = "a3-ultragpu-8g";
    cloud.routes["/machineTypes"] = [{ name: size, guestCpus: 224, memoryMb: 1 }];
    const outlookOf = async (pool: object) =>
      (await settle({ pools: { gpu: { size, count: 1, zones: ["us-west1-b"], ...pool } } })).outlook;
    assert.match(
      await outlookOf({ spot: true, fallbackToOnDemand: true }),
      /^pools.gpu: the same again, with no other size or zone/,
    );
    assert.equal(await outlookOf({ zones: "auto", gcp: { provisioningModel: "FLEX_START", maxRunSeconds: 3600 } }), "");
  });

  it("move a pool on a fabric to its next zone, unless Ray's workers need that fabric in the head's", async () => {
    const size = "a3-ultragpu-8g";
    cloud.routes["/machineTypes"] = [size, N2].map((name) => ({ name, guestCpus: 4, memoryMb: 1 }));
    const gpu = { size, count: 2, spot: true, fabric: true, zones: ["us-west1-b", "us-west1-c"] };
    assert.equal((await settle({ pools: { gpu } })).outlook, `pools.gpu: spot ${size} in zone us-west1-c`);
    const { outlook } = await settle({
      head: { size: N2 },
      pools: { gpu: { ...gpu, max: 3, ray: { resources: { GPU: 8 } } } },
    });
    assert.match(outlook, /^head: the same again.*\npools.gpu: the same again/);
  });

  it("never part fixed nodes from Ray's workers on their fabric or under their compact policy", async () => {
    const size = "a3-ultragpu-8g";
    cloud.routes["/machineTypes"] = [size, N2].map((name) => ({ name, guestCpus: 4, memoryMb: 1 }));
    const gpu = { size, count: 2, spot: true, fabric: true };
    const burst = { ...gpu, count: 0, max: 2, ray: { resources: { GPU: 8 } } };
    const near = { size: N2, count: 1, max: 2, placement: "compact" };
    for (const pools of [{ burst, gpu }, { near }]) {
      const { outlook } = await settle({ head: { size: N2 }, pools });
      assert.match(outlook, /^head: the same again.*\npools.(gpu|near): the same again/);
    }
  });

  it("refuse a fabric for Ray's workers outside the zone to which the head has moved", async () => {
    const size = "a3-ultragpu-8g";
    cloud.routes["/aggregated/operations"] = [insert("b", 5)];
    const labels = { ...OWN_TAGS, ...(await settle({ head })).head.tags, "ray-node-type": "head" };
    cloud.routes["/aggregated/instances"] = [
      { name: "muster-demo-ab12-head-compute", selfLink: `${link("a")}/instances/head`, machineType: N2, labels },
    ];
    delete cloud.routes["/us-west1-a/machineTypes"];
    cloud.routes["/machineTypes"] = [size, N2].map((name) => ({ name, guestCpus: 4, memoryMb: 1 }));
    const errorsWith = async (place: object) => {
      const burst = { size, count: 0, max: 2, spot: true, fabric: true, ray: { resources: { GPU: 8 } }, ...place };
      return (await settle({ head: { ...head, ...place }, pools: { burst } })).errors;
    };
    assert.match(await errorsWith({}), /^pools.burst.zones: .* to us-west1-a, but the fabric is in us-west1-b; set/);
    assert.doesNotMatch(await errorsWith({ zones: ["us-west1-a"] }), /zones/);
  });

  it("take a group in several zones straight to its next size, and only while it has no member", async () => {
    const [zones, labels] = [["us-west1-b", "us-west1-c"], { ...OWN_TAGS, "muster-pool": "cpu" }];
    const selfLink = `${ZONE_LINK.replace("zones/us-west1-b", "regions/us-west1")}/instanceGroupManagers/pool`;
    const distributionPolicy = { zones: [..."bc"].map((zone) => ({ zone: link(zone) })) };
    cloud.routes["/aggregated/instanceGroupManagers"] = [
      { name: "muster-demo-ab12-cpu", selfLink, instanceTemplate: "template", distributionPolicy },
    ];
    cloud.routes["/instanceTemplates"] = [{ selfLink: "template", properties: { machineType: N2, labels } }];
    cloud.routes["/listManagedInstances"] = [
      { lastAttempt: { errors: { errors: [{ code: "ZONE_RESOURCE_POOL_EXHAUSTED" }] } } },
    ];
    const place = async () => placeOf((await settle({ pools: { cpu: { ...head, count: 2, zones } } })).pools.cpu);
    assert.equal(await place(), `${E2} ${zones}`);
    cloud.routes["/aggregated/instances"] = [
      { name: "one", selfLink: `${ZONE_LINK}/instances/one`, machineType: N2, labels },
    ];
    assert.equal(await place(), `${N2} ${zones}`);
  });
});
