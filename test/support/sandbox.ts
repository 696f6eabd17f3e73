import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { text } from "node:stream/consumers";
import type { Call, Fault } from "../../sandbox/cloud/faults";
import { projectRoot } from "./tools";

export { SUBSCRIPTION_ID } from "../../sandbox/azure/ids";

/** Parsed JSON, which tests read without checking its shape first. */
export type Loose = ReturnType<typeof JSON.parse>;

export interface CloudFile {
  resources: Record<string, Loose>;
  faults?: Fault[];
  [section: string]: Loose;
}

export interface Settings {
  /** The cluster file, absolute or from the project's root. */
  file?: string;
  /** Each is a `--set`. */
  set?: string[];
  /** The folder to run in. By default one with no project, so that Muster's own program runs. */
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Words to put before the command, such as those that enter a namespace. */
  launcher?: string[];
}

/** What one call adds to the sandbox's settings: `set` and `env` add to them, the others replace them. */
export interface CallSettings extends Settings {
  /** Further arguments for the command. */
  args?: string[];
  /** Demands that the command fail. Otherwise it must succeed. */
  fails?: boolean;
}

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
  /** Both streams. */
  output: string;
}

export interface Step {
  op: string;
  urn: string;
  type: string;
  name: string;
  inputs: Loose;
  /** The property paths that differ. */
  diffs: string[];
}

/** Saves about half of an engine run's CPU time. Nothing in the sandbox uses TLS, so no certificates are read. */
export const QUICK_START = {
  NODE_OPTIONS: `--max-semi-space-size=64 --require ${JSON.stringify(path.join(__dirname, "programs/short-lived.js"))}`,
  NODE_EXTRA_CA_CERTS: undefined,
  GOGC: "400",
};

/** The state is then written once, at the end. To write it after each step takes most of the engine's time. */
export const ONE_CHECKPOINT = { PULUMI_EXPERIMENTAL: "true", PULUMI_SKIP_CHECKPOINTS: "true" };

/** A line for `shell` that ends the script if the command succeeds. `bash -e` would go on after `! command`. */
export const mustFail = (command: string) => `if ${command}; then echo "It should have failed." >&2; exit 1; fi`;

/** A disk's guard counts too, since it likewise only follows its resource. */
export const isIntent = ({ type }: { type: string }) => /muster:(Intent|DiskGuard)$/.test(type);

const typeAndName = (urn: string) => ({ type: urn.split("::")[2]!.split("$").at(-1)!, name: urn.split("::")[3]! });

/** Leaves a project as `npm install` would, with the Muster in the folder `muster` and the packages that it uses. */
export function install(muster: string, project: string) {
  const modules = path.join(project, "node_modules");
  fs.rmSync(modules, { recursive: true, force: true });
  fs.mkdirSync(modules);
  fs.symlinkSync(muster, path.join(modules, "pulumi-muster"));
  for (const name of ["@pulumi", "ts-node"]) {
    fs.symlinkSync(path.join(muster, "node_modules", name), path.join(modules, name));
  }
}

