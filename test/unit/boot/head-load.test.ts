import assert from "node:assert/strict";
import { headLoadWarnings } from "../../../components/boot/head-load";
import type { RayClusterSpec } from "../../../components/boot/ray-config";
import { azureSpec } from "../../support/specs";

function warningsOf(counts: number[], mountBytes: number, ray: object = {}) {
  const pools = Object.fromEntries(counts.map((count, n) => [`p${n}`, { size: "Standard_D4s_v5", count }]));
  const spec = azureSpec({ ray, pools: { cpu: { count: 0 }, ...pools } });
  return headLoadWarnings(spec as RayClusterSpec, mountBytes).join("\n");
}

describe("the load on the head", () => {
  it("is warned of past 1,000 fixed workers in all pools together", () => {
    assert.equal(warningsOf([500, 500], 50e6), "");
    assert.match(warningsOf([500, 501], 50e6), /^The pools have 1001 fixed workers, .* split the cluster\.$/);
  });

  it("is warned of where the mounts would take over half of the time that up waits", () => {
    assert.match(warningsOf([300], 1e9), /20 minutes to send 1000 MB to each of 300 workers, and `up` waits 30 /);
    assert.equal(warningsOf([300], 1e9, { readyTimeoutMinutes: 40 }), "");
    assert.equal(warningsOf([2], 1000, { readyTimeoutMinutes: 1 }), "");
  });
});
