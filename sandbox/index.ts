import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import * as path from "node:path";
import { type Ending, runToEnd } from "./child";
import { serveEndpoint } from "./cloud/endpoint";
import type { Json } from "./cloud/json";
import { World } from "./cloud/world";
import { CLOUDS } from "./clouds";
import { installCommands, installLaunchers } from "./engine/launchers";
import { findEngine } from "./engine/paths";
import { servePreparation } from "./engine/preparation";
import { ProjectCopies } from "./engine/projects";
import { slowStartWarning } from "./engine/slow-start";
import { isolatedEnvironment } from "./environment";
import type { Listener } from "./loopback";
import { commandPlugin } from "./plugins/command";
import { servePlugin } from "./plugins/host";
import { randomPlugin } from "./plugins/random";
import { tlsPlugin } from "./plugins/tls";

export interface SandboxOptions {
  /** Holds the state and the simulated clouds. Nothing is written outside it. */
  dir: string;
  command: readonly string[];
  /** The stack config for the project in a folder. */
  configFor(folder: string): Json;
}

/** Runs a command with the simulated clouds in place of the real ones. */
export async function runInSandbox({ dir, command, configFor }: SandboxOptions): Promise<Ending> {
  const engine = findEngine();
  const warning = slowStartWarning(engine);
  if (warning) console.error(`muster: ${warning}`);
  fs.mkdirSync(path.join(dir, "state"), { recursive: true });
  const world = new World(fs.realpathSync(dir), CLOUDS);
  // Reports a malformed cloud.json before the command starts.
  world.store.transact(() => {});

  const scratch = fs.mkdtempSync(path.join(world.folder, "run-"));
  const state = path.join(world.folder, "state");
  const [bin, pulumiHome] = [path.join(scratch, "bin"), path.join(scratch, "home")];
  const token = `sandbox-token-${randomBytes(16).toString("hex")}`;
  const listeners: Listener[] = [];
  const portOf = async (starting: Promise<Listener>): Promise<number> => {
    const listener = await starting;
    listeners.push(listener);
    return listener.port;
  };

  try {
    const env = isolatedEnvironment(process.env, { bin, pulumiHome, state });
    const projects = new ProjectCopies({
      engine,
      env,
      pulumiHome,
      stateFolder: state,
      copiesFolder: scratch,
      configFor,
    });
    for (const cloud of CLOUDS) {
      const endpoint = `http://127.0.0.1:${await portOf(serveEndpoint(world, cloud, token, () => projects.text()))}`;
      Object.assign(env, cloud.environment, { [cloud.endpointVariable]: endpoint, [cloud.tokenVariable]: token });
    }
    const plugins = [tlsPlugin, randomPlugin, commandPlugin, ...CLOUDS.flatMap((cloud) => cloud.plugins)];
    const attachments = plugins.map(async (plugin) => `${plugin.name}:${await portOf(servePlugin(plugin, world))}`);
    env.PULUMI_DEBUG_PROVIDERS = (await Promise.all(attachments)).join(",");

    installCommands(bin, `http://127.0.0.1:${await portOf(servePreparation(engine, projects, token))}/${token}`);
    installLaunchers(pulumiHome);
    const ending = await runToEnd(command, env);
    if (await projects.hasEditedSpec()) {
      console.error(
        "muster: config that was set in the sandbox ends with this call. In the next, state it with --set.",
      );
    }
    return ending;
  } finally {
    for (const listener of listeners) listener.close();
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
