import { CloudError } from "./errors";
import { isObject, type Json } from "./json";
import type { Store } from "./store";

/** A call to a cloud, from a stand-in plugin or over HTTP. */
export interface Call {
  via: "plugin" | "http";
  method: string;
  /** The resource's id or the URL's path, with the query if there is one. */
  path: string;
}

const EFFECTS = ["refuse", "failLate", "drop", "dropReply", "hang", "none"] as const;

/** An item of the `faults` list in cloud.json. docs/sandbox.md describes each key. */
export interface Fault {
  path: string;
  method?: string;
  via?: Call["via"];
  skip?: number;
  times?: number;
  effect?: (typeof EFFECTS)[number];
  status?: number;
  code?: string;
  message?: string;
  retryAfter?: number;
  write?: Record<string, Json | null>;
}

const isText = (value: unknown): boolean => typeof value === "string";
const isCount = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= 0;

export function isPattern(value: unknown): boolean {
  try {
    return typeof value === "string" && Boolean(new RegExp(value));
  } catch {
    return false;
  }
}

const KEYS: Record<string, [expected: string, accepts: (value: unknown) => boolean]> = {
  path: ["a regular expression", isPattern],
  method: ["an HTTP method", isText],
  via: ["plugin or http", (value) => value === "plugin" || value === "http"],
  skip: ["a count", isCount],
  times: ["a count", isCount],
  effect: [`one of ${EFFECTS.join(", ")}`, (value) => EFFECTS.some((effect) => effect === value)],
  status: ["an HTTP status from 400 to 599", (value) => isCount(value) && Number(value) >= 400 && Number(value) < 600],
  code: ["text", isText],
  message: ["text", isText],
  retryAfter: ["a number of seconds", isCount],
  write: ["REST bodies by id", (value) => isObject(value) && Object.values(value).every((v) => !v || isObject(v))],
};

/** Refuses a mistyped fault, which would otherwise never fire and so let a rehearsal pass. */
export function checkFaults(store: Store): void {
  const faults = store.section<unknown>("faults") ?? [];
  if (!Array.isArray(faults) || !faults.every(isObject)) throw new Error("cloud.json: faults must list objects.");
  faults.forEach((fault, index) => {
    for (const [key, value] of Object.entries({ path: undefined, ...fault })) {
      const where = `cloud.json: faults[${index}].${key}`;
      const rule = KEYS[key];
      if (!rule) throw new Error(`${where} is not a known key; use ${Object.keys(KEYS).join(", ")}.`);
      if (!rule[1](value)) throw new Error(`${where} must be ${rule[0]}; got ${JSON.stringify(value)}.`);
    }
  });
}

/** `path` is a regular expression here, and a key that is left out picks every call. */
export function selects({ via, method, path = "" }: Partial<Call>, call: Call): boolean {
  return (
    (via ?? call.via) === call.via &&
    (method?.toUpperCase() ?? call.method) === call.method &&
    new RegExp(path, "i").test(call.path)
  );
}

/** The fault that strikes this call, if any. Counts go down in the file, so that they hold across runs. */
export function takeFault(store: Store, call: Call): Fault | undefined {
  for (const [index, fault] of (store.section<Fault[]>("faults") ?? []).entries()) {
    if (fault.times === 0 || !selects(fault, call)) continue;
    const count = (change: Partial<Fault>): void =>
      store.setSection("faults", store.section<Fault[]>("faults")?.with(index, { ...fault, ...change }));
    if (fault.skip) {
      count({ skip: fault.skip - 1 });
      continue;
    }
    if (fault.times) count({ times: fault.times - 1 });
    for (const [id, body] of Object.entries(fault.write ?? {})) {
      if (body) store.put(id, body);
      else store.delete(id);
    }
    return fault;
  }
  return undefined;
}

export function errorOf(fault: Fault): CloudError {
  const message = fault.message ?? "A fault listed in cloud.json struck this call.";
  return new CloudError(fault.status ?? 500, fault.code ?? "InternalServerError", message, fault.retryAfter);
}
