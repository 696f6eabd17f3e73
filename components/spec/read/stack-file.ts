// The `muster:` config of a Pulumi stack file, for checking it with no engine.
import * as fs from "node:fs";
import * as path from "node:path";
import type { Finding } from "../findings";
import type { SpecSources } from "../load";
import { Field } from "./field";
import { readYaml, type YamlNode } from "./yaml";

export const FILE_KEY = "muster:clusterFile";
export const SPEC_KEY = "muster:cluster";

export interface StackFile {
  name: string;
  sources: SpecSources;
  errors: Finding[];
  warnings: Finding[];
}

/** Pulumi keeps each value as text unless it is plainly a boolean, and the spec's schema gives it its type. */
function configValue(field: Field): unknown {
  const { node } = field;
  if (node?.kind === "list")
    return field
      .items()
      .map(configValue)
      .filter((item) => item !== undefined);
  if (node?.kind !== "map")
    return field.isNull ? node?.value : /^(true|false)$/i.test(node?.text ?? "") ? node?.value : node?.text;
  if (!isSecret(node)) return Object.fromEntries(field.entries().map((child) => [child.name, configValue(child)]));
  field.warn("is encrypted, so it is checked as if it were not set");
  return undefined;
}

function isSecret({ entries }: YamlNode & { kind: "map" }): boolean {
  return entries.size === 1 && entries.has("secure");
}

/** `pulumi config set` without `--path` stores a whole spec as JSON text. */
export function parsedIfJson(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

function readStackFile(folder: string, name: string): StackFile | undefined {
  const { root, errors } = readYaml(path.join(folder, name));
  if (!root) return { name, sources: {}, errors, warnings: [] };
  const config = new Field(root).get("config");
  const text = (key: string): string | undefined => {
    const value = configValue(config.get(key));
    return typeof value === "string" ? value : undefined;
  };
  if (!config.get(FILE_KEY).isWritten && !config.get(SPEC_KEY).isWritten) return undefined;
  const file = text(FILE_KEY);
  const sources = {
    file: file && path.relative(".", path.resolve(folder, file)),
    overlay: parsedIfJson(configValue(config.get(SPEC_KEY))),
    fallback: { gcp: { project: text("gcp:project") }, azure: { subscriptionId: text("azure-native:subscriptionId") } },
  };
  const notes = [...config.visited()].flatMap(({ place, notes }) =>
    notes.map(({ message }) => ({ path: place.path, message })),
  );
  return { name, sources, errors, warnings: notes };
}

/** `dev` for `Pulumi.dev.yaml`. */
export const stackNameOf = (fileName: string): string | undefined => /^Pulumi\.(.+)\.ya?ml$/.exec(fileName)?.[1];

/** The folder's stack files that configure a cluster, or else those that cannot be read. `stack` narrows them to one. */
export function readStackFiles(folder: string, stack?: string): StackFile[] {
  const names = fs.readdirSync(folder).filter((name) => {
    const itsStack = stackNameOf(name);
    return itsStack !== undefined && itsStack === (stack ?? itsStack);
  });
  const stacks = names.sort().flatMap((name) => readStackFile(folder, name) ?? []);
  const readable = stacks.filter(({ sources }) => Object.keys(sources).length > 0);
  return readable.length > 0 ? readable : stacks;
}
