import type { Command } from "commander";
import type { Job } from "../components/remote";
import { asJson } from "./output";
import { type JobFlags, withJobFlags } from "./ssh/flags";
import { formatTable } from "./table";

interface JobsFlags extends JobFlags {
  stop?: string;
}

function formatJobs(jobs: Job[]): string {
  return formatTable(
    ["ID", "STATE", "EXIT", "STARTED", "COMMAND"],
    jobs.map(({ id, state, exitCode, startedAt, command }) => {
      return [id, state, exitCode, startedAt?.replace(/\.\d+/, ""), command.replace(/[\s\p{Cc}]+/gu, " ")];
    }),
  );
}

export function addJobsCommand(program: Command): void {
  withJobFlags(program.command("jobs"))
    .description("List the jobs that were submitted to Ray, or stop one.")
    .option("--stop <id>", "stop this job, and wait until it has ended")
    .addHelpText("after", "\nExamples:\n  muster jobs\n  muster jobs --stop raysubmit_7Fq2LbVx9TzKw4Hd")
    .action(run);
}

async function run({ stop, ...flags }: JobsFlags): Promise<void> {
  const { withHead } = await import("./ssh/head.js");
  const { withProgress } = await import("./progress.js");
  const found = await withHead(flags, ({ jobs }) =>
    withProgress(async (progress) => {
      if (stop === undefined) return jobs.list();
      progress(`Stopping ${stop}`);
      return [await jobs.stop(stop)];
    }),
  );
  console.log(flags.json ? asJson(found) : formatJobs(found));
}
