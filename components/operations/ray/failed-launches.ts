// Why Ray's autoscaler could not launch workers. Only its log has the cloud's error: its API says just that it failed.
import { classifyCloudError, type Problem } from "../../cloud/error-classes";
import type { ClusterHead } from "../../remote";
import { fieldIn, runScript } from "./head-script";

export interface FailedLaunch extends Problem {
  /** Ray's name for the pool. */
  nodeType: string;
  minutesAgo: number;
}

const LOOK_BACK_MINUTES = 60;
const LONGEST_MESSAGE = 400;

// The log lies where the autoscaler runs, which may be a container.
const SCRIPT = `
echo "now: $(date '+%F %T')"
pid=$(autoscaler_process) || exit 0
tail -c 20M "/proc/$pid/root$(option_of "$pid" logs-dir)/monitor.log" |
  grep -aE -A 80 '(Failed to launch|Launched) [0-9{}]+ node' | tail -n 4000`;

const RECORD_START = /^(?=\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,)/m;
/** Ray's autoscaler v2 follows the type with a colon, and v1 with a full stop. V2 repeats a failure with its request's id. */
const LAUNCH =
  /(Failed to launch|Launched) \S+ node(?:s|\(s\)) of type (?![^:\n]* with request id )(.+?)[:.](?:\s|$)([^]*)/;

const timeOf = (text: string): number => Date.parse(`${text.slice(0, 19).replace(" ", "T")}Z`);

/** For each node type, the last launch of the past hour, if it failed. */
export function failedLaunchesIn(output: string): FailedLaunch[] {
  const now = timeOf(fieldIn(output, "now") ?? "");
  const records = output.split(RECORD_START);
  const last = new Map<string, FailedLaunch>();
  for (const [index, record] of records.entries()) {
    const [, outcome, nodeType, said = ""] = LAUNCH.exec(record) ?? [];
    if (nodeType === undefined) continue;
    // Autoscaler v1 logs an unexpected error by itself, as a traceback whose last unindented lines name it.
    const cause = said.trim() || (/Traceback[^]*\n {2}.*\n([^]*)/.exec(records[index + 1] ?? "")?.[1] ?? "");
    const problem = classifyCloudError(cause.replace(/\s+/g, " ").trim());
    last.delete(nodeType);
    if (outcome === "Launched") continue;
    last.set(nodeType, {
      nodeType,
      minutesAgo: Math.floor((now - timeOf(record)) / 60_000),
      class: problem.class,
      message: problem.message.slice(0, LONGEST_MESSAGE),
      remedy: problem.class === "other" ? "See `muster logs --autoscaler`." : problem.remedy,
    });
  }
  return [...last.values()].filter(({ minutesAgo }) => minutesAgo < LOOK_BACK_MINUTES);
}

export async function readFailedLaunches(head: ClusterHead): Promise<FailedLaunch[]> {
  return failedLaunchesIn(await runScript(head, SCRIPT));
}
