// Shares and buckets through two clusters' lives: made, edited, left, taken back and deleted.
import assert from "node:assert/strict";
import * as path from "node:path";
import { summarise } from "../../cli/summary/summarise";
import { destroyOnlyThePlan } from "../support/interruptions";
import { isIntent, type Loose, Sandbox } from "../support/sandbox";
import { smallAzureSpec, smallGcpSpec } from "../support/specs";
import { projectRoot } from "../support/tools";

const SHARES = /\/shares\/[^/]+$|\/locations\/[^/]+\/instances\/[^/]+$/;
const BUCKETS = /\/(containers|buckets)\/[^/]+$/;

const CLOUDS = {
  azure: {
    base: smallAzureSpec,
    sizeOf: (share: Loose) => share.properties.shareQuota,
    uri: /^abfss:\/\/data@musterruns[0-9a-f]{14}\.dfs\.core\.windows\.net$/,
    grants: (sandbox: Sandbox) => sandbox.resources(/\/containers\/data\/.*\/roleAssignments\//).length,
    admitted(sandbox: Sandbox) {
      const { networkAcls } = sandbox
        .resources("storageAccounts")
        .find(({ kind }) => kind === "FileStorage").properties;
      assert.equal(networkAcls.defaultAction, "Deny");
      return [networkAcls.virtualNetworkRules.map(({ id }: Loose) => id), [sandbox.plainOutputs().subnetId]];
    },
    stays: ["containers", "resourceGroups", "resourceGroups", "shares", "storageAccounts", "storageAccounts"],
  },
  gcp: {
    base: smallGcpSpec,
    sizeOf: (share: Loose) => Number(share.fileShares[0].capacityGb),
    uri: /^gs:\/\/muster-demo-t1-runs-[0-9a-f]{8}$/,
    grants: (sandbox: Sandbox) =>
      sandbox.resources(/\/buckets\/.*\/iamPolicy$/)[0].bindings.find(({ role }: Loose) => /objectUser/.test(role))
        .members.length,
    admitted: (sandbox: Sandbox) => [
      sandbox.resources(SHARES)[0].fileShares[0].nfsExportOptions[0].ipRanges,
      sandbox.resources("subnetworks").map(({ ipCidrRange }) => ipCidrRange),
    ],
    stays: ["buckets", "instances", "networks"],
  },
};

for (const [cloud, { base, sizeOf, uri, grants, admitted, stays }] of Object.entries(CLOUDS)) {
  describe(`storage on ${cloud}`, () => {
    const sandbox = Sandbox.forSuite();
    const withStorage = (team: object, runs: object) => {
      const storage = { team: { kind: "files", ...team }, runs: { kind: "bucket", ...runs } };
      return { file: sandbox.write("spec.json", JSON.stringify({ ...base, pools: {}, storage })) };
    };
    const left = () => Object.keys(sandbox.cloud().resources).map((id) => id.split("/").at(-2));
    let first: Loose;

    it("is made for the cluster's subnet and identities alone, under the policy pack", async () => {
      await sandbox.up({
        ...withStorage({ sizeGiB: 1024 }, {}),
        args: ["--policy-pack", path.join(projectRoot, "policy")],
      });
      first = sandbox.plainOutputs().storage;
      assert.deepEqual([first.team.path, first.team.uri], ["/shared/team", "file:///shared/team"]);
      assert.match(first.runs.uri, uri);
      assert.deepEqual(...(admitted(sandbox) as [unknown, unknown]));
      assert.equal(grants(sandbox), 2);
    });

    it("grows with nothing else changed", async () => {
      const { changes, steps, stdout } = await sandbox.preview(withStorage({ sizeGiB: 2048 }, {}));
      const real = changes.filter(({ type }) => !/^muster:|(EditGuard|Cost)$/.test(type));
      assert.deepEqual(
        real.map(({ op, name }) => `${op} ${name}`),
        ["update cluster-storage-team"],
      );
      const intents = steps.filter((step) => step.op !== "same" && isIntent(step));
      assert.deepEqual(intents, []);
      assert.match(summarise(stdout).markdown, /No node is replaced, and Ray keeps running/);
    });

    it("outlives the cluster, whose destroy lists it", async () => {
      const { output } = await sandbox.destroy();
      assert.match(output, /Kept storage\.team, which goes on billing[^]*To delete it, with its data: (az|gcloud) /);
      assert.match(output, /Kept storage\.runs/);
      assert.deepEqual(left().sort(), stays);
    });

    it("is taken back by a new cluster, which grows it and lets its own subnet in", async () => {
      const { output } = await sandbox.up(withStorage({ sizeGiB: 2048, keep: false }, { keep: false }));
      assert.equal(new Set(output.match(/Took back \S+/g)).size, 2);
      assert.deepEqual(sandbox.plainOutputs().storage, first);
      assert.deepEqual(sandbox.resources(SHARES).map(sizeOf), [2048]);
      assert.equal(sandbox.resources(BUCKETS).length, 1);
      assert.deepEqual(...(admitted(sandbox) as [unknown, unknown]));
    });

    it("leads the summary when an edit would lose it, also after a partial `destroy`", async () => {
      await destroyOnlyThePlan(sandbox);
      const { stdout } = await sandbox.preview(withStorage({ kind: "bucket", keep: false }, { keep: false }));
      const { markdown, refusals } = summarise(stdout, { failOn: ["delete"] });
      assert.match(markdown, /^## .*\n\n- \*\*Deleted with all its data:\*\* `storage\.team`/);
      assert.deepEqual(refusals, ["a share or a bucket is deleted (--fail-on delete)"]);
    });

    it("goes with the cluster once keep is off", async () => {
      await sandbox.destroy();
      assert.deepEqual(left(), []);
    });
  });
}

describe("a first update on GCP that fails before its share is made", () => {
  const sandbox = Sandbox.forSuite();

  it("leaves no network to keep", async () => {
    const spec = { ...smallGcpSpec, pools: {}, storage: { team: { kind: "files" } } };
    sandbox.settings.file = sandbox.write("spec.json", JSON.stringify(spec));
    sandbox.setFaults({ method: "POST", path: "/locations/[^/]+/instances\\?", status: 400 });
    await sandbox.up({ fails: true });
    assert.equal(sandbox.resources("networks").length, 1);
    await sandbox.destroy();
    assert.deepEqual(Object.keys(sandbox.cloud().resources), []);
  });
});
