import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { PROJECT_ID } from "../../sandbox/gcp/paths";
import { armDisk, byId, gcpInstance, rayGcpName, rayTags } from "../support/cleanup-bodies";
import { plant } from "../support/cleanup-engine";
import { copySandbox } from "../support/interruptions";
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
