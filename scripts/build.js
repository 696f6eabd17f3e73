// Compiles the sources into dist/, and copies the files that they read at run time.
const fs = require("node:fs");
const path = require("node:path");
const { replaceWithBundles } = require("./bundle");
const { replaceFiles } = require("./replace-files");
const { read, root, run, unlessCurrent } = require("./steps");

/**
 * @param {string} entry A file or folder, as a path from the project's root.
 * @returns {string[]}
 */
function filesUnder(entry) {
  const stats = fs.statSync(path.join(root, entry), { throwIfNoEntry: false });
  if (!stats || path.basename(entry) === "node_modules") return [];
  if (stats.isFile()) return [entry];
  return fs.readdirSync(path.join(root, entry)).flatMap((name) => filesUnder(path.join(entry, name)));
}

const sources = JSON.parse(read("tsconfig.json").toString()).include.flatMap(filesUnder).sort();

/** @param {string} folder */
function compileInto(folder) {
  run(process.execPath, [require.resolve("typescript/bin/tsc"), "--noCheck", "--outDir", folder]);
  // Pulumi would hand a tsconfig.json in the compiled policy pack to its own TypeScript, which is too old for it.
  for (const asset of sources.filter((file) => !/\.ts$|tsconfig\.json$/.test(file))) {
    fs.cpSync(path.join(root, asset), path.join(folder, asset));
  }
  replaceWithBundles(folder);
  fs.chmodSync(path.join(folder, "cli/main.js"), 0o755);
}

unlessCurrent("dist", [read("tsconfig.json"), ...sources.flatMap((file) => [file, read(file)])], () => {
  console.error("Building Muster");
  replaceFiles(path.join(root, "dist"), compileInto);
});
