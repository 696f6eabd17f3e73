// Terraform's way of comparing a configuration with a state.
import { isDeepStrictEqual } from "node:util";
import { isObject, type Json, mapValues } from "../../cloud/json";
import type { Change, Stored } from "../../plugins/provider";
import { changesBetween, isUnknown, isWithin } from "../../plugins/values";
import { pathOf } from "../paths";
import { type BridgedType, parametersOf } from "./schema";

/** Lists whose order means nothing. */
const SETS = /^(tags|scopes|(source|target|destination)(Tags|Ranges|ServiceAccounts)|distributionPolicyZones)$/;
/** Maps of the user's own text, in which nothing is a default. */
const MAPS = /^(labels|resourceLabels|metadata)$/;

const isEmpty = (value: unknown): boolean =>
  value === undefined ||
  value === null ||
  value === "" ||
  (typeof value === "object" && Object.keys(value).length === 0);

/** Terraform cannot tell an empty list, map or text from one that is left out. */
export function pruned(value: unknown, key = ""): unknown {
  if (Array.isArray(value)) return value.map((item) => pruned(item));
  if (!isObject(value) || MAPS.test(key)) return value;
  const entries = Object.entries(value).map(([name, item]) => [name, pruned(item, name)]);
  return Object.fromEntries(entries.filter(([name, item]) => !isEmpty(item) && name !== "__defaults"));
}

/** Spells both sides alike, and gives `value` the blocks that only `other` has, so that changes are found at leaves. */
function comparable(value: unknown, other: unknown, key = ""): unknown {
  if (MAPS.test(key)) return value ?? (isObject(other) ? {} : undefined);
  if (typeof value === "string") return value.startsWith("https://www.googleapis.com/compute/") ? pathOf(value) : value;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => comparable(item, Array.isArray(other) ? other[index] : undefined));
    return SETS.test(key) ? items.sort() : items;
  }
  const [block, otherBlock] = [value ?? (isObject(other) && key ? {} : undefined), isObject(other) ? other : {}];
  if (!isObject(block)) return value === false && other === undefined ? undefined : value;
  return mapValues({ ...otherBlock, ...block }, (_, name) => comparable(block[name], otherBlock[name], name));
}

/** Calls `visit` with the object and the key at each match of `path` in `value`, and with what `others` have there. */
export function eachAt(
  path: string,
  value: unknown,
  others: unknown[],
  visit: (holder: Json, key: string, others: unknown[]) => void,
): void {
  const [step = "", ...rest] = path.split(".");
  if (!isObject(value)) return;
  const key = step.replace("[]", "");
  const inner = others.map((other) => (isObject(other) ? other[key] : undefined));
  if (rest.length === 0) return visit(value, key, inner);
  const child = value[key];
  if (!Array.isArray(child)) return eachAt(rest.join("."), child, inner, visit);
  child.forEach((item, index) =>
    eachAt(
      rest.join("."),
      item,
      inner.map((list) => (Array.isArray(list) ? list[index] : undefined)),
      visit,
    ),
  );
}

/** The inputs with the schema's defaults. A default inside a block applies only if the block is there. */
export function withDefaults(type: BridgedType, given: Json): Json {
  const inputs = pruned(given) as Json;
  for (const [path, value] of Object.entries(type.defaults ?? {}))
    eachAt(path, inputs, [], (holder, key) => (holder[key] ??= value));
  return inputs;
}

function restricted(value: unknown, shape: unknown): unknown {
  return isObject(value) && isObject(shape) ? mapValues(shape, (inner, key) => restricted(value[key], inner)) : value;
}

/** The old and the new settings. What Google chose stands in for what either side leaves to it. */
export function sidesOf(type: BridgedType, old: Stored, given: Json): [before: Json, after: Json] {
  const [before, after] = [withDefaults(type, old.inputs), withDefaults(type, given)];
  for (const path of type.computed ?? []) {
    eachAt(path, after, [before], (holder, key, [was]) => was !== undefined && (holder[key] ??= structuredClone(was)));
    eachAt(path, before, [after, old.outputs], (holder, key, [now, state]) => {
      if (now !== undefined && !isEmpty(state)) holder[key] ??= restricted(state, now);
    });
  }
  return [before, after];
}

export function planChanges(type: BridgedType, old: Stored, inputs: Json, ignored: string[] = []): Change[] {
  const [before, after] = sidesOf(type, old, inputs);
  for (const key of type.filledUnasked ?? []) {
    if (!ignored.includes(key) && !isEmpty(old.outputs[key])) before[key] ??= old.outputs[key];
  }
  const forceNew = [...parametersOf(type), ...(type.forceNew ?? [])];
  const replaces = (path: string): boolean => {
    const general = path.replace(/\[\d+\]/g, "[]");
    const isBlockUnknown = isUnknown(after[path]) && forceNew.some((each) => isWithin(each, [path]));
    return (
      forceNew.includes("*") ||
      isWithin(general, forceNew) ||
      forceNew.includes(`${general.replace(/\[\]$/, "")}.#`) ||
      isBlockUnknown ||
      (type.forcesNew?.(path, old.outputs, after) ?? false)
    );
  };
  return changesBetween(comparable(before, after) as Json, comparable(after, before) as Json, replaces);
}

/** Carries what differs between `before` and `after` over to `base`, and leaves the rest of it alone. */
export function withChanges(base: unknown, before: unknown, after: unknown): unknown {
  if (isDeepStrictEqual(before, after)) return base;
  if (!isObject(base) || !isObject(after ?? {}) || !isObject(before ?? {})) return after;
  const [was, now] = [(before ?? {}) as Json, (after ?? {}) as Json];
  const merged = mapValues({ ...base, ...now }, (_, key) => withChanges(base[key], was[key], now[key]));
  const kept = Object.entries(merged).filter(([, value]) => value !== undefined);
  return after === undefined && kept.length === 0 ? undefined : Object.fromEntries(kept);
}
