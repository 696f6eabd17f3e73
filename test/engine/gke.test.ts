import assert from "node:assert/strict";
import { kubeflowConfig } from "../support/gke";
import { POLICY_PACK } from "../support/lifecycle";
import { changesIn } from "../support/previews";
import { emailOf, gapsDuring, grantsIn, POLICY, policyOf } from "../support/project-policy";
import { type Loose, Sandbox } from "../support/sandbox";

describe("two Kubeflow stacks in a project with a policy of its own", () => {
  const sandbox = Sandbox.forSuite();
  const HELD = "user:lead@example.com roles/iap.httpsResourceAccessor";
  const SHARED = "user:lead@example.com roles/viewer";
  const WANTED = `serviceAccount:${emailOf("research-vm")} roles/logging.logWriter`;
  const ORIGINAL = {
    bindings: [
      { role: "roles/iap.httpsResourceAccessor", members: ["user:lead@example.com"] },
      { role: "roles/viewer", members: ["group:auditors@example.com", `serviceAccount:${emailOf("research-vm2")}`] },
      {
        role: "roles/storage.admin",
        members: ["user:lead@example.com"],
        condition: { title: "until", expression: "true" },
      },
    ],
    auditConfigs: [{ service: "allServices", auditLogConfigs: [{ logType: "DATA_READ" }] }],
  };
  const LEFTOVERS = [
    { role: "roles/logging.logWriter", members: [`serviceAccount:${emailOf("research-vm")}`] },
    {
      role: "roles/editor",
      members: [
        `serviceAccount:${emailOf("research-user")}`,
        `deleted:serviceAccount:${emailOf("research-admin")}?uid=1`,
      ],
    },
  ];
  let first: Loose, second: Loose;

  before(() => {
    const bindings = [
      { members: ["set-kubeflow-vm-service-account"], roles: ["roles/logging.logWriter"] },
      {
        members: ["set-kubeflow-iap-account"],
        roles: ["roles/iap.httpsResourceAccessor", "roles/viewer", "roles/storage.admin"],
      },
    ];
    const gke = { iamTemplate: sandbox.write("iam.yaml", JSON.stringify({ bindings })), email: "lead@example.com" };
    const blanks = {
      zone: "SET_THE_ZONE",
      "cluster-version": "1.14",
      ipName: "research-ip",
      securityConfig: { privatecluster: false },
    };
    const file = sandbox.write("kubeflow.yaml", kubeflowConfig(blanks));
    first = { file, set: [`gke.iamTemplate=${gke.iamTemplate}`, `gke.email=${gke.email}`, "gke.zone=us-east1-d"] };
    const args = JSON.stringify({ file, spec: { name: "second", region: "us-east1", gke } });
    second = { cwd: sandbox.project("second", `new (require("pulumi-muster").Cluster)("cluster", ${args});`) };
    sandbox.editCloud(
      ({ resources }) => (resources[POLICY] = { ...ORIGINAL, bindings: [...ORIGINAL.bindings, ...LEFTOVERS] }),
    );
  });

  it("deploy at the same time, and clear leftover grants with no gap in a wanted one", async () => {
    const ups = () => Promise.all([sandbox.up({ ...first, args: POLICY_PACK }), sandbox.up(second)]);
    assert.deepEqual(await gapsDuring(sandbox, [HELD, WANTED], ups), []);
    assert.deepEqual(
      grantsIn(sandbox).sort(),
      [
        "group:auditors@example.com roles/viewer",
        `serviceAccount:${emailOf("research-vm2")} roles/viewer`,
        WANTED,
        `serviceAccount:${emailOf("second-vm")} roles/logging.logWriter`,
        HELD,
        "user:lead@example.com roles/storage.admin",
        SHARED,
      ].sort(),
    );
    assert.deepEqual(
      sandbox
        .resources("clusters")
        .map(({ location }) => location)
        .sort(),
      ["us-east1", "us-east1-d"],
    );
  });

  it("change nothing in a later `up` with a refresh", async () => {
    await sandbox.up({ ...first, args: ["--refresh"] });
    assert.deepEqual(changesIn(await sandbox.preview(first)), []);
  });

  it("keep a grant that both want until the last of them goes", async () => {
    assert.deepEqual(await gapsDuring(sandbox, [HELD, SHARED], () => sandbox.destroy(first)), []);
    assert.doesNotMatch(JSON.stringify(sandbox.cloud().resources), /research-(?!vm2)/);
  });

  it("leave the policy as it was, with the grant that was held before, its conditions and its audit configs", async () => {
    await sandbox.destroy(second);
    const { bindings, auditConfigs } = policyOf(sandbox);
    assert.deepEqual({ bindings, auditConfigs }, ORIGINAL);
    assert.deepEqual(Object.keys(sandbox.cloud().resources), [POLICY]);
  });
});
