// Mounted files up to the running nodes, and any path down from one.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { text } from "node:stream/consumers";
import { approximateSize, archive } from "../boot/archive";
import { gatherMounts } from "../boot/mounts";
import { OperationRefused } from "../cloud/operations";
import type { MountSettings } from "../spec/mounted-files";
import { AS_ROOT, scriptWords } from "./scripts";
import { failureOf, type Progress, runOnNode } from "./ssh";
import type { SshRoute } from "./ssh-arguments";

export interface Container {
  /** `docker` or `podman`. */
  engine: string;
  name: string;
}

export interface SyncResult {
  /** The mounts' paths on the nodes. */
  paths: string[];
  files: number;
  /** The addresses of the workers that have the files, as the head has. */
  workers: string[];
  failures: { worker: string; message: string }[];
}

/** tar's status for a file that changed while it was read, as a running job's files do. */
const FILE_CHANGED = 1;

export async function pushMounts(head: SshRoute, settings: MountSettings, progress?: Progress): Promise<SyncResult> {
  progress?.("Reading the mounted files");
  const { list, entries, hash } = gatherMounts(settings);
  if (list.length === 0) throw new OperationRefused("The cluster mounts no files. Name them in ray.fileMounts.");
  const paths = list.map(({ target }) => target);
  const files = entries.filter(({ kind }) => kind !== "folder").length;
  function* input(): Generator<Buffer> {
    progress?.(`Sending ${Math.ceil(approximateSize(entries) / 1024)} KiB to the head`);
    yield* archive(entries);
    progress?.("Handing the files to the workers");
  }

  const words = [...AS_ROOT, ...scriptWords("sync.sh", hash, ...paths, ...list.map(({ kind }) => kind))];
  const result = await runOnNode(head, words, { input: input(), compress: true });
  if (result.status !== 0) throw failureOf(result);
  const workers = Array.from(result.stdout.matchAll(/^synced (\S+)$/gm), ([, worker = ""]) => worker);
  const failed = result.stdout.matchAll(/^failed (\S+) (.*)/gm);
  const failures = Array.from(failed, ([, worker = "", message = ""]) => ({ worker, message }));
  return { paths, files, workers: workers.sort(), failures };
}

export async function pullPath(
  node: SshRoute,
  container: Container | undefined,
  remotePath: string,
  folder: string,
): Promise<void> {
  const enter = container ? [container.engine, "exec", container.name] : [];
  fs.mkdirSync(folder, { recursive: true });
  // Unlike npm's `tar`, the program keeps links as they are. It writes nothing outside of the folder.
  const tar = spawn("tar", ["-xof", "-"], { cwd: folder, stdio: ["pipe", "ignore", "pipe"] });
  const packing = runOnNode(node, [...enter, ...scriptWords("pack.sh", remotePath)], {
    output: tar.stdin,
    compress: true,
  })
    .catch((error: NodeJS.ErrnoException) => {
      // tar may end before the archive's padding does, and its status tells whether it has had all.
      if (!["EPIPE", "ERR_STREAM_PREMATURE_CLOSE"].includes(error.code ?? "")) throw error;
    })
    .finally(() => tar.stdin.on("error", () => {}).end());
  const [packed, [status], complaint] = await Promise.all([packing, once(tar, "close"), text(tar.stderr)]);
  const hasChanged = packed?.status === FILE_CHANGED && packed.stderr.startsWith("tar: ");
  if (packed && packed.status !== 0 && !hasChanged) throw failureOf(packed);
  if (status !== 0) throw new Error(`The files could not be written to ${folder}: ${complaint.trim()}`);
}
