// The cloud answers a round only once all its calls have come, so a call that waits for another's answer never ends.
import assert from "node:assert/strict";
import * as path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { builderFor } from "../../../components/clouds";
import { startPowerLookUp } from "../../../components/cluster/power-guard";
import { SpecInputs } from "../../../components/pulumi/spec-inputs";
import { loadSpec } from "../../../components/spec";
import { azure } from "../../../sandbox/azure";
import { gcp } from "../../../sandbox/gcp";
import { SUBSCRIPTION_ID } from "../../support/sandbox";
import { Simulated } from "../../support/simulated";
import { projectRoot } from "../../support/tools";

/** `rounds` has the number of calls in each. A new look-up joins the first, unless it needs an answer from there. */
const CASES = [
  { example: "azure-ray", simulated: azure, rounds: [12, 2] },
  { example: "gcp-ray", simulated: gcp, rounds: [14, 13] },
];

for (const { example, simulated, rounds } of CASES) {
  describe(`the survey of examples/${example}.yaml`, () => {
    const cloud = new Simulated(simulated);
    const { env } = process;
    afterEach(() => (process.env = env));

    it("takes two round trips with the look at the head, and asks nothing twice", async () => {
      const [asked, waiting, left]: [string[], (() => void)[], number[]] = [[], [], [...rounds]];
      const answer = cloud.world.call.bind(cloud.world);
      cloud.world.call = async (call, work) => {
        asked.push(call.path);
        await new Promise<void>((resolve) => {
          if (waiting.push(resolve) < (left[0] ?? 0)) return;
          left.shift();
          for (const release of waiting.splice(0)) release();
        });
        return answer(call, work);
      };
      const endpoint = { [simulated.endpointVariable]: cloud.origin, [simulated.tokenVariable]: "test-token" };
      process.env = { ...env, ...simulated.environment, ...endpoint };
      await pulumi.runtime.setMocks({
        newResource: ({ name, inputs }) => ({ id: name, state: inputs }),
        call: ({ token }) => (token.endsWith("getClientConfig") ? { subscriptionId: SUBSCRIPTION_ID } : {}),
      });

      const file = path.join(projectRoot, `examples/${example}.yaml`);
      const overlay = { access: { sshFrom: ["203.0.113.0/24"] } };
      const reload = (fallback?: Record<string, unknown>) =>
        loadSpec({ file, overlay, fallback, leftToProvider: ["azure.subscriptionId", "gcp.project"] }).cluster!;
      let runs: Promise<boolean> | undefined;
      const { arrival } = await builderFor(reload()).survey(reload(), {
        ...{ name: "cluster", parent: new pulumi.ComponentResource("test:index:Cluster", "cluster") },
        ...{ inputs: SpecInputs.in({}), reload },
        onLocated: (spec, session) => void (runs = startPowerLookUp(spec, session)),
      });

      assert.deepEqual([arrival.isVacant, await runs], [true, false]);
      assert.deepEqual(asked, [...new Set(asked)]);
      assert.equal(asked.length, rounds[0]! + rounds[1]!, asked.join("\n"));
    });
  });
}
