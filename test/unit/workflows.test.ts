import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import picomatch from "picomatch";
import { split } from "shlex";
import { parse } from "yaml";
import { type Loose, Sandbox } from "../support/sandbox";
import { needTool, projectRoot } from "../support/tools";

const [OURS, USERS] = [".github/workflows/test.yml", "examples/github-workflow.yml"];
const read = (file: string) => parse(fs.readFileSync(path.join(projectRoot, file), "utf8"));

describe("the workflows", () => {
  it("pass actionlint, with shellcheck on their scripts @tools", function () {
    const args = ["-shellcheck", needTool(this, "shellcheck"), OURS, USERS];
    const { status, stdout, stderr } = spawnSync(needTool(this, "actionlint"), args, { cwd: projectRoot });
    assert.equal(status, 0, `${stdout}${stderr}`);
  });

  it("run the project's tests and a preview with the pack", () => {
    const scripts = read(OURS).jobs.test.steps.map(({ run }: Loose) => run ?? "");
    assert.match(
      scripts.join("\n"),
      /^npm test$[^]*npm run test:long$[^]*sandbox -- pulumi preview .*--policy-pack policy/m,
    );
  });

  it("pin Pulumi in every job that runs it, and give users an engine that the long suites run on", () => {
    const [ours, users] = [read(OURS), read(USERS)];
    const pinOf = ({ steps }: Loose) =>
      steps.find(({ uses }: Loose) => uses?.startsWith("pulumi/actions@"))?.with?.["pulumi-version"];
    const tested = ours.jobs.test.strategy.matrix.include.map(({ pulumi }: Loose) => pulumi);
    for (const version of tested) assert.match(version, /^3\.\d+\.\d+$/);
    assert.equal(pinOf(ours.jobs.test), "${{ matrix.pulumi }}");
    assert.ok(tested.includes(pinOf(ours.jobs.systemd)));
    assert.equal(users.env.PULUMI_VERSION, tested.at(-1));
    for (const job of ["preview", "up", "stop"]) assert.equal(pinOf(users.jobs[job]), "${{ env.PULUMI_VERSION }}", job);
  });

  it("run in another job the one test that the first leaves out", () => {
    const { test, systemd } = read(OURS).jobs;
    const ignored = test.steps.flatMap(({ env }: Loose) => env?.MOCHA_OPTIONS?.replace("--ignore ", "") ?? []);
    assert.deepEqual(ignored, [split(systemd.steps.at(-1).run).at(-1)]);
    assert.ok(fs.existsSync(path.join(projectRoot, ignored[0])));
  });

  it("fetch the history from which the upgrade test builds the releases", () => {
    const checkout = read(OURS).jobs.test.steps.find(({ uses }: Loose) => uses?.startsWith("actions/checkout@"));
    assert.equal(checkout.with["fetch-depth"], 0);
  });
});

describe("`npm run test:all`", () => {
  const { scripts } = read("package.json");

  /** The arguments of each mocha that a script starts. */
  const mochaRuns = (script: string): string[][] =>
    scripts[script].split(" && ").flatMap((command: string) => {
      const [program, ...words] = split(command);
      if (program === "npm") return mochaRuns(words[0] === "run" ? words[1]! : words[0]!);
      return program === "mocha" ? [words] : [];
    });

  function selects(words: string[], file: string, title: string) {
    const valuesOf = (flag: string) => words.filter((_, index) => words[index - 1] === flag);
    const globs = words.filter((word) => word.startsWith("test/"));
    const hasTitle = valuesOf("--fgrep").every((text) => title.includes(text) !== words.includes("--invert"));
    return hasTitle && picomatch.isMatch(file, globs, { ignore: valuesOf("--ignore") });
  }

  it("runs each test once, also in a new file or folder", () => {
    const present = fs.readdirSync(path.join(projectRoot, "test"), { recursive: true, encoding: "utf8" });
    const files = [...present.filter((file) => file.endsWith(".test.ts")), "engine/new.test.ts", "new/new.test.ts"];
    for (const file of files) {
      for (const title of ["works", "works @tools"]) {
        const runs = mochaRuns("test:all").filter((words) => selects(words, `test/${file}`, title));
        assert.equal(runs.length, 1, `${file}: ${title}`);
      }
    }
  });
});

