import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { PROJECT_ID } from "../../sandbox/gcp/paths";
import { groupId, idIn, plant as plantInAzure } from "../support/azure-cloud";
import { armDisk, byId, gcpInstance, rayGcpName, rayTags } from "../support/cleanup-bodies";
import { plant } from "../support/cleanup-engine";
import { copySandbox } from "../support/interruptions";
import { changesIn } from "../support/previews";
import { type Loose, Sandbox, SUBSCRIPTION_ID } from "../support/sandbox";
import { smallAzureSpec, smallGcpSpec } from "../support/specs";

const MARK = "muster-stack-id";
const newStack = (name: string) => `pulumi stack init ${name}; pulumi config cp --stack sandbox --dest ${name}`;

function stackOf(spec: object) {
  const [sandbox, copy] = [Sandbox.forSuite(), Sandbox.forSuite()];
  before(() => void (sandbox.settings.file = sandbox.write("spec.yaml", JSON.stringify(spec))));
  const disk = (ending: string) => sandbox.resources("disks").find(({ name }) => name.endsWith(ending));
  return {
    sandbox,
    copy,
    disk,
    tagToKeep(ending: string, field: "tags" | "labels", where = sandbox) {
      const { name } = disk(ending);
      where.editCloud(({ resources }) => {
        Object.values(resources).find((body) => body.name === name)[field]["muster-keep"] = "true";
      });
    },
    /** With no preview first, so that only the order of the update keeps the cloud as it is. */
    async assertRefused(set: string[], message: RegExp) {
      const before = sandbox.cloud().resources;
      assert.match((await sandbox.up({ set, fails: true })).output, message);
      assert.deepEqual(sandbox.cloud().resources, before);
    },
    async assertSecondStackHarmless(message: RegExp) {
      const before = sandbox.cloud().resources;
      const run = (command: string) => `pulumi ${command} --yes --skip-preview --stack second`;
      const { output } = await sandbox.shell(`${newStack("second")}; ${run("up")} && exit 1; ${run("destroy")}`);
      assert.match(output, message);
      assert.deepEqual(sandbox.cloud().resources, before);
    },
  };
}

function assertAttached(sandbox: Sandbox, diskId: string, uniqueId: string) {
  const { managedBy, properties, tags } = sandbox.cloud().resources[diskId];
  const [vm] = sandbox.resources("virtualMachines");
  assert.deepEqual([managedBy, properties.uniqueId, tags["muster-keep"]], [vm.id, uniqueId, "true"]);
}

