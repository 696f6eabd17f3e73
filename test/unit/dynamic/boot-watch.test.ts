import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { additionsScript } from "../../../components/boot/additions";
import { readScript } from "../../../components/boot/shell";
import { CloudError } from "../../../components/cloud/errors";
import { OperationRefused } from "../../../components/cloud/operations";
import { createBootWatchProvider } from "../../../components/operations/boot-watch";
import { folderWith } from "../../support/cluster-files";
import { instantClock } from "../../support/loopback";

const [STARTED, READY, FAILED] = ["started", "ready", "failed no route"].map(
  (words) => `login: \r\nmuster-additions: ${words}\r\n`,
) as [string, string, string];

/** Each poll gets the next reading, and then the last one again. */
async function watch(readings: (string | Error)[], node: object = {}, counts = [1], others: object[] = []) {
  const [clock, printed] = [instantClock(), [] as string[]];
  const operations = () => ({
    listNodes: async () => [
      { id: "a", name: "node-a", owner: "pulumi", state: "running", tags: {}, ...node },
      ...others.map((other, id) => ({
        id: `${id}`,
        name: "other",
        owner: "pulumi",
        state: "running",
        tags: {},
        ...other,
      })),
    ],
    async serialConsole({ says }: { says?: string }) {
      const text = says ?? readings[clock.waits.length] ?? readings.at(-1)!;
      if (text instanceof Error) throw text;
      return { text, next: text.length };
    },
  });
  const api = { open: () => ({ operations }) } as never;
  const provider = createBootWatchProvider(() => api, { clock, print: (text) => printed.push(text) });
  await provider.create({ cluster: { pools: {} } as never, instanceIds: [], counts });
  return { printed: printed.join("\n"), minutes: clock.waits.length / 4 };
}

/** What the node's own scripts write to the console, with all their paths in a folder. */
function consoleAfter(mount: string, disks = "true") {
  const root = folderWith({});
  const additions = additionsScript(String(process.getuid!()), [
    { key: "secrets.A", fetchedVariables: { A: { does: "fetching it", script: "echo hunter2" } } },
    { key: "storage.team", steps: [{ does: "mounting it", script: mount }] },
  ]);
  const report = readScript("boot-data/report-additions.sh");
  const scripts = { additions, disks, prepare: readScript("boot-data/prepare.sh"), "report-additions": report };
  for (const [name, text] of Object.entries(scripts)) {
    const moved = text
      .replace(/\/(var\/lib\/muster\/boot|var\/log\/muster|run|etc\/profile\.d)(?=[/\n])/g, root)
      .replace("/dev/console", `>${root}/console`);
    fs.writeFileSync(path.join(root, name), moved, { mode: 0o700 });
  }
  spawnSync("bash", [path.join(root, "prepare")]);
  return fs.readFileSync(path.join(root, "console"), "utf8");
}

describe("the watch on nodes without Ray", () => {
  it("understands what a node's scripts write, which holds no secret", async () => {
    assert.deepEqual(await watch([consoleAfter("true")]), { printed: "", minutes: 0 });
    const failed = consoleAfter("echo access denied; refuse Could not mount.");
    assert.doesNotMatch(failed, /hunter2/);
    await assert.rejects(
      watch([failed]),
      /On node-a: access denied Could not mount\. storage\.team \(mounting it\) failed/,
    );
    await assert.rejects(watch([consoleAfter("true", "echo No disk; false")]), /On node-a: No disk/);
  });

  it("waits for a console, and for a whole line", async () => {
    const readings = [new CloudError("not yet", 404), "", STARTED, STARTED + FAILED.slice(0, -6), STARTED + FAILED];
    await assert.rejects(watch(readings), /On node-a: no route\n/);
  });

  it("goes by the last boot", async () => {
    assert.deepEqual(await watch([FAILED + STARTED, FAILED + STARTED + READY]), {
      printed: "nodes: 0 of 1 ready, 1 mounting (0 s)",
      minutes: 0.25,
    });
  });

  it("shows its progress when that changes, and else once a minute", async () => {
    const readings = [new CloudError("not yet", 404), "", ...Array(10).fill(STARTED), READY];
    const { printed } = await watch(readings, {}, [1, 4], [{ says: READY }, { says: READY }, { state: "stopped" }]);
    assert.deepEqual(printed.match(/^nodes: .*/gm), [
      "nodes: 2 of 5 ready, 2 not heard from, 1 unknown (0 s)",
      ...[30, 90, 150].map((time) => `nodes: 2 of 5 ready, 1 mounting, 1 not heard from, 1 unknown (${time} s)`),
    ]);
  });

  const unknowns: [RegExp, number, ...Parameters<typeof watch>][] = [
    [/node-a: its console does not say/, 10, [""]],
    [/node-a: its console does not say/, 0, ["x".repeat(2 ** 20 + 1)]],
    [/node-a: it has not finished/, 30, [STARTED]],
    [/node-a: no diagnostics/, 0, [new OperationRefused("no diagnostics")]],
    [/node-a: forbidden/, 0, [new CloudError("forbidden", 403)]],
    [/node-a: it is stopped/, 0, [FAILED], { state: "stopped" }],
    [/2 of 3 nodes: they do not exist/, 0, [READY], {}, [0, 3]],
  ];
  for (const [warning, patience, ...args] of unknowns) {
    it(`warns after ${patience} minutes: ${warning.source}`, async () => {
      const { printed, minutes } = await watch(...args);
      assert.match(printed, warning);
      assert.equal(minutes, patience);
    });
  }
});
