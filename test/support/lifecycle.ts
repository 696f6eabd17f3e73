// What must hold for a cluster on any cloud, from its first `up` to its `destroy`.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import type { Fault } from "../../sandbox/cloud/faults";
import { assertStackAccepted, needSchemas } from "../judges/schemas/judge";
import type { Request } from "../judges/schemas/request";
import { recorded } from "../judges/schemas/sent";
import { copySandbox, destroyOnlyThePlan } from "./interruptions";
import { assertInventory } from "./inventory";
import { assertRayOrder } from "./order";
import { changesIn } from "./previews";
import { type Loose, ONE_CHECKPOINT, QUICK_START, Sandbox } from "./sandbox";
import { projectRoot } from "./tools";

export interface CloudUnderTest {
  /** The examples' file names start with it. */
  cloud: string;
  /** The ids of single machines and of groups of them. */
  machines: RegExp;
  /** What differs for each machine or group that has had a name. */
  birthmark(body: Loose): string;
  tagsOf(body: Loose): Record<string, string> | undefined;
  /** Changes the firewall by hand, so that it lets everyone in. */
  openFirewall(resources: Record<string, Loose>): void;
  /** Fails the creation of the head, once. */
  headFailure: Fault;
  /** The ids that the cloud holds by itself, or that the example says to keep. */
  outlivesDestroy: RegExp;
}

const RECORD_SDKS = path.join(__dirname, "programs/record-sdks.js");
export const POLICY_PACK = ["--policy-pack", path.join(projectRoot, "dist/policy")];

/** The names of a cloud's examples, other than its Ray example. */
export function furtherExamples(cloud: string) {
  const names = fs.readdirSync(path.join(projectRoot, "examples")).map((file) => path.basename(file, ".yaml"));
  return names.filter((name) => name.startsWith(`${cloud}-`) && name !== `${cloud}-ray`);
}

interface Options {
  /** Needs Google's API client, which `npm test` does not install. */
  judgesSchemas?: boolean;
}

function describeExample(example: string, underTest: CloudUnderTest, { judgesSchemas }: Options) {
  const { cloud, machines, birthmark, tagsOf, ...more } = underTest;
  const sandbox = Sandbox.forSuite({ file: `examples/${example}.yaml` });
  const birthmarks = () => sandbox.resources(machines).map(birthmark).sort();
  let born: string[];
  let lookUps: Request[];

  it("comes up under the policy pack, with no rule skipped, and with the names of its inventory", async () => {
    lookUps = await recorded(async (env) => {
      const { output } = await sandbox.up({ args: POLICY_PACK, env });
      assert.doesNotMatch(output, /\[mandatory\]|can't run|not known until/);
    }, QUICK_START.NODE_OPTIONS);
    assertInventory(example, sandbox.state());
    if (example.endsWith("-ray")) assertRayOrder(sandbox.state());
    born = birthmarks();
    assert.ok(born.length > 0 && born.every(Boolean));
  });

  if (judgesSchemas) {
    it("makes only look-ups and resources that the cloud's own schemas accept", function () {
      needSchemas(this);
      assertStackAccepted(sandbox, lookUps);
    });
  }

  it("gives the outputs of the contract, and keeps private keys secret", () => {
    const outputs = sandbox.plainOutputs();
    assert.deepEqual([outputs.outputsVersion, outputs.cloud], [1, cloud]);
    for (const key of ["clusterName", "region", "networkId", "subnetId", "workerPrincipal"]) {
      assert.match(outputs[key], /\w/, key);
    }
    assert.ok(outputs.sshPrivateKey.ciphertext);
    // GCP shows boot data, and a worker's holds the key that reads its part of the bundle and opens no shell.
    const cloudText = JSON.stringify(sandbox.cloud()).replace(/put pull-key <<'(\w+)'.*?\\n\1\\n/g, "");
    assert.equal(cloudText.includes("PRIVATE KEY"), false);
    assert.equal(JSON.stringify(sandbox.state()).includes("PRIVATE KEY"), false);
  });

  it("then previews no change, even after a refresh, and loads only submodules of its own cloud's SDK", async () => {
    const NODE_OPTIONS = `${QUICK_START.NODE_OPTIONS} --require ${JSON.stringify(RECORD_SDKS)}`;
    const env = { NODE_OPTIONS, LOADED_SDKS: sandbox.write("sdks", "") };
    assert.deepEqual(changesIn(await sandbox.preview({ args: ["--refresh"], env })), []);
    assert.match(fs.readFileSync(env.LOADED_SDKS, "utf8"), new RegExp(`^(${cloud}(-native)?/\\w+/\\n)+$`));
  });

  it("takes an edit and undoes drift after a partial `destroy`, with no machine replaced", async () => {
    await destroyOnlyThePlan(sandbox);
    sandbox.editCloud(({ resources }) => more.openFirewall(resources));
    sandbox.settings.set = ["tags.phase=second"];
    await sandbox.up({ args: ["--refresh"] });
    assert.deepEqual(birthmarks(), born);
    assert.ok(sandbox.resources().some((body) => tagsOf(body)?.phase === "second"));
    assert.doesNotMatch(JSON.stringify(sandbox.cloud().resources), /by-hand/);
  });

  it("is destroyed, and leaves nothing but what it was told to keep", async () => {
    await sandbox.destroy({ env: ONE_CHECKPOINT });
    assertEmpty(sandbox, more.outlivesDestroy);
  });
}

function assertEmpty(sandbox: Sandbox, mayStay: RegExp) {
  assert.deepEqual(
    Object.keys(sandbox.cloud().resources).filter((id) => !mayStay.test(id)),
    [],
  );
  assert.deepEqual(sandbox.state(), []);
}

export function describeFailedHead({ cloud, headFailure, machines, outlivesDestroy }: CloudUnderTest) {
  const settings = { file: `examples/${cloud}-ray.yaml` };
  const [completed, abandoned] = [Sandbox.forSuite(settings), Sandbox.forSuite(settings)];

  it("fails `up` with the cloud's error", async () => {
    completed.setFaults(headFailure);
    const { output } = await completed.up({ fails: true });
    assert.match(output, new RegExp(headFailure.code!));
    assert.deepEqual(completed.takeRemoteOperations(), []);
    copySandbox(completed, abandoned);
  });

  it("leaves a state that the next `up` completes", async () => {
    await completed.up();
    assertInventory(`${cloud}-ray`, completed.state());
    assert.doesNotMatch(JSON.stringify(completed.resources(machines)), /"Failed"/);
    assert.match(completed.plainOutputs().rayAddress, /^10\.[\d.]+:6379$/);
  });

  it("leaves a state that `destroy` empties", async () => {
    await abandoned.destroy();
    assertEmpty(abandoned, outlivesDestroy);
  });
}

export function describeLifecycle(example: string, underTest: CloudUnderTest, options: Options = {}) {
  describe(`examples/${example}.yaml`, () => describeExample(example, underTest, options));
}
