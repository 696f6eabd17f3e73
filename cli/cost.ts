import type { Command } from "commander";
import type { CostFlags } from "./cost/subject";
import { asJson } from "./output";
import { FILE_HELP, setOption } from "./spec-flags";
import { STACK_OPTION } from "./stack";

const EXAMPLES = `
With no FILE it prices the stack as its config states it, with any --set laid over that.

Examples:
  muster cost cluster.yaml
  muster cost --stack prod --set pools.gpu.max=8
  muster cost cluster.yaml --json`;

export function addCostCommand(program: Command): void {
  program
    .command("cost")
    .description("Price a cluster file or a stack at the cloud's list prices: at count, at max and stopped.")
    .argument("[FILE]", FILE_HELP)
    .addOption(setOption())
    .option(...STACK_OPTION)
    .option("--json", "print {currency, perHour, items, unpriced}")
    .addHelpText("after", EXAMPLES)
    .action(async (file: string | undefined, flags: CostFlags, command: Command) => {
      const { SettingError } = await import("../components/spec/index.js");
      const { readSubject } = await import("./cost/subject.js");
      const { costJson, costText, priceSubject } = await import("./cost/report.js");
      const subject = await readSubject(file, flags).catch((error: unknown) => {
        if (error instanceof SettingError) command.error(error.message);
        throw error;
      });
      const priced = await priceSubject(subject, !flags.json);
      console.log(flags.json ? asJson(costJson(priced)) : costText(priced));
    });
}
