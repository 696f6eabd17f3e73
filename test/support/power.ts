import assert from "node:assert/strict";
import type { Fault } from "../../sandbox/cloud/faults";
import { changesIn } from "./previews";
import { type CloudFile, type Loose, mustFail, Sandbox } from "./sandbox";

/** What differs between the clouds. */
export interface PowerCloud {
  place: object;
  /** Of the head, and of the pools. */
  sizes: [head: string, workers: string];
  /** Adds a machine named `ray-worker`, as Ray would launch it in the pool `cpu`. */
  addRayWorker(cloud: CloudFile, head: Loose): void;
  /** The path of the call that stops a group's members. */
  groupStop: string;
  exhaust(cloud: CloudFile, size?: string): void;
}

/** One Ray cluster through a night. The tests build on each other. */
export function describePower(cloud: PowerCloud) {
  const sandbox = Sandbox.forSuite();
  const [headSize, size] = cloud.sizes;
  const machines = () => sandbox.resources(/\/(instances|virtualMachines)\/[^/]+$/).map(({ name }) => name);
  const isHead = (body: Loose) => (body.labels ?? body.tags)?.["ray-node-type"] === "head";
  let built: string[];

  before(async () => {
    const pools = { cpu: { size, count: 2, max: 3 }, cell: { size, kind: "vms", count: 1 } };
    const rest = { head: { size: headSize }, ray: {}, access: { sshFrom: ["203.0.113.0/24"] }, pools };
    sandbox.settings.file = sandbox.write("cluster.json", JSON.stringify({ name: "night", ...cloud.place, ...rest }));
    await sandbox.up();
    built = machines();
    sandbox.editCloud((file) => cloud.addRayWorker(file, Object.values(file.resources).find(isHead)));
    sandbox.takeRequests();
  });

  it("changes nothing without --yes, or where it cannot tell that Ray is idle", async () => {
    const { stdout, stderr } = await sandbox.shell(`
      muster stop || echo "exit $?"
      muster stop --if-idle 5 --yes || echo "exit $?"`);
    assert.match(stdout, /^Would stop 4 machines.*\nWould delete 1 worker.*ray-worker.*\nRay could not be asked/);
    assert.match(stdout, /go on billing: the disks of 4 machines.*\nCost while stopped: .*\nexit 2\nexit 1\n$/);
    assert.match(stderr, /cannot tell whether the cluster is idle\. The head is running, and may be closed/);
    assert.deepEqual(sandbox.takeWrites(), []);
  });

  it("stops what it can under faults, and the rest when it is run again", async () => {
    const lostReply: Fault = { path: "head[^/]*/(stop|deallocate)", effect: "dropReply", times: 1 };
    sandbox.setFaults(lostReply, { path: cloud.groupStop, status: 409, code: "Conflict", times: 1 });
    const { stdout, stderr } = await sandbox.shell(
      `${mustFail("muster stop --yes")}; muster stop --if-idle 5 --yes --json`,
    );
    assert.match(stderr, /-cpu-.*\(409 .*\nIt still bills/);
    const { stops, deletes, alreadyStopped } = JSON.parse(stdout);
    assert.deepEqual([stops.length, deletes, alreadyStopped.length], [2, [], 2]);
    assert.deepEqual(machines(), built);
  });

  it("stays stopped through an update with a refresh, which opens it to a new address", async () => {
    sandbox.settings.set = ["access.sshFrom[0]=198.51.100.0/24"];
    sandbox.takeRequests();
    await sandbox.pulumi(["up", "--yes", "--refresh"]);
    // Azure leaves a deallocated VM's disk details out, so after a refresh the provider writes them back.
    assert.deepEqual(
      sandbox
        .takeWrites()
        .filter(({ path }) => !/firewalls|networkSecurityGroups|Compute\/virtualMachines\/[^/]+$/.test(path)),
      [],
    );
    assert.equal((await sandbox.muster(["nodes"])).stdout.match(/ pulumi +stopped /g)?.length, 4);
    assert.match(JSON.stringify(sandbox.resources(/firewalls|networkSecurityGroups/)), /198\.51\.100/);
  });

  it("refuses what would wake it or needs the head, and names `muster start`", async () => {
    const set = (setting: string) => `pulumi config set --path muster:cluster.${setting}`;
    const { stdout } = await sandbox.shell(`
      exec 2>&1
      ${mustFail("muster scale cpu 3 --yes")}
      muster status
      ${set("pools.cpu.max 4")}
      ${mustFail("pulumi preview")}
      ${set("pools.cell.count 2")}
      ${mustFail("pulumi up --yes --skip-preview")}`);
    const expected = [
      "new nodes would run. Run `muster start` first",
      "Head: stopped\nThe cluster is stopped. Run `muster start`",
      "error: This update needs the head. The head is stopped. Run `muster start`",
      "the edit of pools.cell.count needs it running. Run `muster start` first",
    ];
    assert.match(stdout, new RegExp(expected.join("[^]*")));
    assert.doesNotMatch(stdout, /^\s+at /m);
    assert.deepEqual(sandbox.takeWrites(), []);
  });

  it("classes a stock-out on start, and then brings back the same machines", async () => {
    sandbox.editCloud((file) => cloud.exhaust(file, size));
    const failed = JSON.parse((await sandbox.muster(["start", "--no-wait", "--json"], { fails: true })).stdout);
    assert.deepEqual(failed.failures.map(({ nodes }: Loose) => nodes.length).sort(), [1, 2]);
    for (const failure of failed.failures) {
      assert.match(`${failure.class}: ${failure.remedy}`, /^no-capacity-in-\w+: Run `muster start` again later/);
    }
    sandbox.editCloud((file) => cloud.exhaust(file));
    const { stdout } = await sandbox.shell("muster start --no-wait; muster nodes");
    assert.equal(stdout.match(/ pulumi +running /g)?.length, 4, stdout);
    assert.deepEqual(changesIn(await sandbox.preview()), []);
    assert.deepEqual(machines(), built);
  });

  it("is destroyed while it is stopped", async () => {
    await sandbox.shell("muster stop --yes; pulumi destroy --yes --skip-preview");
    assert.deepEqual(sandbox.resources(/\/(instances|virtualMachines|disks)\//), []);
  });
}
