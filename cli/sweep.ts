import type { Command } from "commander";
import { asJson } from "./output";
import { STACK_OPTION, type StackOptions } from "./stack";

interface SweepFlags extends StackOptions {
  json?: boolean;
  yes?: boolean;
}

export function addSweepCommand(program: Command): void {
  program
    .command("sweep")
    .description("List the cluster's orphans with the reason to delete or spare each; delete them with --yes.")
    .option("--json", "print one JSON object")
    .option("-y, --yes", "delete what is due")
    .option(...STACK_OPTION)
    .addHelpText("after", "\nExamples:\n  muster sweep\n  muster sweep --stack prod --yes --json")
    .action(async (flags: SweepFlags) => {
      const { sweepStack } = await import("./sweep-stack.js");
      const { formatSweep } = await import("./sweep/report.js");
      const report = await sweepStack(flags, flags.yes === true).catch((error: Error) => {
        const failure = { ok: false, dryRun: !flags.yes, things: [], error: error.message };
        if (flags.json) console.log(asJson(failure));
        throw error;
      });
      console.log(flags.json ? asJson(report) : formatSweep(report));
      if (!report.ok) process.exitCode = 1;
    });
}
