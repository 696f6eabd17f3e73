import assert from "node:assert/strict";
import { createDiskGuardProvider } from "../../../components/cleanup/disk-guard";
import type { IntentState } from "../../../components/cloud/intents";
import { cloudApi } from "../../../components/clouds";
import { gcp } from "../../../sandbox/gcp";
import { useSimulatedCloud } from "../../support/cleanup-cloud";

describe("a disk's guard", () => {
  const cloud = useSimulatedCloud(gcp);
  const resourceId = "projects/muster-sandbox/zones/us-west1-b/disks/data";
  const state = { format: 1, cloud: "gcp", resourceId } as IntentState;
  const guard = () => createDiskGuardProvider(() => cloudApi("gcp").open({}, cloud.options).strays());

  it("refuses only for a disk that is tagged to keep, and that Pulumi would delete", async () => {
    await guard().delete("", state);
    cloud.put({ [resourceId]: { labels: {} } });
    await guard().delete("", state);
    cloud.put({ [resourceId]: { labels: { "muster-keep": "true" } } });
    await assert.rejects(guard().delete("", state), { message: /tagged muster-keep.*Run `pulumi up` once/ });
    await guard().delete("", { ...state, retained: true });
    const renaming = guard();
    await renaming.check(state, state);
    await renaming.delete("", state);
  });

  it("refuses while the cloud cannot say", async () => {
    cloud.setFaults({ path: "disks", status: 500 });
    await assert.rejects(guard().delete("", state), { message: /Cannot tell whether/ });
  });
});
