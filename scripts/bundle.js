// Replaces some compiled files with bundles.
const fs = require("node:fs");
const path = require("node:path");
const { root } = require("./steps");

const BUNDLED = [
  // `muster check` would spend most of its time finding and compiling some 220 small modules.
  "cli/check",
  // Its parser is an ES module, which Node cannot require before 20.19.
  "components/spec/commands/shell",
];

/**
 * @param {string[]} inputs The bundled files, as paths from the project's root.
 * @returns {string} The licences of the packages among them, as a comment.
 */
function licences(inputs) {
  const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  const texts = [...packages].flatMap((folder) =>
    fs
      .readdirSync(path.join(root, folder))
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `${path.basename(folder)}\n\n${fs.readFileSync(path.join(root, folder, name), "utf8")}`),
  );
  return texts.join("\n").replace(/^/gm, "// ");
}

/**
 * @param {string} name
 * @param {string} folder
 */
function bundle(name, folder) {
  const outfile = path.join(folder, `${name}.js`);
  const { metafile } = require("esbuild").buildSync({
    absWorkingDir: root,
    entryPoints: [`${name}.ts`],
    outfile,
    bundle: true,
    // The bundle names its inputs, and must not depend on where a linked node_modules leads.
    preserveSymlinks: true,
    platform: "node",
    target: "node20",
    legalComments: "eof",
    metafile: true,
  });
  fs.appendFileSync(outfile, `\n${licences(Object.keys(metafile.inputs))}\n`);
}

/** @param {string} folder Where the compiled files are. */
function replaceWithBundles(folder) {
  for (const name of BUNDLED) bundle(name, folder);
}

module.exports = { replaceWithBundles };
