// Gathers what Muster sends. Nothing here lists calls or examples, so new ones are judged as they come.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { toArm } from "../../../sandbox/azure/plugin/shapes";
import { idFrom, parametersOf, SDK_TYPES } from "../../../sandbox/azure/plugin/types";
import { omit } from "../../../sandbox/cloud/json";
import { folderWith } from "../../support/cluster-files";
import { type Loose, type Sandbox, SUBSCRIPTION_ID } from "../../support/sandbox";
import { projectRoot } from "../../support/tools";
import type { Request } from "./request";

const RECORDER = path.join(__dirname, "record-requests.js");

const USES_A_SERVER = /support\/(canned-cloud|cleanup-cloud|gcp-mocks|loopback|simulated(-\w+)?)"/;

/** The API that serves a GCP resource, by its path. */
const SERVICES: [RegExp, string][] = [
  [/\/serviceAccounts\//, "iam/v1"],
  [/\/locations\/[^/]+\/nodes\//, "tpu/v2"],
  [/\/locations\/[^/]+\/instances\//, "file/v1"],
  [/\/clusters\//, "container/v1"],
  [/^projects\/[^/]+\/iamPolicy$/, "cloudresourcemanager/v3"],
  [/\/secrets\//, "secretmanager/v1"],
  [/\/repositories\//, "artifactregistry/v1"],
  [/./, "compute/compute/v1"],
];

/** `run` gets the variables that make every Node process record its requests. */
export async function recorded(run: (env: NodeJS.ProcessEnv) => unknown, nodeOptions = ""): Promise<Request[]> {
  const log = path.join(folderWith({ log: "" }), "log");
  await run({ NODE_OPTIONS: `${nodeOptions} --require ${JSON.stringify(RECORDER)}`, RECORDED_REQUESTS: log });
  const lines = new Set(fs.readFileSync(log, "utf8").split("\n").filter(Boolean));
  return [...lines].map((line) => JSON.parse(line));
}

/** Runs the unit tests that put Muster's API code before a server, but for those of the bare clients and of sign-in. */
export function runUnitTests(env: NodeJS.ProcessEnv) {
  const folder = path.join(projectRoot, "test/unit");
  const files = (fs.readdirSync(folder, { recursive: true }) as string[])
    .filter((file) => file.endsWith(".test.ts") && !/^(cloud|cli|sandbox)\//.test(file))
    .map((file) => path.join(folder, file))
    .filter((file) => USES_A_SERVER.test(fs.readFileSync(file, "utf8")));
  const mocha = [require.resolve("mocha/bin/mocha.js"), "--reporter", "dot", "--fgrep", "@tools", "--invert", ...files];
  const options = { cwd: projectRoot, env: { ...process.env, ...env } };
  const { status, stdout, stderr } = spawnSync(process.execPath, mocha, options);
  assert.equal(status, 0, `${stdout}${stderr}`);
}

/** The state has secrets encrypted, and each is some text. */
function withoutSecrets(inputs: Loose) {
  return JSON.parse(JSON.stringify(inputs), (_key, value) => (value?.ciphertext ? "secret" : value));
}

/** The requests that a stack's Azure resources become. */
export function azureResources(sandbox: Sandbox): Request[] {
  return sandbox.state().flatMap(({ type: token, inputs, external }) => {
    if (!token.startsWith("azure-native:") || external) return [];
    const type = SDK_TYPES[token.replace("azure-native:", "")]!;
    const given = withoutSecrets(inputs);
    const id = idFrom(type, { ...given, subscriptionId: SUBSCRIPTION_ID });
    const body = toArm(omit(given, [...parametersOf(type), "__createBeforeDelete"]));
    return [{ method: "PUT", target: id, body, viaPlugin: true }];
  });
}

/** The REST bodies that a stack's GCP resources have become in the sandbox. */
export function gcpResources(sandbox: Sandbox): Request[] {
  return Object.entries(sandbox.cloud().resources).flatMap(([id, body]): Request[] => {
    if (!id.startsWith("projects/")) return [];
    const target = `/${SERVICES.find(([pattern]) => pattern.test(id))![1]}/${id}`;
    if (!id.endsWith("/iamPolicy")) return [{ method: "GET", target, body }];
    return [{ method: "POST", target: target.replace(/\/iamPolicy$/, ":setIamPolicy"), body: { policy: body } }];
  });
}

/** The requests that Ray's GCP provider makes of the worker types in a head's config. */
export function rayLaunches({ available_node_types: types }: Loose): Request[] {
  return Object.values<Loose>(types).map(({ node_config: body }) => ({
    method: "POST",
    target: body.machineType
      ? "/compute/compute/v1/projects/p/zones/z/instances"
      : "/tpu/v2/projects/p/locations/z/nodes",
    body,
  }));
}
