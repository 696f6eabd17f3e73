import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { assertInventory } from "../support/inventory";
import { POLICY_PACK } from "../support/lifecycle";
import { changesIn } from "../support/previews";
import { emailOf, gapsDuring, grantsIn } from "../support/project-policy";
import { ONE_CHECKPOINT, Sandbox } from "../support/sandbox";
import { projectRoot } from "../support/tools";

describe("examples/gke-platform.yaml", () => {
  const sandbox = Sandbox.forSuite({ file: "examples/gke-platform.yaml" });
  const pool = (name: string) => sandbox.resources("nodePools").find((each) => each.name.startsWith(name));
  const ids = () => Object.keys(sandbox.cloud().resources).sort();

  it("comes up under the policy pack, with no rule skipped, and with the names of its inventory", async () => {
    const { output } = await sandbox.up({ args: POLICY_PACK });
    assert.doesNotMatch(output, /\[mandatory\]|can't run|not known until/);
    assertInventory("gke-platform", sandbox.state());
    const nodes = sandbox.resources("instances");
    assert.deepEqual(
      nodes.map(({ serviceAccounts, networkInterfaces }) => [
        serviceAccounts[0].email,
        networkInterfaces[0].accessConfigs,
      ]),
      Array(2).fill([emailOf("platform-vm"), undefined]),
    );
  });

  it("gives the endpoint, the address, the accounts and a kubeconfig, none of them secret", () => {
    const outputs = sandbox.plainOutputs();
    assert.equal(outputs.endpoint, sandbox.resources("clusters")[0].endpoint);
    assert.equal(
      outputs.address,
      sandbox.cloud().resources["projects/muster-sandbox/global/addresses/platform-ip"].address,
    );
    assert.deepEqual(
      [outputs.adminAccount, outputs.userAccount, outputs.vmAccount],
      ["platform-admin", "platform-user", "platform-vm"].map(emailOf),
    );
    assert.ok(outputs.kubeconfig.includes(`server: https://${outputs.endpoint}\n`));
    assert.deepEqual(
      Object.keys(outputs).filter((key) => /^(ssh|head|ray)/.test(key)),
      [],
    );
  });

  it("shows in `muster status` what the autoscaler wants and cannot get", async () => {
    sandbox.editCloud((cloud) => {
      const group = cloud.resources[pool("gpu").instanceGroupUrls[0].replace(/^.*\/v1\//, "")];
      group.targetSize = 3;
      cloud.gcp = { quota: { NVIDIA_T4_GPUS: 1 } };
    });
    const { controlPlane, pools } = JSON.parse((await sandbox.muster(["status", "--json"])).stdout);
    assert.deepEqual(
      [controlPlane.state, controlPlane.version],
      ["running", sandbox.resources("clusters")[0].currentMasterVersion],
    );
    assert.deepEqual(
      pools.map(({ name, wanted, actual, max, problem }) => [name, wanted, actual, max, problem?.class]),
      [
        ["gpu", 3, 1, 8, "quota"],
        ["system", 2, 2, 2, undefined],
      ],
    );
    sandbox.editCloud((cloud) => delete cloud.gcp);
  });

  it("previews no change after a refresh, although the autoscaler has added nodes", async () => {
    assert.deepEqual(changesIn(await sandbox.preview({ args: ["--refresh"] })), []);
  });

  it("grants an added line, revokes a removed one, and replaces only the pool that GKE cannot change", async () => {
    const template = fs
      .readFileSync(path.join(projectRoot, "examples/gke/iam.yaml"), "utf8")
      .replace("      - group:researchers@example.com\n", "")
      .replace("roles/storage.objectUser", "roles/storage.objectViewer");
    const [before, gpu, system] = [grantsIn(sandbox), pool("gpu").name, pool("system").name];
    const kept = before.filter((grant) => !/researchers|objectUser/.test(grant));
    assert.equal(before.length - kept.length, 3);
    sandbox.settings.set = [
      `gke.iamTemplate=${sandbox.write("iam.yaml", template)}`,
      "pools.gpu.spot=false",
      "pools.system.count=4",
    ];
    sandbox.takeRequests();
    const up = () => sandbox.up({ set: ["gke.deletionProtection=true"] });
    assert.deepEqual(await gapsDuring(sandbox, kept, up), []);

    const added = `serviceAccount:${emailOf("platform-user")} roles/storage.objectViewer`;
    assert.deepEqual(grantsIn(sandbox).sort(), [...kept, added].sort());
    const onPools = sandbox
      .takeRequests()
      .filter(({ method, path }) => method !== "GET" && /nodePools\/gpu/.test(path));
    assert.deepEqual(
      onPools.map(({ method, path }) => [method, path.split("/").at(-1)]),
      [
        ["POST", pool("gpu").name],
        ["DELETE", gpu],
      ],
    );
    assert.deepEqual([pool("system").name, sandbox.resources("instances").length], [system, 4]);
  });

  it("loses nothing to `destroy` under deletion protection", async () => {
    const [before, grants] = [ids(), grantsIn(sandbox)];
    // The engine then refuses to replace it too, before any pool goes.
    assert.equal(sandbox.state().find(({ type }) => type === "gcp:container/cluster:Cluster").protect, true);
    assert.match((await sandbox.destroy({ fails: true })).output, /protect/);
    assert.deepEqual([ids(), grantsIn(sandbox)], [before, grants]);
  });

  it("is destroyed once the protection is lifted, and leaves nothing", async () => {
    await sandbox.up();
    await sandbox.destroy({ env: ONE_CHECKPOINT });
    assert.deepEqual([ids(), sandbox.state()], [[], []]);
  });
});