/** A `muster sandbox` in a temporary folder. It runs from dist/, so build first. */
export class Sandbox {
  readonly root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "muster-test-")));
  readonly dir = path.join(this.root, "sandbox");

  constructor(public settings: Settings = {}) {}

  /** A sandbox for the enclosing `describe`, removed after it. */
  static forSuite(settings: Settings = {}) {
    const sandbox = new Sandbox({ ...settings, env: { ...QUICK_START, ...settings.env } });
    after(() => sandbox.remove());
    return sandbox;
  }

  remove() {
    fs.rmSync(this.root, { recursive: true, force: true });
  }

  /** Writes a file in the temporary folder, and returns its path. */
  write(name: string, contents: string) {
    const file = path.join(this.root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, contents);
    return file;
  }

  /** Makes a project of a JavaScript program that can require `pulumi-muster` and `@pulumi/*`. Returns its folder. */
  project(name: string, program: string) {
    const folder = path.dirname(this.write(`${name}/index.js`, program));
    this.write(`${name}/Pulumi.yaml`, `name: ${name}\nruntime: { name: nodejs, options: { typescript: false } }\n`);
    this.write(`${name}/package.json`, JSON.stringify({ name }));
    if (!fs.existsSync(path.join(folder, "node_modules"))) install(projectRoot, folder);
    return folder;
  }

  /** Starts a command in the sandbox, as the leader of a process group: `process.kill(-child.pid, …)` reaches all. */
  start(command: string[], call: CallSettings = {}): { child: ChildProcess; result: Promise<Result> } {
    const { file, cwd = this.root } = { ...this.settings, ...call };
    const flags = [
      ...["--dir", this.dir],
      ...(file === undefined ? [] : ["--file", path.resolve(projectRoot, file)]),
      ...[...(this.settings.set ?? []), ...(call.set ?? [])].flatMap((setting) => ["--set", setting]),
    ];
    const args = [
      path.join(projectRoot, "dist/cli/main.js"),
      "sandbox",
      ...flags,
      "--",
      ...command,
      ...(call.args ?? []),
    ];
    const env = { ...process.env, ...this.settings.env, ...call.env };
    const [program, ...words] = [...(this.settings.launcher ?? []), process.execPath, ...args];
    const child = spawn(program!, words, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    const result = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]).then(
      ([[code], stdout, stderr]) => ({ code, stdout, stderr, output: stdout + stderr }),
    );
    return { child, result };
  }

  async run(command: string[], call: CallSettings = {}) {
    const result = await this.start(command, call).result;
    const expected = call.fails ? "fail" : "succeed";
    assert.equal(result.code !== 0, Boolean(call.fails), `${command.join(" ")} should ${expected}:\n${result.output}`);
    return result;
  }

  /** Runs shell lines in one call, which stops at the first that fails. Config that is set lasts for that call. */
  shell(script: string, call?: CallSettings) {
    return this.run(["bash", "-euo", "pipefail", "-c", script], call);
  }

  muster(args: string[], call?: CallSettings) {
    return this.run(["muster", ...args], call);
  }

  pulumi(args: string[], call?: CallSettings) {
    return this.run(["pulumi", ...args, "--non-interactive", "--color=never"], call);
  }

  /** With no preview first, which would double the time. A first `up` that must succeed never reads its own state. */
  up(call: CallSettings = {}) {
    const isFirst = !fs.existsSync(path.join(this.dir, "state/.pulumi/history"));
    const env = { ...(isFirst && !call.fails && ONE_CHECKPOINT), ...call.env };
    return this.pulumi(["up", "--yes", "--skip-preview"], { ...call, env });
  }

  refresh(call?: CallSettings) {
    return this.pulumi(["refresh", "--yes", "--skip-preview"], call);
  }

  destroy(call?: CallSettings) {
    return this.pulumi(["destroy", "--yes", "--skip-preview"], call);
  }

  /** `changes` has the steps that change something. `messages` has the program's warnings and errors. */
  async preview(call?: CallSettings) {
    const result = await this.pulumi(["preview", "--json", "--show-sames"], call);
    const plan = JSON.parse(result.stdout);
    const steps: Step[] = (plan.steps ?? []).map(
      ({ op, urn, newState, oldState, detailedDiff, diffReasons }: Loose) => ({
        op,
        urn,
        ...typeAndName(urn),
        inputs: (newState ?? oldState)?.inputs,
        diffs: detailedDiff ? Object.keys(detailedDiff) : (diffReasons ?? []),
      }),
    );
    const changed = steps.filter(({ op }) => !["same", "read", "refresh"].includes(op));
    // An intent follows its resource, so it is worth listing only where nothing else changes.
    const changes = changed.every(isIntent) ? changed : changed.filter((step) => !isIntent(step));
    const messages: string = (plan.diagnostics ?? []).map(({ message }: Loose) => message).join("");
    return { ...result, steps, changes, messages };
  }

  /** The stack's outputs, with secrets shown. */
  async outputs(call?: CallSettings): Promise<Loose> {
    return JSON.parse((await this.pulumi(["stack", "output", "--json", "--show-secrets"], call)).stdout);
  }

  /** The resources in a stack's state, read from its file with no engine run. Secrets stay encrypted. */
  state(project = "muster", stack = "sandbox"): Loose[] {
    const file = path.join(this.dir, "state/.pulumi/stacks", project, `${stack}.json`);
    const { checkpoint } = JSON.parse(fs.readFileSync(file, "utf8"));
    // `pulumi stack import` writes the key with a capital.
    return (checkpoint.latest ?? checkpoint.Latest)?.resources ?? [];
  }

  /** The stack's outputs from its state file, with no engine run. Secrets stay encrypted. */
  plainOutputs(project?: string, stack?: string): Loose {
    return this.state(project, stack).find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs ?? {};
  }

  cloud(): CloudFile {
    const file = path.join(this.dir, "cloud.json");
    return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : { resources: {} };
  }

  /** The bodies of an Azure type or a GCP collection, by its last word (`virtualMachines`), or whose id matches. */
  resources(which: string | RegExp = /./): Loose[] {
    const pattern =
      typeof which === "string" ? new RegExp(`^(?!.*ScaleSets/.*/${which}/).*/${which}/[^/]+$`, "i") : which;
    return Object.entries(this.cloud().resources).flatMap(([id, body]) => (pattern.test(id) ? [body] : []));
  }

  editCloud(edit: (cloud: CloudFile) => void) {
    const cloud = this.cloud();
    edit(cloud);
    fs.renameSync(
      this.write("sandbox/edited.json", JSON.stringify(cloud, undefined, 2)),
      path.join(this.dir, "cloud.json"),
    );
  }

  /** Replaces the list of faults. With no arguments, clears it. */
  setFaults(...faults: Fault[]) {
    this.editCloud((cloud) => (cloud.faults = faults));
  }

  /** The calls that reached the clouds since this was last asked. */
  takeRequests(): (Call & { fault?: string })[] {
    return this.takeLog("requests.jsonl");
  }

  /** Those of `takeRequests` that change something. GCP reads a group's members and a policy with a POST. */
  takeWrites() {
    return this.takeRequests().filter(
      ({ method, path }) => method !== "GET" && !/\/listManagedInstances|:getIamPolicy/.test(path),
    );
  }

  /** The commands and copies sent over SSH since this was last asked, with secrets left out. */
  takeRemoteOperations(): Loose[] {
    return this.takeLog("remote.jsonl");
  }

  private takeLog(name: string) {
    const file = path.join(this.dir, name);
    const lines = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
    fs.rmSync(file, { force: true });
    return lines.map((line) => JSON.parse(line));
  }
}
