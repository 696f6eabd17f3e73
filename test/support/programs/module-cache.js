// Finding, reading and compiling some 1,300 modules is a third of an engine run, and the suites make hundreds of runs.
// So the first process of each kind saves that work for the rest. Node 20 has no compile cache of its own.
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const v8 = require("node:v8");
const vm = require("node:vm");

/** A script from a cache cannot call `import()`. TypeScript's compiler only mentions it. */
const needsNodesLoader = (file, source) => /\bimport\(/.test(source) && !file.endsWith("typescript.js");

const root = path.resolve(__dirname, "../../..");
const folders = ["dist", "node_modules"].map((name) => path.join(root, name, path.sep));
const isCached = (file) => folders.some((folder) => file?.startsWith(folder));

const [, program = "", command] = process.argv;
const kind = [process.version, path.basename(program), /^[a-z][a-z-]+$/.exec(command)?.[0]].join("-");
const cacheFile = path.join(root, ".tools/module-cache", kind);
const build = folders.map((folder) => fs.readFileSync(`${folder}.stamp`)).join();

const saved = fs.existsSync(cacheFile) ? v8.deserialize(fs.readFileSync(cacheFile)) : {};
const { paths, modules } = saved.build === build ? saved : { paths: new Map(), modules: new Map() };
const compiled = new Map();

const resolve = Module._resolveFilename;
Module._resolveFilename = (request, parent, isMain, options) => {
  if (options || !isCached(parent?.filename)) return resolve(request, parent, isMain, options);
  const id = `${parent.path}\0${request}`;
  const file = paths.get(id) ?? resolve(request, parent, isMain);
  if (isCached(file)) paths.set(id, file);
  return file;
};

const loadScript = Module._extensions[".js"];
Module._extensions[".js"] = (module, filename) => {
  if (!isCached(filename) || module.id === ".") return loadScript(module, filename);
  const { source = Module.wrap(fs.readFileSync(filename, "utf8").replace(/^#!.*/, "")), cachedData } =
    modules.get(filename) ?? {};
  if (!cachedData && needsNodesLoader(filename, source)) return loadScript(module, filename);
  const script = new vm.Script(source, { filename, cachedData });
  if (!cachedData) compiled.set(filename, { source, script });
  const require = Object.assign((request) => module.require(request), {
    resolve: (request, options) => Module._resolveFilename(request, module, false, options),
    ...{ cache: Module._cache, extensions: Module._extensions, main: process.mainModule },
  });
  script.runInThisContext().call(module.exports, module.exports, require, module, filename, module.path);
};

function save() {
  if (compiled.size === 0) return;
  for (const [file, { source, script }] of compiled)
    modules.set(file, { source, cachedData: script.createCachedData() });
  compiled.clear();
  fs.mkdirSync(path.dirname(cacheFile), { recursive: true });
  fs.writeFileSync(`${cacheFile}.${process.pid}`, v8.serialize({ build, paths, modules }));
  fs.renameSync(`${cacheFile}.${process.pid}`, cacheFile);
}

// The engine kills its plugins, so they never see an exit.
process.on("exit", save);
setInterval(save, 4000).unref();
