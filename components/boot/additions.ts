// A node's additions as the variables that boot-data/additions.sh reads, and as the commands of Ray's workers.
import type { NodeAddition, NodeStep } from "../pulumi/node-additions";
import { sortedEntries } from "../spec/node-groups";
import { assignments, exportsOf, heredoc, quote, readScript, type Variables } from "./shell";

/** An addition whose outputs are known. */
export type Addition = NodeAddition<string>;

/** By the key of the head or the pool in the spec. */
export type AdditionsByGroup = Record<string, Addition[]>;

const SHARED = "/run/muster-env/shared";
const INSTALLED = "/var/lib/muster/additions";
const MOST_SECONDS_AFTER_A_BOOT = 1800;

/** Stands before a command, and so comes after all that the user's shell and Ray set. */
export const LOAD_VARIABLES = `. ${SHARED}/variables || exit;`;

/** Ray starts a worker that has rebooted without setting it up, while the node applies its additions by itself. */
export const AWAIT_ADDITIONS =
  `timeout ${MOST_SECONDS_AFTER_A_BOOT} sh -c 'until [ -s ${SHARED}/outcome ]; do sleep 1; done'; ` +
  `cat ${SHARED}/outcome && grep -qx done ${SHARED}/outcome`;

/** Those whose change restarts Ray: all but registry logins, which an upgrade may add and only a pull needs. */
export function bearingOnRay<Each extends NodeAddition>(additions: Each[] = []): Each[] {
  return additions.filter(({ key, beforePull, ...rest }) => Object.values(rest).some(Boolean));
}

function additionVariables(additions: Addition[]): Variables {
  const scripts = [readScript("prerequisites/common.sh")];
  const call = (key: string, runner: string[], { does, script, args = [] }: NodeStep<string>): string[] => {
    if (!scripts.includes(script)) scripts.push(script);
    return [`${key} (${does})`, [...runner, String(scripts.indexOf(script)), ...args].map(quote).join(" ")];
  };
  const calls = (runner: string, list: "steps" | "lateSteps" | "beforePull", addition: Addition): string[] =>
    (addition[list] ?? []).flatMap((step) => call(addition.key, [runner], step));
  const fetches = ({ key, fetchedVariables = {} }: Addition): string[] =>
    sortedEntries(fetchedVariables).flatMap(([name, step]) => call(key, ["fetch_variable", name], step));
  return {
    FIRST_STEPS: additions.flatMap((each) => [...calls("run_script", "steps", each), ...fetches(each)]),
    LATE_STEPS: additions.flatMap((each) => calls("run_script", "lateSteps", each)),
    PULL_STEPS: additions.flatMap((each) => calls("run_script_as_admin", "beforePull", each)),
    VARIABLES: exportsOf(Object.fromEntries(additions.flatMap(({ variables = {} }) => sortedEntries(variables)))),
    SCRIPTS: scripts,
  };
}

/** For the agent. A node with no additions has none of these in its plan. */
export function plannedAdditions(additions: Addition[]): Variables {
  if (additions.length === 0) return {};
  const whole = ({ script, args = [] }: NodeStep<string>): string =>
    `set -- ${args.map(quote).join(" ")}\n${readScript("prerequisites/common.sh")}${script}`;
  return {
    ...additionVariables(additions),
    HAS_ADDITIONS: bearingOnRay(additions).length > 0,
    UNDO_SCRIPTS: additions.flatMap(({ undo }) => (undo ? [whole(undo)] : [])),
  };
}

/** For a node without the agent. It takes the phases to run. */
export function additionsScript(admin: string, additions: Addition[]): string {
  const variables = assignments({ ADMIN: admin, ...additionVariables(additions) });
  return `#!/bin/bash\n${variables}${readScript("boot-data/additions.sh")}${readScript("boot-data/apply-additions.sh")}`;
}

/** Shell text. `-e NAME` takes the value from the engine's own environment, so that it is on no command line. */
export function addedRunOptions(additions: Addition[]): string[] {
  const names = additions.flatMap(({ variables, fetchedVariables }) =>
    Object.keys({ ...variables, ...fetchedVariables }),
  );
  return [
    `-v ${SHARED}:${SHARED}:ro`,
    ...[...new Set(names)].sort().map((name) => `-e ${quote(name)}`),
    ...additions.flatMap(({ runOptions = [] }) => runOptions.map(quote)),
  ];
}

/** For a container that outlasts a reboot. Docker would store a secret on disk, so each command loads those itself. */
export function keptContainerOptions(additions: Addition[]): string[] {
  return addedRunOptions(additions.map(({ fetchedVariables, ...rest }) => rest));
}

function installation(admin: string, additions: Addition[]): string {
  return heredoc(`sudo install -D -m 700 /dev/stdin ${INSTALLED}`, additionsScript(admin, additions));
}

/** For a worker that Ray launches, and that has only steps before the pull. */
export function rayWorkerLogin(admin: string, additions: Addition[]): string {
  return `${installation(admin, additions)}sudo bash ${INSTALLED} pull`;
}

/** The first and the last of the initialization commands of a worker that Ray launches. */
export function rayWorkerAdditions(admin: string, additions: Addition[]): [first: string, last: string] {
  return [`${installation(admin, additions)}sudo bash ${INSTALLED} install first`, `sudo bash ${INSTALLED} late pull`];
}
