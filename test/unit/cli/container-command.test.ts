// The engine is a script here, whose container is this machine with another folder for the variables.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { inContainer, VARIABLES_FILE } from "../../../cli/ssh/command";
import { LOAD_VARIABLES } from "../../../components/boot/additions";
import { exportsOf } from "../../../components/boot/shell";
import { folderWith } from "../../support/cluster-files";

const ENGINE = `#!/bin/bash
echo "$1 $2 $3"
shift 3
exec "\${@//\\/run\\/muster-env\\/shared/$HOME}"
`;
const SECRET = `it's "$HOME"\n; exit`;

function run(command: string[], files: Record<string, string>, input = "") {
  const home = folderWith({ ".bashrc": "export FROM_SETUP=ray", ...files });
  const engine = path.join(home, "docker");
  fs.writeFileSync(engine, ENGINE, { mode: 0o755 });
  // ssh joins its words, and the node's shell splits them again.
  const text = inContainer({ engine, name: "ray" }, command, false).join(" ");
  return execFileSync("sh", ["-c", text], { env: { PATH: process.env.PATH, HOME: home }, input, encoding: "utf8" });
}

describe("muster ssh --container", () => {
  const variables = exportsOf({ HF_TOKEN: SECRET });

  it("reads the file that a node keeps its variables in", () => {
    assert.ok(LOAD_VARIABLES.startsWith(`. ${VARIABLES_FILE} `), LOAD_VARIABLES);
  });

  it("gives a command the secrets, beside the variables of the setup commands", () => {
    assert.equal(run(["printenv HF_TOKEN FROM_SETUP"], { variables }), `exec -i ray\n${SECRET}\nray\n`);
  });

  it("gives them to a login shell", () => {
    assert.ok(run([], { variables }, "printenv HF_TOKEN").endsWith(`\n${SECRET}\n`));
  });

  it("runs a command on a node that has no variables", () => {
    assert.equal(run(["echo", "ran"], {}), "exec -i ray\nran\n");
  });
});
