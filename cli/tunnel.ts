import { once } from "node:events";
import { createServer } from "node:net";
import type { Command } from "commander";
import { messageOf } from "../components/cloud/errors";
import { DASHBOARD_PORT } from "../components/remote/dashboard";
import { SSH_FAILED } from "../components/remote/ssh";
import { type LoginFlags, portNumber, sameHeadFlags, withLoginFlags } from "./ssh/flags";

interface TunnelFlags extends LoginFlags {
  port: number;
  remotePort: number;
  token?: boolean;
}

const LOOPBACK = "127.0.0.1";

const EXAMPLES = `
Examples:
  muster tunnel
  ray job submit --address http://127.0.0.1:8265 -- python train.py    # in another terminal
  muster tunnel --port 8888 --remote-port 8888`;

async function demandFreePort(port: number): Promise<void> {
  const server = createServer().listen(port, LOOPBACK);
  await once(server, "listening").catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(
      `Port ${port} ${code === "EADDRINUSE" ? "is in use" : "cannot be opened"}. Choose another with --port.`,
    );
  });
  await once(server.close(), "close");
}

export function addTunnelCommand(program: Command): void {
  withLoginFlags(program.command("tunnel"))
    .description("Bring Ray's dashboard and jobs API to this machine, until Ctrl-C. Changes nothing in the cloud.")
    .option("-p, --port <port>", "the port on this machine", portNumber, DASHBOARD_PORT)
    .option("--remote-port <port>", "the port on the head", portNumber, DASHBOARD_PORT)
    .option("--token", "only print the token that Ray wants with ray.tokenAuth")
    .addHelpText("after", EXAMPLES)
    .action(run);
}

async function run(flags: TunnelFlags): Promise<void> {
  const { port, remotePort } = flags;
  const { findRoute } = await import("./ssh/route.js");
  const { runSsh } = await import("./ssh/client.js");
  const { tokenOf, whyUnreachable, withRoute } = await import("./ssh/head.js");
  if (flags.token) return console.log((await withRoute(flags, undefined, tokenOf)) ?? "");
  const route = await findRoute(flags);
  await demandFreePort(port);
  console.log(`Forwarding http://${LOOPBACK}:${port} to port ${remotePort} of the head.`);
  if (route.needsToken) {
    console.log(
      `Ray wants its token: export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$(muster tunnel --token${sameHeadFlags(flags)})`,
    );
  }

  let wasStopped = false;
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => (wasStopped = true));
  const ending = await runSsh(route, [
    ...["-N", "-L", `${LOOPBACK}:${port}:${LOOPBACK}:${remotePort}`, "-o", "ExitOnForwardFailure=yes"],
    ...["-o", "PermitLocalCommand=yes", "-o", "LocalCommand=echo The tunnel is open. Ctrl-C closes it."],
  ]);
  if (ending === 0 || wasStopped) return;
  const cause = ending === SSH_FAILED && (await whyUnreachable(flags, route));
  throw new Error(`The tunnel has closed. ${cause ? messageOf(cause) : "Open it again."}`);
}
