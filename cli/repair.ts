import type { Command } from "commander";
import { YES_OPTION } from "./operations/flags";
import { asJson } from "./output";
import { STACK_OPTION, type StackOptions } from "./stack";

interface RepairFlags extends StackOptions {
  json?: boolean;
  yes?: boolean;
}

export function addRepairCommand(program: Command): void {
  program
    .command("repair")
    .description("List what a lost or killed run left between the cloud and the state; mend it with --yes.")
    .option("--json", "print one JSON object")
    .option(...YES_OPTION)
    .option(...STACK_OPTION)
    .addHelpText("after", "\nExamples:\n  muster repair\n  muster repair --stack prod --yes --json")
    .action(async (flags: RepairFlags) => {
      const [{ repairStack }, { formatRepair }] = await Promise.all([
        import("./repair/repair-stack.js"),
        import("./repair/report.js"),
      ]);
      const report = await repairStack(flags, flags.yes === true).catch((error: Error) => {
        const failure = { ok: false, dryRun: !flags.yes, items: [], pendingOperations: [], error: error.message };
        if (flags.json) console.log(asJson(failure));
        throw error;
      });
      console.log(flags.json ? asJson(report) : formatRepair(report));
      if (!report.ok) process.exitCode = 1;
    });
}
