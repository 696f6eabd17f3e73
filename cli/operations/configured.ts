// The cluster as the stack's config states it, which may be ahead of the last deployment.
import * as fs from "node:fs";
import * as path from "node:path";
import type { StackConfig } from "../../components/cloud/settings";
import { openSession } from "../../components/clouds";
import type { ClusterRecord, OperationsOptions } from "../../components/operations";
import { type ClusterSpec, loadSpec, type SpecSources } from "../../components/spec";
import { FILE_KEY, SPEC_KEY } from "../../components/spec/read/stack-file";

/** The program runs in the nearest folder that holds a project, and its paths start there. */
function projectFolder(): string {
  for (let folder = process.cwd(); folder !== path.dirname(folder); folder = path.dirname(folder)) {
    if (["yaml", "yml", "json"].some((end) => fs.existsSync(path.join(folder, `Pulumi.${end}`)))) return folder;
  }
  return process.cwd();
}

export function specSources(config: StackConfig): SpecSources {
  const [file, text] = [config[FILE_KEY], config[SPEC_KEY]];
  try {
    return { file: file && path.resolve(projectFolder(), file), overlay: text ? JSON.parse(text) : undefined };
  } catch {
    throw new Error(`${SPEC_KEY} in the stack's config is not a map. Correct it with \`pulumi config\`.`);
  }
}

export function describes(spec: ClusterSpec, { clusterName, clusterId, cloud, region }: ClusterRecord): boolean {
  return spec.name === clusterName && spec.id === clusterId && spec.cloud === cloud && spec.region === region;
}

/** With its subscription or project. Undefined where the config holds no valid spec, or that of another cluster. */
export async function configuredSpec(
  config: StackConfig,
  deployed: ClusterRecord | undefined,
  options: OperationsOptions,
): Promise<ClusterSpec | undefined> {
  const spec = loadSpec(specSources(config)).cluster;
  if (!spec || (deployed && !describes(spec, deployed))) return undefined;
  return openSession(spec.cloud, options).locate(spec, deployed);
}
