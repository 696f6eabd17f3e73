import type { Command } from "commander";
import { plural } from "../components/cloud/wording";
import type { ClusterSpec, Finding, LoadedSpec } from "../components/spec";
import { asJson, paragraphs } from "./output";
import { FILE_HELP, setOption } from "./spec-flags";

interface CheckOptions {
  set?: string[];
  stack?: string;
  json?: boolean;
}

interface Checked extends LoadedSpec {
  /** The file that the findings' lines are in. */
  file?: string;
}

const EXAMPLES = `
With no FILE it checks the --set values alone, or else the one stack file in this folder that configures a cluster.
--stack checks the file and the settings that Pulumi.NAME.yaml names, with any --set values laid over them.
A "need" is a value or a file that the stack or this machine must still supply. It fails a preview, but not the check.

Examples:
  muster check cluster.yaml
  muster check --stack prod
  muster check cluster.yaml --set 'access.sshFrom[0]=203.0.113.0/24' --json`;

async function checkStackFile({ stack: wanted, set = [] }: CheckOptions, command: Command): Promise<Checked> {
  const { applySettings, loadSpec } = await import("../components/spec/index.js");
  const { readStackFiles, stackNameOf } = await import("../components/spec/read/stack-file.js");
  const { isTree } = await import("../components/spec/tree.js");
  // Pulumi names the file after the last part of `organization/project/stack`.
  const stacks = readStackFiles(".", wanted?.split("/").at(-1));
  const [stack] = stacks;
  if (!stack || stacks.length > 1) {
    const names = readStackFiles(".").map(({ name }) => stackNameOf(name));
    const choice = names.length > 0 ? ` Give --stack with one of: ${names.join(", ")}.` : "";
    if (stack) command.error(`Several stacks configure a cluster.${choice}`);
    if (wanted !== undefined)
      command.error(`No stack file of "${wanted}" in this folder configures a cluster.${choice}`);
    command.error("Nothing to check: give a FILE or --set, or run this beside a stack file with muster: config.");
  }
  if (stack.errors.length > 0) return { errors: stack.errors, warnings: [], needs: [], file: stack.name };
  console.error(`Checking the config of ${stack.name}`);
  const { overlay = {} } = stack.sources;
  const loaded = loadSpec({ ...stack.sources, overlay: isTree(overlay) ? applySettings(overlay, set) : overlay });
  return { ...loaded, warnings: [...stack.warnings, ...loaded.warnings], file: stack.sources.file };
}

async function check(file: string | undefined, options: CheckOptions, command: Command): Promise<Checked> {
  const { stack, set = [] } = options;
  if (file !== undefined && stack !== undefined)
    command.error("Give a FILE or --stack, not both: a stack names its file.");
  const { applySettings, loadSpec, SettingError } = await import("../components/spec/index.js");
  try {
    if (file === undefined && (stack !== undefined || set.length === 0)) return await checkStackFile(options, command);
    return { ...loadSpec({ file, overlay: applySettings({}, set) }), file };
  } catch (error) {
    if (error instanceof SettingError) command.error(error.message);
    throw error;
  }
}

function describeCluster({ name, cloud, region, head, pools }: ClusterSpec): string[] {
  const kind = ({ size, spot }: { size: string; spot: boolean }): string => `${size}${spot ? ", spot" : ""}`;
  const workers = Object.entries(pools).map(([pool, node]) => {
    const range = node.max > node.count ? `${node.count} to ${node.max}` : node.count;
    return `  pool ${pool}: ${range} of ${kind(node)}`;
  });
  return [
    `Cluster ${name}, on ${cloud}${region && ` in ${region}`}`,
    ...(head ? [`  head: ${kind(head)}`] : []),
    ...workers,
  ];
}

async function asText({ errors, warnings, needs, cluster, file }: Checked): Promise<string> {
  const { formatFinding } = await import("../components/spec/index.js");
  const groups: [string, Finding[]][] = [
    ["error", errors],
    ["warning", warnings],
    ["need", needs],
  ];
  const findings = groups.flatMap(([label, list]) =>
    list.map((finding) => `${label}: ${formatFinding(finding, file)}`),
  );
  const counts = groups.map(([label, { length }]) => plural(length, label)).join(", ");
  const verdict = `${cluster ? "Valid" : "Not valid"}: ${counts}.`;
  return paragraphs(findings, [...(cluster ? describeCluster(cluster) : []), verdict]);
}

export function addCheckCommand(program: Command): void {
  program
    .command("check")
    .description("Validate a cluster file, with no engine and no cloud.")
    .argument("[FILE]", FILE_HELP)
    .addOption(setOption())
    .option("-s, --stack <name>", "check this stack's file and settings")
    .option("--json", "print {ok, errors, warnings, needs, cluster}")
    .addHelpText("after", EXAMPLES)
    .action(async (file: string | undefined, options: CheckOptions, command: Command) => {
      const checked = await check(file, options, command);
      const { errors, warnings, needs, cluster = null } = checked;
      const ok = errors.length === 0;
      console.log(options.json ? asJson({ ok, errors, warnings, needs, cluster }) : await asText(checked));
      process.exitCode = ok ? 0 : 1;
    });
}
