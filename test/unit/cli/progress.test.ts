import assert from "node:assert/strict";
import { mock } from "node:test";
import { followJob } from "../../../cli/jobs/follow";
import { withProgress } from "../../../cli/progress";
import { OperationRefused, type RayJobs } from "../../../components/operations";

describe("a command's progress", () => {
  afterEach(() => mock.reset());

  it("shows a step once, however often it is reported, and then every 15 s until the work ends", async () => {
    const printed = mock.method(console, "error", () => {});
    mock.timers.enable({ apis: ["setInterval"] });
    await withProgress(async (progress) => {
      progress("Stopping head.");
      mock.timers.tick(10_000);
      progress("Stopping head.");
      mock.timers.tick(5000);
      progress("Deleting ray-a");
    });
    mock.timers.tick(60_000);
    assert.deepEqual(
      // Node 20 also warns that its mock timers are experimental.
      printed.mock.calls.map((call) => call.arguments[0]).filter((text) => !text.includes("ExperimentalWarning")),
      ["Stopping head...", "Stopping head (15 s)...", "Deleting ray-a..."],
    );
  });

  it("does not end by telling how to follow a job that Ray does not have", async () => {
    const listeners = process.listenerCount("exit");
    const jobs = { follow: () => Promise.reject(new OperationRefused("Ray has no submitted job")) };
    await assert.rejects(followJob(jobs as unknown as RayJobs, "typo", {}), /no submitted job/);
    assert.equal(process.listenerCount("exit"), listeners);
  });
});
