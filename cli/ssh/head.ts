import { ClusterHead, type HeadOptions, NodeUnreachable } from "../../components/remote";
import { runOnNode } from "../../components/remote/ssh";
import { exitCodeOf } from "./client";
import type { LoginFlags } from "./flags";
import { findRoute, type Route } from "./route";

type HeadFlags = LoginFlags & Omit<HeadOptions, "token">;

/** While ssh runs on the terminal there is a second listener, which passes the signal on and waits for ssh to end. */
function exitUnlessHandled(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) === 1) process.exit(exitCodeOf(signal));
}

/** A signal would end the process without its exit handlers, which end ssh and remove the key's file. */
function exitOnSignals(): void {
  if (process.listeners("SIGINT").includes(exitUnlessHandled)) return;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, exitUnlessHandled);
  // The reader of a pipe, such as `head`, has had enough.
  process.stdout.on("error", () => process.exit(exitCodeOf("SIGPIPE")));
}

/** The head on a route. It has no token, so use `withHead` to reach the dashboard. */
export const headOn = ({ via, target }: Route): ClusterHead => new ClusterHead(via ?? target);

/** Ray's token: from the outputs, or else from the head. Without ray.tokenAuth, a start command may have set the user's. */
export async function tokenOf(route: Route): Promise<string | undefined> {
  if (!route.needsToken) return process.env.RAY_AUTH_TOKEN?.trim() || undefined;
  return route.outputs.rayToken ?? headOn(route).readToken();
}

/** Says why the head on a route cannot be reached, and what mends it. Other errors pass as they are. */
async function explained(flags: LoginFlags, route: Route, error: unknown): Promise<unknown> {
  if (!(error instanceof NodeUnreachable)) return error;
  if (route.via) {
    const head = { ...route, target: route.via, via: undefined, leadsToHead: true };
    return (await whyUnreachable(flags, head)) ?? error;
  }
  if (error.reason === "key-refused" && flags.identity) {
    error.message += `\nThe public half of ${flags.identity} must be in access.people, and \`pulumi up\` must have run since.`;
  } else if (route.lacksProxy) {
    error.message +=
      "\nThe head is reached through a proxy, whose command is a secret. Give yours with --proxy-command.";
  } else if (route.leadsToHead && flags.identity) {
    // To ask the cloud would take the stack's secrets.
    error.message += "\nThe head may be stopped, or access.sshFrom may lack your address. `muster status` tells which.";
  } else if (route.leadsToHead) {
    return (await import("../operations/unreachable-head.js")).explainUnreachableHead(flags, error);
  }
  return error;
}

/** Connects again to learn the cause, since ssh's exit status tells neither why it failed nor at which hop. */
export function whyUnreachable(flags: LoginFlags, route: Route): Promise<unknown> {
  return runOnNode({ ...route, connectSeconds: 10 }, ["true"]).then(
    () => undefined,
    (error: unknown) => explained(flags, route, error),
  );
}

/** Calls `use` with the route to a node, and adds the cause and the remedy if SSH fails. */
export async function withRoute<Result>(
  flags: LoginFlags,
  node: string | undefined,
  use: (route: Route) => Promise<Result>,
): Promise<Result> {
  const route = await findRoute(flags, node);
  exitOnSignals();
  return use(route).catch(async (error: unknown) => Promise.reject(await explained(flags, route, error)));
}

/** Refuses a key that may only submit: the head answers all its commands with Ray's token, which would look like output. */
export function withShell<Result>(
  flags: LoginFlags,
  node: string | undefined,
  use: (route: Route) => Promise<Result>,
): Promise<Result> {
  return withRoute(flags, node, async (route) => {
    if (flags.identity && !(await headOn(route).run(["echo", "a shell"])).stdout.includes("a shell")) {
      throw new Error(`${flags.identity} may only submit, so it serves muster submit, jobs, logs --job and tunnel.`);
    }
    return use(route);
  });
}

/** Calls `use` with the stack's head, and then closes the connection. */
export function withHead<Result>(flags: HeadFlags, use: (head: ClusterHead) => Promise<Result>): Promise<Result> {
  return withRoute(flags, undefined, async (route) => {
    const head = new ClusterHead(route.target, { ...flags, token: await tokenOf(route) });
    return use(head).finally(() => head.close());
  });
}
