import type { Command } from "commander";
import { formatFinding } from "../components/spec/findings";
import type { RaySpec } from "../components/spec/types";
import { asJson } from "./output";
import { type LoginFlags, NODE_HELP, withLoginFlags } from "./ssh/flags";

interface SyncFlags extends LoginFlags {
  down?: string;
  node?: string;
  json?: boolean;
}

const HELP = `
Files of the same name are replaced, and none is deleted. With ray.docker, the path of --down is the container's.

Examples:
  muster sync
  muster sync --down '~/ray_results' results     # makes results/ray_results`;

export function addSyncCommand(program: Command): void {
  withLoginFlags(program.command("sync"))
    .description("Push the mounted files to the running nodes while jobs go on, or copy a path down.")
    .usage("[options] [--down <path> <folder>]")
    .argument("[folder]", "with --down: the folder of this machine to copy into")
    .option("--down <path>", "copy this file or folder from a node")
    .option("--node <node>", `with --down: ${NODE_HELP}`)
    .option("--json", "print JSON")
    .addHelpText("after", HELP)
    .action((folder: string | undefined, flags: SyncFlags, usage: Command) => {
      if (flags.down && folder) return pull(flags.down, folder, flags);
      if ([flags.down, folder, flags.node].every((given) => given === undefined)) return push(flags);
      usage.error(
        "error: use `muster sync` to push all mounts, or `muster sync --down PATH FOLDER` to copy from a node",
      );
    });
}

async function configuredRay(flags: SyncFlags): Promise<RaySpec> {
  const { stackConfig } = await import("./stack.js");
  const { specSources } = await import("./operations/configured.js");
  const { loadSpec } = await import("../components/spec/index.js");
  const sources = specSources(await stackConfig(flags));
  if (!sources.file && !sources.overlay) {
    throw new Error(
      "The stack's config names no cluster file or spec. A program of your own can call ClusterHead.sync.",
    );
  }
  const { cluster, errors } = loadSpec(sources);
  if (cluster?.ray) return cluster.ray;
  if (cluster)
    throw new Error("This cluster runs no Ray, and so mounts no files. Use rsync with `muster ssh --config`.");
  const faults = errors.map((fault) => `\n  ${formatFinding(fault)}`);
  throw new Error(`The cluster's spec has faults:${faults.join("")}`);
}

async function push(flags: SyncFlags): Promise<void> {
  const { headOn, withShell } = await import("./ssh/head.js");
  const { withProgress } = await import("./progress.js");
  const ray = await configuredRay(flags);
  const result = await withShell(flags, undefined, (route) =>
    withProgress((progress) => headOn(route).sync(ray, progress)),
  );
  const summary = `Pushed ${result.files} file(s) to the head and ${result.workers.length} worker(s): ${result.paths.join(", ")}`;
  console.log(flags.json ? asJson(result) : summary);
  if (!ray.liveMounts)
    console.error("With changed files, the next `pulumi up` restarts Ray, unless ray.liveMounts is on.");
  if (result.failures.length > 0) {
    const lines = result.failures.map(({ worker, message }) => `\n  ${worker}: ${message}`);
    throw new Error(
      `These workers did not get all files. Run \`muster sync\` again, or see \`muster status\`.${lines.join("")}`,
    );
  }
}

async function pull(path: string, folder: string, flags: SyncFlags): Promise<void> {
  const { headOn, withShell } = await import("./ssh/head.js");
  const { withProgress } = await import("./progress.js");
  const { pullPath } = await import("../components/remote/files.js");
  await withShell(flags, flags.node, (route) =>
    withProgress(async (progress) => {
      progress(`Copying ${path} from ${flags.node ?? "the head"}`);
      await pullPath(route, await headOn(route).container(), path, folder);
    }),
  );
  console.log(flags.json ? asJson({ path, folder }) : `Copied ${path} into ${folder}.`);
}