// The tests of each cloud are steps in the life of one stack.
describe("ownership on Azure", () => {
  const GROUP = `/subscriptions/${SUBSCRIPTION_ID}/resourceGroups/group`;
  const disks = { rescued: { sizeGiB: 32 }, scratch: { sizeGiB: 32 } };
  const pools = { one: { size: "Standard_D4s_v5", kind: "vms", count: 1, disks } };
  const { sandbox, copy, disk, tagToKeep, ...checks } = stackOf({ ...smallAzureSpec, head: undefined, pools });

  it("marks all that takes tags", async () => {
    await sandbox.up();
    const marks = sandbox.resources().flatMap(({ tags }) => (tags?.["muster-cluster"] ? [tags[MARK]] : []));
    assert.ok(marks.length > 8);
    assert.deepEqual([...new Set(marks)], [sandbox.plainOutputs().stackId]);
  });

  it("refuses a second stack of the file, whose destroy then deletes nothing", () =>
    checks.assertSecondStackHarmless(/exists already, and another stack \(sandbox-\w+\) made/));

  it("keeps its cluster under a new name in another backend", async () => {
    const { output } = await sandbox.shell(`
      pulumi stack export --file moved.json
      mkdir backend
      export PULUMI_BACKEND_URL="file://$PWD/backend"
      pulumi stack init sandbox
      pulumi stack import --file moved.json
      pulumi stack rename renamed
      pulumi preview`);
    // The group has a tag with the stack's name, for people to read.
    assert.match(output, /ResourceGroup cluster update \[diff: ~tags\][^]*Resources:\s+~ 1 to update\s+\d+ unchanged/);
    assert.doesNotMatch(output, /another stack/);
  });

  it("refuses another subscription", () =>
    checks.assertRefused(
      ["azure.subscriptionId=11111111-1111-4111-8111-111111111111"],
      /but the cluster is in .* and cannot move/,
    ));

  it("refuses a new region while the group holds a stranger's resource, and names that alone", async () => {
    const stranger = armDisk(GROUP, "theirs");
    plant(sandbox, byId(stranger));
    await checks.assertRefused(["region=eastus2"], /would be lost with it:\s+\S+\/theirs: .*\s+Move or delete/);
    sandbox.editCloud(({ resources }) => delete resources[stranger.id]);
  });

  // With cleanup on, Pulumi 3.125 deletes no data disk even in a destroy of a part, so the guard would not be asked.
  it("stops a destroy of a part before it deletes a disk that has just been tagged to keep", async () => {
    copySandbox(sandbox, copy);
    copy.settings = { ...sandbox.settings, set: ["cleanup.enabled=false"] };
    await copy.up();
    tagToKeep("-rescued", "tags", copy);
    const { urn, id } = copy.state().find(({ type, id }) => type.endsWith(":Disk") && id.endsWith("-rescued"));
    const { output } = await copy.destroy({ args: ["--target", urn, "--target-dependents"], fails: true });
    assert.match(output, /-rescued is tagged muster-keep, and Pulumi was about to delete it\. Run `pulumi up` once/);
    assert.ok(copy.cloud().resources[id]);
  });

  it("refuses to remove a node whose disk has just been tagged to keep", async () => {
    tagToKeep("-rescued", "tags");
    await checks.assertRefused(["pools.one.count=0"], /could delete disks that are tagged muster-keep: \S+-rescued\./);
  });

  it("saves that disk from a destroy with no up in between, and no other", async () => {
    assert.match((await sandbox.destroy({ fails: true })).output, /-rescued: it is marked to keep/);
    assert.deepEqual(
      sandbox
        .resources()
        .map(({ name }) => name)
        .sort(),
      ["group", disk("-rescued").name],
    );
  });

  it("is built again around that disk after a lost state, in the group that holds it", async () => {
    copySandbox(sandbox, copy);
    fs.rmSync(path.join(copy.dir, "state"), { recursive: true });
    const { tags, properties, id } = disk("-rescued");
    copy.settings = { ...sandbox.settings, set: [`stackId=${tags[MARK]}`, "azure.existingResourceGroup=true"] };
    copy.editCloud(({ resources }) => [MARK, "muster-stack"].forEach((key) => delete resources[GROUP].tags[key]));
    await copy.up();
    assertAttached(copy, id, properties.uniqueId);
  });

  it("takes that disk back in an up after the destroy that it stopped, and then previews no change", async () => {
    const { id, properties } = disk("-rescued");
    await sandbox.up();
    assertAttached(sandbox, id, properties.uniqueId);
    assert.deepEqual(changesIn(await sandbox.preview()), []);
  });

  it("refuses a new id, which would give the node an empty disk in its place", () =>
    checks.assertRefused(["id=t2"], /With a new id, .* \S+-rescued\. Undo the edit/));

  it("refuses to move the node to a group of its own, for the same reason", () =>
    checks.assertRefused(
      ["pools.one.azure.resourceGroupPerNode=true"],
      /With a new resource group, .* \S+-rescued\. Undo the edit/,
    ));
});

