import { type Command, Option } from "commander";
import { messageOf } from "../components/cloud/errors";
import { SSH_FAILED } from "../components/remote/ssh";
import { inContainer, onHost } from "./ssh/command";
import { type LoginFlags, NODE_HELP, withLoginFlags } from "./ssh/flags";

interface SshFlags extends LoginFlags {
  tty?: boolean;
  container?: boolean;
  config?: boolean;
}

const HELP = `
A command sees the variables of the setup commands, so it finds the ray that they installed. The exit status is the
command's, or 255 where ssh itself fails.

Examples:
  muster ssh
  muster ssh -- ray status
  muster ssh --container
  muster ssh --config > ~/.ssh/muster.conf
  muster ssh muster-demo-84e0-cpu-set_0 -- sudo tail /var/log/muster/agent.log`;

export function addSshCommand(program: Command): void {
  withLoginFlags(program.command("ssh"))
    .description("Open a shell on the head or another node, or run a command there. Changes nothing in the cloud.")
    .usage("[options] [node] [-- command...]")
    .argument("[node]", NODE_HELP)
    .argument("[command...]", "shell text to run there")
    .option("-t, --tty", "give the command a terminal")
    .option("-c, --container", "go on into the container of ray.docker")
    .addOption(
      new Option("--config", "print an entry for OpenSSH's config, and keep its key in ~/.ssh/muster").conflicts([
        "tty",
        "container",
      ]),
    )
    .addHelpText("after", HELP)
    .action(run);
}

async function run(_node: unknown, _command: unknown, flags: SshFlags, usage: Command): Promise<void> {
  // The parser drops the dashes, and so takes a command's first word for the node.
  const dashes = process.argv.indexOf("--");
  const command = dashes < 0 ? [] : process.argv.slice(dashes + 1);
  const [node, ...surplus] = usage.args.slice(0, usage.args.length - command.length);
  if (surplus.length > 0) usage.error(`error: put -- before the command: muster ssh ${node} -- ${surplus.join(" ")}`);

  if (flags.config && command.length > 0) usage.error("error: --config takes no command");

  const { headOn, whyUnreachable, withShell } = await import("./ssh/head.js");
  const { exitCodeOf, runSsh } = await import("./ssh/client.js");
  await withShell(flags, node, async (route) => {
    if (flags.config) return console.log((await import("./ssh/config.js")).sshConfig(route));
    const hasTerminal = Boolean(flags.tty || (flags.container && command.length === 0));
    const container = flags.container && (await headOn(route).container());
    if (flags.container && !container) {
      throw new Error("The head runs no container. If the spec has ray.docker, see `muster logs`.");
    }
    const words = container ? inContainer(container, command, hasTerminal && process.stdin.isTTY) : onHost(command);
    process.exitCode = exitCodeOf(await runSsh(route, hasTerminal ? ["-t"] : [], words));
    const cause = process.exitCode === SSH_FAILED && (await whyUnreachable(flags, route));
    if (cause) console.error(`muster: ${messageOf(cause)}`);
  });
}
