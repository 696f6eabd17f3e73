import type { Command } from "commander";
import { type ChangeFlags, withOperationFlags, YES_OPTION } from "./operations/flags";
import { wholeNumber } from "./whole-number";

export interface StopFlags extends ChangeFlags {
  ifIdle?: number;
}

const HELP = `
With --if-idle, a busy cluster is left alone and the exit code is 0. It is 1 where Muster cannot tell.

Examples:
  muster stop
  muster stop --if-idle 60 --yes`;

export function addStopCommand(program: Command): void {
  withOperationFlags(program.command("stop"))
    .description("End the billing of all machines: stop the head and the fixed workers, and delete Ray's workers.")
    .option("--if-idle <minutes>", "only if Ray has had no job for that long, and nobody is logged in", wholeNumber)
    .option(...YES_OPTION)
    .addHelpText("after", HELP)
    .action(async (flags: StopFlags) => (await import("./operations/stop.js")).runStop(flags));
}
