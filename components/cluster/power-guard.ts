// Keeps an update from waking a stopped cluster, and says why a head does not answer.
import { isDeepStrictEqual } from "node:util";
import * as pulumi from "@pulumi/pulumi";
import type { Problem } from "../cloud/error-classes";
import { CloudError } from "../cloud/errors";
import { once } from "../cloud/http";
import type { ClusterNode } from "../cloud/operations";
import type { CloudSession } from "../cloud/session";
import { isStopped } from "../cloud/stopped";
import { openSession } from "../clouds";
import { ownNodes } from "../operations/own-nodes";
import { CLOSED_HEAD, headOf, headProblem } from "../operations/power-state";
import { recordOf } from "../operations/record";
import type { CloudSurvey } from "../pulumi/builder";
import { transformLast } from "../pulumi/intent";
import { inBackground } from "../pulumi/look-ups";
import { onceConstructed } from "../pulumi/ordering";
import { peek } from "../pulumi/peek";
import type { SignIn } from "../pulumi/sign-in";
import { isGke } from "../spec/gke/cluster";
import { fixedCount } from "../spec/node-groups";
import { isTree } from "../spec/tree";
import type { ClusterSpec } from "../spec/types";
import { type LastRun, readLastRun } from "./last-run";
import { objectionWhileStopped } from "./waking-edits";

type Command = pulumi.ResourceTransformationArgs;

/** Lists the nodes only where a quick look does not find the cluster running. Undefined too if it may not look. */
type Lookout = (runs?: Promise<boolean>) => Promise<ClusterNode[] | undefined>;

/** Longer than a first boot takes, and shorter than the provider goes on dialling. */
const SLOW_MS = 180_000;

const isCommand = ({ type }: Command): boolean => type.startsWith("command:");

function refuse(cause: string): never {
  throw new pulumi.RunError(`The cluster is stopped, and ${cause}. Run \`muster start\` first.`);
}

/** A quick look at the head, or else at each fixed pool. */
async function allSeemToRun(spec: ClusterSpec, session: CloudSession): Promise<boolean> {
  const { power } = session.operations(recordOf(spec));
  const fixed = Object.entries(spec.pools).flatMap(([name, pool]) => (fixedCount(pool) > 0 ? name : []));
  const runs = await Promise.all((spec.head ? [null] : fixed).map((pool) => power.seemsToRun(pool)));
  return runs.length > 0 && runs.every(Boolean);
}

/** For `guardPower`. It needs only the cluster's place, and so can run beside the survey. */
export function startPowerLookUp(spec: ClusterSpec, session: CloudSession): Promise<boolean> | undefined {
  return isGke(spec) ? undefined : inBackground(allSeemToRun(spec, session));
}

async function lookoutFor(spec: ClusterSpec, signIn: SignIn): Promise<Lookout> {
  const record = { ...recordOf(spec), stackId: spec.stackId, rayClusterName: spec.rayName };
  const session = openSession(spec.cloud, { [spec.cloud]: await signIn.settings });
  return async (runs = allSeemToRun(spec, session)) => {
    try {
      return (await runs) ? undefined : ownNodes(await session.operations(record).listNodes(), record, "unmarked");
    } catch (error) {
      // The survey has warned of what cannot be read.
      if (error instanceof CloudError) return undefined;
      throw error;
    }
  };
}

/** The provider adds its defaults to what the state holds. */
function isRecorded(declared: unknown, recorded: unknown): boolean {
  if (!isTree(declared) || !isTree(recorded)) return declared === undefined || isDeepStrictEqual(declared, recorded);
  return Object.entries(declared).every(([key, value]) => isRecorded(value, recorded[key]));
}

async function wouldRun({ name, props, opts }: Command, last: LastRun): Promise<boolean> {
  const compared = Object.entries(props).filter(([key]) => !opts.ignoreChanges?.includes(key));
  const { isKnown, value } = await peek(Object.fromEntries(compared));
  return !isKnown || !isRecorded(value, last.commands.get(name));
}

/** The provider's own error comes last and names no cause, and by then the engine has ended the program. */
function warnIfSlow({ name, props, opts, resource }: Command, diagnose: () => Promise<Problem | undefined>): void {
  // The last command is slow by nature, since it waits for the nodes, and it shows its own progress.
  if (pulumi.runtime.isDryRun() || name.endsWith("-ready")) return;
  const earlier = pulumi.output(opts.dependsOn ?? []).apply((all) => pulumi.all([all].flat().map(({ urn }) => urn)));
  pulumi.all([props, earlier]).apply(() => {
    const timer = setTimeout(async () => {
      const { message, remedy } = (await diagnose()) ?? CLOSED_HEAD;
      await pulumi.log.warn(`SSH to the head has taken ${SLOW_MS / 60_000} minutes so far. ${message} ${remedy}`);
    }, SLOW_MS).unref();
    void peek(resource.urn).then(() => clearTimeout(timer));
  });
}

/** Pulumi would word a refusal among the inputs as a failure to serialise them. */
function heldUntil(
  verdict: Promise<unknown>,
  { props, opts }: pulumi.ResourceTransformationArgs,
): pulumi.ResourceTransformationResult {
  const dependsOn = verdict.then((): pulumi.Resource[] => []);
  return { props, opts: pulumi.mergeOptions(opts, { dependsOn }) };
}

/** Call it before the cluster's resources are declared. It refuses, or has each command on the head judged. */
export async function guardPower(
  { spec, arrival }: CloudSurvey,
  runs: Promise<boolean> | undefined,
  signIn: SignIn,
  cluster: pulumi.Resource,
): Promise<void> {
  if (isGke(spec)) return;
  const look = await lookoutFor(spec, signIn);
  // The survey would have seen a head, though not the nodes that have resource groups of their own.
  const nodes = arrival.isVacant && spec.head ? [] : await look(runs);
  const lastRun = once(async () => readLastRun((await peek(cluster.urn)).value ?? ""));
  const wasStopped = nodes !== undefined && isStopped(nodes);
  const objection = wasStopped && objectionWhileStopped(spec, nodes, await lastRun());
  if (objection) refuse(objection);

  const diagnose = async (): Promise<Problem | undefined> => {
    const now = await look();
    return now && headOf(now)?.state !== "starting" ? headProblem(headOf(now)) : undefined;
  };
  // Asked once a command's inputs are known, by when this update has made any head that it makes.
  const obstacle = once(diagnose);
  async function judge(command: Command): Promise<void> {
    const makesHead = !(await peek(command.props.triggers)).isKnown;
    if (makesHead) return wasStopped ? refuse("this update would make its head anew") : undefined;
    const problem = await obstacle();
    const last = problem && (await lastRun());
    if (!last || !(await wouldRun(command, last))) return;
    throw new pulumi.RunError(`This update needs the head. ${problem.message} ${problem.remedy}`);
  }

  const verdicts: Promise<void>[] = [];
  transformLast(cluster, (args) => {
    if (isCommand(args)) warnIfSlow(args, diagnose);
    if (isCommand(args) && nodes) {
      const verdict = judge(args);
      verdicts.push(verdict);
      return heldUntil(verdict, args);
    }
    if (!wasStopped || args.type !== "muster:index:Plan") return undefined;
    // The next run is judged against these settings, so a run that is refused must not record them.
    return heldUntil(
      onceConstructed(() => Promise.all(verdicts)),
      args,
    );
  });
}
