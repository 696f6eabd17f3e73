// Whether anybody is using a cluster. Every time here is the head's, so a wrong clock on this machine stops nothing.
import { quote } from "../../boot/shell";
import type { ClusterNode } from "../../cloud/operations";
import { nameSome } from "../../cloud/wording";
import type { ClusterHead } from "../../remote";
import { fieldIn, runScript } from "./head-script";
import { readLoad } from "./status";

export interface RayJob {
  id: string;
  entrypoint: string;
}

export interface Activity {
  /** The submitted jobs and the drivers that have not ended. */
  jobs: RayJob[];
  /** SSH connections to the head: shells, tunnels, editors, and those that pass through it to a worker. */
  logins: number;
  /** Such as `2 GPU`. A deployment of Ray Serve, or a detached actor, holds resources with no job. */
  held: string[];
  /** Since the last job ended, or Ray started. */
  quietMinutes: number;
}

interface JobDetails {
  job_id?: string | null;
  submission_id?: string | null;
  status: string;
  entrypoint: string;
  /** In milliseconds. */
  end_time?: number | null;
}

const ENDED = ["STOPPED", "SUCCEEDED", "FAILED"];

// `who` misses a login with no terminal. In the kernel's table, port 22 is 0016 and an open connection is 01.
const CONNECTIONS = `cat /proc/net/tcp /proc/net/tcp6 2>/dev/null | awk '$2 ~ /:0016$/ && $4 == "01"' | wc -l`;

const SCRIPT = `
echo "connections: $(${CONNECTIONS})"
echo "age: $(ps -o etimes= -C gcs_server | sort -n | head -n 1)"
echo "now: $(date +%s)"`;

// The agent's send_keys runs any command on a worker, as the admin user.
const countOnWorkers = (addresses: string[]): string => `
for name in common plan keys; do source /var/lib/muster/agent/$name.sh || exit; done
for address in ${addresses.map(quote).join(" ")}; do
  (($(jobs -rp | wc -l) < 32)) || wait -n
  echo "$address: $(send_keys "$address" ${quote(CONNECTIONS)} | tail -n 1)" &
done
wait`;

function unended(jobs: JobDetails[]): RayJob[] {
  return jobs
    .filter(({ status }) => !ENDED.includes(status))
    .map((job) => ({ id: job.submission_id ?? job.job_id ?? "", entrypoint: job.entrypoint }));
}

export async function readJobs({ dashboard }: ClusterHead): Promise<RayJob[]> {
  return unended(await dashboard.get<JobDetails[]>("/api/jobs/"));
}

export async function readActivity(head: ClusterHead): Promise<Activity> {
  // Our own connection to the dashboard would count as a login. That leaves one: the script's.
  head.close();
  const output = await runScript(head, SCRIPT);
  const numberOf = (name: string, least: number): number => {
    const value = Number(fieldIn(output, name));
    if (value >= least) return value;
    throw new Error(name === "age" ? "Ray is not running on the head." : "The head's logins cannot be counted.");
  };
  const [logins, now] = [numberOf("connections", 1) - 1, numberOf("now", 0)];
  const started = now - numberOf("age", 0);
  const load = await readLoad(head);
  if (!load) throw new Error("Ray's autoscaler has not reported what is in use. See `muster logs --autoscaler`.");
  const jobs = await head.dashboard.get<JobDetails[]>("/api/jobs/");
  const lastBusy = jobs.reduce((latest, job) => Math.max(latest, (job.end_time ?? 0) / 1000), started);
  return {
    jobs: unended(jobs),
    logins,
    held: Object.entries(load.resources).flatMap(([name, { used }]) => (used > 0 ? `${used} ${name}` : [])),
    quietMinutes: Math.max(0, Math.floor((now - lastBusy) / 60)),
  };
}

/** Undefined where the cluster has been idle for that long. */
export function whyBusy({ jobs, logins, held, quietMinutes }: Activity, minutes: number): string | undefined {
  if (jobs.length > 0) return `${jobs.length} of Ray's jobs or drivers ${jobs.length === 1 ? "has" : "have"} not ended`;
  if (held.length > 0) return `Ray's actors or placement groups hold ${held.join(" and ")}`;
  if (logins > 0) return `${logins} SSH connection${logins === 1 ? " is" : "s are"} open to the head`;
  return quietMinutes < minutes ? `Ray has been idle for only ${quietMinutes} of ${minutes} minutes` : undefined;
}

/** A login to a worker's own address does not show on the head. It throws where a worker does not answer. */
export async function whyWorkersBusy(head: ClusterHead, nodes: ClusterNode[]): Promise<string | undefined> {
  const workers = nodes.flatMap(({ name, pool, state, privateIp }) =>
    pool !== null && state === "running" && privateIp ? { name, privateIp } : [],
  );
  if (workers.length === 0) return undefined;
  const output = await runScript(head, countOnWorkers(workers.map(({ privateIp }) => privateIp)));
  // One connection is the one that counts them.
  const counts = workers.map(({ name, privateIp }) => ({ name, logins: Number(fieldIn(output, privateIp)) - 1 }));
  const inUse = counts.flatMap(({ name, logins }) => (logins > 0 ? name : []));
  if (inUse.length > 0) return `an SSH connection is open to ${nameSome(inUse)}`;
  const silent = counts.flatMap(({ name, logins }) => (logins === 0 ? [] : name));
  if (silent.length === 0) return undefined;
  throw new Error(`The head cannot count the logins of ${nameSome(silent)}. See \`muster status\`.`);
}
