// The provider of `BootWatch`. It reads the lines of boot/boot-data/report-additions.sh. Those of cloud-init and of
// Google's guest agent tell nothing, since boot data only starts the service that mounts.
import { isDeepStrictEqual } from "node:util";
import type { Provider } from "../cloud/dynamic-provider";
import { CloudError, hasStatus } from "../cloud/errors";
import { type ClientOptions, systemClock } from "../cloud/http";
import { type CloudOperations, type ClusterNode, type ClusterRecord, OperationRefused } from "../cloud/operations";
import type { CloudApi } from "../cloud/session";
import { nameSome } from "../cloud/wording";
import type { Cloud } from "../spec/types";
import { ownNodes } from "./own-nodes";

export interface BootWatchState {
  cluster: ClusterRecord;
  /** Changes when a machine or a group is replaced. */
  instanceIds: string[];
  /** How many machines the head and each pool should have. */
  counts: number[];
  /** As in cleanup's state. */
  signIn?: string;
}

type Pending = "mounting" | "silent";
type Verdict = { is: "ready" | Pending } | { is: "failed" | "unknown"; cause: string };

const POLL_MS = 15_000;
const MOST_QUIET_MS = 60_000;
const MOST_MINUTES = { toStart: 10, toFinish: 30 };
/** A console that is longer may have lost its start. */
const KEPT_BYTES = 2 ** 20;
const REPORT = /muster-additions: (started|ready|failed) ?(.*)\r*\n/g;

const isPending = ({ is }: Verdict): boolean => is === "mounting" || is === "silent";

function progressOf(verdicts: Verdict[], count: number): string {
  const total = Math.max(count, verdicts.length);
  const tally = (kind: Verdict["is"]): number => verdicts.filter(({ is }) => is === kind).length;
  const others = Object.entries({
    mounting: tally("mounting"),
    "not heard from": tally("silent") + total - verdicts.length,
    unknown: tally("unknown"),
  }).flatMap(([doing, nodes]) => (nodes > 0 ? [`${nodes} ${doing}`] : []));
  return [`nodes: ${tally("ready")} of ${total} ready`, ...others].join(", ");
}

async function judge(cloud: CloudOperations, node: ClusterNode, minutes: number): Promise<Verdict> {
  const waiting = (is: Pending, most: number, cause: string): Verdict =>
    minutes < most ? { is } : { is: "unknown", cause };
  if (node.failure) return { is: "unknown", cause: node.failure.message };
  if (!["starting", "running", "unknown"].includes(node.state)) return { is: "unknown", cause: `it is ${node.state}` };
  try {
    const { text, next } = await cloud.serialConsole(node, 0);
    // The console may also hold earlier boots.
    const [, stage, cause = ""] = [...text.matchAll(REPORT)].at(-1) ?? [];
    if (stage === "ready") return { is: "ready" };
    if (stage === "failed") return { is: "failed", cause: cause.trim() };
    if (stage)
      return waiting("mounting", MOST_MINUTES.toFinish, `it has not finished in ${MOST_MINUTES.toFinish} minutes`);
    return waiting("silent", next > KEPT_BYTES ? 0 : MOST_MINUTES.toStart, "its console does not say");
  } catch (error) {
    if (!(error instanceof CloudError || error instanceof OperationRefused)) throw error;
    // A machine that is still being made has no console yet.
    const isLasting = error instanceof OperationRefused || hasStatus(error, 401, 403);
    return waiting("silent", isLasting ? 0 : MOST_MINUTES.toStart, error.message);
  }
}

export function createBootWatchProvider(
  apiOf: (cloud: Cloud) => CloudApi,
  { print = console.log, ...options }: ClientOptions & { print?: (text: string) => void } = {},
): Pick<Provider<BootWatchState>, "diff" | "create" | "update"> {
  const { clock = systemClock } = options;
  const warn = (nodes: string, cause: string): void =>
    print(`Warning: cannot tell whether the mounts and secrets are in place on ${nodes}: ${cause}`);

  async function watch({ cluster, counts, signIn = "{}" }: BootWatchState): Promise<void> {
    const cloud = apiOf(cluster.cloud).open(JSON.parse(signIn), options).operations(cluster);
    const [start, settled] = [clock.now(), new Map<string, Verdict>()];
    const count = counts.reduce((sum, each) => sum + each, 0);
    let shown = { line: "", at: start };
    for (;;) {
      const nodes = ownNodes(await cloud.listNodes(), cluster, "unmarked").filter(({ owner }) => owner === "pulumi");
      const minutes = (clock.now() - start) / 60_000;
      const verdicts = await Promise.all(
        nodes.map(async (node) => {
          const verdict = settled.get(node.id) ?? (await judge(cloud, node, minutes));
          if (!isPending(verdict)) settled.set(node.id, verdict);
          return { name: node.name, ...verdict };
        }),
      );
      const causes = (kind: Verdict["is"]): [nodes: string, cause: string][] => {
        const names = new Map<string, string[]>();
        for (const each of verdicts) {
          if (each.is === kind && "cause" in each) names.set(each.cause, [...(names.get(each.cause) ?? []), each.name]);
        }
        return [...names].map(([cause, alike]) => [nameSome(alike), cause]);
      };
      const failures = causes("failed").map(([names, cause]) => `On ${names}: ${cause}\n`);
      if (failures.length > 0) {
        throw new Error(
          `${failures.join("")}Correct the spec, or remove the cause and reboot the node. Then run \`pulumi up\` again.`,
        );
      }
      if (!verdicts.some(isPending)) {
        for (const [names, cause] of causes("unknown")) warn(names, cause);
        if (nodes.length < count) warn(`${count - nodes.length} of ${count} nodes`, "they do not exist now");
        return;
      }
      const [line, now] = [progressOf(verdicts, count), clock.now()];
      if (line !== shown.line || now + POLL_MS > shown.at + MOST_QUIET_MS) {
        // With the time, a repeated line still shows that the wait goes on.
        print(`${line} (${Math.round((now - start) / 1000)} s)`);
        shown = { line, at: now };
      }
      await clock.sleep(POLL_MS);
    }
  }

  /** A failure leaves the state as it was, so the next update looks again. */
  async function settle(state: BootWatchState): Promise<BootWatchState> {
    await watch(state).catch((error: unknown) =>
      error instanceof CloudError ? warn("the nodes", error.message) : Promise.reject(error),
    );
    return state;
  }

  return {
    diff: async (_id, olds, news) => ({
      changes: !isDeepStrictEqual([olds.instanceIds, olds.counts], [news.instanceIds, news.counts]),
    }),
    create: async (state) => ({ id: "boot", outs: await settle(state) }),
    update: async (_id, _olds, news) => ({ outs: await settle(news) }),
  };
}
