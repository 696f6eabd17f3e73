// Pulumi writes a provider's code into the state, and `destroy` runs that copy. This stub is all that is written. It
// loads the Muster that the project has at that time, so fixes reach old stacks and a project can move.
import { createRequire } from "node:module";
import * as path from "node:path";
import type { dynamic } from "@pulumi/pulumi";

type Method = keyof dynamic.ResourceProvider;

const MANIFEST = "pulumi-muster/package.json";

/** The folder in which the package's name resolves: the program's own, unless it imports Muster by a path. */
function homeFrom(program: string): string {
  try {
    createRequire(`${program}/`).resolve(MANIFEST);
    return ".";
  } catch {
    return path.relative(program, path.dirname(require.resolve(MANIFEST))).replaceAll(path.sep, "/");
  }
}

// The engine starts the program and the provider in one folder. A program may leave it later.
const HOME = homeFrom(process.cwd());

/** `name` is an export of providers.ts, and `methods` are all that it has. */
export function stubFor(
  name:
    | "bootWatch"
    | "cleanup"
    | "cost"
    | "diskGuard"
    | "diskLabels"
    | "editGuard"
    | "flexStart"
    | "guard"
    | "intent"
    | "osDisk"
    | "grantClaim"
    | "machineLabels"
    | "stackId"
    | "storage",
  methods: Method[],
): dynamic.ResourceProvider {
  // Whatever this function captures is serialised with it, so it imports for itself.
  // In a project with no TypeScript, Pulumi parses it with its own 3.8, which knows no newer syntax, such as `??=`.
  const load = async (): Promise<Record<Method, (...args: unknown[]) => unknown>> => {
    const [modules, paths] = [await import("node:module"), await import("node:path")];
    let cause;
    for (const folder of [".", HOME]) {
      try {
        return modules.createRequire(`${paths.resolve(folder)}/`)("pulumi-muster/providers")[name];
      } catch (error) {
        cause = cause ?? String(error).split("\n")[0];
      }
    }
    throw new Error(`Cannot load pulumi-muster from ${process.cwd()}. Run \`npm install\`. ${cause}`);
  };
  const forwards = methods.map((method) => [method, async (...args: unknown[]) => (await load())[method](...args)]);
  return Object.fromEntries(forwards);
}
