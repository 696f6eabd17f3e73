import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { folderWith } from "../support/cluster-files";
import { assertShows, stepsOf } from "../support/pages";
import type { Loose } from "../support/sandbox";
import { projectRoot } from "../support/tools";

const PACKAGE = "node_modules/pulumi-muster";

const CONSUMER = `import * as pulumi from "@pulumi/pulumi";
import { AzureResourceGroup, Cluster, type ClusterSpecInput, GcpNetwork, loadSpec } from "pulumi-muster";

const spec: ClusterSpecInput = { name: "a", cloud: "gcp", pools: { cpu: { size: "n2-standard-4", count: 2 } } };
export const name: pulumi.Output<string> = new Cluster("a", { spec }).outputs.clusterName;
export const group: pulumi.Output<string> = new AzureResourceGroup("a", { name: "a", location: "westus2" }).groupId;
export const network: typeof pulumi.ComponentResource.prototype = GcpNetwork.prototype;
export const count: number | undefined = loadSpec({ overlay: spec }).cluster?.pools.cpu?.count;
export const wrong: ClusterSpecInput = { cloud: "aws" };
`;

const read = (...parts: string[]) => fs.readFileSync(path.join(...parts), "utf8");
const folders = (process.env.PATH ?? "").split(path.delimiter);

async function run(cwd: string, program: string, args: string[], PATH = folders) {
  // Under `npm test`, npm's variables would describe this project to the other one.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(cache|registry)$)|GIT_)/.test(name),
  );
  const env = { ...Object.fromEntries(inherited), PATH: PATH.join(path.delimiter) };
  const { stdout, stderr } = await promisify(execFile)(program, args, { cwd, env, maxBuffer: Infinity }).catch(
    (error) => assert.fail(`${error.message}\n${error.stdout}`),
  );
  return stdout + stderr;
}

