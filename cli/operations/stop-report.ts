import { nameSome, plural } from "../../components/cloud/wording";
import type { RayJob } from "../../components/operations";
import { formatRunningCost, type RunningCost } from "../cost/running";

/** What `muster stop --json` prints. Machines go by their names. */
export interface StopReport {
  ok: true;
  dryRun: boolean;
  stops: string[];
  deletes: string[];
  alreadyStopped: string[];
  leaves: { name: string; reason: string; remedy: string }[];
  /** Null where Ray could not be asked. */
  jobs: RayJob[] | null;
  erasesLocalDisks: string[];
  /** With `ray.docker`, the machines whose containers stop with them. */
  stopsContainers: string[];
  goesOnBilling: { disksOf: string[]; addressesOf: string[] };
  /** What it costs once it is stopped. Absent where prices are off. */
  cost?: RunningCost;
}

const LONGEST_ENTRYPOINT = 100;

const counted = ({ length }: unknown[], noun: string): string => plural(length, noun);

/** Whoever submits a job writes its entrypoint, so control characters in it must not reach the terminal. */
const formatJob = ({ id, entrypoint }: RayJob): string =>
  `  ${`${id}  ${entrypoint.slice(0, LONGEST_ENTRYPOINT)}`.replace(/\p{Cc}/gu, " ")}`;

export function formatStop(report: StopReport): string {
  const { dryRun, stops, deletes, leaves, jobs, erasesLocalDisks, stopsContainers, goesOnBilling } = report;
  const [stopped, deleted, ended, erased] = dryRun
    ? ["Would stop", "Would delete", "Would end", "Would erase"]
    : ["Stopped", "Deleted", "Ended", "Erased"];
  const { disksOf, addressesOf } = goesOnBilling;
  const addresses = addressesOf.length > 0 ? `, the static public addresses among ${nameSome(addressesOf)}` : "";
  return [
    stops.length + deletes.length === 0 && "No machine is left to stop.",
    stops.length > 0 && `${stopped} ${counted(stops, "machine")}: ${nameSome(stops)}.`,
    deletes.length > 0 &&
      `${deleted} ${counted(deletes, "worker")} that Ray launched, with all their disks: ${nameSome(deletes)}.`,
    jobs === null && "Ray could not be asked for its jobs. A stop ends any that run.",
    jobs?.length && [`${ended} ${counted(jobs, "job")}:`, ...jobs.map(formatJob)].join("\n"),
    erasesLocalDisks.length > 0 && `${erased} the temporary or local disks of ${nameSome(erasesLocalDisks)}.`,
    stopsContainers.length > 0 &&
      `The containers of ${nameSome(stopsContainers)} keep their files, ` +
        "unless they run with --rm, as those that Muster's first release made do." +
        (dryRun ? " `muster sync --down` copies a path, such as '~/ray_results'." : ""),
    ...leaves.map(({ name, reason, remedy }) => `${name} goes on billing, since ${reason}. ${remedy}`),
    disksOf.length > 0 &&
      `These go on billing: the disks of ${counted(disksOf, "machine")}${addresses}, ` +
        "and any NAT gateway, shared storage, reservation or dedicated host.",
    report.cost && formatRunningCost("Cost while stopped", report.cost),
    !dryRun && disksOf.length > 0 && "`muster start` brings the cluster back.",
  ]
    .filter(Boolean)
    .join("\n");
}
