import type { Command } from "commander";
import { asJson } from "./output";
import { type JobFlags, withJobFlags } from "./ssh/flags";

interface SubmitFlags extends JobFlags {
  workingDir?: string;
  wait: boolean;
}

const HELP = `
Each word reaches the program as it is: for shell text, run bash -c. The exit status is the job's, or 1 where it has
none. Ctrl-C stops following, and the job goes on. With --json the job's log goes to standard error.

Examples:
  muster submit --working-dir . -- python train.py --epochs 3
  muster submit --no-wait -- bash -c 'cd ~/project && python sweep.py'`;

export function addSubmitCommand(program: Command): void {
  withJobFlags(program.command("submit"))
    .description("Run a command as a Ray job, show its log, and exit with its result.")
    .usage("[options] -- command...")
    .argument("<command...>", "the program and its arguments")
    .option("--working-dir <folder>", "send this folder along, and run the job in it")
    .option("--no-wait", "print the job's id, and leave it to run")
    .passThroughOptions()
    .addHelpText("after", HELP)
    .action(run);
}

async function run(command: string[], flags: SubmitFlags): Promise<void> {
  const { withHead } = await import("./ssh/head.js");
  const { withProgress } = await import("./progress.js");
  const { followJob, howToGoOn } = await import("./jobs/follow.js");
  await withHead(flags, async ({ jobs }) => {
    const id = await withProgress((progress) => jobs.submit({ command, workingDir: flags.workingDir }, progress));
    console.error(`Submitted ${id}.`);
    if (flags.wait) return followJob(jobs, id, flags);
    console.error(howToGoOn(id, flags));
    console.log(flags.json ? asJson(await jobs.get(id)) : id);
  });
}
