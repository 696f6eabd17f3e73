import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { isObject, type Json, pick } from "../cloud/json";
import type { World } from "../cloud/world";
import { noteAddedKey } from "./added-keys";
import { InvalidInputs, type Plugin, type ResourceType, type ShowStatus } from "./provider";
import { carryOut, type Connection, logIn, openAgent, type RemoteResult, type RemoteWork } from "./ssh";
import { changesBetween, containsUnknown, isArchive, isAsset, isWithin, redact, reveal, secret } from "./values";

const uniqueHex = (): string => randomBytes(4).toString("hex");

const diff: ResourceType["diff"] = (old, inputs) => ({
  changes: changesBetween(old.inputs, inputs, (path) => isWithin(path, ["triggers"])),
});

/** @param work A `RemoteWork` whose secrets are still marked, so that the log can leave them out. */
async function perform(world: World, inputs: Json, work: Json, show?: ShowStatus): Promise<RemoteResult> {
  const connection = reveal(inputs.connection) as Connection;
  if (work.kind !== "local") await openAgent(connection);
  const { id: machine } = await logIn(world, connection);
  world.record("remote.jsonl", { ...(redact(work) as Json), ...pick(connection, ["host", "user"]), machine });
  const logged = String(inputs.logging ?? "stdoutAndStderr").toLowerCase();
  const result = await carryOut({ ...(reveal(work) as RemoteWork), connection, machine }, async (stream, line) => {
    if (logged.includes(stream)) await show?.(line);
  });
  if (result.code === 0) noteAddedKey(world, machine, connection.user, reveal(work) as Json);
  if (result.code === 0) return result;
  const what = work.kind === "copy" ? "copying" : `running ${JSON.stringify(redact(work.command))}`;
  throw new Error(`Process exited with status ${result.code}: ${what}:\n${result.output}`);
}

/** A local command could dial the addresses that the sandbox hands out, so only Muster's use of `ssh` is simulated. */
function asRemote(inputs: Json): Json {
  const environment = (reveal(inputs.environment) ?? {}) as Record<string, string | undefined>;
  const { MUSTER_SSH_HOST: host, MUSTER_SSH_USER: user, MUSTER_SSH_KEY: privateKey } = environment;
  if (host === undefined) throw new Error("The sandbox runs no local commands.");
  return {
    ...inputs,
    kind: "local",
    connection: { host, port: 22, user, privateKey, otherKey: environment.MUSTER_SSH_PREVIOUS_KEY },
  };
}

function command(world: World, remoteInputs = (inputs: Json): Json => inputs): ResourceType {
  async function run(declared: Json, command: unknown, show?: ShowStatus): Promise<Json> {
    if (command === undefined) return { stdout: "", stderr: "" };
    const inputs = remoteInputs(declared);
    const work = { kind: "run", command, ...pick(inputs, ["kind", "interpreter", "stdin", "environment"]) };
    const { stdout, stderr } = await perform(world, inputs, work, show);
    return { stdout: stdout.replace(/\n$/, ""), stderr: stderr.replace(/\n$/, "") };
  }
  return {
    diff,
    preview: (inputs) => inputs,
    create: async (inputs, name, show) => ({
      id: name + uniqueHex(),
      outputs: { ...inputs, ...(await run(inputs, inputs.create, show)) },
    }),
    update: async (_old, inputs, _ignored, show) => ({
      ...inputs,
      ...(await run(inputs, inputs.update ?? inputs.create, show)),
    }),
    async delete({ outputs }) {
      await run(outputs, outputs.delete);
    },
  };
}

function copyToRemote(world: World): ResourceType {
  async function copy(inputs: Json): Promise<void> {
    const { path: localPath, text } = reveal(inputs.source) as { path?: string; text?: string };
    if (localPath && !fs.existsSync(localPath)) throw new Error(`open ${localPath}: no such file or directory`);
    const isSecret = !isObject(redact(inputs.source));
    const content = localPath ? { localPath } : { text: isSecret ? secret(text) : text };
    await perform(world, inputs, { kind: "copy", remotePath: inputs.remotePath, ...content });
  }
  return {
    check(inputs) {
      const source = reveal(inputs.source);
      const refuse = (reason: string): InvalidInputs => new InvalidInputs([{ property: "source", reason }]);
      if (containsUnknown(source)) return inputs;
      if (!isAsset(source) && !isArchive(source)) throw refuse("either asset or archive must be set");
      if (isAsset(source) && source.uri) throw refuse("asset must be a path-based file asset or a text asset");
      if (isArchive(source) && !source.path) throw refuse("archive must be a path to a file or directory");
      return inputs;
    },
    diff,
    preview: (inputs) => inputs,
    async create(inputs) {
      await copy(inputs);
      return { id: uniqueHex(), outputs: inputs };
    },
    // As in the real provider, a new host alone copies nothing.
    async update(old, inputs) {
      const copied = ["source", "remotePath"];
      if (changesBetween(pick(old.inputs, copied), pick(inputs, copied)).length > 0) await copy(inputs);
      return inputs;
    },
  };
}

export const commandPlugin: Plugin = {
  name: "command",
  acceptsSecrets: true,
  configure: (_settings, world) => ({
    resources: {
      "command:local:Command": command(world, asRemote),
      "command:remote:Command": command(world),
      "command:remote:CopyToRemote": copyToRemote(world),
    },
  }),
};
