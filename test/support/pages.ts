// Reads the manual's pages, for the tests that check or run what they say.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { parsers } from "prettier/plugins/markdown";
import type { Loose } from "./sandbox";
import { projectRoot } from "./tools";

export interface Section {
  heading: string;
  /** All its words, with no markup. */
  text: string;
  /** The nodes of its Markdown tree, in order, at any depth. */
  nodes: Loose[];
}

const flattened = (node: Loose): Loose[] => [node, ...(node.children ?? []).flatMap(flattened)];
const textOf = (nodes: Loose[], between = "") => nodes.map(({ value }) => value ?? "").join(between);

export async function sectionsIn(markdown: string): Promise<Section[]> {
  const sections = [{ heading: "", nodes: [] as Loose[] }];
  for (const block of (await parsers.markdown.parse(markdown, {} as Loose)).children) {
    if (block.type === "heading") sections.push({ heading: textOf(flattened(block)), nodes: [] });
    sections.at(-1)!.nodes.push(...flattened(block));
  }
  return sections.map((section) => ({ ...section, text: textOf(section.nodes, " ").replace(/\s+/g, " ") }));
}

export const sectionsOf = (page: string) => sectionsIn(fs.readFileSync(path.join(projectRoot, page), "utf8"));

/** Each `sh` block of a page, with its heading and the `text` blocks that follow it. */
export async function stepsOf(page: string) {
  const steps: { heading: string; script: string; shown: string[] }[] = [];
  for (const { heading, nodes } of await sectionsOf(page)) {
    for (const { lang, value } of nodes) {
      if (lang === "sh") steps.push({ heading, script: value, shown: [] });
      if (lang === "text") steps.at(-1)?.shown.push(value);
    }
  }
  return steps;
}

/** Demands that the output have the page's lines, in order. `…` stands for any text, and padding does not count. */
export function assertShows(output: string, shown: string) {
  const plain = (text: string) => text.replace(/ +/g, " ").replace(/-{2,}/g, "-");
  const parts = plain(shown).split(/\n|…/);
  let rest = plain(output);
  for (const part of parts.map((each) => each.trim())) {
    assert.ok(rest.includes(part), `The page shows "${part}", and the output is:\n${output}`);
    rest = rest.slice(rest.indexOf(part) + part.length);
  }
}
