import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { gcp } from "../../../sandbox/gcp";
import { roundTripsIn } from "../../support/round-trips";
import { Simulated } from "../../support/simulated";

describe("the sandbox's delays", () => {
  const cloud = new Simulated(gcp);
  const setDelays = (delays: unknown) => cloud.edit((file) => (file.delays = delays));
  const makeNetwork = (name: string) =>
    cloud.create("gcp:compute/network:Network", { name, autoCreateSubnetworks: false });
  const requests = () =>
    fs
      .readFileSync(path.join(cloud.world.folder, "requests.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  it("add up for the calls that they pick, and leave the others alone", async () => {
    setDelays([
      { via: "plugin", seconds: 0.01 },
      { method: "post", path: "/networks/slow$", seconds: 0.02 },
    ]);
    await (await makeNetwork("slow")).delete();
    await cloud.send("GET", "/compute/compute/v1/projects/muster-sandbox/global/networks");
    assert.deepEqual(
      requests().map(({ method, seconds }) => [method, seconds]),
      [
        ["POST", 0.03],
        ["DELETE", 0.01],
        ["GET", undefined],
      ],
    );
  });

  it("run side by side, and a call takes effect only at their end", async () => {
    setDelays([{ seconds: 0.05 }]);
    const making = Promise.all([makeNetwork("one"), makeNetwork("two")]);
    assert.deepEqual([requests().length, cloud.ids(/networks/)], [2, []]);
    await making;
    assert.equal(cloud.ids(/networks/).length, 2);
  });

  it("count as one round trip where they overlap", () => {
    const calls = [0, 150, 200, 390, 900].map((at) => ({
      via: "http" as const,
      method: "GET",
      path: "",
      at,
      seconds: 0.2,
    }));
    assert.equal(roundTripsIn(calls), 3);
  });

  for (const [delays, fault] of [
    [{ seconds: 1 }, /delays: .*expected array/],
    [[{ seconds: "1" }], /delays\.0\.seconds: .*expected number/],
    [[{ seconds: -1 }], /delays\.0\.seconds: Too small/],
    [[{ seconds: 60_000 }], /delays\.0\.seconds: Too big.*3600/],
    [[{ seconds: 1, type: "disks" }], /delays\.0: Unrecognized key: "type"/],
    [[{ seconds: 1, path: "(" }], /delays\.0\.path: must be a regular expression/],
  ] as const) {
    it(`refuse ${JSON.stringify(delays)}`, () => {
      setDelays(delays);
      assert.throws(() => cloud.file(), fault);
    });
  }
});
