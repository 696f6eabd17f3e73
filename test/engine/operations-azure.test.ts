import assert from "node:assert/strict";
import * as path from "node:path";
import { describeOperations, type OperationsCloud } from "../support/operations";
import { describePower } from "../support/power";
import { mustFail, SUBSCRIPTION_ID } from "../support/sandbox";

const IMAGES = `/subscriptions/${SUBSCRIPTION_ID}/resourceGroups/images`;

const refused = (status: number, code: string, message?: string) => ({
  path: "virtualMachines",
  method: "PUT",
  status,
  code,
  message,
});

const place = { cloud: "azure", region: "westus2" };

const addRayWorker: OperationsCloud["addRayWorker"] = (
  { resources },
  { id: headId, name, type, location, tags, properties: { hardwareProfile } },
) => {
  const id = headId.replace(new RegExp(`${name}$`), "ray-worker");
  const own = { ...tags, "ray-node-type": "worker", "muster-pool": "cpu" };
  resources[id] = { id, name: "ray-worker", type, location, tags: own, properties: { hardwareProfile } };
};

describe("preflight and operations on Azure", () => {
  const sandbox = describeOperations({
    place,
    sizes: { small: "Standard_D4s_v5", scarce: "Standard_E4s_v5", withdrawn: "Standard_F4s_v2" },
    setOffer(cloud, standardESv5Family) {
      cloud.azure = {
        sizes: { Standard_F4s_v2: { offered: false } },
        quota: { standardESv5Family, standardDSv5Family: 100 },
      };
    },
    addImage({ resources }, name) {
      const body = (id: string, type: string) => ({
        id,
        name: id.split("/").at(-1),
        type,
        location: "westus2",
        properties: {},
      });
      const id = `${IMAGES}/providers/Microsoft.Compute/images/${name}`;
      resources[IMAGES] = body(IMAGES, "Microsoft.Resources/resourceGroups");
      resources[id] = body(id, "Microsoft.Compute/images");
    },
    addRayWorker,
    providerId: ({ id }) => `azure://${id.toLowerCase()}`,
    stockout: "ZonalAllocationFailed",
    failNextResize: (sandbox) =>
      sandbox.setFaults({ path: "ScaleSets", method: "PATCH", effect: "failLate", code: "ZonalAllocationFailed" }),
    osDiskGrowthStops: true,
    quotaPath: "/usages",
    refusals: {
      "no-capacity-in-zone": { ...refused(500, "ZonalAllocationFailed"), effect: "failLate" },
      "no-capacity-in-region": refused(409, "SkuNotAvailable", "Following SKUs have failed for Capacity Restrictions."),
      "no-capacity-in-subnet": { ...refused(400, "SubnetIsFull"), path: "networkInterfaces" },
      quota: refused(409, "OperationNotAllowed", "It results in exceeding approved Total Regional Cores quota."),
      "unsupported-size": refused(400, "InvalidParameter", "The value provided for the VM size is not valid."),
      throttling: refused(429, "TooManyRequests"),
    },
  });
  const showSpec = "pulumi config get muster:cluster";

  it("leaves the config as it was when the cloud refuses a resize", async () => {
    const message = "It results in exceeding approved Total Regional Cores quota.";
    sandbox.setFaults({ path: "ScaleSets", method: "PATCH", status: 409, code: "OperationNotAllowed", message });
    const { stdout, stderr } = await sandbox.shell(`${showSpec}; ${mustFail("muster scale cpu 6 --yes")}; ${showSpec}`);
    sandbox.setFaults();
    assert.match(stderr, /quota: [^]*as they were/);
    const [before, after] = stdout.trim().split("\n");
    assert.equal(after, before);
  });

  it("keeps the rest of a spec that is stored as JSON text", async () => {
    const { stdout } = await sandbox.shell(`
      pulumi config set muster:cluster '{"tags":{"team":"ml"},"pools":{"cpu":{"count":5}}}'
      muster scale cpu 2 --yes >&2
      ${showSpec}`);
    assert.deepEqual(JSON.parse(stdout), { tags: { team: "ml" }, pools: { cpu: { count: 2 } } });
  });

  it("refuses to hide a spec that stands in Pulumi.yaml", async () => {
    const project = {
      name: "muster",
      runtime: "nodejs",
      config: { "muster:cluster": { value: { tags: { team: "ml" } } } },
    };
    const cwd = path.dirname(sandbox.write("project/Pulumi.yaml", JSON.stringify(project)));
    sandbox.takeRequests();
    const { stdout, stderr } = await sandbox.shell(
      `pulumi config rm muster:cluster; ${mustFail("muster scale cpu 3 --yes")}; ${showSpec}`,
      { cwd },
    );
    assert.match(stderr, /not kept in the stack's own file/);
    assert.deepEqual(JSON.parse(stdout), { tags: { team: "ml" } });
    assert.deepEqual(
      sandbox.takeRequests().filter(({ method }) => method !== "GET"),
      [],
    );
  });

  it("signs in by a cloud config, and prints none of its secrets", async () => {
    const secret = 'aadClientSecret: "hush-hush"';
    const whole = sandbox.write(
      "azure.yaml",
      `${secret}\ntenantId: t\naadClientId: c\nsubscriptionId: ${SUBSCRIPTION_ID}\n`,
    );
    const found = await sandbox.muster(["nodes", "--json", "--cloud-config", whole]);
    assert.equal(JSON.parse(found.stdout)[0].pool, null);
    const lacking = await sandbox.muster(["status", "--cloud-config", sandbox.write("part.yaml", secret)], {
      fails: true,
    });
    assert.match(lacking.stderr, /lacks subscriptionId, tenantId, aadClientId\./);
    assert.doesNotMatch(found.output + lacking.output, /hush/);
  });
});

describe("stop and start on Azure", () => {
  describePower({
    place,
    sizes: ["Standard_D2s_v5", "Standard_D4s_v5"],
    addRayWorker,
    groupStop: "ScaleSets/[^/]*/deallocate",
    exhaust: (cloud, size) => (cloud.azure = { sizes: size ? { [size]: { exhaustedIn: ["1", "2", "3"] } } : {} }),
  });
});
