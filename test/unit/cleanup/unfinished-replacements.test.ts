import assert from "node:assert/strict";
import { createEditGuardProvider } from "../../../components/cleanup/harmful-edits";
import { StackRecord } from "../../../components/cleanup/stack-record";
import { withoutUnfinishedReplacements } from "../../../components/cleanup/unfinished-replacements";
import { INTENT_TYPE } from "../../../components/cloud/intents";
import { cloudApi } from "../../../components/clouds";
import type { Loose } from "../../support/sandbox";

const urnOf = (name: string) => `urn:pulumi:dev::lab::muster:index:Cluster$type::${name}`;
const entry = (name: string, after: string[], more: object = {}) => ({
  urn: urnOf(name),
  type: "type",
  id: name,
  dependencies: after.map(urnOf),
  propertyDependencies: { order: after.map(urnOf) },
  ...more,
});
const DELETED = { pendingReplacement: true };
const STATE = [
  entry("network", []),
  entry("subnet", ["network"], DELETED),
  entry("cleanup", ["subnet"], { ...DELETED, type: "pulumi-nodejs:dynamic/muster:Cleanup" }),
  entry("intent", ["cleanup"], { type: INTENT_TYPE, inputs: { stackId: "dev-1" }, deletedWith: urnOf("subnet") }),
];

async function refusalOf(resources: object[], version: string) {
  const record = new StackRecord(async () => JSON.stringify({ deployment: { manifest: { version }, resources } }));
  const inputs: Loose = {
    format: 1,
    cloud: "gcp",
    scope: "lab",
    stack: "dev",
    cluster: { stackId: "dev-1" },
    owned: [],
  };
  return (await createEditGuardProvider(cloudApi, { record }).check(inputs, inputs)).failures?.[0]?.reason;
}

describe("a replacement that deleted and did not create", () => {
  it("stops `up` only on an engine that would corrupt the state, and only until it is repaired", async () => {
    assert.match((await refusalOf(STATE, "3.125.0"))!, /deleted subnet .* Run `muster repair`/);
    assert.equal(await refusalOf(STATE, "v3.131.0"), undefined);
    assert.equal(await refusalOf(withoutUnfinishedReplacements(STATE), "3.125.0"), undefined);
  });

  it("leaves the state with no link to it, and with the same order of deletion", () => {
    const links = withoutUnfinishedReplacements(STATE).map((each: Loose) => [
      each.urn,
      each.dependencies,
      each.propertyDependencies.order,
      each.deletedWith,
    ]);
    assert.deepEqual(links, [
      [urnOf("network"), [], [], undefined],
      [urnOf("cleanup"), [urnOf("network")], [], undefined],
      [urnOf("intent"), [urnOf("network")], [], undefined],
    ]);
  });
});
