import assert from "node:assert/strict";
import { entryFor } from "../../../cli/repair/import-disks";
import { createIntentProvider } from "../../../components/cleanup/intent-provider";
import { findStrays, isRecorded } from "../../../components/cleanup/strays";
import { UNKNOWN } from "../../../components/cloud/cleanup-state";
import { INTENT_TYPE, type IntentState } from "../../../components/cloud/intents";
import { STORAGE_TYPE } from "../../../components/cloud/storage";
import { cloudApi } from "../../../components/clouds";
import { azure } from "../../../sandbox/azure";
import { SUBSCRIPTION_ID } from "../../../sandbox/azure/ids";
import { gcp } from "../../../sandbox/gcp";
import { armDisk, armNic, byId } from "../../support/cleanup-bodies";
import { useSimulatedCloud } from "../../support/cleanup-cloud";

const MARK = { "muster-stack-id": "dev-1" };
const DESCRIBED = { description: "muster-stack-id=dev-1" };
const PROJECT = "projects/muster-sandbox";
const [BEFORE, LAST_RUN, AFTER] = ["09", "10", "11"].map((hour) => `2025-01-01T${hour}:00:00.000Z`);

function intentFor(resourceId: string, more: Partial<IntentState> = {}): IntentState {
  const cloud = resourceId.startsWith("/") ? "azure" : "gcp";
  const names = { resourceType: "type", resourceName: "name", stack: "dev", stackId: "dev-1" };
  return { format: 1, cloud, resourceId, enabled: true, ...names, ...more };
}

/** A `pulumi` whose stack has had updates with these results, the latest first. */
function pulumiAfter(results: string[], state: object = {}) {
  const deployment = { resources: [{ type: INTENT_TYPE, inputs: { stackId: "dev-1" } }], ...state };
  const history = [
    { kind: "destroy", result: "failed" },
    ...results.map((result) => ({ kind: "update", result, endTime: LAST_RUN })),
  ];
  return async (args: string[]) => JSON.stringify(args.includes("export") ? { deployment } : history);
}
const AFTER_A_FAILURE = { askPulumi: pulumiAfter(["in-progress", "failed"]) };
const AFTER_A_FAILED_EDIT = { askPulumi: pulumiAfter(["failed", "succeeded"]) };

