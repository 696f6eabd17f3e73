import assert from "node:assert/strict";
import { azureJudge } from "../judges/schemas/azure-mappers";
import { azureResources } from "../judges/schemas/sent";
import { named, plant } from "../support/azure-cloud";
import { destroyOnlyThePlan } from "../support/interruptions";
import { POLICY_PACK } from "../support/lifecycle";
import { type Loose, ONE_CHECKPOINT, Sandbox } from "../support/sandbox";
import {
  azureBodies,
  GCP_IMAGE,
  gcpBodies,
  MANAGED_SECRET,
  REGISTRY,
  REPOSITORY,
  VAULT,
  VAULT_SECRET,
  VAULT_URL,
} from "../support/secrets";
import { smallAzureSpec } from "../support/specs";

describe("secrets and a private registry on Azure", () => {
  const sandbox = Sandbox.forSuite();
  const ray = { docker: { image: "lab.azurecr.io/team/ray:1" } };
  const grants = () =>
    sandbox.resources("roleAssignments").map(({ properties: { principalId, scope, condition } }) => {
      const holder = ["head", "workers"].find(
        (role) => named(sandbox, "userAssignedIdentities", role).properties.principalId === principalId,
      );
      return [holder, scope, /'team\/ray'/.test(condition)].join(" ");
    });

  before(() => {
    plant(sandbox, azureBodies({}, { roleAssignmentMode: "AbacRepositoryPermissions" }));
    const spec = { ...smallAzureSpec, ray, env: { COLOUR: "blue" }, secrets: { TOKEN: VAULT_URL, SAME: VAULT_SECRET } };
    sandbox.settings.file = sandbox.write("spec.json", JSON.stringify(spec));
  });

  it("stop the update before anything is made, where a secret is missing", async () => {
    const { output } = await sandbox.up({ set: [`secrets.TOKEN=${VAULT_URL}s`], fails: true });
    assert.match(output, /secrets\.TOKEN: the vault lab-vault has no secret named hub-tokens/);
    assert.equal(sandbox.resources().length, 3);
  });

  it("open one secret and one repository to each identity, as the policy pack and Azure's schemas allow", async () => {
    await sandbox.up({ set: [`secrets.TOKEN=${VAULT_URL}`], args: POLICY_PACK, env: ONE_CHECKPOINT });
    const expected = ["head", "workers"].flatMap((role) => [
      `${role} ${REGISTRY} true`,
      `${role} ${VAULT_SECRET} false`,
    ]);
    assert.deepEqual(grants().sort(), expected);
    assert.deepEqual(azureResources(sandbox).flatMap(azureJudge()), []);
    assert.deepEqual((await sandbox.preview()).changes, []);
  });

  it("are left as they were found", async () => {
    await sandbox.destroy({ env: ONE_CHECKPOINT });
    assert.deepEqual(Object.keys(sandbox.cloud().resources).sort(), [REGISTRY, VAULT, VAULT_SECRET]);
  });
});

describe("a Ray file with an image in Artifact Registry", () => {
  const sandbox = Sandbox.forSuite();
  const node = { resources: { CPU: 2 }, node_config: { machineType: "n2-standard-2" } };
  const file = {
    cluster_name: "private",
    provider: { type: "gcp", region: "us-west1", availability_zone: "us-west1-b", project_id: "my-project" },
    docker: { image: GCP_IMAGE, container_name: "ray" },
    initialization_commands: ["gcloud auth configure-docker us-west1-docker.pkg.dev --quiet"],
    head_node_type: "head",
    available_node_types: { head: node, cpu: { ...node, min_workers: 1, max_workers: 1 } },
  };
  const bindingsOn = (holder: string) => (sandbox.cloud().resources[`${holder}/iamPolicy`] as Loose)?.bindings;
  const principals = () => [sandbox.plainOutputs().headPrincipal, sandbox.plainOutputs().workerPrincipal].sort();
  const sorted = (holder: string) => bindingsOn(holder).map(({ role, members }: Loose) => [role, members.toSorted()]);

  before(() => {
    sandbox.editCloud(({ resources }) => Object.assign(resources, gcpBodies()));
    sandbox.settings.file = sandbox.write("cluster.yaml", JSON.stringify(file));
  });

  it("lets the head and the workers read that repository alone", async () => {
    await sandbox.up();
    assert.deepEqual(sorted(REPOSITORY), [["roles/artifactregistry.reader", principals()]]);
    assert.equal(bindingsOn("projects/my-project"), undefined);
  });

  it("takes a secret on the same machines, and leaves no grant behind when the reply to one is lost", async () => {
    await destroyOnlyThePlan(sandbox);
    const machines = sandbox.resources("instances");
    sandbox.setFaults({ path: "hub-token:setIamPolicy", via: "plugin", effect: "dropReply" });
    await sandbox.up({ set: [`secrets.TOKEN=${MANAGED_SECRET}`], fails: true });
    assert.equal(bindingsOn(MANAGED_SECRET)[0].role, "roles/secretmanager.secretAccessor");
    assert.deepEqual(sandbox.resources("instances"), machines);
    sandbox.setFaults();
    await sandbox.destroy();
    assert.deepEqual(sandbox.cloud().resources, gcpBodies());
  });
});
