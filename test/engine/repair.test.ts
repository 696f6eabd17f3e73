import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { copySandbox, endlessWait, forget, lostReply, startUntilStruck } from "../support/interruptions";
import { changesIn } from "../support/previews";
import { type Loose, Sandbox } from "../support/sandbox";

const idsIn = (sandbox: Sandbox) => Object.keys(sandbox.cloud().resources);
const isCloudResource = ({ type }: Loose) => /^(azure-native|gcp):/.test(type);
const summaryOf = ({ items }: Loose) =>
  items.map(({ id, action, result }: Loose) => [
    id
      .split("/")
      .at(-1)
      .replace(/^muster-\w+-\w+-/, ""),
    action,
    result,
  ]);

async function repair(sandbox: Sandbox, ...flags: string[]) {
  return JSON.parse((await sandbox.muster(["repair", "--json", ...flags])).stdout);
}

/** The worst case for each type at once. Kept disks, and grants to people, are never Pulumi's to delete. */
function itDestroysWhatTheStateLost(sandbox: Sandbox, kept: RegExp) {
  it("destroys each resource whose create was lost, whatever its type", async () => {
    const expected = idsIn(sandbox).filter((id) => kept.test(id));
    forget(sandbox, (each) => isCloudResource(each) && !each.retainOnDelete);
    await sandbox.destroy();
    assert.deepEqual(idsIn(sandbox), expected);
    assert.deepEqual(sandbox.state(), []);
  });
}

describe("a lost create on Azure", () => {
  const settings = {
    file: "examples/azure-ray.yaml",
    set: [
      ...["head.disks.data.sizeGiB=64", "head.disks.results.sizeGiB=64", "head.disks.results.keep=true"],
      ...["head.inbound.web.from[0]=203.0.113.0/24", "head.inbound.web.ports[0]=443"],
    ],
  };
  const [sandbox, abandoned] = [Sandbox.forSuite(settings), Sandbox.forSuite(settings)];
  const halfRepaired = Sandbox.forSuite(settings);
  const ATTRIBUTES = "sandbox/state/.pulumi/stacks/muster/sandbox.json.attrs";
  const KEPT = /-kept(\/.*-results)?$/;
  const births = (which: Sandbox) =>
    which.resources(/-head-(data|results)$/).map(({ properties }) => properties.timeCreated);

  it("stops the next `up` with a message that names `muster repair`, which takes a disk into the state", async () => {
    sandbox.setFaults(lostReply("/disks/.*-head-data$", "PUT"));
    await sandbox.up({ fails: true });
    sandbox.setFaults();
    assert.match((await sandbox.up({ fails: true })).output, /made \S+-head-data, .* Run `muster repair`/);
    assert.deepEqual(summaryOf(await repair(sandbox, "--yes")), [["head-data", "import", "imported"]]);
  });

  it("refuses to repair while a run is under way, and lists the head that a killed run has lost", async () => {
    const [born] = births(sandbox);
    sandbox.setFaults(...endlessWait({ method: "PUT", path: "/virtualMachines/[^/]+-head$" }));
    const run = await startUntilStruck(sandbox, ["up"]);
    const refused = await sandbox.muster(["repair", "--yes"], { fails: true }).finally(() => run.signal("SIGKILL"));
    await run.result;
    assert.match(refused.stderr, /Another run has this stack, so nothing was changed/);
    assert.equal(births(sandbox)[0], born);

    // The kill may have emptied it, which the next test is about.
    fs.rmSync(path.join(sandbox.root, ATTRIBUTES));
    const before = [sandbox.cloud().resources, sandbox.state()];
    const report = await repair(sandbox);
    assert.deepEqual(summaryOf(report), [["head", "delete", undefined]]);
    assert.equal(JSON.parse((await sandbox.muster(["status", "--json"])).stdout).head, "running");
    assert.ok(report.pendingOperations.some(({ urn }: Loose) => urn.endsWith("VirtualMachine::cluster-head")));
    assert.deepEqual([sandbox.cloud().resources, sandbox.state()], before);
    copySandbox(sandbox, abandoned);
    copySandbox(sandbox, halfRepaired);
  });

  it("opens the stack, frees the dead run's lock and deletes that head, after which `up` finishes with the same disks", async () => {
    const born = births(sandbox);
    sandbox.write(ATTRIBUTES, "");
    assert.match((await sandbox.muster(["repair"], { fails: true })).stderr, /empty \.attrs file.*repair --yes/);
    assert.match((await sandbox.muster(["repair", "--yes"])).stdout, /Deleted:\n {2}\S+-head: .*operations cleared/s);
    assert.doesNotMatch((await sandbox.up()).output, /pending operations/);
    assert.deepEqual(births(sandbox), born);
    assert.deepEqual(changesIn(await sandbox.preview()), []);
  });

  it("destroys a lost head with no repair", async () => {
    await abandoned.pulumi(["cancel", "--yes"]);
    await abandoned.destroy();
    assert.deepEqual(
      idsIn(abandoned).filter((id) => !KEPT.test(id)),
      [],
    );
  });

  it("destroys it too after a repair that the cloud would not let delete it", async () => {
    // As if the killed run had been the stack's first, so that only its pending create shows the loss.
    fs.rmSync(path.join(halfRepaired.dir, "state/.pulumi/history"), { recursive: true });
    halfRepaired.setFaults({ method: "DELETE", path: "/virtualMachines/", status: 400 });
    assert.match(
      (await halfRepaired.muster(["repair", "--yes"], { fails: true })).stdout,
      /Could not delete:\n.*-head/,
    );
    halfRepaired.setFaults();
    await halfRepaired.destroy();
    assert.deepEqual(
      idsIn(halfRepaired).filter((id) => !KEPT.test(id)),
      [],
    );
  });

  it("takes a kept disk back after an `up` that failed once it had made the interface", async () => {
    const born = births(abandoned);
    abandoned.setFaults({ method: "PUT", path: "/disks/.*-head-data$", status: 400 });
    await abandoned.up({ fails: true });
    assert.equal(abandoned.resources("networkInterfaces").length, 1);
    abandoned.setFaults();
    await abandoned.up();
    assert.deepEqual(births(abandoned).slice(0, 1), born);
    assert.match(abandoned.resources(/-results$/)[0].managedBy, /-head$/);
  });

  itDestroysWhatTheStateLost(sandbox, KEPT);
});

