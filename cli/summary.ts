import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { type Command, InvalidArgumentError } from "commander";
import { decodeText } from "../components/spec/text";
import { COMMENT_BYTES, FEWEST_BYTES, GATES } from "./summary/gates";
import type { SummaryOptions } from "./summary/summarise";

type Gates = Pick<SummaryOptions, "failOn" | "mostCostRise">;

interface SummaryFlags {
  failOn?: Gates;
  maxBytes: number;
  policyConfig?: string;
}

const GATE_NAMES = [...GATES, "cost=DOLLARS"].join(", ");

function parseGates(value: string, earlier: Gates = {}): Gates {
  return value.split(",").reduce<Gates>((gates, text) => {
    const gate = GATES.find((each) => each === text.trim());
    if (gate) return { ...gates, failOn: [...(gates.failOn ?? []), gate] };
    const [, amount] = /^cost=\$?(\d+(?:\.\d+)?)$/.exec(text.trim()) ?? [];
    if (amount) return { ...gates, mostCostRise: Math.min(Number(amount), gates.mostCostRise ?? Infinity) };
    throw new InvalidArgumentError(`Use one or more of ${GATE_NAMES}. Write dollars a month as in cost=1500.`);
  }, earlier);
}

function parseBytes(value: string): number {
  if (/^\d+$/.test(value) && Number(value) >= FEWEST_BYTES) return Number(value);
  throw new InvalidArgumentError(`Use a whole number from ${FEWEST_BYTES} up.`);
}

async function read(file: string): Promise<string> {
  try {
    return decodeText(await readFile(file));
  } catch (error) {
    throw new Error(`Cannot read ${file}: ${(error as Error).message}`);
  }
}

const EXAMPLES = `
Examples:
  pulumi preview --json | muster summary
  export PULUMI_ENABLE_STREAMING_JSON_PREVIEW=true
  pulumi preview --json --policy-pack node_modules/pulumi-muster/dist/policy > preview.json
  muster summary preview.json --fail-on replace,cost=1500`;

export function addSummaryCommand(program: Command): void {
  program
    .command("summary")
    .description("Turn the output of `pulumi preview --json` into Markdown for a reviewer.")
    .argument("[file]", "the preview; without it, or with -, standard input")
    .option("--fail-on <changes>", `exit with 1 on any of these, by commas: ${GATE_NAMES}`, parseGates)
    .option("--max-bytes <n>", "shorten the lists until the summary fits", parseBytes, COMMENT_BYTES)
    .option("--policy-config <file>", "the pack's config, for a preview that holds no policy findings")
    .addHelpText("after", EXAMPLES)
    .action(async (file: string | undefined, flags: SummaryFlags, command: Command) => {
      if (file === undefined && process.stdin.isTTY) command.error("error: name a preview's file, or pipe one in");
      const { summarise } = await import("./summary/summarise.js");
      const input = file === undefined || file === "-" ? decodeText(await buffer(process.stdin)) : await read(file);
      const policyConfig = flags.policyConfig === undefined ? undefined : await read(flags.policyConfig);
      const { markdown, refusals } = summarise(input, { ...flags.failOn, maxBytes: flags.maxBytes, policyConfig });
      process.stdout.write(markdown);
      for (const refusal of refusals) console.error(`muster: ${refusal}`);
      if (refusals.length > 0) process.exitCode = 1;
    });
}
