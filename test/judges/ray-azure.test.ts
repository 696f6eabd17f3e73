import assert from "node:assert/strict";
import { type CloudFile, type Loose, SUBSCRIPTION_ID } from "../support/sandbox";
import { RayAutoscaler } from "./ray-autoscaler";

const READER = "acdd72a7-3385-48ef-bd42-f606fba81ae7";
const IDENTITY_OPERATOR = "f1a07417-d97a-45cb-824c-7a7467783830";
const withoutGrant = (part: string) => (resources: CloudFile["resources"]) => {
  const id = Object.keys(resources).find(
    (id) => id.includes("/roleAssignments/") && JSON.stringify(resources[id]).includes(part),
  );
  delete resources[id!];
};

// The tests of a suite are steps in the life of one stack.
describe("Ray's Azure provider, with the example's config", function () {
  this.bail(true);
  const ray = new RayAutoscaler("azure", "examples/azure-ray.yaml");
  const machine = (id: string): Loose => ray.sandbox.resources("virtualMachines").find(({ name }) => name === id);
  let workers: { id: string; type: string }[];

  it("launches and tags private CPU and GPU workers, and sees none of Pulumi's", async () => {
    workers = await ray.scale({ launch: { cpu: 2, gpu: 1 } }, ["cpu", "cpu", "gpu"]);
    const { properties, identity } = machine(workers.find(({ type }) => type === "gpu")!.id);
    assert.deepEqual(
      [properties.hardwareProfile.vmSize, properties.priority, properties.storageProfile.osDisk.diskSizeGB],
      ["Standard_NC4as_T4_v3", "Spot", 256],
    );
    assert.match(Object.keys(identity.userAssignedIdentities).join(), /^[^,]+-workers$/);
    assert.deepEqual(ray.sandbox.resources(/publicIPAddresses\/ray-/), []);
  });

  it("gives each worker the stack's mark", () => {
    const { stackId } = ray.sandbox.plainOutputs();
    assert.match(stackId, /^sandbox-/);
    for (const { id } of workers) assert.equal(machine(id).tags["muster-stack-id"], stackId, id);
  });

  it("deletes a worker with its interface and its disk", async () => {
    const { id } = workers.find(({ type }) => type === "cpu")!;
    const before = ray.ids();
    await ray.scale({ terminate: [id] }, ["cpu", "gpu"]);
    assert.deepEqual(
      before.flatMap((each) => (ray.ids().includes(each) ? [] : each.split("/").at(-2))),
      ["disks", "virtualMachines", "networkInterfaces"],
    );
  });

  it("is refused once the head may not assign the workers' identity", async () => {
    const errors = await ray.launchWithout("cpu", withoutGrant(IDENTITY_OPERATOR));
    assert.match(errors, /LinkedAuthorizationFailed.*userAssignedIdentities\/assign\/action/);
  });

  it("is refused a parameter that its template lacks", async () => {
    ray.editConfig(({ available_node_types: { cpu } }) => (cpu.node_config.azure_arm_parameters.customData = "x"));
    assert.match((await ray.round({ launch: { cpu: 1 } })).errors.join(), /InvalidTemplate.*customData/);
  });

  it("leaves nothing after a destroy, not even the interface of the launch that failed", async () => {
    const count = (type: string) => ray.sandbox.resources(new RegExp(`/${type}/ray-`)).length;
    assert.deepEqual([count("virtualMachines"), count("networkInterfaces")], [2, 3]);
    await ray.destroy();
    assert.deepEqual(ray.ids(), []);
  });
});

describe("Ray's Azure provider, with public workers on another group's network and image", function () {
  this.bail(true);
  const SHARED = `/subscriptions/${SUBSCRIPTION_ID}/resourceGroups/shared`;
  const NETWORK = `${SHARED}/providers/Microsoft.Network/virtualNetworks/net`;
  const SUBNET = `${NETWORK}/subnets/nodes`;
  const SECURITY_GROUP = `${SHARED}/providers/Microsoft.Network/networkSecurityGroups/rules`;
  const GALLERY = `${SHARED}/providers/Microsoft.Compute/galleries/lab`;
  const IMAGE = `${GALLERY}/images/worker`;
  const location = "westus2";
  const theirs = {
    [SHARED]: { location },
    [NETWORK]: { location, properties: { addressSpace: { addressPrefixes: ["10.8.0.0/16"] } } },
    [SUBNET]: { properties: { addressPrefix: "10.8.0.0/24" } },
    [SECURITY_GROUP]: { location },
    [GALLERY]: { location },
    [IMAGE]: { location, properties: { osType: "Linux", osState: "Generalized", hyperVGeneration: "V2" } },
    [`${IMAGE}/versions/1.0.0`]: {
      location,
      properties: { publishingProfile: { targetRegions: [{ name: location }] } },
    },
  };
  const spec = {
    name: "lab",
    region: location,
    network: { subnet: SUBNET, securityGroup: SECURITY_GROUP },
    head: { size: "Standard_D4s_v5" },
    pools: {
      cpu: {
        size: "Standard_D8s_v5",
        count: 0,
        max: 4,
        publicIp: true,
        zones: ["2"],
        image: `${IMAGE}/versions/1.0.0`,
      },
    },
    ray: { provider: { cache_stopped_nodes: true } },
  };
  const ray = new RayAutoscaler("azure", spec, (cloud) => Object.assign(cloud.resources, theirs));
  let workers: { id: string }[];

  it("launches them in their zone", async () => {
    workers = await ray.scale({ launch: { cpu: 2 } }, ["cpu", "cpu"]);
    assert.deepEqual(
      ray.sandbox.resources(/(virtualMachines|publicIPAddresses)\/ray-/).map(({ zones }) => zones.join()),
      ["2", "2", "2", "2"],
    );
  });

  for (const [what, part, action] of [
    ["join the subnet", SUBNET, "subnets/join/action"],
    ["join the security group", SECURITY_GROUP, "networkSecurityGroups/join/action"],
    ["read the image", READER, "images/versions/read"],
  ] as const) {
    it(`is refused once the head may not ${what}`, async () => {
      assert.match(await ray.launchWithout("cpu", withoutGrant(part)), RegExp(`LinkedAuthorizationFailed.*${action}`));
    });
  }

  it("stops idle workers, and starts one again in place of a new one", async () => {
    const ids = workers.map(({ id }) => id);
    workers = await ray.scale({ terminate: ids, launch: { cpu: 1 } }, ["cpu"]);
    assert.ok(ids.includes(workers[0]!.id));
  });

  it("deletes a worker with its address, when it is to keep no stopped ones", async () => {
    const addresses = () => ray.sandbox.resources("publicIPAddresses").length;
    const before = addresses();
    ray.editConfig(({ provider }) => (provider.cache_stopped_nodes = false));
    await ray.scale({ terminate: [workers[0]!.id] }, []);
    assert.equal(addresses(), before - 1);
  });

  it("leaves only the other group after a destroy", async () => {
    await ray.destroy();
    assert.deepEqual(ray.ids(), Object.keys(theirs).sort());
  });
});