describe("ownership among a company's own Azure resources", () => {
  const NETWORK = idIn("company", "Network/virtualNetworks/company");
  const [subnet, securityGroup] = [`${NETWORK}/subnets/lab`, idIn("company", "Network/networkSecurityGroups/lab")];
  const identity = idIn("company", "ManagedIdentity/userAssignedIdentities/lab");
  const PRINCIPAL = "0b1e0000-0000-4000-8000-000000000001";
  const { sandbox, disk, tagToKeep, ...checks } = stackOf({
    ...smallAzureSpec,
    head: undefined,
    azure: { resourceGroup: "company", existingResourceGroup: true },
    network: { subnet, securityGroup },
    identity: { existing: identity },
    pools: { one: { size: "Standard_D4s_v5", kind: "vms", count: 1, spot: true, disks: { data: { sizeGiB: 32 } } } },
  });
  const assertTakenBack = async (script: string) => {
    const { id, properties } = disk("-data");
    await sandbox.shell(script);
    assertAttached(sandbox, id, properties.uniqueId);
  };
  const UP = "pulumi up --yes --skip-preview";
  const NO_CHANGE = "pulumi preview --expect-no-changes";

  it("leaves an evicted machine's disk and interface to their stack, when a second one fails and is destroyed", async () => {
    plantInAzure(sandbox, {
      [groupId("company")]: {},
      [NETWORK]: { properties: { addressSpace: { addressPrefixes: ["172.20.0.0/16"] } } },
      [subnet]: { properties: { addressPrefix: "172.20.4.0/24" } },
      [securityGroup]: { properties: { securityRules: [] } },
      [identity]: { properties: { principalId: PRINCIPAL, clientId: PRINCIPAL.replace(/1$/, "2") } },
    });
    await sandbox.up();
    const [{ id, properties }] = sandbox.resources("virtualMachines");
    sandbox.editCloud(({ resources }) => {
      delete resources[id];
      delete resources[properties.storageProfile.osDisk.managedDisk.id];
      for (const body of Object.values(resources)) {
        delete body.managedBy;
        delete body.properties?.virtualMachine;
      }
    });
    await checks.assertSecondStackHarmless(/exists already, and another stack \(sandbox-\w+\) made/);
    assert.deepEqual(
      sandbox.resources(/muster-demo/).map(({ name }) => name.split("-").at(-1)),
      ["nic", "data"],
    );
  });

  it("still edits that disk once it is tagged to keep, since it has never left the stack", async () => {
    tagToKeep("-data", "tags");
    sandbox.settings.set = ["pools.one.disks.data.sizeGiB=64"];
    await assertTakenBack(`${UP} --refresh`);
    assert.equal(disk("-data").properties.diskSizeGB, 64);
  });

  it("takes the disk back when its node returns, and then previews no change", async () => {
    await sandbox.up({ set: ["pools.one.count=0"] });
    assert.deepEqual(sandbox.resources("virtualMachines"), []);
    await assertTakenBack(`${UP}; ${NO_CHANGE}`);
  });

  it("takes no such disk from a stack that still has resources here, nor from someone's machine", async () => {
    const { id, name, managedBy, ...body } = disk("-data");
    const [diskId, nicId] = [id.replace("-0-data", "-1-data"), idIn("company", "Network/networkInterfaces/theirs")];
    const { "muster-keep": keep, "muster-disk": key, ...theirs } = { ...body.tags, [MARK]: "other-1" } as Loose;
    plantInAzure(sandbox, { [diskId]: { ...body, tags: { ...body.tags, ...theirs } }, [nicId]: { tags: theirs } });
    await checks.assertRefused(["pools.one.count=2"], /-1-data is another stack's \(other-1\), which still has theirs/);
    plantInAzure(sandbox, { [diskId]: { ...body, managedBy: idIn("company", "Compute/virtualMachines/desk") } });
    await checks.assertRefused(["pools.one.count=2"], /-1-data is attached to desk\. Detach it/);
    sandbox.editCloud(({ resources }) => [diskId, nicId].forEach((each) => delete resources[each]));
  });

  it("passes the disk to another stack once its own is destroyed", async () => {
    await sandbox.destroy();
    const mark = disk("-data").tags[MARK];
    await assertTakenBack(`${UP}; ${NO_CHANGE}`);
    assert.notEqual(sandbox.plainOutputs().stackId, mark);
  });
});

describe("ownership on GCP", () => {
  const [PROJECT, POLICY] = [`projects/${PROJECT_ID}`, `projects/${PROJECT_ID}/iamPolicy`];
  const disks = { kept: { sizeGiB: 20, keep: true }, rescued: { sizeGiB: 20 }, scratch: { sizeGiB: 20 } };
  const head = { ...smallGcpSpec.head, disks };
  const pools = { cpu: { size: "n2-standard-4", count: 0, max: 2 } };
  const { sandbox, copy, tagToKeep, ...checks } = stackOf({
    ...smallGcpSpec,
    gcp: { project: PROJECT_ID },
    head,
    pools,
  });

  it("refuses to stand beside a live cluster that `ray up` made", async () => {
    const name = rayGcpName(smallGcpSpec, 1, "compute", "head");
    const subnet = `${PROJECT}/regions/us-west1/subnetworks/default`;
    const theirs = byId(
      ...Object.values(gcpInstance(`${PROJECT}/zones/us-west1-b`, name, rayTags(smallGcpSpec, "head"), subnet)),
    );
    plant(sandbox, theirs);
    assert.match((await sandbox.up({ fails: true })).output, /has a live cluster demo here.*Run `ray down`/);
    assert.deepEqual(sandbox.resources("networks"), []);
    sandbox.editCloud(({ resources }) => Object.keys(theirs).forEach((id) => delete resources[id]));
  });

  it("marks what it makes, and gives Ray a name that holds the id", async () => {
    await sandbox.up();
    const { stackId, rayClusterName } = sandbox.plainOutputs();
    for (const body of sandbox.resources(/\/(instances|disks|addresses|instanceTemplates)\//)) {
      assert.equal((body.properties ?? body).labels[MARK], stackId, body.name);
    }
    for (const { name, description } of sandbox.resources(/\/(networks|firewalls|serviceAccounts)\/[^/]+$/)) {
      assert.equal(description, `${MARK}=${stackId}`, name);
    }
    assert.deepEqual(
      [rayClusterName, sandbox.resources("instances")[0].labels["ray-cluster-name"]],
      ["demo-t1", "demo-t1"],
    );
  });

  it("refuses a second stack of the file, whose destroy then deletes nothing", () =>
    checks.assertSecondStackHarmless(/exists already, and another stack \(sandbox-\w+\) made/));

  it("refuses a new stack beside a released one, whose resources have no mark", async () => {
    const { resources } = sandbox.cloud();
    const unmarked = JSON.stringify(resources, (key, value) =>
      key === MARK || key === "description" ? undefined : value,
    );
    sandbox.editCloud((cloud) => (cloud.resources = JSON.parse(unmarked)));
    const { output } = await sandbox.shell(`${newStack("third")}; pulumi preview --stack third`, { fails: true });
    sandbox.editCloud((cloud) => (cloud.resources = resources));
    assert.match(output, /exists already, and another stack made its muster-demo-t1-head-compute/);
  });

  it("lists a role that someone gave to its workers, and plans no change", async () => {
    const binding = { role: "roles/browser", members: [sandbox.plainOutputs().workerPrincipal] };
    sandbox.editCloud(({ resources }) => resources[POLICY].bindings.push(binding));
    const { output } = await sandbox.up({ args: ["--expect-no-changes"] });
    assert.match(output, /Cleanup leaves these.*\s+grant roles\/browser/);
    assert.ok(sandbox.cloud().resources[POLICY].bindings.some(({ role }: Loose) => role === binding.role));
  });

  it("refuses a new region that would leave a kept disk behind", () =>
    checks.assertRefused(["region=us-east1"], /With a new region, empty disks .* \S+-kept\. Undo the edit/));

  it("is built again around its data disks after a lost state, given its stackId", async () => {
    copySandbox(sandbox, copy);
    tagToKeep("-rescued", "labels", copy);
    fs.rmSync(path.join(copy.dir, "state"), { recursive: true });
    copy.settings = { ...sandbox.settings, set: [`stackId=${sandbox.plainOutputs().stackId}`] };
    const before = copy.cloud().resources;
    const dataDisks = () => copy.resources("disks").flatMap(({ id, labels }) => (labels["muster-disk"] ? id : []));
    const disksBefore = dataDisks();

    assert.match((await copy.up({ fails: true })).output, /already exists/);
    assert.match((await copy.muster(["repair", "--yes"], { fails: true })).stdout, /older than this stack's state/);
    assert.deepEqual(copy.cloud().resources, before);

    copy.editCloud((cloud) => {
      const left = Object.entries(cloud.resources).filter(([, { labels }]) => labels?.["muster-disk"]);
      cloud.resources = Object.fromEntries(left.map(([id, { users, ...detached }]) => [id, detached]));
    });
    await copy.up({ fails: true });
    assert.match((await copy.muster(["repair", "--yes"])).stdout, /Taken into the state:[^]*-scratch/);
    await copy.up();
    assert.deepEqual([dataDisks(), disksBefore.length], [disksBefore, 3]);
  });

  it("saves a disk that is tagged just before destroy, and no other", async () => {
    tagToKeep("-rescued", "labels");
    await sandbox.destroy();
    assert.deepEqual(
      sandbox
        .resources("disks")
        .map(({ labels }) => labels["muster-disk"])
        .sort(),
      ["kept", "rescued"],
    );
  });
});

describe("a GCP disk that an up has seen tagged to keep", () => {
  const pools = { one: { size: "n2-standard-4", kind: "vms", count: 1, disks: { data: { sizeGiB: 20 } } } };
  const spec = { ...smallGcpSpec, gcp: { project: PROJECT_ID }, head: undefined, pools };
  const { sandbox, disk, tagToKeep, ...checks } = stackOf(spec);

  it("is not swapped for an empty one by a new region", async () => {
    await sandbox.up();
    tagToKeep("-data", "labels");
    await sandbox.up();
    await checks.assertRefused(["region=us-east1"], /With a new region, .* \S+-data\. Undo the edit/);
  });

  it("stays behind once it is out of the spec, and the cluster then moves", async () => {
    const { id } = disk("-data");
    sandbox.write("spec.yaml", JSON.stringify({ ...spec, pools: { one: { ...pools.one, disks: {} } } }));
    await sandbox.up();
    await sandbox.up({ set: ["region=us-east1"] });
    assert.match(sandbox.resources("instances")[0].zone, /us-east1/);
    assert.equal(disk("-data").id, id);
  });
});
