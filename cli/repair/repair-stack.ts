import { isDeepStrictEqual } from "node:util";
import { findStrays, type Stray } from "../../components/cleanup/strays";
import { findUnfinishedReplacement } from "../../components/cleanup/unfinished-replacements";
import { checkFormat } from "../../components/cloud/cleanup-state";
import { messageOf } from "../../components/cloud/errors";
import { INTENT_TYPE, type IntentState, type StrayFinder } from "../../components/cloud/intents";
import { cloudApi } from "../../components/clouds";
import { readDeployments } from "../operations/deployments";
import { isEncrypted, stackConfig, type StackOptions, type StackResource, stackResources } from "../stack";
import { importDisks, type StrayDisk } from "./import-disks";
import { CANNOT_OPEN, cannotOpen, removeEmptyAttributeFiles } from "./local-backend";
import type { RepairedItem, RepairReport } from "./report";
import {
  assertUnchanged,
  dropUnfinishedReplacements,
  type ExportedState,
  exportState,
  refresh,
  rewriteState,
  UNDER_WAY,
} from "./state";

interface Finding {
  stray: Stray;
  intent: IntentState;
  /** The intent's. */
  urn: string;
  finder: StrayFinder;
}

/** The engine saves inputs on every `up`, and outputs only after a change. */
const intentOf = ({ inputs, outputs }: StackResource): IntentState => ({ ...outputs, ...inputs }) as never;

async function findAll(encrypted: StackResource[], options: StackOptions): Promise<Finding[]> {
  const isIntent = ({ type }: StackResource): boolean => type === INTENT_TYPE;
  const hasSecrets = encrypted
    .filter(isIntent)
    .map(intentOf)
    .some(({ explicitProvider, resourceId }) => explicitProvider || isEncrypted(resourceId));
  const [state, config] = await Promise.all([
    hasSecrets ? stackResources(options, true) : encrypted,
    stackConfig(options),
  ]);
  const finders = new Map<string, StrayFinder>();
  const findings = state.filter(isIntent).map(async (entry) => {
    const intent = intentOf(entry);
    checkFormat(intent);
    const api = cloudApi(intent.cloud);
    const signIn = intent.explicitProvider ? JSON.parse(intent.signIn ?? "{}") : api.signInFrom(config);
    const key = JSON.stringify([intent.cloud, signIn]);
    const finder = finders.get(key) ?? api.open(signIn).strays();
    finders.set(key, finder);
    return (await findStrays(intent, state, finder)).map((stray) => ({ stray, intent, urn: entry.urn, finder }));
  });
  return [...new Map((await Promise.all(findings)).flat().map((each) => [each.stray.id, each])).values()];
}

async function carryOut({ stray, finder }: Finding): Promise<Pick<RepairedItem, "result" | "error">> {
  if (stray.action !== "delete") return stray.action === "import" ? { result: "imported" } : {};
  try {
    await finder.delete(stray.id);
    return { result: "deleted" };
  } catch (error) {
    return { result: "failed", error: messageOf(error) };
  }
}

/** Takes in the disks, clears pending operations, and notes on their intents which strays are still there. */
async function recordRepair(
  state: ExportedState,
  disks: StrayDisk[],
  undeleted: string[],
  options: StackOptions,
): Promise<void> {
  const { resources: before = [], pending_operations: pending = [] } = state.deployment;
  const resources = before.map((each) => {
    const isLost = undeleted.includes(each.urn);
    return isLost === Boolean(each.outputs?.isLost) ? each : { ...each, outputs: { ...each.outputs, isLost } };
  });
  if (disks.length === 0 && pending.length === 0 && isDeepStrictEqual(resources, before)) return;
  await assertUnchanged(state, options);
  const noted = { ...state, deployment: { ...state.deployment, resources } };
  await (disks.length > 0 ? importDisks(disks, noted, options) : rewriteState(noted, resources, options));
}

export async function repairStack(options: StackOptions, mending: boolean): Promise<RepairReport> {
  const before = await exportState(options).catch(async (error: unknown) => {
    if (!cannotOpen(error)) throw error;
    if (!mending) throw new Error(CANNOT_OPEN);
    await removeEmptyAttributeFiles();
    return exportState(options);
  });
  const { last } = await readDeployments(options);
  if (last?.result === "in-progress") throw new Error(UNDER_WAY);
  if (mending) await refresh(options);
  const state = mending ? await exportState(options) : before;
  const findings = await findAll(state.deployment.resources ?? [], options);
  const unfinished = findUnfinishedReplacement(state.deployment);

  if (mending) await assertUnchanged(state, options);
  // Deletions come first: writing the state clears the pending creates, by which `destroy` knows a stray.
  const items = await Promise.all(
    findings.map(async (finding) => {
      const { id, action, reason } = finding.stray;
      return { id, type: finding.intent.resourceType, action, reason, ...(mending && (await carryOut(finding))) };
    }),
  );
  if (mending) {
    const undeleted = findings.filter((_, at) => items[at]?.result === "failed").map(({ urn }) => urn);
    const disks = findings.filter(({ stray }) => stray.action === "import");
    const strayDisks = disks.map(({ stray, urn }) => ({ id: stray.id, isKept: stray.isKept, intentUrn: urn }));
    await recordRepair(state, strayDisks, undeleted, options);
    if (unfinished) await dropUnfinishedReplacements(await exportState(options), options);
  }
  const pending = before.deployment.pending_operations ?? [];
  return {
    ok: !mending || items.every(({ action, result }) => action !== "spare" && result !== "failed"),
    dryRun: !mending,
    items,
    pendingOperations: [
      ...pending.map(({ type, resource }) => ({ operation: type, urn: resource.urn })),
      ...(unfinished ? [{ operation: "replacing", urn: unfinished.urn }] : []),
    ],
  };
}
