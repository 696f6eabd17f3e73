// What Muster sends, judged by the clouds' own descriptions of their APIs.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import fc from "fast-check";
import { loadSpec } from "../../components/spec";
import { overlay } from "../../components/spec/tree";
import { folderWith, loadFile, smallRayFile } from "../support/cluster-files";
import { furtherExamples } from "../support/lifecycle";
import { headConfig, instanceConfig, tpuConfig } from "../support/node-configs";
import { baseSpec, sampleEdits } from "../support/sample-edits";
import { type Loose, QUICK_START, Sandbox } from "../support/sandbox";
import { loadOver, smallAzureSpec } from "../support/specs";
import { projectRoot } from "../support/tools";
import { assertStackAccepted, faultsIn, needSchemas } from "./schemas/judge";
import { rayLaunches, recorded, runUnitTests } from "./schemas/sent";

const EXAMPLES = path.join(projectRoot, "examples");
const examples = fs.readdirSync(EXAMPLES).filter((name) => /^(azure|gcp|gke)-.*\.yaml$/.test(name));

/** What no example sets. */
const RARE_ON_AZURE = {
  ...{ size: "Standard_D4s_v5", count: 1, spot: true, onEviction: "stop", zones: ["2"], publicIp: true },
  ...{ diskSizeGiB: 64, diskType: "Premium_LRS", podAddresses: 2, disks: { data: { sizeGiB: 32 } } },
  inbound: { web: { from: ["198.51.100.0/24"], ports: [80, "8000-8100"], protocol: "udp" } },
  azure: { acceleratedNetworking: true, maxPrice: 0.25, dnsLabel: "rare" },
};

describe("the clouds' own schemas", () => {
  before(function () {
    needSchemas(this);
  });

  it("accept each request of preflight, cleanup, the operations and the dynamic providers", async () => {
    const requests = await recorded(runUnitTests);
    assert.deepEqual(faultsIn(requests), []);
    const sent = requests.map(({ method, target }) => `${method} ${target}`).join("\n");
    const oneOfEach = [/GET .*\/skus/, /DELETE .*\/networkInterfaces\//, /PATCH .*ScaleSets\//, /POST .*\/deallocate/];
    for (const call of [...oneOfEach, /GET .*\/machineTypes/, /:setIamPolicy/, /\/deleteInstances/, /\/setLabels/]) {
      assert.match(sent, call);
    }
  });

  const rare = {
    ...smallAzureSpec,
    head: undefined,
    pools: {
      a: RARE_ON_AZURE,
      b: { ...RARE_ON_AZURE, kind: "vms" },
      c: { size: "Standard_HB176rs_v4", count: 1, kind: "vms", fabric: true, zones: ["1"] },
      d: { size: "Standard_D2s_v5", count: 1, placement: "compact" },
    },
  };
  const rareFile = path.join(folderWith({ "rare.json": JSON.stringify(rare) }), "rare.json");

  // test/engine/examples.test.ts brings the further examples up anyway, and judges them there.
  const further = ["azure", "gcp"].flatMap(furtherExamples);
  const remaining = examples.filter((name) => !further.includes(path.basename(name, ".yaml")));

  for (const file of [...remaining.map((name) => path.join(EXAMPLES, name)), rareFile]) {
    const sandbox = Sandbox.forSuite({ file });

    it(`accept the look-ups and the resources of ${path.basename(file)}`, async () => {
      assertStackAccepted(sandbox, await recorded((env) => sandbox.up({ env }), QUICK_START.NODE_OPTIONS));
    });
  }

  it("accept Ray's node_config on GCP: of the examples, of each key of a pool, and of generated files", async () => {
    const fallback = { gcp: { project: "my-project" } };
    const ofExamples = examples.map((name) => loadSpec({ file: path.join(EXAMPLES, name), fallback }));
    const base = baseSpec("gcp");
    const ofKeys = sampleEdits("gcp")
      .pool.filter(({ key }) => key !== "ray.nodeConfig")
      .map(({ after }) => loadOver({ pools: { single: overlay({ max: 5 }, after) } }, base));
    const generated = fc.sample(fc.oneof(instanceConfig, tpuConfig), { seed: 13, numRuns: 40 }).map((node_config) => {
      const file = smallRayFile("gcp");
      file.available_node_types.cpu = { resources: {}, node_config };
      return loadFile(file);
    });
    for (const loaded of [ofExamples, ofKeys, generated]) {
      const specs = loaded.map(({ cluster }): Loose => cluster).filter((spec) => spec?.cloud === "gcp" && spec.ray);
      assert.deepEqual(faultsIn((await Promise.all(specs.map(headConfig))).flatMap(rayLaunches)), []);
    }
  });

  describe("refuse a planted fault", () => {
    const COMPUTE = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute";
    const ZONE = "/compute/compute/v1/projects/p/zones/z";
    const disk = (properties: object) =>
      ["PATCH", `${COMPUTE}/disks/d?api-version=2024-03-02`, { properties }] as const;
    const planted: [RegExp, method: string, target: string, body?: object][] = [
      [/diskSizeGb is unknown/, ...disk({ diskSizeGb: 64 })],
      [/diskSizeGB .*must be of type number/, ...disk({ diskSizeGB: "64" })],
      [/instanceIds is missing/, "POST", `${COMPUTE}/virtualMachineScaleSets/s/delete?api-version=2024-11-01`, {}],
      [/api-version must be 2024-03-02/, "GET", `${COMPUTE}/disks/d?api-version=2024-11-01`],
      [/\$top is unknown/, "GET", `${COMPUTE}/disks?api-version=2024-03-02&$top=1`],
      [/has such an operation/, "POST", `${COMPUTE}/virtualMachines/v/stop?api-version=2024-11-01`],
      [/disks\[0\].diskSizeGB is unknown/, "POST", `${ZONE}/instances`, { disks: [{ diskSizeGB: 1 }] }],
      [/provisioningModel must be one of/, "POST", `${ZONE}/instances`, { scheduling: { provisioningModel: "Spot" } }],
      [/the query lacks size/, "POST", `${ZONE}/instanceGroupManagers/g/resize`],
      [/has no such method/, "GET", `${ZONE}/instanceGroupManagers/g/listManagedInstances`],
    ];

    for (const [fault, method, target, body] of planted) {
      it(fault.source, () => assert.match(faultsIn([{ method, target, body }]).join("\n"), fault));
    }
  });
});
