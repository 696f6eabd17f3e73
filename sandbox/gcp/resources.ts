import { isDeepStrictEqual } from "node:util";
import { CloudError } from "../cloud/errors";
import { type Json, valueAt } from "../cloud/json";
import type { Store } from "../cloud/store";
import { overrides } from "./catalog";
import { kindOf } from "./kinds";
import { forget, note } from "./ledger";
import { checkLabels, find, identityOf, inUse, invalid, type Kind, need, type Resource, type Write } from "./model";
import {
  collectionOf,
  fingerprint,
  NAME,
  nameOf,
  PROJECT,
  projectNumber,
  projectOf,
  randomDigits,
  REGION,
  scopeOf,
  ZONE,
} from "./paths";

export function checkService(store: Store, service: string, path: string): void {
  if (!overrides(store).disabledServices?.some((name) => name.split(".")[0] === service)) return;
  const message = `${service}.googleapis.com has not been used in project ${projectNumber(projectOf(path))} before or it is disabled.`;
  throw new CloudError(403, "SERVICE_DISABLED", message);
}

/** Refuses a project, region or zone that cannot exist. */
export function checkPlace(path: string): void {
  const project = projectOf(path);
  if (!PROJECT.test(project) && !/^(\d+|-|_)$/.test(project)) {
    throw new CloudError(404, "notFound", `The resource 'projects/${project}' was not found`);
  }
  const [scope = "", name = ""] = scopeOf(path).split("/");
  const isKnown = {
    zones: ZONE.test(name),
    regions: REGION.test(name),
    locations: ZONE.test(name) || REGION.test(name) || name === "-",
  };
  if (scope === "global" || isKnown[scope as keyof typeof isKnown]) return;
  const field = scope.slice(0, -1);
  throw new CloudError(400, "invalid", `Invalid value for field '${field}': '${name}'. Unknown ${field}.`);
}

function simulatedKind(path: string): Kind {
  const kind = kindOf(path);
  if (kind) return kind;
  throw new CloudError(400, "notSimulated", `The sandbox does not simulate writing ${collectionOf(path)}.`);
}

/** A resource as a GET shows it. */
export function view(store: Store, path: string, body: Json & Resource): Json & Resource {
  const shown = kindOf(path)?.view?.(store, body, path) ?? body;
  const labels = Object.entries(shown.labels ?? {}).sort();
  return /\/(instances|disks|addresses)\/[^/]+$/.test(path)
    ? { ...shown, labelFingerprint: fingerprint(labels) }
    : shown;
}

export const getResource = (store: Store, path: string): Json & Resource => view(store, path, need(store, path));

export function insertResource(store: Store, path: string, body: Json, failure?: CloudError): void {
  const kind = simulatedKind(path);
  checkPlace(path);
  const names = kind.names ?? NAME;
  if (!names.test(nameOf(path))) invalid("name", nameOf(path), `Must be a match of regex '${names.source}'`);
  if (find(store, path)) throw new CloudError(409, "alreadyExists", `The resource '${path}' already exists`);
  const assigned = kind.service === "compute" && {
    kind: `compute#${collectionOf(path).replace(/(?<=ss)es$|s$/, "")}`,
    id: randomDigits(19),
    creationTimestamp: new Date().toISOString(),
  };
  write(store, kind, { ...body, ...assigned }, { path, failure });
}

/** Gives a resource a new body. Each API has its own calls for that, and all obey the same rules. */
export function updateResource(store: Store, path: string, body: Json, failure?: CloudError): void {
  const [kind, old] = [simulatedKind(path), need(store, path)];
  for (const field of kind.immutable ?? []) {
    const value = valueAt(body, field);
    if (!isDeepStrictEqual(valueAt(old, field), value)) invalid(field, value, "The field cannot be changed.");
  }
  write(store, kind, body, { path, old, failure });
}

function write(store: Store, kind: Kind, body: Json, change: Write<Json & Resource>): void {
  if (change.failure && !kind.absorbsFailure) throw change.failure;
  const { path } = change;
  const next = { ...structuredClone(body), ...identityOf(path) };
  checkLabels(next.labels);
  kind.accept?.(store, next, change);
  store.put(path, next);
  if (kind.remains) note(store, path, { remains: kind.remains(next) });
  kind.settle?.(store, next, change);
}

export function deleteResource(store: Store, path: string): void {
  const [kind, body] = [kindOf(path), need(store, path)];
  const user = store.list("projects/").find(({ id, body: other }) => kindOf(id)?.uses?.(other, id).includes(path));
  if (user) inUse(path, user.id);
  kind?.protect?.(store, body, path);
  erase(store, path, body);
}

/** Removes a resource with no checks, and with it what lies under its path and what its kind takes along. */
export function erase(store: Store, path: string, remains: Json | undefined = find(store, path)): void {
  const byHand = !store.get(path);
  store.delete(path);
  forget(store, path);
  for (const { id } of store.list(`${path}/`)) erase(store, id);
  if (remains) kindOf(path)?.release?.(store, remains, path, byHand);
}
