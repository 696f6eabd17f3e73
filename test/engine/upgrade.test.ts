// Stacks keep working: each release brings up each of its own examples, and today's code takes them over.
// To run one example, add `-g azure-ray`.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { summarise } from "../../cli/summary/summarise";
import { changesIn } from "../support/previews";
import { Release, RELEASES } from "../support/releases";
import { install, type Loose, ONE_CHECKPOINT, Sandbox } from "../support/sandbox";
import { projectRoot } from "../support/tools";

const RECORD_PROVIDERS = path.join(__dirname, "../support/programs/record-providers.js");

/** The paths, in a cloud's resource, of what tells it from a successor of the same name. */
const BIRTHMARK = /^id$|\b(vmId|uniqueId|principalId|timeCreated|creationTimestamp|createTime)$/;
const BOOT_DATA = /\b(customData|publicKeys|startup-script|ssh-keys)\b/;
const HARDWARE = /\b(vmSize|machineType|storageProfile|sourceImage|initializeParams|sizeGb|diskSizeG[bB]|diskType)\b/;
const IDENTITY = /\b(serviceAccounts?|userAssignedIdentities)\b/;
const LASTING = [BIRTHMARK, BOOT_DATA, HARDWARE, IDENTITY, /^(sku\.name|type)$/];

/** The disks that the examples say to keep, and the resource group that Azure's lie in. */
const KEPT = /-kept$|\/disks\/.*-results$/;

const MARK = "muster-stack-id";

interface Scenario {
  name: string;
  example: string;
  set?: string[];
  /** The stack is that of examples/consumer, beside the example's cluster. */
  consumer?: boolean;
}

const FURTHER_SCENARIOS: Scenario[] = [
  { name: "azure-consumer", example: "azure-ray", consumer: true },
  { name: "gcp-consumer", example: "gcp-ray", consumer: true },
  // No example has the dynamic resource that grows an OS disk.
  { name: "azure-os-disk", example: "azure-batch", set: ["pools.storage.diskSizeGiB=64"] },
];

/** Each plain value by its path. GCP lists metadata as keys and values, and there the key stands for the position. */
function leavesOf(value: Loose, at: string[] = []): [string, unknown][] {
  if (typeof value !== "object" || value === null) return [[at.join("."), value]];
  return Object.entries<Loose>(value).flatMap(([key, each]) => leavesOf(each, [...at, each?.key ?? key]));
}

/** Values may be added, but those of `before` must all be there still. */
function assertKeeps(after: Loose, before: Loose, matters: (at: string) => boolean, what: string) {
  const now = new Map(leavesOf(after));
  const expected = leavesOf(before).filter(([at]) => matters(at));
  assert.deepEqual(Object.fromEntries(expected.map(([at]) => [at, now.get(at)])), Object.fromEntries(expected), what);
}

const tagsOf = (body: Loose): Loose => body.labels ?? body.resourceLabels ?? body.properties?.labels ?? body.tags ?? {};

/** The exceptions that docs/upgrading.md lists. */
function staysUnmarked(id: string, groups: Loose[]) {
  const group = groups.find(({ baseInstanceName }) => id.includes(`/${baseInstanceName}-`));
  const isMembersDisk = group && id.includes("/disks/");
  const isLeftRunning = group && id.includes("/instances/") && group.updatePolicy?.type !== "PROACTIVE";
  return isMembersDisk || isLeftRunning || /-kept$|\/instanceTemplates\/|\/instances\/gke-/.test(id);
}

/** Resolves to the stack's outputs, with secrets shown. */
async function up(sandbox: Sandbox, env?: NodeJS.ProcessEnv): Promise<Loose> {
  const script = "pulumi up --yes --skip-preview --non-interactive >&2; pulumi stack output --json --show-secrets";
  return JSON.parse((await sandbox.shell(script, { env })).stdout);
}

/** A stack that a release brought up, in a project folder that a user then upgrades. */
class ReleasedStack {
  readonly sandbox = Sandbox.forSuite();
  outputs: Loose;
  resources: Record<string, Loose> = {};
  /** The resources of other stacks. */
  othersIds: string[] = [];
  stubs: Record<string, string> = {};

  constructor(
    private readonly release: Release,
    private readonly scenario: Scenario,
  ) {}

  async openWithTodaysCode() {
    const { release, sandbox } = this;
    const { name, example, set, consumer } = this.scenario;
    release.build();
    sandbox.settings.file = path.join(release.folder, "examples", `${example}.yaml`);
    sandbox.settings.set = set;
    await this.bringUp(
      consumer ? example : name,
      sandbox.project("muster", 'module.exports = require("./node_modules/pulumi-muster/dist");'),
    );
    if (consumer) {
      this.othersIds = Object.keys(sandbox.cloud().resources);
      const folder = path.join(sandbox.root, "consumer");
      fs.cpSync(path.join(release.folder, "examples/consumer"), folder, { recursive: true });
      fs.cpSync(path.join(release.folder, "tsconfig.json"), path.join(folder, "tsconfig.json"));
      await this.bringUp(name, folder);
    }
    this.resources = sandbox.cloud().resources;
    this.stubs = this.stubsInState();
    install(projectRoot, sandbox.settings.cwd!);
  }

