// Runs a program on a node, or connects to one of its ports, through this machine's ssh.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough, Duplex, Readable, type Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { quote } from "../boot/shell";
import { type SshRoute, withSshArguments } from "./ssh-arguments";

export interface RunOptions {
  input?: Iterable<Buffer | string> | AsyncIterable<Buffer>;
  /** Takes the output as it comes, in place of the result's `stdout`. It is left open. */
  output?: Writable;
  signal?: AbortSignal;
  compress?: boolean;
}

/** Called with each step of a long call, and with undefined when the wait is over. */
export type Progress = (doing: string | undefined) => void;

export interface RunResult {
  status: number;
  stdout: string;
  stderr: string;
}

/** The status with which ssh reports a failure of its own. */
export const SSH_FAILED = 255;

/** ssh could not log in, or lost the connection. */
export class NodeUnreachable extends Error {
  override readonly name = "NodeUnreachable";
  readonly reason: "no-answer" | "key-refused" | "host-key-changed" = "no-answer";

  /** @param said What ssh printed. */
  constructor(
    readonly host: string,
    said: string,
  ) {
    super(`SSH cannot reach ${host}: ${said.trim().split(/\r?\n/).slice(-2).join(" ") || "the connection closed"}`);
    if (said.includes("Permission denied (")) this.reason = "key-refused";
    if (said.includes("Host key verification failed")) this.reason = "host-key-changed";
  }
}

/** The login worked, and nothing listens on the port, or the key may not reach it. */
export class PortClosed extends Error {
  override readonly name = "PortClosed";
}

function ssh(route: SshRoute, flags: string[], command: string[], options: RunOptions): Promise<RunResult> {
  const { input = [], output, signal, compress } = options;
  return withSshArguments(route, async (login) => {
    const child = spawn("ssh", ["-T", ...(compress ? ["-C"] : []), ...flags, ...login, ...command], { signal });
    const stop = (): void => void child.kill();
    process.once("exit", stop);
    const source = Readable.from(input);
    // A program may end before it has read all, and its status then says why.
    source.pipe(child.stdin.on("error", () => source.destroy()));
    try {
      const [[status], stdout, stderr] = await Promise.all([
        Promise.race([once(child, "close"), new Promise<never>((_, reject) => source.on("error", reject))]),
        output ? pipeline(child.stdout, output, { end: false }) : text(child.stdout),
        text(child.stderr),
      ]);
      return { status: (status as number | null) ?? SSH_FAILED, stdout: stdout ?? "", stderr };
    } catch (error) {
      const { code, syscall } = error as NodeJS.ErrnoException;
      throw code === "ENOENT" && syscall === "spawn ssh" ? new Error("ssh is not on PATH. Install OpenSSH.") : error;
    } finally {
      process.off("exit", stop);
      stop();
    }
  });
}

/** Each word reaches the program as it is. Any status but 255 is a result, and not an error. */
export async function runOnNode(route: SshRoute, words: string[], options: RunOptions = {}): Promise<RunResult> {
  const result = await ssh(route, [], [words.map(quote).join(" ")], options);
  if (result.status === SSH_FAILED) throw new NodeUnreachable(route.target.host, result.stderr);
  return result;
}

export function failureOf({ status, stderr }: RunResult): Error {
  return new Error(stderr.trim() || `A command on the node failed with exit status ${status}.`);
}

/** A connection to a port on the node's loopback. It needs no shell there, and opens no port here. */
export function connectThrough(route: SshRoute, port: number): Duplex {
  const [input, output, closing] = [new PassThrough(), new PassThrough(), new AbortController()];
  const connection = Duplex.from({ writable: input, readable: output }).on("close", () => closing.abort());
  const { host } = route.target;
  ssh(route, ["-W", `127.0.0.1:${port}`], [], { input, output, signal: closing.signal })
    .then(({ status, stderr }) => {
      if (stderr.includes("stdio forwarding failed")) throw new PortClosed(`Port ${port} of ${host} is closed.`);
      if (status !== 0) throw new NodeUnreachable(host, stderr);
      output.end();
    })
    .catch((error: Error) => connection.destroy(error));
  return connection;
}
