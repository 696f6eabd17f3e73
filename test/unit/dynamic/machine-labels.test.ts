import assert from "node:assert/strict";
import { createMachineLabelsProvider } from "../../../components/gcp/api/labels-provider";
import { instantClock, useLoopback } from "../../support/loopback";

const ours = (labels: Record<string, string>) => ({
  machineId: "projects/p/zones/z/instances/vm",
  instanceId: "1",
  labels,
});

describe("the labels of a GCP machine", () => {
  const serve = useLoopback();

  /** Someone else adds a label after each of the first `races` reads. */
  async function machineWith(labels: object | undefined, races = 0) {
    const machine = { labels, writes: 0 };
    const fingerprint = () => JSON.stringify(machine.labels);
    const { origin } = await serve(({ method, body }) => {
      if (!machine.labels) return { status: 404, body: { error: { message: "gone" } } };
      if (method === "GET") {
        const seen = { labels: machine.labels, labelFingerprint: fingerprint() };
        if (races > 0) machine.labels = { ...machine.labels, late: String(races--) };
        return { body: seen };
      }
      const sent = JSON.parse(body);
      if (sent.labelFingerprint !== fingerprint()) return { status: 412, body: { error: { message: "stale" } } };
      Object.assign(machine, { labels: sent.labels, writes: machine.writes + 1 });
      return { body: { status: "DONE" } };
    });
    const env = { MUSTER_GCP_ENDPOINT: origin, GOOGLE_OAUTH_ACCESS_TOKEN: "token" };
    return { machine, provider: createMachineLabelsProvider({ env, clock: instantClock() }) };
  }

  it("are added, changed and removed, and those of others stay, even one that arrives meanwhile", async () => {
    const { machine, provider } = await machineWith({ theirs: "x", a: "1", b: "1" }, 1);
    await provider.update("", ours({ a: "1", b: "1" }), ours({ a: "2", c: "" }));
    assert.deepEqual(machine.labels, { theirs: "x", late: "1", a: "2", c: "" });
    await provider.delete("", ours({ a: "2", c: "" }));
    assert.deepEqual(machine.labels, { theirs: "x", late: "1" });
  });

  it("are not written when they are right, or when the machine is gone", async () => {
    for (const labels of [{ a: "1", theirs: "x" }, undefined]) {
      const { machine, provider } = await machineWith(labels);
      await provider.create(ours({ a: "1" }));
      assert.equal(machine.writes, 0);
    }
  });

  it("give up on a machine whose labels never rest", async () => {
    const { provider } = await machineWith({}, 99);
    await assert.rejects(provider.create(ours({ a: "1" })), /stale/);
  });

  it("show a refresh what became of ours, and nothing of others'", async () => {
    const { provider } = await machineWith({ theirs: "x", a: "edited" });
    assert.deepEqual((await provider.read("", ours({ a: "1", b: "1" }))).props, ours({ a: "edited" }));
  });
});