describe("an intent on Azure", () => {
  const cloud = useSimulatedCloud(azure);
  const provider = (stack = AFTER_A_FAILURE) => createIntentProvider(cloudApi, { ...cloud.options, ...stack });
  const GROUP = `/subscriptions/${SUBSCRIPTION_ID}/resourceGroups/lab`;
  const stray = armNic(GROUP, "stray", MARK);
  const isThere = (id: string) => cloud.get(id) !== undefined;
  beforeEach(() => cloud.put({ [GROUP]: { location: "westus2", tags: MARK }, ...byId(stray) }));

  it("deletes only what has the stack's mark, and neither a disk, nor what is kept, nor a group with contents", async () => {
    const spared = byId(
      armNic(GROUP, "unmarked", { "muster-cluster": "a", "muster-id": "ab12" }),
      armNic(GROUP, "theirs", { "muster-stack-id": "dev-12" }),
      armNic(GROUP, "kept", { ...MARK, "muster-keep": "true" }),
      armDisk(GROUP, "data", MARK),
    );
    cloud.put(spared);
    for (const id of [...Object.keys(spared), stray.id, GROUP]) await provider().delete("", intentFor(id));
    assert.deepEqual(cloud.left({ ...spared, ...byId(stray) }), Object.keys(spared));
    assert.match(cloud.printed(), /Left \S+\/lab: it holds /);
  });

  it("deletes nothing that is retained, that is still declared, or while cleanup is off", async () => {
    await provider().delete("", intentFor(stray.id, { retained: true }));
    await provider().delete("", intentFor(stray.id, { enabled: false }));
    const run = provider();
    await run.check({} as IntentState, intentFor(stray.id.toUpperCase(), { resourceName: "renamed" }));
    await run.delete("", intentFor(stray.id));
    assert.ok(isThere(stray.id));
  });

  it("spares and lists what Pulumi may have been told to leave, and deletes what a killed run was making", async () => {
    const creating = (urn: string) => ({ pending_operations: [{ type: "creating", resource: { urn } }] });
    const doubts = [
      pulumiAfter(["succeeded", "failed"]),
      pulumiAfter([], creating("type::another")),
      pulumiAfter(["failed"], { resources: [] }),
      () => Promise.reject(new Error("no pulumi")),
    ];
    for (const askPulumi of doubts) await provider({ askPulumi }).delete("", intentFor(stray.id));
    await provider().delete("", intentFor(stray.id, { mayBeRetained: true }));
    assert.ok(isThere(stray.id));
    assert.equal(cloud.printed().match(/Left \S+\/stray: /g)?.length, 5);
    await provider({ askPulumi: pulumiAfter(["succeeded"], creating("type::name")) }).delete("", intentFor(stray.id));
    assert.ok(!isThere(stray.id));
  });

  it("spares after a failed `up` what is older than the last good one, as after `pulumi state delete`", async () => {
    const dropped = { ...armNic(GROUP, "dropped", MARK), createdTime: BEFORE };
    const both = byId(dropped, { ...stray, createdTime: AFTER });
    cloud.put(both);
    for (const id of Object.keys(both)) await provider(AFTER_A_FAILED_EDIT).delete("", intentFor(id));
    assert.deepEqual(cloud.left(both), [dropped.id]);
  });

  it("neither stops an `up` that imports the resource, nor changes when the import comes and goes", async () => {
    const [plain, importing] = [intentFor(stray.id), intentFor(stray.id, { imported: true })];
    assert.match((await provider().check(plain, plain)).failures![0]!.reason, /Run `muster repair`/);
    assert.equal((await provider().check(plain, importing)).failures, undefined);
    assert.equal((await provider().diff("", plain, importing)).changes, false);
  });

  it("stops `up` at what an unfinished run has deleted, until a refresh", async () => {
    const refusalOf = async (id: string, runs: string[], pending: object[] = []) => {
      const resources = [
        { urn: "intent", type: INTENT_TYPE, inputs: { stackId: "dev-1" } },
        { urn: "type::name", type: "type", id },
      ];
      const history = runs.map((run) => ({ kind: run.split(" ")[0], result: run.split(" ")[1] }));
      const askPulumi = async (args: string[]) =>
        JSON.stringify(args.includes("export") ? { deployment: { resources, pending_operations: pending } } : history);
      return (await provider({ askPulumi }).check(intentFor(id), intentFor(id))).failures?.[0]?.reason ?? "";
    };
    const gone = `${stray.id}-gone`;
    assert.match(await refusalOf(gone, ["update failed", "destroy failed"]), /deleted \S+-gone, .* `muster repair`/);
    assert.match(await refusalOf(gone, [], [{ type: "deleting", resource: { urn: "type::name" } }]), /deleted/);
    assert.equal(await refusalOf(gone, ["refresh succeeded", "destroy failed"]), "");
    assert.equal(await refusalOf(stray.id, ["destroy failed"]), "");
  });

  it("leaves a lost share for `up` to take in, and deletes the account and group of one that was never made", async () => {
    const account = `${GROUP}-files/providers/Microsoft.Storage/storageAccounts/team`;
    const share = `${account}/fileServices/default/shares/data`;
    const tags = { ...MARK, "muster-cluster": "a", "muster-id": "ab12", "muster-keep": "true" };
    const around = { [`${GROUP}-files`]: { location: "westus2", tags }, [account]: { kind: "FileStorage", tags } };
    const resourceInputs = { format: 1, cloud: "azure", resourceId: share, keep: true, ownsGroup: true, tags };
    const intent = intentFor(share, { resourceType: STORAGE_TYPE, resourceInputs });
    cloud.put(around);
    const [found] = await findStrays(intent, [], cloudApi("azure").open({}, cloud.options).strays());
    assert.equal(found!.action, "reclaim");
    await provider().delete("", intent);
    assert.deepEqual(cloud.left(around), []);

    cloud.put({ ...around, [share]: { properties: {} } });
    await provider().delete("", intent);
    assert.deepEqual(cloud.left(around), Object.keys(around));
  });

  it("does not need to read a share after a good `up`", async () => {
    const share = `${GROUP}-files/providers/Microsoft.Storage/storageAccounts/team/fileServices/default/shares/data`;
    cloud.setFaults({ path: "storageAccounts", status: 409, code: "Conflict" });
    const intent = intentFor(share, { resourceType: STORAGE_TYPE });
    await provider({ askPulumi: pulumiAfter(["succeeded"]) }).delete("", intent);
    await assert.rejects(provider().delete("", intent), { message: /Cannot make sure/ });
  });

  it("spares what an earlier state made with the mark that the spec gives, even after an update", async () => {
    const declared = intentFor(stray.id, { inheritsMark: true });
    const created = await provider().create(declared);
    const updated = await provider().update("", created.outs!, declared);
    await provider().delete("", updated.outs!);
    assert.ok(isThere(stray.id));
    assert.match(cloud.printed(), /older than this stack's state/);
  });

  it("signs in for a deletion as its provider does now, and never as another provider", async () => {
    const secrets: unknown[] = [];
    const api = cloudApi("azure");
    const open: typeof api.open = (signIn, options) => (secrets.push(signIn?.clientSecret), api.open(signIn, options));
    const run = createIntentProvider(() => ({ ...api, open }), cloud.options);
    const under = (resourceProvider: string, clientSecret: string, id = stray.id) =>
      intentFor(id, { resourceProvider, signIn: JSON.stringify({ clientSecret }) });
    await run.check({ resourceId: "" } as IntentState, under("team", "rotated", GROUP));
    await run.delete("", under("team", "expired"));
    await run.delete("", under("other", "its own"));
    assert.deepEqual(secrets, ["rotated", "its own"]);
  });

  it("takes a disk into the state so that a `destroy` heeds its tag to keep, or leaves that to cleanup", async () => {
    const lifetimeOf = async (tags: object, enabled: boolean) => {
      const disk = armDisk(GROUP, "data", { ...MARK, ...tags });
      cloud.put(byId(disk));
      const intent = intentFor(disk.id, { enabled });
      const [found] = await findStrays(intent, [], cloudApi("azure").open({}, cloud.options).strays());
      const entry = entryFor({ ...found!, intentUrn: INTENT_TYPE }, [
        { urn: "pulumi:providers:type::default", type: "provider" },
        { urn: "cluster", type: "muster:index:Cluster" },
        { urn: "vm", type: "muster:index:AzureVm", parent: "cluster" },
        { urn: INTENT_TYPE, type: INTENT_TYPE, parent: "vm", inputs: { ...intent } },
      ]);
      return [entry.retainOnDelete, entry.deletedWith];
    };
    assert.deepEqual(await lifetimeOf({}, true), [false, "cluster"]);
    assert.deepEqual(await lifetimeOf({ "muster-keep": "true" }, false), [true, undefined]);
  });

  it("is replaced for another id, but not for one that is unknown", async () => {
    const replaces = async (id: string) => (await provider().diff("", intentFor(stray.id), intentFor(id))).replaces;
    assert.deepEqual([await replaces(`${stray.id}2`), await replaces(UNKNOWN)], [["resourceId"], []]);
  });

  it("stays in the state while the cloud cannot say, and goes where it may not ask", async () => {
    cloud.setFaults({ path: "stray", status: 500 });
    await assert.rejects(provider().delete("", intentFor(stray.id)), { message: /Cannot make sure that .* is gone/ });
    cloud.setFaults({ path: "stray", status: 403 });
    await provider().delete("", intentFor(stray.id));
    assert.match(cloud.printed(), /Cannot make sure/);
  });
});

describe("an intent on GCP", () => {
  const cloud = useSimulatedCloud(gcp);
  const destroy = (id: string) =>
    createIntentProvider(cloudApi, { ...cloud.options, ...AFTER_A_FAILURE }).delete("", intentFor(id));

  it("deletes its own templates, and not those of a pool whose name starts alike", async () => {
    const [own, other] = ["cpu", "cpu-2"].map((pool) => `${PROJECT}/global/instanceTemplates/${pool}-202601010000`);
    const templates = { [own!]: { properties: { labels: MARK } }, [other!]: { properties: { labels: MARK } } };
    cloud.put(templates);
    await destroy(`${PROJECT}/global/instanceTemplates/cpu-`);
    assert.deepEqual(cloud.left(templates), [other]);
  });

  it("spares after a failed `up` a network or a bucket that is older than the last good one", async () => {
    const [dropped, lost] = ["dropped", "lost"].map((name) => `${PROJECT}/global/networks/${name}`);
    const bucket = "projects/_/buckets/dropped";
    const all = {
      [dropped!]: { ...DESCRIBED, creationTimestamp: BEFORE },
      [lost!]: { ...DESCRIBED, creationTimestamp: AFTER },
      [bucket]: { labels: MARK, timeCreated: BEFORE },
    };
    cloud.put(all);
    const run = createIntentProvider(cloudApi, { ...cloud.options, ...AFTER_A_FAILED_EDIT });
    const resourceInputs = { format: 1, cloud: "gcp", kind: "bucket", resourceId: bucket, tags: MARK };
    await run.delete("", intentFor(bucket, { resourceType: STORAGE_TYPE, resourceInputs }));
    for (const id of [dropped!, lost!]) await run.delete("", intentFor(id));
    assert.deepEqual(cloud.left(all), [dropped, bucket]);
  });

  it("names `muster repair` before new labels are written with a stale fingerprint, and only then", async () => {
    const id = `${PROJECT}/zones/us-west1-b/disks/data`;
    const labels = { ...MARK, phase: "second" };
    cloud.put({ [id]: { labels } });
    const [live] = await cloudApi("gcp").open({}, cloud.options).strays().find(id);
    const checkAgainst = async (recordedLabels: object, labelFingerprint?: string) => {
      const disk = { type: "type", id, inputs: { labels: recordedLabels }, outputs: { labelFingerprint } };
      const askPulumi = pulumiAfter([], { resources: [{ type: INTENT_TYPE, inputs: { stackId: "dev-1" } }, disk] });
      await createIntentProvider(cloudApi, { ...cloud.options, askPulumi }).check(
        intentFor(id),
        intentFor(id, { labels }),
      );
    };
    await checkAgainst(labels, "stale");
    await checkAgainst(MARK, live!.labelFingerprint);
    assert.equal(cloud.printed(), "");
    await checkAgainst(MARK, "stale");
    assert.match(cloud.printed(), /labels of \S+\/data have changed .* Run `muster repair`/);
  });

  it("revokes a grant only from an account with the stack's mark", async () => {
    const [own, other] = ["ours", "theirs"].map((name) => `${name}@muster-sandbox.iam.gserviceaccount.com`);
    const members = [`serviceAccount:${own}`, `serviceAccount:${other}`, "user:lead@example.com"];
    const role = `${PROJECT}/roles/custom`;
    cloud.put({
      [`${PROJECT}/serviceAccounts/${own}`]: DESCRIBED,
      [`${PROJECT}/serviceAccounts/${other}`]: {},
      [`${PROJECT}/iamPolicy`]: { etag: "BwE=", bindings: [{ role, members }] },
    });
    for (const member of members) await destroy(`${PROJECT}/${role}/${member}`);
    assert.deepEqual(cloud.get<{ bindings: object[] }>(`${PROJECT}/iamPolicy`)!.bindings, [
      { role, members: members.slice(1) },
    ]);
  });

  it("knows a resource in the state by the short forms of its id, unless it is being replaced", () => {
    const nat = `${PROJECT}/regions/us-west1/routers/net/nats/net`;
    const isIn = (id: string, more = {}) => isRecorded(nat, "nat", [{ type: "nat", id, ...more }]);
    assert.deepEqual([isIn(nat), isIn("muster-sandbox/us-west1/net/net"), isIn("net")], [true, true, true]);
    const others = [isIn("muster-sandbox/us-east1/net/net"), isIn(nat, { type: "router" })];
    assert.deepEqual([...others, isIn(nat, { pendingReplacement: true })], [false, false, false]);
  });
});
