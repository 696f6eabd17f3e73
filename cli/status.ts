import { type Command, Option } from "commander";
import { type OperationFlags, withOperationFlags } from "./operations/flags";
import { formatPrometheus } from "./operations/prometheus";
import { asJson } from "./output";

interface StatusFlags extends OperationFlags {
  prometheus?: boolean;
}

export function addStatusCommand(program: Command): void {
  withOperationFlags(program.command("status"))
    .description("Show the last deployment's result, wanted against actual nodes, what Ray says, and what to do.")
    .addOption(new Option("--prometheus", "print metrics in Prometheus' text format").conflicts("json"))
    .addHelpText("after", "\nExamples:\n  muster status\n  muster status --prometheus > muster.prom")
    .action(async (flags: StatusFlags) => {
      const { formatStatus, readStatus } = await import("./operations/status-report.js");
      const report = await readStatus(flags);
      if (flags.json) console.log(asJson(report));
      else console.log(flags.prometheus ? formatPrometheus(report) : formatStatus(report));
    });
}
