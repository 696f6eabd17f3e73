import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { slowStartWarning } from "../../../sandbox/engine/slow-start";

describe("the warning of a slow start", () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-test-"));
  after(() => fs.rmSync(folder, { recursive: true }));

  function engineOf(version: string) {
    fs.writeFileSync(path.join(folder, version), `#!/bin/sh\necho ${version}\n`, { mode: 0o700 });
    return path.join(folder, version);
  }

  it("names an old engine under a new Node, and the remedy", () => {
    for (const version of ["v3.125.0", "v3.99.0"]) {
      assert.match(slowStartWarning(engineOf(version), "1.68.1")!, RegExp(`^Pulumi ${version} .* 3.170 or later`));
    }
  });

  it("is not given for a new engine or an old Node", () => {
    assert.equal(slowStartWarning(engineOf("v3.170.0"), "1.68.1"), undefined);
    assert.equal(slowStartWarning(engineOf("v3.125.0"), "1.61.0"), undefined);
  });
});
