// An engine run starts several Node processes that each live for seconds, too briefly for optimised code to pay off.
const Module = require("node:module");
const v8 = require("node:v8");

v8.setFlagsFromString("--no-opt");
v8.setFlagsFromString("--semi-space-growth-factor=8");

// Pulumi's SDK takes a stack trace for each promise that it makes, and mapping those to sources is much of a run's work.
// It also loads npm's tree reader, which only the packing of cloud functions uses.
const UNUSED = ["source-map-support/register", "@npmcli/arborist"];
const load = Module._load;
Module._load = (name, ...rest) => (UNUSED.includes(name) ? {} : load.call(Module, name, ...rest));
// One frame still shows a test that a stack trace was printed.
Error.stackTraceLimit = 1;

require("./module-cache");
