// Plain data addressed by path.
import type { Path } from "./findings";

export type Tree = Record<string, unknown>;

export function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Tree)[key];
  }
  return value;
}

/** Lays one spec over another. Maps merge key by key, a list replaces a list, and null removes the key. */
export function overlay(base: unknown, over: unknown): unknown {
  if (over === undefined) return isTree(base) ? overlay({}, base) : base;
  if (!isTree(over)) return over;
  const below = isTree(base) ? base : {};
  const keys = new Set([...Object.keys(below), ...Object.keys(over)]);
  const merged = [...keys].map((key) => [key, overlay(valueAt(below, [key]), valueAt(over, [key]))]);
  return Object.fromEntries(merged.filter(([, value]) => value !== null && value !== undefined));
}

export const listAt = (root: unknown, path: Path): unknown[] => [valueAt(root, path)].flat().filter(Boolean);

export function treeAt(root: unknown, path: Path): Tree | undefined {
  const value = valueAt(root, path);
  return isTree(value) ? value : undefined;
}

export function textAt(root: unknown, ...paths: Path[]): string | undefined {
  return paths.map((path) => valueAt(root, path)).find((value) => typeof value === "string");
}
