import { messageOf } from "../../components/cloud/errors";
import { sameId } from "../../components/cloud/ids";
import { namesOf, nameSome } from "../../components/cloud/wording";
import type { Progress } from "../../components/operations";
import { asJson } from "../output";
import { withProgress } from "../progress";
import { withHead } from "../ssh/head";
import { stackResources } from "../stack";
import type { StartFlags } from "../start";
import { refreshGroup } from "./change";
import type { OpenStack } from "./open";
import { openForPower, rethrowAsJson } from "./power";

/** A stop lowers a GCP group's `targetSize`. If a refresh recorded that, the next preview would show the group growing. */
async function refreshStaleGroups({ deployed }: OpenStack, flags: StartFlags): Promise<void> {
  const resources = await stackResources(flags);
  for (const { groupId, count, sizedBy } of Object.values(deployed?.pools ?? {})) {
    const recorded = resources.find(({ id }) => sameId(id, groupId))?.outputs?.targetSize;
    if (groupId && sizedBy === "pulumi" && Number(recorded) < count) await refreshGroup(groupId, flags);
  }
}

async function start(flags: StartFlags, progress: Progress): Promise<void> {
  const { stack, cluster, spec } = await openForPower(flags, progress);
  const started = namesOf(await cluster.start());
  progress(undefined);
  if (!flags.json) console.log(started.length > 0 ? `Started ${nameSome(started)}.` : "No machine was stopped.");
  await refreshStaleGroups(stack, flags);
  const waits = stack.runsRay && flags.wait;
  if (waits) {
    const problem = await cluster.headProblem();
    if (problem) throw new Error(`${problem.message} ${problem.remedy}`);
    await withHead(flags, (head) => cluster.awaitRay(head, spec?.ray?.readyTimeoutMinutes)).catch((error: unknown) => {
      throw new Error(`The machines run, but Ray is not ready. ${messageOf(error)}`);
    });
  }
  const short = (await cluster.pools()).filter(({ problem, name }) => problem && !spec?.pools[name]?.gcp.tpu);
  for (const { name, problem } of short) console.error(`muster: pool ${name}: ${problem?.message}. ${problem?.remedy}`);
  if (flags.json) console.log(asJson({ ok: true, started, rayReady: waits }));
  else if (waits) console.log("Ray is ready.");
}

export function runStart(flags: StartFlags): Promise<void> {
  return withProgress((progress) => start(flags, progress)).catch((error: unknown) => rethrowAsJson(error, flags));
}
