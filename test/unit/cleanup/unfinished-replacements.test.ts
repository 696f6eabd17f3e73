import assert from "node:assert/strict";
import { createEditGuardProvider } from "../../../components/cleanup/harmful-edits";
import { StackRecord } from "../../../components/cleanup/stack-record";
import { withoutUnfinishedReplacements } from "../../../components/cleanup/unfinished-replacements";
import { INTENT_TYPE } from "../../../components/cloud/intents";
import { cloudApi } from "../../../components/clouds";
import type { Loose } from "../../support/sandbox";

const typeOf = (name: string) => (name.endsWith("net") ? "azure-native:network:Subnet" : "command:remote:Command");
const urnOf = (name: string) => `urn:pulumi:dev::lab::muster:index:Cluster$${typeOf(name)}::${name}`;
const entry = (name: string, after: string[], more: object = {}) => ({
  urn: urnOf(name),
  type: typeOf(name),
  id: name,
  dependencies: after.map(urnOf),
  propertyDependencies: { order: after.map(urnOf) },
  ...more,
});
const DELETED = { pendingReplacement: true };
const STATE = [
  entry("vnet", []),
  entry("subnet", ["vnet"], DELETED),
  entry("setup", ["subnet"], DELETED),
  entry("intent", ["setup"], { type: INTENT_TYPE, inputs: { stackId: "dev-1" }, deletedWith: urnOf("subnet") }),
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
      [urnOf("vnet"), [], [], undefined],
      [urnOf("setup"), [urnOf("vnet")], [], undefined],
      [urnOf("intent"), [urnOf("setup")], [urnOf("setup")], undefined],
    ]);
  });
});
