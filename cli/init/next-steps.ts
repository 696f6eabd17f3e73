// What `muster init` tells the user to do next.
import type { Step } from "../../components/cloud/first-steps";
import { firstStepsOn } from "../../components/clouds";
import type { ClusterSpec } from "../../components/spec";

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

const UP: Step = { purpose: "Read the preview and its cost, and confirm", commands: ["pulumi up"] };

export interface Remaining {
  /** The command that installs the project's packages, where they are missing. */
  install?: string;
  needsSshFrom: boolean;
}

export const indented = (lines: string[]): string => lines.map((line) => `\n  ${line}`).join("");

export function nextSteps(spec: ClusterSpec, { install, needsSshFrom }: Remaining): string {
  const cloud = firstStepsOn(spec.cloud);
  const real = [cloud.signIn, STACK, ...cloud.prepareAccount(spec), ...(needsSshFrom ? [SSH_FROM] : []), UP];
  const installation = install === undefined ? [] : [`First install the project's packages:${indented([install])}`];
  return [
    "What follows needs Pulumi's CLI (https://www.pulumi.com/docs/install).",
    ...installation,
    `Try it on simulated clouds, with no account:${indented(["npx muster sandbox -- pulumi up"])}`,
    "Then build it on the real one. Run one line at a time, as some ask questions.",
    ...real.map(({ purpose, commands }, index) => `${index + 1}. ${purpose}:${indented(commands)}`),
  ].join("\n\n");
}
