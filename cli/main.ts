#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { WRONG_USAGE } from "./output";
import { addSweepCommand } from "./sweep";
import { addCheckCommand } from "./check";
import { addCostCommand } from "./cost";
import { addInitCommand } from "./init";
import { addNodesCommand } from "./nodes";
import { addRemoveCommand } from "./remove";
import { addRepairCommand } from "./repair";
import { addScaleCommand } from "./scale";
import { addStartCommand } from "./start";
import { addStopCommand } from "./stop";
import { addStatusCommand } from "./status";
import { addSandboxCommand } from "./sandbox";
import { addSshCommand } from "./ssh";
import { addJobsCommand } from "./jobs";
import { addLogsCommand } from "./logs";
import { addSubmitCommand } from "./submit";
import { addSyncCommand } from "./sync";
import { addTunnelCommand } from "./tunnel";
import { addSummaryCommand } from "./summary";

const program = new Command("muster")
  .description("Compute clusters on Azure and GCP, from a Ray cluster file or a Muster spec.")
  .enablePositionalOptions()
  .showHelpAfterError("Run with --help to see the usage.")
  .exitOverride();

addSweepCommand(program);
addRepairCommand(program);
addInitCommand(program);
addCheckCommand(program);
addCostCommand(program);
addSandboxCommand(program);
addNodesCommand(program);
addScaleCommand(program);
addRemoveCommand(program);
addStatusCommand(program);
addStopCommand(program);
addStartCommand(program);
addSubmitCommand(program);
addJobsCommand(program);
addSyncCommand(program);
addLogsCommand(program);
addSshCommand(program);
addTunnelCommand(program);
addSummaryCommand(program);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
    return;
  }
  console.error(`muster: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
});
