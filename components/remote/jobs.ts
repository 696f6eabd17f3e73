// Ray's jobs API, which is the same in all the releases that Muster supports.
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../boot/digest";
import { quote } from "../boot/shell";
import { OperationRefused } from "../cloud/operations";
import { isBefore } from "../spec/ray-release";
import { DashboardError, type RayDashboard } from "./dashboard";
import { NodeUnreachable, type Progress } from "./ssh";

export type JobState = "pending" | "running" | "succeeded" | "failed" | "stopped";

export interface Job {
  id: string;
  command: string;
  state: JobState;
  /** Ray's own account of the state. */
  message?: string;
  /** As a shell would give it. Absent unless the command ran to its end. */
  exitCode?: number;
  startedAt?: string;
  endedAt?: string;
}

export interface JobRequest {
  /** The program and its arguments. No shell interprets them. */
  command: string[];
  /** A local folder that becomes the job's working folder on each node. */
  workingDir?: string;
  /** More of Ray's runtime environment, such as `pip` or `env_vars`. */
  runtimeEnv?: Record<string, unknown>;
}

interface JobDetails {
  submission_id: string | null;
  entrypoint: string;
  status: string;
  message: string | null;
  driver_exit_code: number | null;
  start_time: number | null;
  end_time: number | null;
}

const POLL_MS = 1000;
const RECONNECTIONS = 5;
/** An earlier Ray may end the stream of a log before the job's last lines. */
const WHOLE_STREAM_SINCE = "2.54";

export const hasEnded = ({ state }: Job): boolean => state !== "pending" && state !== "running";

function jobOf(details: JobDetails): Job {
  const { submission_id: id, entrypoint, status, message, driver_exit_code: code } = details;
  const timeOf = (time: number | null): string | undefined => (time ? new Date(time).toISOString() : undefined);
  return {
    id: id ?? "",
    command: entrypoint,
    state: status.toLowerCase() as JobState,
    message: message ?? undefined,
    // Python gives a signal as a negative number.
    exitCode: code !== null && code < 0 ? 128 - code : (code ?? undefined),
    startedAt: timeOf(details.start_time),
    endedAt: timeOf(details.end_time),
  };
}

const pathOf = (id: string): string => `/api/jobs/${encodeURIComponent(id)}`;
const isMissing = (error: unknown): boolean => error instanceof DashboardError && error.status === 404;

/** Jobs need nothing of the head but its dashboard's port. */
export class RayJobs {
  constructor(private readonly dashboard: RayDashboard) {}

  /** Gives the job's id, as soon as Ray has taken it. */
  async submit({ command, workingDir, runtimeEnv }: JobRequest, progress?: Progress): Promise<string> {
    if (!command[0]) throw new OperationRefused("A job needs a command.");
    const uploaded = workingDir !== undefined && { working_dir: await this.upload(workingDir, progress) };
    progress?.("Submitting the job");
    const body = { entrypoint: command.map(quote).join(" "), runtime_env: { ...runtimeEnv, ...uploaded } };
    return (await this.dashboard.request<{ submission_id: string }>("POST", "/api/jobs/", { body })).submission_id;
  }

  /** The submitted jobs that Ray has had since it last started, the oldest first. */
  async list(): Promise<Job[]> {
    const all = await this.dashboard.get<JobDetails[]>("/api/jobs/");
    const submitted = all.filter(({ submission_id }) => submission_id);
    return submitted.sort((a, b) => Number(a.start_time) - Number(b.start_time)).map(jobOf);
  }

  async get(id: string): Promise<Job> {
    const details = await this.dashboard.get<JobDetails>(pathOf(id)).catch((error: unknown) => {
      if (!isMissing(error)) throw error;
    });
    if (details?.submission_id) return jobOf(details);
    throw new OperationRefused(
      `Ray has no submitted job "${id}". It forgets all when it restarts. See \`muster jobs\`.`,
    );
  }

  /** Waits until the job has ended. */
  async stop(id: string): Promise<Job> {
    await this.get(id);
    await this.dashboard.request("POST", `${pathOf(id)}/stop`);
    return this.waitUntil(id, hasEnded);
  }

  /** The log so far. */
  async log(id: string): Promise<string> {
    await this.get(id);
    return (await this.dashboard.get<{ logs: string }>(`${pathOf(id)}/logs`)).logs;
  }

  /** Hands over the whole log as it grows, and gives the job once it has ended. A lost connection is made anew. */
  async follow(id: string, write: (text: string) => unknown, progress?: Progress): Promise<Job> {
    let written = 0;
    const writeNew = async (text: string, position: number): Promise<void> => {
      if (position + text.length <= written) return;
      await write(text.slice(written - position));
      written = position + text.length;
    };
    progress?.("Waiting for Ray to start the job");
    await this.waitUntil(id, ({ state }) => state !== "pending");
    progress?.(undefined);

    for (let failures = 0; ; await sleep(POLL_MS * 2 ** failures)) {
      try {
        // Each stream starts from the log's first line.
        let position = 0;
        for await (const text of this.dashboard.stream(`${pathOf(id)}/logs/tail`)) {
          await writeNew(text, position);
          position += text.length;
          failures = 0;
        }
        const job = await this.get(id);
        if (!hasEnded(job)) {
          progress?.("Ray has broken off the log, as it does at bytes that are not UTF-8. Waiting for the job's end");
          const ended = await this.waitUntil(id, hasEnded);
          await this.log(id).then(
            (all) => writeNew(all, 0),
            () => {},
          );
          return ended;
        }
        const { ray_version } = await this.dashboard.get<{ ray_version: string }>("/api/version");
        if (isBefore(ray_version, WHOLE_STREAM_SINCE)) await writeNew(await this.log(id), 0);
        return job;
      } catch (error) {
        const isLoss = error instanceof NodeUnreachable || (error instanceof DashboardError && !error.status);
        if (!isLoss || ++failures > RECONNECTIONS) throw error;
        progress?.("The connection was lost. Connecting again");
        progress?.(undefined);
      }
    }
  }

  private async waitUntil(id: string, isReached: (job: Job) => boolean): Promise<Job> {
    for (; ; await sleep(POLL_MS)) {
      const job = await this.get(id);
      if (isReached(job)) return job;
    }
  }

  private async upload(folder: string, progress?: Progress): Promise<string> {
    progress?.(`Packing ${folder}`);
    const body = await (await import("./working-dir.js")).packWorkingDir(folder);
    const name = `_ray_pkg_${sha256([body]).slice(0, 32)}.zip`;
    // This request also keeps Ray from discarding the archive before the job starts.
    await this.dashboard.get(`/api/packages/gcs/${name}`).catch((error: unknown) => {
      if (!isMissing(error)) throw error;
      progress?.(`Uploading ${Math.ceil(body.length / 1024)} KiB`);
      return this.dashboard.request("PUT", `/api/packages/gcs/${name}`, { body });
    });
    return `gcs://${name}`;
  }
}