  state() {
    return this.sandbox.state(this.scenario.consumer ? "cluster-storage" : "muster");
  }

  /** The stored code of each dynamic resource, by the resource's id. */
  stubsInState() {
    const dynamic = this.state().filter(({ type }) => type.startsWith("pulumi-nodejs:"));
    return Object.fromEntries(dynamic.map(({ id, inputs, outputs }) => [id, [inputs.__provider, outputs.__provider]]));
  }

  /** `destroy` runs no program, so whatever loads the providers is a stub in the state. */
  async assertDestroyed() {
    const hasStubs = Object.keys(this.stubsInState()).length > 0;
    const log = this.sandbox.write("providers", "");
    const NODE_OPTIONS = `${this.sandbox.settings.env!.NODE_OPTIONS} --require ${JSON.stringify(RECORD_PROVIDERS)}`;
    await this.sandbox.destroy({ env: { ...ONE_CHECKPOINT, NODE_OPTIONS, LOADED_PROVIDERS: log } });
    const loaded = new Set(fs.readFileSync(log, "utf8").split("\n").filter(Boolean));
    assert.deepEqual([...loaded], hasStubs ? [require.resolve("pulumi-muster/providers")] : []);

    const kept = Object.keys(this.resources).filter((id) => KEPT.test(id) || this.othersIds.includes(id));
    assert.deepEqual(Object.keys(this.sandbox.cloud().resources).sort(), kept.sort());
    assert.deepEqual(this.state(), []);
  }

  private async bringUp(name: string, project: string) {
    const { release, sandbox } = this;
    sandbox.settings.cwd = project;
    install(release.folder, project);
    this.outputs = await release.restore(name, sandbox, () => up(sandbox, ONE_CHECKPOINT));
  }
}

function describeUpgrade(release: Release, scenario: Scenario) {
  describe(`${scenario.name} of release ${release.commit}`, () => {
    const [updated, untouched] = [1, 2].map(() => new ReleasedStack(release, scenario));
    const { sandbox } = updated;
    let outputs: Loose;
    before(() => updated.openWithTodaysCode());

    it("previews no replacement and no deletion, and says whether Ray's autoscaler restarts", async () => {
      const preview = await sandbox.preview();
      assert.ok(preview.steps.length > 1);
      assert.deepEqual(
        changesIn(preview).filter((change) => !/^(create|update) /.test(change)),
        [],
      );
      const hasAutoscaler = ["azure-ray", "gcp-ray", "gcp-tpu"].includes(scenario.name);
      assert.equal(summarise(preview.stdout).markdown.includes("Ray's autoscaler restarts"), hasAutoscaler);
    });

    it("is updated, and keeps every resource, with each machine's boot data, image, disks and identity", async () => {
      outputs = await up(sandbox);
      const now = sandbox.cloud().resources;
      for (const [id, body] of Object.entries(updated.resources)) {
        assert.ok(now[id], `${id} is gone`);
        assertKeeps(now[id], body, (at) => LASTING.some((pattern) => pattern.test(at)), `${id} has changed`);
      }
    });

    // The consumer's own stack has no cluster.
    if (!scenario.consumer) {
      it("has given the stack's mark to all that has the cluster's tags and can take it in place", () => {
        assert.match(outputs.stackId, /^sandbox-/);
        const groups = sandbox.resources("instanceGroupManagers");
        const marks = Object.entries(sandbox.cloud().resources)
          .filter(([id, body]) => tagsOf(body)["muster-cluster"] && !staysUnmarked(id, groups))
          .map(([id, body]) => [id, tagsOf(body)[MARK]]);
        for (const { name, allInstancesConfig } of groups.filter(({ name }) => !name.startsWith("gke-"))) {
          marks.push([name, allInstancesConfig?.properties.labels[MARK]]);
        }
        assert.ok(marks.length > 0);
        assert.deepEqual(
          marks.filter(([, mark]) => mark !== outputs.stackId),
          [],
        );
      });
    }

    it("keeps every output, and the stored code of its dynamic providers", () => {
      assert.notDeepEqual(updated.outputs, {});
      assertKeeps(outputs, updated.outputs, () => true, "An output is lost or has changed");
      assertKeeps(updated.stubsInState(), updated.stubs, () => true, "A stub's text has changed");
    });

    it("then previews no change", async () => {
      assert.deepEqual(changesIn(await sandbox.preview()), []);
    });

    it("is destroyed by today's providers, and leaves just what is to be kept", () => updated.assertDestroyed());

    it("is destroyed as well with no update in between", async () => {
      await untouched.openWithTodaysCode();
      await untouched.assertDestroyed();
    });
  });
}

for (const release of RELEASES.map((commit) => new Release(commit))) {
  const examples = release.examples().map((example) => ({ name: example, example }));
  for (const scenario of [...examples, ...FURTHER_SCENARIOS]) describeUpgrade(release, scenario);
}
