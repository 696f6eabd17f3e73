import { type Command, Option } from "commander";
import type { Cloud } from "../components/spec";
import { FILE_HELP } from "./spec-flags";

// Listed here, so that no other command waits for the spec's code to load.
const CLOUDS = Object.keys({ azure: true, gcp: true } satisfies Record<Cloud, true>);

const EXAMPLES = `
It writes Pulumi.yaml, Pulumi.dev.yaml and index.js, and a package.json and a .gitignore where there is none.
With no FILE it also writes a small spec, cluster.yaml. It overwrites nothing, and FILE stays as it is, where it is.
It then prints the commands that lead to a cluster on that file's cloud, and runs none of them.

Examples:
  muster init cluster.yaml
  muster init --cloud gcp
  muster init ../ray/gpu-cluster.yaml && muster sandbox -- pulumi up`;

async function init(file: string | undefined, { cloud }: { cloud?: Cloud }, command: Command): Promise<void> {
  if (file !== undefined && cloud !== undefined)
    command.error("Give a FILE or --cloud, not both: a file names its cloud.");
  const { setUp } = await import("./init/set-up.js");
  console.log(setUp(file, cloud ?? "azure"));
}

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("write a small Pulumi project around a cluster file, in this folder, and print the steps that remain")
    .argument("[FILE]", FILE_HELP)
    .addOption(new Option("--cloud <cloud>", "with no FILE, the new spec's cloud (default: azure)").choices(CLOUDS))
    .addHelpText("after", EXAMPLES)
    .action(init);
}
