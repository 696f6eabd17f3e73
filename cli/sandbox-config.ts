import * as fs from "node:fs";
import * as path from "node:path";
import { applySettings, loadSpec } from "../components/spec";
import { FILE_KEY, parsedIfJson, SPEC_KEY } from "../components/spec/read/stack-file";
import { isObject, type Json } from "../sandbox/cloud/json";
import { MUSTER_ROOT } from "../sandbox/engine/paths";
import { readProject, readSettings } from "../sandbox/engine/projects";

const DEV_STACK = "Pulumi.dev.yaml";

/** A range that is reserved for documentation. */
const SUPPLY_SSH_FROM = "access.sshFrom[0]=198.51.100.0/24";

export interface Flags {
  /** An absolute path. */
  file?: string;
  settings: readonly string[];
}

const hasSecureValue = (value: unknown): boolean =>
  typeof value === "object" &&
  value !== null &&
  (Object.keys(value).join() === "secure" || Object.values(value).some(hasSecureValue));

/** The config of the folder's dev stack. A folder with no project and no such stack gets Muster's own. */
function devConfig(folder: string): Json {
  const project = readProject(folder);
  const home = project || fs.existsSync(path.join(folder, DEV_STACK)) ? folder : MUSTER_ROOT;
  const file = path.resolve(home, String(project?.stackConfigDir ?? "."), DEV_STACK);
  const stated = readSettings(file)?.config;
  const config: Json = {};
  for (const [name, value] of Object.entries(isObject(stated) ? stated : {})) {
    const key = name.includes(":") ? name : `${project?.name ?? "muster"}:${name}`;
    if (hasSecureValue(value)) console.error(`muster: leaving out ${key}, as the sandbox cannot decrypt ${file}.`);
    else config[key] = key === FILE_KEY ? path.resolve(home, String(value)) : value;
  }
  return config;
}

/** The stack config that `muster sandbox` gives the project in a folder. */
export function sandboxConfig(folder: string, flags: Flags): Json {
  const config = flags.file === undefined ? devConfig(folder) : { [FILE_KEY]: flags.file };
  const stated = parsedIfJson(config[SPEC_KEY] ?? {});
  // The program reports what is wrong with a spec.
  if (!isObject(stated)) return config;
  let spec = applySettings(stated, flags.settings);
  const { needs } = loadSpec({ file: config[FILE_KEY] as string | undefined, overlay: spec });
  if (needs.some((need) => need.path === "access.sshFrom")) spec = applySettings(spec, [SUPPLY_SSH_FROM]);
  return Object.keys(spec).length > 0 ? { ...config, [SPEC_KEY]: spec } : config;
}
