import assert from "node:assert/strict";
import type * as pulumi from "@pulumi/pulumi";
import { peek } from "../../../components/pulumi/peek";
import { declareCluster } from "../../support/gcp-mocks";
import { gcpSpec } from "../../support/specs";

describe("what a GCP machine waits for", () => {
  const pool = { size: "n2-standard-2", count: 1, max: 2, publicIp: false };
  const identity = { workerRoles: ["roles/logging.logWriter"] };

  /** The names of the rules, the NAT and the grants that the pool's group waits for. */
  async function accessOfGroup(settings: object) {
    const { options } = await declareCluster(gcpSpec({ identity, network: { nat: true }, ...settings }));
    const { value: resources = [] } = await peek<pulumi.Resource[]>(options.InstanceGroupManager.dependsOn);
    const urns = await Promise.all(resources.map(async ({ urn }) => (await peek(urn)).value!));
    return urns.flatMap((urn) => /RouterNat|GcpFirewall|\w+-grants$/.exec(urn) ?? []).sort();
  }

  it("is no rule, NAT or grant, where Ray's set-up is the first thing that it runs", async () => {
    assert.deepEqual(await accessOfGroup({ pools: { cpu: pool } }), []);
  });

  for (const [cause, settings] of Object.entries({
    "an init command": { pools: { cpu: { ...pool, initCommand: "apt-get update" } } },
    "metadata, which its image may act on": { pools: { cpu: { ...pool, gcp: { metadata: { "user-data": "x" } } } } },
    "no Ray": { head: null, pools: { cpu: { ...pool, max: 1 } } },
  })) {
    it(`is the rules, the NAT and its own account's grants, with ${cause}`, async () => {
      assert.deepEqual(await accessOfGroup(settings), ["GcpFirewall", "RouterNat", "worker-grants"]);
    });
  }

  it("is not the NAT, where it has a public address", async () => {
    const pools = { cpu: { ...pool, publicIp: true, initCommand: "apt-get update" } };
    assert.deepEqual(await accessOfGroup({ pools }), ["GcpFirewall", "worker-grants"]);
  });
});
