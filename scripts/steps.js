// Helpers for set-up and build, which run before any package is installed.
const { spawnSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const root = path.resolve(__dirname, "..");

/**
 * Runs a program in the project's root, with its output on standard error, and exits if it fails.
 * @param {string} program
 * @param {string[]} args
 */
function run(program, args) {
  const result = spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2] });
  if (result.status === 0) return;
  console.error(`${[program, ...args].join(" ")} failed${result.error ? `: ${result.error.message}` : ""}`);
  process.exit(1);
}

/**
 * Does the work unless `folder` records that it was last done from the same inputs.
 * @param {string} folder
 * @param {(string | Buffer)[]} inputs
 * @param {() => void} work
 */
function unlessCurrent(folder, inputs, work) {
  const stampFile = path.join(root, folder, ".stamp");
  const hash = createHash("sha256");
  for (const input of inputs) hash.update(input).update("\0");
  const stamp = hash.digest("hex");
  if (fs.existsSync(stampFile) && fs.readFileSync(stampFile, "utf8") === stamp) return;
  fs.rmSync(stampFile, { force: true });
  work();
  fs.writeFileSync(stampFile, stamp);
}

/**
 * @param {string} file A path from the project's root.
 * @returns {Buffer}
 */
function read(file) {
  return fs.readFileSync(path.join(root, file));
}

module.exports = { read, root, run, unlessCurrent };
