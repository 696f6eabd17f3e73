// Holds the packaged pages to what a reader has: the package, in a project of their own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as path from "node:path";
import { Command } from "commander";
import { type Section, sectionsIn, sectionsOf } from "../support/pages";
import { projectRoot } from "../support/tools";

const INSTALLED = "node_modules/pulumi-muster/";
const FOR_CONTRIBUTORS = ["CONTRIBUTING.md", "docs/architecture.md", "docs/performance.md"];
const PATH =
  /(?<![\w./~-])(node_modules\/pulumi-muster|examples|docs|components|cli|policy|sandbox|scripts|test|bench)\/[\w./-]*/g;

const load = createRequire(path.join(projectRoot, "package.json"));

/** As GitHub makes it. */
const anchorOf = ({ heading }: Section) =>
  heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");

describe("the packaged docs", () => {
  const muster = new Command().enablePositionalOptions();
  const pages = new Map<string, Section[]>();
  let packaged: string[];

  before(async () => {
    const args = ["pack", "--dry-run", "--json", "--ignore-scripts", "--offline"];
    const [{ files }] = JSON.parse(execFileSync("npm", args, { cwd: projectRoot, encoding: "utf8", stdio: "pipe" }));
    packaged = files.map((file: { path: string }) => file.path);
    for (const page of packaged.filter((file) => file.endsWith(".md"))) pages.set(page, await sectionsOf(page));
    for (const file of packaged.filter((each) => /^dist\/cli\/(?!main)[\w-]+\.js$/.test(each))) {
      for (const [name, add] of Object.entries<(program: Command) => void>(load(`./${file}`))) {
        if (/^add\w+Command$/.test(name)) add(muster);
      }
    }
  });

  const isPackaged = (entry: string) => packaged.some((file) => `${file}/`.startsWith(entry.replace(/\/?$/, "/")));

  function* linkFaults(page: string, url: string) {
    if (/^https?:/.test(url)) return;
    const [file, anchor] = url.split("#");
    const target = file ? path.join(path.dirname(page), file) : page;
    if (!isPackaged(target)) yield `${url} is not in the package`;
    else if (anchor && !pages.get(target)?.map(anchorOf).includes(anchor)) yield `${url} has no such heading`;
  }

  function* commandFaults(code: string) {
    const calls = code.replaceAll("\\\n", "").matchAll(/(?<![\w./:-])muster ([a-z]+)(?=(.*?)(?: -- |[|;&#)]|$))/gm);
    for (const [, name, rest] of calls) {
      const command = muster.commands.find((each) => each.name() === name);
      const known = ["--help", ...(command?.options.flatMap(({ long, short }) => [long, short]) ?? [])];
      const unknown = rest!.match(/(?<=[ []|^)--?[a-z][a-z-]*/g)?.filter((flag) => !known.includes(flag)) ?? [];
      if (!command) yield `muster has no command ${name}`;
      else yield* unknown.map((flag) => `muster ${name} has no ${flag}`);
    }
  }

  function* pathFaults(code: string, isScript: boolean, isInClone: boolean) {
    for (const [entry] of code.matchAll(PATH)) {
      if (entry.startsWith(INSTALLED)) {
        if (!isPackaged(entry.slice(INSTALLED.length))) yield `${entry} is not in the package`;
      } else if (!fs.existsSync(path.join(projectRoot, entry.replace(/[\w.-]*-$/, ""))))
        yield `${entry} does not exist`;
      else if (!isInClone && (isScript || !isPackaged(entry))) yield `${entry} needs a clone`;
    }
    for (const [call, script] of code.matchAll(/\bnpm (?:run |(?=start|test))([\w:-]+)/g)) {
      if (!load("./package.json").scripts[script!]) yield `${call} does not exist`;
      else if (!isInClone) yield `${call} needs a clone`;
    }
    if (!isInClone && /--policy-pack policy\b/.test(code)) yield "--policy-pack policy needs a clone";
    if (isScript && /^muster |^(?!.*muster sandbox).*(\||&&|\$\() ?muster /m.test(code)) yield "muster needs npx";
  }

  function* faultsOf(page: string, sections: Section[]) {
    for (const { text, nodes } of sections) {
      const isInClone = FOR_CONTRIBUTORS.includes(page) || /\b(in|from) a clone\b/i.test(text);
      for (const { type, url, lang, value } of nodes) {
        if (url) yield* linkFaults(page, url);
        if (type === "inlineCode" || lang === "sh") yield* commandFaults(value);
        if (type === "inlineCode" || type === "code") yield* pathFaults(value, lang === "sh", isInClone);
      }
    }
  }

  it("have only links, paths, commands and flags that work from an installed package", () => {
    assert.ok(pages.has("docs/tutorial.md"));
    const faults = [...pages].flatMap(([page, all]) => [...faultsOf(page, all)].map((fault) => `${page}: ${fault}`));
    assert.deepEqual([...new Set(faults)], []);
  });

  it("are all listed in the README", () => {
    const linked = pages.get("README.md")!.flatMap(({ nodes }) => nodes.map(({ url }) => url));
    assert.deepEqual(
      [...pages.keys()].filter((page) => page !== "README.md" && !linked.includes(page)),
      [],
    );
  });

  it("would fail for each kind of fault", async () => {
    const script = (line: string) => `\`\`\`sh\n${line}\n\`\`\``;
    for (const [markdown, fault] of [
      ["[a](../index.ts)", "../index.ts is not in the package"],
      ["[a](outputs.md#gone)", "outputs.md#gone has no such heading"],
      ["`muster fly`", "muster has no command fly"],
      [script("npx muster sandbox --dir a -- muster stop --now"), "muster stop has no --now"],
      [script("pulumi preview --json | muster summary"), "muster needs npx"],
      [script("pulumi up --policy-pack policy"), "--policy-pack policy needs a clone"],
      [script("pulumi up --cwd examples/consumer"), "examples/consumer needs a clone"],
      [script(`ls ${INSTALLED}policy`), `${INSTALLED}policy is not in the package`],
      ["In a clone, `test/gone`", "test/gone does not exist"],
      ["`npm run bench:round-trips`", "npm run bench:round-trips needs a clone"],
    ]) {
      assert.deepEqual([...faultsOf("docs/new.md", await sectionsIn(markdown!))], [fault]);
    }
  });
});
