import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import * as yaml from "yaml";
import { applySettings, loadSpec } from "../../../components/spec";
import { MUSTER_KEYS } from "../../../components/spec/read/muster";
import { RAY_KEYS } from "../../../components/spec/read/ray";
import { isTree, overlay, type Tree } from "../../../components/spec/tree";
import { folderWith, loadFile, smallRayFile } from "../../support/cluster-files";
import { smallAzureSpec, smallGcpSpec } from "../../support/specs";
import { projectRoot } from "../../support/tools";

const filesIn = (folder: string, ending: RegExp) =>
  fs.readdirSync(path.join(projectRoot, folder)).flatMap((name) => (ending.test(name) ? path.join(folder, name) : []));

// A page may show a part of a spec, and of a pool that it has not introduced.
const BASES = [smallAzureSpec, smallGcpSpec, { ...smallGcpSpec, head: undefined, gke: {} }];

function partErrors(part: Tree) {
  return BASES.map((base) => {
    const pools = Object.keys(isTree(part.pools) ? part.pools : {}).map((name) => [
      name,
      { size: base.pools.cpu.size },
    ]);
    const spec = overlay(overlay(base, { pools: Object.fromEntries(pools) }), part);
    // In a folder of its own, so that a mount of "." is not this checkout.
    return loadSpec({ file: path.join(folderWith({ "spec.json": JSON.stringify(spec) }), "spec.json") }).errors;
  });
}

/** The errors of a YAML block under each reading of it, of which one must have none. */
function errorsOf(text: string) {
  const block = yaml.parse(text);
  const { "muster:cluster": part, "muster:clusterFile": file, ...rest } = block.config ?? block;
  if (part || file) return Object.keys(rest).some((key) => key.startsWith("muster:")) ? [] : partErrors(part ?? {});
  if (("name" in block && "cloud" in block) || "cluster_name" in block || "imports" in block)
    return [loadFile(text).errors];
  const has = (keys: string[]) => keys.some((key) => key in block);
  if (has(MUSTER_KEYS)) return partErrors(block);
  if (has(RAY_KEYS)) return (["azure", "gcp"] as const).map((cloud) => loadFile(smallRayFile(cloud, block)).errors);
  return [];
}

/** A workflow or a Pulumi.yaml is not Muster's to judge. A block of no known kind fails. */
const passes = (text: string) => /^(jobs|runtime):/m.test(text) || errorsOf(text).some((errors) => errors.length === 0);

/** Also a key beneath one that takes no map. */
const isUnknown = (key: string) =>
  partErrors(applySettings({}, [`${key.replace(/\[\d+\]/g, "[0]")}=1`]))[0]!.some(({ message }) =>
    /^(unknown key|got a map)/.test(message),
  );

describe("the examples", () => {
  for (const file of filesIn("examples", /\.yaml$/)) {
    it(`${file} passes the check with no warning`, () => {
      const { errors, warnings } = loadSpec({ file: path.join(projectRoot, file) });
      assert.deepEqual([...errors, ...warnings], []);
    });
  }
});

describe("the manual", () => {
  const pages = [...filesIn(".", /\.md$/), ...filesIn("docs", /\.md$/)];
  const found = (pattern: RegExp) =>
    pages.flatMap((page) =>
      [...fs.readFileSync(path.join(projectRoot, page), "utf8").matchAll(pattern)].map((match) => ({ page, match })),
    );

  it("shows only specs, Ray files and stack config that pass the check", () => {
    const blocks = found(/^ *```ya?ml\n([^]*?)^ *```/gm).map(({ page, match }) => ({ page, text: match[1]! }));
    assert.ok(blocks.length > 0);
    assert.deepEqual(
      blocks.filter(({ text }) => !passes(text)).map((block) => ({ ...block, readings: errorsOf(block.text) })),
      [],
    );
  });

  it("sets only keys that the spec has, in its commands", () => {
    const settings = found(/(?:--set '?|--path '?muster:cluster\.)([a-z][\w.[\]-]+)/g);
    assert.ok(settings.length > 0);
    assert.deepEqual(
      settings.filter(({ match }) => isUnknown(match[1]!)).map(({ page, match }) => `${page}: ${match[1]}`),
      [],
    );
  });

  it("would fail with a mistyped key or a wrong value", () => {
    const blocks = [
      "poolz: {}",
      "pools: { cpu: { count: -1 } }",
      "docker: { imag: ray }",
      "config: { muster:cluster: { tagz: {} } }",
      "config: { muster:clusterFile: cluster.yaml, muster:clustr: {} }",
    ];
    assert.deepEqual(blocks.filter(passes), []);
    const keys = ["tagz", "pools.cpu.cuont", "gke.zoen", "head.size.name"];
    assert.deepEqual(keys.filter(isUnknown), keys);
  });
});
