import assert from "node:assert/strict";
import { soak } from "./lifecycle";

// Chosen for what they cover between them. A change to plan.ts gives each seed other steps, so choose again then.
const SEEDS = {
  9: "Azure with Ray and storage: a failed share, a twin stack, a killed edit and a deletion that fails late",
  23: "GCP with storage: a share lost to two SIGINTs, and a destroy with no repair",
  33: "Azure in a shared group, on a fabric: a killed first update and a killed destroy",
  56: "GKE: a lost network",
};

describe("random lifecycles", () => {
  for (const [seed, covers] of Object.entries(SEEDS)) {
    it(`seed ${seed}, ${covers}`, async () => {
      assert.doesNotMatch(await soak(Number(seed)), / 0 calls were struck/);
    });
  }
});