describe("a lost create on GCP", () => {
  const settings = {
    file: "examples/gcp-ray.yaml",
    set: [
      ...[
        "network.nat=true",
        "head.disks.data.sizeGiB=64",
        "pools.cpu.gcp.serviceAccount=shared@muster-sandbox.iam.gserviceaccount.com",
      ],
      ...[
        "pools.wide.size=e2-standard-2",
        "pools.wide.count=2",
        "pools.wide.zones[0]=us-west1-a",
        "pools.wide.zones[1]=us-west1-b",
      ],
    ],
  };
  const [sandbox, abandoned] = [Sandbox.forSuite(settings), Sandbox.forSuite(settings)];
  const SHARED = "projects/muster-sandbox/serviceAccounts/shared@muster-sandbox.iam.gserviceaccount.com";
  const STAYS = /\/shared@[^/]+$/;

  it("destroys what was lost before cleanup existed, but not another stack's rule of the same name", async () => {
    sandbox.editCloud(({ resources }) => (resources[SHARED] = {}));
    sandbox.setFaults(lostReply("/(subnetworks|firewalls|routers|serviceAccounts)/", "POST"));
    await sandbox.up({ fails: true });
    sandbox.setFaults();
    assert.ok(!sandbox.state().some(({ type }) => type.endsWith(":Cleanup")));
    copySandbox(sandbox, abandoned);
    const rule = "projects/muster-sandbox/global/firewalls/muster-demo-f856-allow-ssh";
    abandoned.editCloud(({ resources }) => (resources[rule] = { description: "muster-stack-id=other-0123456789ab" }));
    await abandoned.destroy();
    assert.deepEqual(idsIn(abandoned), [SHARED, rule]);
  });

  it("repairs those, and a disk, and spares a machine whose boot disk is marked to keep", async () => {
    const { items } = await repair(sandbox, "--yes");
    assert.ok(items.length > 0 && items.every(({ result }: Loose) => result === "deleted"));
    await sandbox.up();
    const [disk] = sandbox.resources(/-head-compute-data$/);
    forget(sandbox, ({ type }) => /:(Disk|Instance)$/.test(type));
    const keepBootDisk = (keep: string) =>
      sandbox.editCloud(
        ({ resources }) =>
          (resources[idsIn(sandbox).find((id) => /disks\/.*-head-compute$/.test(id))!].labels["muster-keep"] = keep),
      );
    keepBootDisk("true");
    const { stdout } = await sandbox.muster(["repair", "--yes"], { fails: true });
    assert.match(stdout, /Taken into the state:\n.*-data: .*Spared.*-head-compute: its boot disk is marked to keep/s);
    keepBootDisk("false");
    assert.deepEqual(summaryOf(await repair(sandbox, "--yes")), [["head-compute", "delete", "deleted"]]);
    await sandbox.up();
    assert.equal(sandbox.resources(/-head-compute-data$/)[0].id, disk.id);
  });

  it("reports an interrupted `destroy` by what is left", async () => {
    copySandbox(sandbox, abandoned);
    // The signal comes while a throttled read waits.
    abandoned.setFaults({ via: "http", path: "/instanceGroupManagers/", status: 429, retryAfter: 6, times: 1 });
    const run = await startUntilStruck(abandoned, ["destroy"]);
    run.signal("SIGINT");
    const { code } = await run.result;
    assert.notDeepEqual(abandoned.state(), []);
    const { deployments, pools } = JSON.parse((await abandoned.muster(["status", "--json"])).stdout);
    assert.deepEqual(
      [deployments.last.kind, deployments.last.result],
      ["destroy", code === 0 ? "incomplete" : "failed"],
    );
    assert.deepEqual(
      pools.map(({ name }: Loose) => name),
      ["cpu", "gpu", "wide"],
    );
  });

  itDestroysWhatTheStateLost(sandbox, STAYS);
});

