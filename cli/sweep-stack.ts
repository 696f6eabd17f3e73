import { isDeepStrictEqual } from "node:util";
import { Sweeper } from "../components/cleanup/sweeper";
import { checkFormat } from "../components/cloud/cleanup-state";
import { dueOf, itemOf } from "../components/cloud/inventory";
import { cloudApi } from "../components/clouds";
import { priceOrphans } from "./cost/orphans";
import { costOf } from "./cost/recorded";
import { cleanupStates, explicitSignIn, hasExplicitProvider } from "./sign-in";
import { isEncrypted, NO_CLUSTER, stackConfig, type StackOptions, stackResources } from "./stack";
import type { SweepReport, SweptItem } from "./sweep/report";
import { readSightings, writeSightings } from "./sweep/sightings";

export async function sweepStack(options: StackOptions, deleting: boolean): Promise<SweepReport> {
  const encrypted = await stackResources(options);
  // A secret in the spec, such as its subnet, is secret in cleanup's state too.
  const hasSecretInput = cleanupStates(encrypted).some(({ signIn, __provider, ...state }) => isEncrypted(state));
  const showSecrets = hasSecretInput || hasExplicitProvider(encrypted);
  const resources = showSecrets ? await stackResources(options, true) : encrypted;
  const states = cleanupStates(resources);
  if (states.length === 0) throw new Error(NO_CLUSTER);
  const config = states.every(({ explicitProvider }) => explicitProvider) ? {} : await stackConfig(options);
  const inState = resources.flatMap(({ id }) => id ?? []);

  const sweeps = [];
  for (const state of states) {
    checkFormat(state);
    const api = cloudApi(state.cloud);
    const known = {
      owned: [...state.owned, ...inState],
      firstSeen: { ...state.firstSeen, ...(await readSightings(state)) },
    };
    const signIn = explicitSignIn(state) ?? api.signInFrom(config);
    const sweeper = new Sweeper({ ...state, ...known }, api.open(signIn));
    const { verdicts, firstSeen } = await sweeper.assess();
    await writeSightings(state, firstSeen);
    sweeps.push({ sweeper, verdicts, costs: await priceOrphans(costOf(resources, state.cluster), signIn, verdicts) });
  }

  const results = new Map<string, Pick<SweptItem, "result" | "error">>();
  const verdicts = sweeps.flatMap((sweep) => sweep.verdicts);
  if (deleting && dueOf(verdicts).length > 0) {
    // Sweeping takes no lock. An `up` that ran meanwhile may have made a grant that the older state does not want.
    if (!isDeepStrictEqual(states, cleanupStates(await stackResources(options, showSecrets)))) {
      throw new Error("The stack was updated during the sweep, so nothing was deleted. Run it again.");
    }
    if (process.stderr.isTTY) console.error("Deleting what is due. This can take some minutes.");
    for (const sweep of sweeps) {
      const { deleted, failed } = await sweep.sweeper.remove(sweep.verdicts);
      for (const { id } of deleted) results.set(id, { result: "deleted" });
      for (const { id, error } of failed) results.set(id, { result: "failed", error });
    }
  }
  const costs = new Map(sweeps.flatMap((sweep) => sweep.costs));
  const things = verdicts.map((verdict) => ({
    ...itemOf(verdict),
    action: verdict.action,
    ...costs.get(verdict.id),
    ...(verdict.action === "delete" && results.get(verdict.id)),
  }));
  return { ok: things.every(({ result }) => result !== "failed"), dryRun: !deleting, things };
}
