// Times previews with 200 ms added to each cloud call against the same with none, in round trips. Arguments choose
// other examples, such as `gcp-training`. Exits 1 if a target is missed.
import { roundTripsIn } from "../test/support/round-trips";
import { Sandbox } from "../test/support/sandbox";
import { median, timePulumi } from "./measure";

const EXAMPLES = ["azure-ray", "gcp-ray"];
const ROUND_TRIP_SECONDS = 0.2;
const PAIRS = 3;
const MOST = 6;

/** Each call of the sandbox starts with no cached prices. */
async function preview(sandbox: Sandbox, delay: number): Promise<number> {
  sandbox.editCloud((cloud) => (cloud.delays = [{ seconds: delay }]));
  const { seconds, stdout } = await timePulumi(sandbox, "preview");
  sandbox.editCloud((cloud) => delete cloud.delays);
  if (!stdout.includes("Cost: $")) throw new Error(`The preview found no prices:\n${stdout}`);
  return seconds;
}

async function judge(measure: string, sandbox: Sandbox): Promise<void> {
  const [added, counted]: [number[], number[]] = [[], []];
  for (let pair = 0; pair < PAIRS; pair++) {
    const plain = await preview(sandbox, 0);
    sandbox.takeRequests();
    added.push((await preview(sandbox, ROUND_TRIP_SECONDS)) - plain);
    counted.push(roundTripsIn(sandbox.takeRequests()));
  }
  const trips = median(added) / ROUND_TRIP_SECONDS;
  const figure = `${median(added).toFixed(2)} s more = ${trips.toFixed(1)} (${median(counted)} in the log)`;
  // Noise can make the time look good, but not the log.
  const verdict = Math.max(trips, median(counted)) <= MOST ? "met" : "MISSED";
  console.log(`${measure.padEnd(30)} ${figure.padEnd(36)} at most ${MOST} ${verdict}`);
  if (verdict !== "met") process.exitCode = 1;
}

async function main(asked: string[]): Promise<void> {
  for (const example of asked.length > 0 ? asked : EXAMPLES) {
    const sandbox = new Sandbox({ file: `examples/${example}.yaml` });
    try {
      await judge(`${example}, first preview`, sandbox);
      await sandbox.up();
      await judge(`${example}, standing`, sandbox);
    } finally {
      sandbox.remove();
    }
  }
}

void main(process.argv.slice(2));
