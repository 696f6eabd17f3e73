// Brings up the example of Pulumi.dev.yaml in the sandbox, then says how to make a project of your own.
const { spawnSync } = require("node:child_process");
const path = require("node:path");
const { version } = require("../package.json");
const { root } = require("./steps");

const NEXT_STEPS = `
That cluster is simulated: see .sandbox/cloud.json. To go on in the sandbox:

  npx muster sandbox --set pools.cpu.count=3 -- pulumi preview
  npx muster sandbox -- pulumi destroy --yes

For a cluster of your own, make a project beside this folder. Its last command prints the steps to a real cloud:

  npm pack --pack-destination ..
  mkdir ../my-cluster && cd ../my-cluster && npm init --yes
  npm install ../pulumi-muster-${version}.tgz
  npx muster init`;

const up = ["pulumi", "up", "--yes", "--skip-preview", "--non-interactive", "--policy-pack", "policy"];
const { status } = spawnSync(process.execPath, [path.join(root, "dist/cli/main.js"), "sandbox", "--", ...up], {
  cwd: root,
  stdio: "inherit",
});
if (status === 0) console.log(NEXT_STEPS);
process.exitCode = status ?? 1;
