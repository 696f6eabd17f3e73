// What `muster init` tells the user to do next.
import type { Step } from "../../components/cloud/first-steps";
import { firstStepsOn } from "../../components/clouds";
import type { ClusterSpec } from "../../components/spec";
import { canTunnelToHead, headNeedsRoute } from "../../components/spec/checks/access";

const STACK: Step = {
  purpose:
    "Make a stack, with its state in Pulumi Cloud. To keep the state on this machine, add --local to the login, " +
    "and export a PULUMI_CONFIG_PASSPHRASE of your choice",
  commands: ["pulumi login", "pulumi stack init dev"],
};

const SSH_FROM: Step = {
  purpose: "Let yourself in over SSH. Pulumi asks for a value: type your public address, such as 203.0.113.7/32",
  commands: ["pulumi config set --path 'muster:cluster.access.sshFrom[0]'"],
};

export interface Remaining {
  /** The command that installs the project's packages, where they are missing. */
  install?: string;
  /** Muster's own folder, as a path from the project. */
  packageFolder: string;
  needsSshFrom: boolean;
}

export const indented = (lines: string[]): string => lines.map((line) => `\n  ${line}`).join("");

const textOf = ({ purpose, commands }: Step): string =>
  `${purpose}${commands.length > 0 ? ":" : "."}${indented(commands)}`;

function reachPrivateHead(spec: ClusterSpec, needsSshFrom: boolean): string {
  const isAdmitted = needsSshFrom || Boolean(spec.access.sshFrom?.length) || spec.network.securityGroup !== undefined;
  const publicIp = "pulumi config set --path muster:cluster.head.publicIp true";
  const tunnel = canTunnelToHead(spec) ? firstStepsOn(spec.cloud).openTunnel?.(spec) : undefined;
  const choices: Step[] = [
    isAdmitted
      ? { purpose: "Give the head a public address", commands: [publicIp] }
      : { purpose: `Give the head a public address. ${SSH_FROM.purpose}`, commands: [publicIp, ...SSH_FROM.commands] },
    ...(tunnel ? [tunnel] : []),
    {
      purpose: "Use a proxy. Pulumi asks for a value: type an SSH ProxyCommand, such as ssh -W %h:%p me@bastion",
      commands: ["pulumi config set --path muster:cluster.access.proxyCommand"],
    },
    spec.network.subnet === undefined
      ? {
          purpose: "Build in a subnet that this machine has a route to. Pulumi asks for a value: type the subnet's id",
          commands: ["pulumi config set --path muster:cluster.network.subnet"],
        }
      : { purpose: "Run Pulumi on a machine that has a route to your subnet, and may use SSH there", commands: [] },
  ];
  const lines = choices.flatMap((choice) => `- ${textOf(choice)}`.split("\n"));
  return `Pulumi sets up the head over SSH, and the head has no public address. Do one of these:${indented(lines)}`;
}

export function nextSteps(spec: ClusterSpec, { install, packageFolder, needsSshFrom }: Remaining): string {
  const cloud = firstStepsOn(spec.cloud);
  const up = `pulumi up --policy-pack ${packageFolder}/dist/policy`;
  const real = [
    ...[cloud.signIn, STACK, ...cloud.prepareAccount(spec), ...(needsSshFrom ? [SSH_FROM] : [])].map(textOf),
    ...(headNeedsRoute(spec) ? [reachPrivateHead(spec, needsSshFrom)] : []),
    textOf({ purpose: "Read the preview, with its cost and its policy checks, and confirm", commands: [up] }),
  ];
  const installation = install === undefined ? [] : [`First install the project's packages:${indented([install])}`];
  return [
    "What follows needs Pulumi's CLI (https://www.pulumi.com/docs/install).",
    ...installation,
    `Try it on simulated clouds, with no account:${indented([`npx muster sandbox -- ${up}`])}`,
    `Then build it on the real one, where you need the roles in ${packageFolder}/docs/permissions.md.\n` +
      "Run one line at a time, as some ask questions.",
    ...real.map((step, index) => `${index + 1}. ${step}`),
  ].join("\n\n");
}
