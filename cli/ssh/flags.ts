import { type Command, InvalidArgumentError, Option } from "commander";
import { quote } from "../../components/boot/shell";
import { STACK_OPTION, type StackOptions } from "../stack";

export interface LoginFlags extends StackOptions {
  identity?: string;
  proxyCommand?: string;
}

export interface JobFlags extends LoginFlags {
  dashboardPort?: number;
  json?: boolean;
}

export const NODE_HELP = "a name or id from `muster nodes`, or a private address (default: the head)";

export function portNumber(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("Use a number from 1 to 65535.");
}

export function withLoginFlags(command: Command): Command {
  const identity = new Option(
    "-i, --identity <file>",
    "log in with your own key, and read none of the stack's secrets",
  );
  const proxy = new Option("--proxy-command <text>", "reach the head through this ProxyCommand of ssh");
  return command
    .addOption(identity.env("MUSTER_IDENTITY"))
    .addOption(proxy.env("MUSTER_PROXY_COMMAND"))
    .option(...STACK_OPTION);
}

export function withJobFlags(command: Command): Command {
  return withLoginFlags(command)
    .option("--json", "print JSON")
    .option("--dashboard-port <port>", "the port of Ray's dashboard on the head (default: 8265)", portNumber);
}

/** The flags that another command needs to reach the same head, each after a space. A proxy may hold a secret. */
export function sameHeadFlags({ stack, identity, proxyCommand, dashboardPort }: JobFlags): string {
  const given = { stack, identity, "dashboard-port": dashboardPort, "proxy-command": proxyCommand && "..." };
  return Object.entries(given)
    .map(([name, value]) => (value ? ` --${name} ${quote(String(value))}` : ""))
    .join("");
}
