import assert from "node:assert/strict";
import { INPUT_KEYS } from "../../../components/cluster/spec-args";
import { allKeys } from "../../../components/spec/schema/lookup";

describe("the type of a spec's arguments", () => {
  it("takes an Input for just the keys where the schema does", () => {
    const inSchema = allKeys().flatMap(({ path, traits }) => (traits?.takesInput ? path.slice(-1) : []));
    assert.deepEqual([...new Set(inSchema)].sort(), [...INPUT_KEYS]);
  });
});
