import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { getSystemErrorMap } from "node:util";
import type { SshTarget, World } from "../cloud/world";
import { addedKeys } from "./added-keys";

/** Names a program that carries out remote operations. docs/sandbox.md describes it. */
const RUNNER_VARIABLE = "MUSTER_SANDBOX_REMOTE";

export interface Connection {
  host: string;
  port: number;
  user: string;
  privateKey?: string;
  /** A second key that OpenSSH offers. */
  otherKey?: string;
  privateKeyPassword?: string;
  hostKey?: string;
  agentSocketPath?: string;
  proxy?: Connection;
}

export type RemoteWork =
  | { kind: "run"; command: string; stdin?: string; environment?: Record<string, string> }
  /** A local command that reaches the machine by itself: `command` follows the words of `interpreter`. */
  | { kind: "local"; interpreter: string[]; command: string; stdin?: string; environment: Record<string, string> }
  | { kind: "copy"; remotePath: string; localPath?: string; text?: string };

/** What the runner reads on its standard input. */
export type RemoteOperation = RemoteWork & { connection: Connection; machine: string };

export interface RemoteResult {
  code: number;
  stdout: string;
  stderr: string;
  /** Both streams, in the order in which they came. */
  output: string;
}

type OnLine = (stream: "stdout" | "stderr", line: string) => Promise<void>;

/** The machine that an SSH client would log in to, found in the simulated clouds. Nothing is dialled. */
export async function logIn(world: World, connection: Connection): Promise<SshTarget> {
  if (connection.proxy) await logIn(world, connection.proxy);
  const { host, port, user } = connection;
  const machines = await world.call({ via: "plugin", method: "SSH", path: `${user}@${host}` }, () =>
    world.clouds.flatMap((cloud) => cloud.machinesAt(world.store, host)).filter(({ running }) => running),
  );
  if (machines.length === 0 || port !== 22) {
    throw new Error(`dial tcp ${host}:${port}: i/o timeout (no running machine of the sandbox listens there)`);
  }
  const publicKey = await publicKeyOf(connection);
  const offered = [publicKey, await publicKeyOf({ ...connection, privateKey: connection.otherKey })];
  // With no key of its own a connection uses the SSH agent, whose keys the sandbox does not read.
  const admits = ({ id, authorizedKeys }: SshTarget): boolean =>
    [...authorizedKeys, ...addedKeys(world, id)].some(
      (line) => line.user === user && (!publicKey || line.key.split(/\s+/).some((word) => offered.includes(word))),
    );
  const machine = machines.find(admits);
  if (machine) return machine;
  throw new Error(`ssh: handshake failed: unable to authenticate (the key is not authorised for ${user} at ${host})`);
}

/** The provider's own client opens the agent's socket before it dials, even with a key, and never tries again. */
export async function openAgent({ agentSocketPath }: Connection): Promise<void> {
  const path = agentSocketPath ?? process.env.SSH_AUTH_SOCK;
  if (!path) return;
  const socket = connect({ path });
  await once(socket, "connect").catch(({ errno }: NodeJS.ErrnoException) => {
    throw new Error(`dial unix ${path}: connect: ${getSystemErrorMap().get(errno ?? 0)?.[1]}`);
  });
  socket.destroy();
}

/** The base64 word of the key's line in authorized_keys. */
async function publicKeyOf({ privateKey, privateKeyPassword }: Connection): Promise<string | undefined> {
  if (privateKey === undefined) return undefined;
  const { default: sshpk } = await import("sshpk");
  try {
    const key = sshpk.parsePrivateKey(privateKey, "auto", { passphrase: privateKeyPassword });
    return key.toPublic().toBuffer("rfc4253").toString("base64");
  } catch (error) {
    const isLocked = error instanceof sshpk.KeyEncryptedError;
    throw new Error(isLocked ? "ssh: this private key is passphrase protected" : "ssh: no key found");
  }
}

/** No simulated machine runs anything, but each has a host key, which it prints to a command that reads its file. */
function simulatedOutput(operation: RemoteOperation): string {
  if (operation.kind === "copy" || !operation.command.includes("/etc/ssh/ssh_host_ed25519_key.pub")) return "";
  const header = Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20");
  const key = createHash("sha256").update(operation.machine).digest();
  return `ssh-ed25519 ${Buffer.concat([header, key]).toString("base64")}\n`;
}

/** Hands the operation to the runner. With no runner it succeeds. */
export async function carryOut(operation: RemoteOperation, onLine: OnLine): Promise<RemoteResult> {
  const runner = process.env[RUNNER_VARIABLE];
  const printed = { stdout: "", stderr: "", output: "" };
  if (!runner) return { ...printed, code: 0, stdout: simulatedOutput(operation) };
  const child = spawn(runner);
  // A runner may exit without reading it all; its exit code tells the outcome.
  child.stdin.on("error", () => {}).end(JSON.stringify(operation));
  const readers = (["stdout", "stderr"] as const).map(async (stream) => {
    const input = child[stream].setEncoding("utf8").on("data", (text: string) => {
      printed[stream] += text;
      printed.output += text;
    });
    for await (const line of createInterface({ input })) await onLine(stream, line);
  });
  const [[code]] = await Promise.all([once(child, "close"), ...readers]);
  return { ...printed, code: typeof code === "number" ? code : 1 };
}
