import assert from "node:assert/strict";
import { configuredRecord } from "../../../cli/operations/open";
import { Membership } from "../../../components/cloud/membership";
import { clusterTags, rayHeadTags } from "../../../components/spec/tags";
import { loadOver, smallGcpSpec } from "../../support/specs";

describe("a stack whose first update failed", () => {
  it("owns the head that it made, under the name that the update gave Ray", () => {
    const spec = loadOver({}, smallGcpSpec).cluster!;
    const made = { ...spec, stackId: "dev-1", rayName: `${spec.name}-${spec.id}` };
    const stack = { config: {}, options: {}, isEmpty: false, runsRay: false };
    const record = configuredRecord(spec, { ...stack, stackId: made.stackId, rayClusterName: made.rayName });
    const tags = { ...clusterTags(made), ...rayHeadTags(made, "head") };
    assert.deepEqual(new Membership(record).roleOf(tags, false), { pool: null, owner: "pulumi" });
  });
});