describe("a lost create of a disk with a secret tag", () => {
  const sandbox = Sandbox.forSuite();
  const program = `
    const tags = { team: require("@pulumi/pulumi").secret("undisclosed") };
    const pools = { cpu: { kind: "vms", size: "e2-standard-2", count: 1, disks: { data: { sizeGiB: 64 } } } };
    const spec = { name: "demo", cloud: "gcp", region: "us-west1", tags, pools };
    new (require("pulumi-muster").Cluster)("cluster", { spec });
  `;

  it("is repaired with the secret in no file of the backend", async () => {
    sandbox.settings.cwd = sandbox.project("secretive", program);
    sandbox.setFaults(lostReply("/disks/", "POST"));
    await sandbox.up({ fails: true });
    sandbox.setFaults();
    const showingIt = () =>
      fs
        .readdirSync(path.join(sandbox.dir, "state"), { recursive: true, withFileTypes: true })
        .flatMap((each) => (each.isFile() ? path.join(each.parentPath, each.name) : []))
        .filter((file) => fs.readFileSync(file, "utf8").includes("undisclosed"));
    assert.deepEqual(showingIt(), []);
    assert.equal((await repair(sandbox, "--yes")).items[0].result, "imported");
    assert.equal(sandbox.resources("disks")[0].labels.team, "undisclosed");
    assert.deepEqual(showingIt(), []);
  });
});

describe("a lost create on GKE", () => {
  const sandbox = Sandbox.forSuite({ file: "examples/gke-platform.yaml" });

  it("repairs a node pool", async () => {
    sandbox.setFaults(lostReply("/nodePools/system", "POST"));
    await sandbox.up({ fails: true });
    sandbox.setFaults();
    const { items } = await repair(sandbox, "--yes");
    assert.deepEqual(
      items.map(({ type, result }: Loose) => [type, result]),
      [["gcp:container/nodePool:NodePool", "deleted"]],
    );
    await sandbox.up();
  });

  itDestroysWhatTheStateLost(sandbox, /(?!)/);
});

describe("a lost create of a TPU head", () => {
  const sandbox = Sandbox.forSuite();
  const head = { size: "v4-8", gcp: { tpu: { runtimeVersion: "base" } } };
  const spec = { name: "demo", cloud: "gcp", region: "us-central2", head, ray: {} };
  sandbox.settings.file = sandbox.write("cluster.json", JSON.stringify(spec));
  before(() => sandbox.up());
  itDestroysWhatTheStateLost(sandbox, /(?!)/);
});