/** With no `pulumi` on PATH, since a dependency's install script would have it download a plugin. */
function npm(cwd: string, ...args: string[]) {
  const withoutPulumi = folders.filter((folder) => !fs.existsSync(path.join(folder, "pulumi")));
  return run(cwd, "npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], withoutPulumi);
}

/** Runs lines as a reader would, in a terminal in which npx may install nothing. */
const shell = (cwd: string, script: string) =>
  run(
    cwd,
    "bash",
    ["-eo", "pipefail", "-c", `exec 2>&1; export npm_config_yes=false\n${script}`],
    [...folders, path.join(projectRoot, ".tools/engine/bin")],
  );

/** A folder with only a lock, so that npm picks the versions that set-up has cached. It drops those that nothing needs. */
function newProject(manifest: object) {
  const lock = JSON.parse(read(projectRoot, "package-lock.json"));
  const packages = Object.entries<Loose>(lock.packages).filter(
    ([name, entry]) => name && !entry.dev && !entry.devOptional,
  );
  const parent = folderWith({
    "my-cluster/package.json": JSON.stringify(manifest),
    "my-cluster/package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: Object.fromEntries(packages) }),
  });
  return path.join(parent, "my-cluster");
}

/** The working tree, committed to a new repository. */
async function repository() {
  const folder = folderWith();
  const isSource = (file: string) =>
    !/^(node_modules|dist|\.tools|\.sandbox|\.git)$/.test(path.relative(projectRoot, file));
  fs.cpSync(projectRoot, folder, { recursive: true, filter: isSource });
  const identity = "-c user.name=test -c user.email=test@localhost -c commit.gpgsign=false";
  await run(folder, "sh", ["-c", `git init -q && git add -A && git ${identity} commit -qm Muster`]);
  return `git+${pathToFileURL(folder)}`;
}

function filesOf(project: string) {
  const entries = fs.readdirSync(path.join(project, PACKAGE), { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => path.join(parentPath, name));
  return new Map(files.map((file) => [path.relative(path.join(project, PACKAGE), file), read(file)]));
}

const resourcesIn = (project: string) => Object.keys(JSON.parse(read(project, ".sandbox/cloud.json")).resources);

describe("the installed package", () => {
  let fromGit: string;
  let fromTarball: string;

  before(async () => {
    [fromGit, fromTarball] = [newProject({}), newProject({ type: "module" })];
    await npm(fromGit, "install", await repository());
  });

  it("from a git URL: runs the tutorial, and prints what it and the README show", async () => {
    const outputs: Record<string, string> = {};
    for (const { heading, script, shown } of await stepsOf("docs/tutorial.md")) {
      // No machine runs here. test/boot/power.test.ts runs the job where one does.
      outputs[heading] = await shell(fromGit, heading === "Run a job" ? `${script} || echo "exit $?"` : script);
      assertShows(outputs[heading], shown[0]!);
    }
    assert.doesNotMatch(outputs["Make a project"]!, /npm install/);
    assert.match(outputs["Run a job"]!, /^exit 1$/m);
    assertShows(
      outputs["Review a change"]!,
      read(projectRoot, "README.md")
        .match(/(?<=^> ).+/gm)!
        .join("\n"),
    );
    assert.deepEqual(resourcesIn(fromGit), []);
  });

  it("from a tarball: holds the same files, and brings a new spec up under the policy pack, in a project of ES modules", async () => {
    const builtFromGit = filesOf(fromGit);
    // The dependencies are the same, and unpacking them again would take most of this test's time.
    fs.rmSync(path.join(fromGit, PACKAGE), { recursive: true });
    fs.renameSync(path.join(fromGit, "node_modules"), path.join(fromTarball, "node_modules"));
    const packed = folderWith();
    await npm(projectRoot, "pack", "--pack-destination", packed);
    await npm(fromTarball, "install", path.join(packed, fs.readdirSync(packed)[0]!));

    const differing = [...filesOf(fromTarball)].filter(([file, content]) => builtFromGit.get(file) !== content);
    assert.deepEqual([differing.map(([file]) => file), filesOf(fromTarball).size], [[], builtFromGit.size]);
    const output = await shell(
      fromTarball,
      `npx muster init --cloud gcp
      npx muster sandbox -- pulumi up --yes --skip-preview --policy-pack ${PACKAGE}/dist/policy`,
    );
    assert.match(output, /Policies:\n.*muster@/);
    assert.match(output, /rayAddress *: "/);
    assert.ok(resourcesIn(fromTarball).length > 5);
  });

  it("runs the example of another stack, as its page says", async () => {
    const { script } = (await stepsOf("docs/outputs.md")).find(({ heading }) => heading === "A whole example")!;
    assert.match(await shell(fromTarball, script), /storageUrl *: "gs:\/\/cluster-data/);
  });

  it("holds only what users need", () => {
    const files = [...filesOf(fromTarball).keys()];
    const isNeeded = (file: string) =>
      /^(LICENSE|(README|CONTRIBUTING)\.md|package\.json|spec\.schema\.json|Pulumi\.dev\.yaml|(dist|docs|examples)\/.*)$/.test(
        file,
      ) && !/(?<!\.d)\.ts$|\.(map|stamp|tsbuildinfo)$/.test(file);
    assert.deepEqual(
      files.filter((file) => !isNeeded(file)),
      [],
    );
    for (const file of ["LICENSE", "spec.schema.json", "Pulumi.dev.yaml"]) assert.ok(files.includes(file), file);
  });

  it("gives a TypeScript program its types", async () => {
    fs.writeFileSync(path.join(fromTarball, "consumer.ts"), CONSUMER);
    const tsc = [require.resolve("typescript/bin/tsc"), "--noEmit", "--strict", "--skipLibCheck", "--module", "node16"];
    const printed = await run(fromTarball, process.execPath, [...tsc, "consumer.ts"]).catch(String);
    assert.deepEqual(printed.match(/^\S+: error TS\d+/gm), ["consumer.ts(9,42): error TS2322"], printed);
  });
});
