import type { Finding } from "../../findings";
import { buildNodes, type YamlNode } from "./nodes";
import { parseSyntax } from "./syntax";
import { readText } from "./text";
import { UnreadableFile } from "./unreadable";

export { nodeOf, plainValue, type YamlNode } from "./nodes";

export interface YamlFile {
  /** Absent when the file cannot be read at all. */
  root?: YamlNode;
  errors: Finding[];
}

/** Reads YAML or JSON as Ray's reader does. Faults in the file are returned, never thrown. */
export function readYaml(file: string): YamlFile {
  try {
    return buildNodes(parseSyntax(readText(file)));
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    return { errors: [{ path: "", ...(error.line && { line: error.line }), message: error.message }] };
  }
}
