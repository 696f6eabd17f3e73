import { messageOf } from "../../components/cloud/errors";
import { namesOf } from "../../components/cloud/wording";
import { type Progress, type RayJob, readJobs, type StopPlan } from "../../components/operations";
import { headOf } from "../../components/operations/power-state";
import { costAfterStop } from "../cost/running";
import { asJson, askForYes } from "../output";
import { withProgress } from "../progress";
import { withHead } from "../ssh/head";
import type { StopFlags } from "../stop";
import { openForPower, type PoweredCluster, rethrowAsJson } from "./power";
import { formatStop, type StopReport } from "./stop-report";

const QUICKLY = { connectSeconds: 10 };

async function whyBusy(
  { cluster, stack }: PoweredCluster,
  flags: StopFlags,
  minutes: number,
): Promise<string | undefined> {
  try {
    if (!stack.runsRay) throw new Error("It runs no Ray to ask.");
    return await withHead(flags, (head) => cluster.whyBusy(head, minutes));
  } catch (error) {
    throw new Error(`Nothing was stopped, since Muster cannot tell whether the cluster is idle. ${messageOf(error)}`);
  }
}

/** Null where Ray cannot be asked. The stop goes on all the same, or the cluster would go on billing. */
async function jobsThatEnd({ stack }: PoweredCluster, plan: StopPlan, flags: StopFlags): Promise<RayJob[] | null> {
  if (!stack.runsRay || flags.ifIdle !== undefined || headOf(plan.stops)?.state !== "running") return [];
  return withHead({ ...flags, ...QUICKLY }, (head) => readJobs(head).catch(() => null)).catch(() => null);
}

export function reportOf(
  { stops, deletes, leaves, stopped }: StopPlan,
  spec: PoweredCluster["spec"],
  jobs: RayJob[] | null,
  dryRun: boolean,
): StopReport {
  const kept = [...stops, ...stopped];
  return {
    ok: true,
    dryRun,
    stops: namesOf(stops),
    deletes: namesOf(deletes),
    alreadyStopped: namesOf(stopped),
    leaves: leaves.map(({ node, ...why }) => ({ name: node.name, ...why })),
    jobs,
    erasesLocalDisks: namesOf(stops.filter(({ hasLocalDisks }) => hasLocalDisks)),
    stopsContainers: spec?.ray?.docker ? namesOf(stops) : [],
    goesOnBilling: { disksOf: namesOf(kept), addressesOf: namesOf(kept.filter(({ publicIp }) => publicIp)) },
  };
}

async function stop(flags: StopFlags, progress: Progress): Promise<void> {
  const print = (json: object, text: string): void => console.log(flags.json ? asJson(json) : text);
  const powered = await openForPower(flags, progress);
  const plan = await powered.cluster.planStop();
  const hasWork = plan.stops.length + plan.deletes.length > 0;
  const busy = hasWork && flags.ifIdle !== undefined ? await whyBusy(powered, flags, flags.ifIdle) : undefined;
  if (busy) return print({ ok: true, dryRun: !flags.yes, busy, stops: [], deletes: [] }, `Not stopped: ${busy}.`);

  const jobs = await jobsThatEnd(powered, plan, flags);
  const done = flags.yes && hasWork ? await powered.cluster.stop() : plan;
  const report = { ...reportOf(done, powered.spec, jobs, !flags.yes), cost: await costAfterStop(powered.stack, done) };
  print(report, formatStop(report));
  if (!flags.yes) askForYes();
}

export function runStop(flags: StopFlags): Promise<void> {
  return withProgress((progress) => stop(flags, progress)).catch((error: unknown) => rethrowAsJson(error, flags));
}