describe("the workflow for users", () => {
  const { on, permissions, jobs } = read(USERS);
  const scratch = Sandbox.forSuite();

  it("gives no job both a cloud login and the right to write, and a fork neither", () => {
    const login = { contents: "read", "id-token": "write" };
    assert.deepEqual(
      [permissions, jobs.preview.permissions, jobs.up.permissions, jobs.comment.permissions],
      [{}, login, login, { "pull-requests": "write" }],
    );
    assert.deepEqual(Object.keys(on), ["pull_request", "push", "schedule"]);
    assert.match(jobs.preview.if, /&& github\.event\.pull_request\.head\.repo\.full_name == github\.repository$/);
    assert.equal(jobs.up.if, "github.event_name == 'push'");
    assert.doesNotMatch(JSON.stringify(jobs.comment), /checkout|secrets\./);
  });

  it("updates each stack that it previews, one run at a time", () => {
    assert.deepEqual(jobs.up.strategy.matrix, jobs.preview.strategy.matrix);
    assert.deepEqual(jobs.up.concurrency, { group: "up-${{ matrix.stack }}", "cancel-in-progress": false });
  });

  it("stops a stack on the schedule alone, and only if it is idle", () => {
    assert.deepEqual([jobs.stop.if, jobs.stop.permissions], ["github.event_name == 'schedule'", jobs.up.permissions]);
    const { calls } = runStep("stop", "Stop if idle", ["npx", ""], { STACK: "dev" });
    assert.deepEqual(calls, ["--no-install muster stop --stack dev --if-idle 60 --yes"]);
  });

  /** Runs a step's script as GitHub does, with a stand-in for one program. Returns the calls that reached it. */
  function runStep(job: string, name: string, [program, body]: string[], env: object) {
    const calls = scratch.write("calls", "");
    fs.chmodSync(scratch.write(`bin/${program}`, `#!/bin/bash\necho "$*" >> "$CALLS"\n${body}\n`), 0o755);
    const { run } = jobs[job].steps.find((step: Loose) => step.name === name);
    const { status } = spawnSync("bash", ["-eo", "pipefail", "-c", run], {
      cwd: scratch.root,
      env: { ...env, PATH: `${scratch.root}/bin:${process.env.PATH}`, CALLS: calls, RUNNER_TEMP: scratch.root },
    });
    return { status, calls: fs.readFileSync(calls, "utf8").trim().split("\n") };
  }

  const written = (file: string) => fs.readFileSync(path.join(scratch.root, file), "utf8");

  it("keeps the summary when the gate refuses, and opens the gate for a label", () => {
    const muster = ["npx", 'echo "the summary"; [[ $* != *--fail-on* ]]'];
    const env = { STACK: "dev", STACKS: "3", GITHUB_STEP_SUMMARY: "step.md" };
    const { status, calls } = runStep("preview", "Summarise", muster, { ...env, MAY_REPLACE: "false" });
    assert.deepEqual([status, written("dev.md")], [1, "the summary\n"]);
    assert.match(calls.join(), /--max-bytes 20000 --fail-on replace$/);
    assert.equal(runStep("preview", "Summarise", muster, { ...env, MAY_REPLACE: "true" }).status, 0);
  });

  it("writes one comment for all stacks, and then edits it", () => {
    for (const stack of ["dev", "prod"]) scratch.write(`summaries/${stack}.md`, `## ${stack}\n`);
    const env = { GITHUB_REPOSITORY: "org/repo", PULL_REQUEST: "7", COMMIT: "abc" };
    const writesWith = (ids: string) => runStep("comment", "Comment", ["gh", `printf '${ids}'`], env).calls.slice(1);
    assert.deepEqual(writesWith(""), [
      "api --silent --method POST repos/org/repo/issues/7/comments --field body=@comment.md",
    ]);
    assert.deepEqual(writesWith("42"), [
      "api --silent --method PATCH repos/org/repo/issues/comments/42 --field body=@comment.md",
    ]);
    assert.equal(written("comment.md"), "<!-- muster-summary -->\n## dev\n\n## prod\n\nPreviewed at abc.\n");
  });
});
