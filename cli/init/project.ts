// The files of the project that `muster init` writes.
import * as fs from "node:fs";
import { createRequire } from "node:module";
import * as path from "node:path";
import { join } from "shlex";
import { decodeText } from "../../components/spec/text";
import { MUSTER_ROOT } from "../../sandbox/engine/paths";

const PACKAGE = "pulumi-muster";

interface Manifest {
  type?: string;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

function manifestIn(folder: string): Manifest | undefined {
  const file = path.join(folder, "package.json");
  if (!fs.existsSync(file)) return undefined;
  try {
    return JSON.parse(decodeText(fs.readFileSync(file))) as Manifest;
  } catch {
    throw new Error(`${file} cannot be read as JSON; mend it, then try again.`);
  }
}

/** Where this very copy of Muster came from, so that a project never gets another package of the same name. */
function ownSource(): string {
  const host = path.resolve(MUSTER_ROOT, "../..");
  const manifest = path.basename(path.dirname(MUSTER_ROOT)) === "node_modules" ? manifestIn(host) : undefined;
  const source = manifest?.dependencies?.[PACKAGE] ?? manifest?.devDependencies?.[PACKAGE] ?? `file:${MUSTER_ROOT}`;
  return source.startsWith("file:") ? `file:${path.resolve(host, source.slice("file:".length))}` : source;
}

function dependencies(): Record<string, string> {
  return { "@pulumi/pulumi": manifestIn(MUSTER_ROOT)?.dependencies?.["@pulumi/pulumi"] ?? "3", [PACKAGE]: ownSource() };
}

function hasMusterInstalled(folder: string): boolean {
  try {
    const { resolve } = createRequire(path.join(folder, "index.js"));
    return [PACKAGE, "@pulumi/pulumi"].every((name) => resolve(name));
  } catch {
    return false;
  }
}

/** Undefined where nothing is missing. A package.json that was there before does not list the packages yet. */
export function installCommand(folder: string, written: string[]): string | undefined {
  if (hasMusterInstalled(folder)) return undefined;
  const packages = written.includes("package.json") ? [] : Object.entries(dependencies());
  return join(["npm", "install", ...packages.map((pair) => pair.join("@"))]);
}

/** Where Muster is or will be installed, from `folder`. In a workspace, that is in a folder above. */
export function packageFolder(folder: string): string {
  const candidates = createRequire(path.join(folder, "index.js")).resolve.paths(PACKAGE) ?? [];
  const fromProject = candidates.map((each) =>
    path.relative(folder, path.join(each, PACKAGE)).replaceAll(path.sep, "/"),
  );
  const found = fromProject.find(
    (each) => /^(\.\.\/)*node_modules\//.test(each) && fs.existsSync(path.join(folder, each)),
  );
  return found !== undefined && hasMusterInstalled(folder) ? found : `node_modules/${PACKAGE}`;
}

function program(isModule: boolean): string {
  const imports = isModule
    ? `import pulumi from "@pulumi/pulumi";\nimport { Cluster } from "${PACKAGE}";`
    : `const pulumi = require("@pulumi/pulumi");\nconst { Cluster } = require("${PACKAGE}");`;
  return `${imports}

const config = new pulumi.Config("muster");

const cluster = new Cluster("cluster", {
  file: config.get("clusterFile"),
  spec: config.getObject("cluster"),
});

${isModule ? "export default" : "module.exports ="} cluster.stackOutputs;
`;
}

/** The folder's name, as `pulumi new` has it: projects of one name would share their stacks in a backend. */
function projectName(folder: string): string {
  const words =
    path
      .basename(folder)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const name = words.join("-").slice(0, 100);
  return name === "" || name === "pulumi" ? "cluster" : name;
}

const projectFile = (name: string): string => `name: ${JSON.stringify(name)}
description: A compute cluster, built by Muster
main: index.js
runtime:
  name: nodejs
  options:
    typescript: false
`;

const stackFile = (clusterFile: string): string => `config:
  # Muster's own settings go under muster:cluster, and are laid over this file.
  muster:clusterFile: ${JSON.stringify(clusterFile)}
`;

/** Writes the whole project or nothing, and returns the names of the new files. With `spec`, the cluster file is one. */
export function writeProject(folder: string, clusterFile: string, spec?: string): string[] {
  const exists = (name: string): boolean => !!fs.lstatSync(path.join(folder, name), { throwIfNoEntry: false });
  const name = projectName(folder);
  const relative = path.relative(folder, path.resolve(folder, clusterFile));
  const needed = {
    ...(spec !== undefined && { [clusterFile]: spec }),
    "Pulumi.yaml": projectFile(name),
    "Pulumi.dev.yaml": stackFile(relative.startsWith("..") ? clusterFile : relative),
    "index.js": program(manifestIn(folder)?.type === "module"),
  };
  const taken = [...Object.keys(needed), "Pulumi.yml", "Pulumi.json"].filter(exists);
  if (taken.length > 0) {
    throw new Error(`wrote nothing, since this folder already has ${taken.join(", ")}; run this in an empty folder.`);
  }
  const usual = {
    "package.json": `${JSON.stringify({ name, private: true, dependencies: dependencies() }, null, 2)}\n`,
    ".gitignore": "/node_modules\n/.sandbox\n",
  };
  const files = Object.entries({ ...needed, ...usual }).filter(([file]) => !exists(file));
  for (const [file, content] of files) fs.writeFileSync(path.join(folder, file), content, { flag: "wx" });
  return files.map(([file]) => file);
}
