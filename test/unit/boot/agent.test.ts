import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { readScript } from "../../../components/boot/shell";
import { folderWith } from "../../support/cluster-files";

/** Runs shell text after some of the agent's scripts, with a folder in place of the node's root. */
function run(scripts: string[], text: string, args: string[] = [], folder = folderWith({})) {
  const sources = scripts.map((name) => readScript(`agent/${name}.sh`).replace(/=\/(var|run)\//g, `=${folder}/$1/`));
  return spawnSync("bash", ["-uc", sources.join("") + text, "test", ...args], { cwd: folder, encoding: "utf8" });
}

describe("the agent", () => {
  before(function () {
    if (process.platform !== "linux") this.skip();
  });

  describe("while up waits", () => {
    const lineOf = (...args: string[]) => run(["progress"], 'workers_progress "$@"', args).stdout;
    const times = (count: number, activity: string) => Array<string>(count).fill(activity);

    it("counts the workers at each step, with failures first and the rarest steps together", () => {
      const activities = [
        ...times(2, "waiting waiting for Ray on the head"),
        ...times(11, "working ray.setupCommands[1] (pip install ...)"),
        ...["working installing Docker", "working ray.fileMounts", "failed pools.gpu.initCommand failed"],
      ];
      assert.equal(
        lineOf("20", "1", "3", ...activities),
        "; workers: 1 of 20 joined, 1 where pools.gpu.initCommand failed, 11 at ray.setupCommands[1] (pip install ...), " +
          "2 waiting for Ray on the head, 2 at other steps, 3 not heard from",
      );
      assert.equal(lineOf("2", "2", "0"), "; workers: 2 of 2 joined");
      assert.equal(lineOf("0", "0", "0"), "");
    });

    it("takes a worker's words as text", () => {
      const odd = "%s $(echo run) * \\n";
      assert.equal(lineOf("1", "0", "0", `working ${odd}`), `; workers: 0 of 1 joined, 1 at ${odd}`);
    });

    it("shows under 80 lines in half an hour of changes, and one a minute without any", () => {
      const linesOf = (line: string) =>
        run(["progress"], `unset SECONDS; for SECONDS in {0..1799}; do show_progress "${line}"; done`)
          .stderr.trim()
          .split("\n");
      const changing = linesOf("step $SECONDS");
      assert.deepEqual(changing.slice(0, 3), ["step 0", "step 1", "step 2"]);
      assert.ok(changing.length < 80, String(changing.length));
      assert.equal(linesOf("the same").length, 30);
    });
  });

  it("goes on asking a busy head for a download, and gives up on one that fails", () => {
    const download = (status: number) =>
      run(
        ["common"],
        `sleep() { :; }; ask_head() { echo $((++tries)); ((tries > 20)) || return ${status}; }
        tries=0; download file mounts 0; echo $? $(<file)`,
      ).stdout;
    assert.deepEqual([75, 255, 1].map(download), ["0 21\n", "0 21\n", "1 6\n"]);
  });

  it("answers a worker that waits for Ray with the next order, and others at once", () => {
    const feed = readScript("agent/feed.sh").replace("/var/lib/muster/feed", "var/lib/muster/feed");
    const epochAfter = (state: string, interval: number) =>
      run(
        ["common"],
        `mkdir -p $FEED/{orders,reports}; mkfifo $FEED/new-order
        give_order interval ${interval}; give_order epoch ""; touch -d "1 minute" $FEED/reports/10.0.0.1
        timeout() { echo epoch:awaited; }
        SSH_ORIGINAL_COMMAND=report SSH_CONNECTION="10.0.0.1 1"
        (eval "$1") <<<$'call\\npool\\nname\\n${state}\\ndetail' | head -n 1`,
        [feed],
      ).stdout;
    assert.deepEqual(
      [epochAfter("waiting", 2), epochAfter("working", 2), epochAfter("waiting", 60)],
      ["epoch:awaited\n", "epoch:\n", "epoch:\n"],
    );
  });

  it("turns on autoscaler v2 by the release of the Ray on the path, and starts Ray only if no folder tells it", () => {
    const exportWith = (...installed: string[]) => {
      const folder = folderWith({ "bin/ray": "#!/bin/sh\ntouch started; echo ray, version 2.51.0" });
      fs.chmodSync(`${folder}/bin/ray`, 0o755);
      for (const each of installed)
        fs.mkdirSync(`${folder}/lib/python3.11/site-packages/${each}.dist-info`, { recursive: true });
      const text = 'EXPORTS="" PATH=$PWD/bin:$PATH; run_beside_ray() { eval "$2"; }; autoscaler_version_export';
      return [run(["autoscaler"], text, [], folder).stdout.includes("v2=1"), fs.existsSync(`${folder}/started`)];
    };
    assert.deepEqual(exportWith("ray-2.49.2", "ray_cpp-2.54.0"), [false, false]);
    assert.deepEqual(exportWith("ray-3.0.0.dev0"), [true, false]);
    assert.deepEqual(exportWith(), [true, true]);
    assert.deepEqual(exportWith("ray-2.40.0", "ray-2.51.0"), [true, true]);
  });
});
