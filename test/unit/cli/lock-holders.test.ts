import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { hasDied } from "../../../cli/repair/lock-holders";

const here = (pid: unknown) => ({ host: os.hostname(), pid: String(pid).trim() });

describe("the holder of a stack's lock", () => {
  it("has died only if it ran on this machine, and has ended", async () => {
    const holder = spawn("sleep", ["60"]);
    assert.equal(hasDied(here(holder.pid)), false);
    holder.kill("SIGKILL");
    await once(holder, "exit");
    assert.equal(hasDied(here(holder.pid)), true);
    assert.equal(hasDied({ ...here(holder.pid), host: "elsewhere" }), false);
  });

  it("has died even if nothing reaps it", async function () {
    if (process.platform !== "linux") this.skip();
    const parent = spawn("sh", ["-c", "sleep 0.2 & echo $!; exec sleep 60"]);
    try {
      const [pid] = await once(parent.stdout, "data");
      while (!hasDied(here(pid))) await sleep(50);
      assert.doesNotThrow(() => process.kill(Number(String(pid)), 0));
    } finally {
      parent.kill();
    }
  });
});
