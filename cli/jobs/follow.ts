import { once } from "node:events";
import { quote } from "../../components/boot/shell";
import { OperationRefused } from "../../components/cloud/operations";
import type { Job, RayJobs } from "../../components/remote";
import { asJson } from "../output";
import { withProgress } from "../progress";
import { type JobFlags, sameHeadFlags } from "../ssh/flags";

export function howToGoOn(id: string, flags: JobFlags): string {
  return [
    `To follow it:  muster logs --follow --job ${quote(id)}${sameHeadFlags(flags)}`,
    `To stop it:    muster jobs --stop ${quote(id)}${sameHeadFlags(flags)}`,
  ].join("\n");
}

function outcomeOf({ id, state, exitCode, message = "" }: Job): string {
  if (state !== "failed") return `The job ${id} ${state === "stopped" ? "was stopped" : state}.`;
  // After a status, Ray's message only repeats the end of the log.
  return exitCode ? `The job ${id} failed with exit status ${exitCode}.` : `The job ${id} failed: ${message.trim()}`;
}

/** Shows a job's log to its end, and exits with the job's status. */
export async function followJob(jobs: RayJobs, id: string, flags: JobFlags): Promise<void> {
  const sayItGoesOn = (): void =>
    console.error(`\nStopped following, which does not stop the job.\n${howToGoOn(id, flags)}`);
  process.once("exit", sayItGoesOn);
  const output = flags.json ? process.stderr : process.stdout;
  const write = (text: string): unknown => output.write(text) || once(output, "drain");
  const job = await withProgress((progress) => jobs.follow(id, write, progress)).catch((error: unknown) => {
    // Ray has no such job, so there is none to follow or to stop.
    if (error instanceof OperationRefused) process.off("exit", sayItGoesOn);
    throw error;
  });
  process.off("exit", sayItGoesOn);

  console.error(outcomeOf(job));
  if (flags.json) console.log(asJson(job));
  process.exitCode = job.state === "succeeded" ? 0 : job.exitCode || 1;
}
