import { CloudError } from "../cloud/errors";
import type { Json } from "../cloud/json";
import type { Entry, Store } from "../cloud/store";
import { collectionOf, linkTo, nameOf, projectOf, regionOf, scopeOf } from "./paths";

export type Labels = Record<string, string>;

/** What the REST bodies have in common. A body written by hand may lack anything else. */
export interface Resource {
  name: string;
  id?: string;
  selfLink?: string;
  creationTimestamp?: string;
  labels?: Labels;
}

export interface Write<Body> {
  path: string;
  old?: Body;
  /** From a `failLate` fault. Only a kind with `absorbsFailure` sees it. */
  failure?: CloudError;
}

/** How Google Cloud treats one type of resource. */
export interface Kind<Body = Json> {
  /** The API that serves it, such as `compute`. */
  service: string;
  /** Its paths after `projects/<project>/`, with a star for each name. */
  paths: string[];
  /** Valid names. Default: those of Compute Engine. */
  names?: RegExp;
  /** Dotted paths that no update changes. */
  immutable?: string[];
  /** A late failure does not fail the operation: `settle` records it. */
  absorbsFailure?: boolean;
  /** Refuses `next`, or completes it with what Google assigns. It may write the resources that come with it. */
  accept?(store: Store, next: Body & Resource, write: Write<Body & Resource>): void;
  /** Runs once the resource is stored. */
  settle?(store: Store, body: Body & Resource, write: Write<Body & Resource>): void;
  /** The paths of the resources that cannot be deleted while this one exists. */
  uses?(body: Body, path: string): string[];
  /** Refuses a deletion for any other reason. */
  protect?(store: Store, body: Body, path: string): void;
  /** What `release` needs of the body. With it, a resource that is removed by hand is released too. */
  remains?(body: Body): Partial<Body>;
  /** Deletes or detaches other resources once this one is gone. */
  release?(store: Store, remains: Partial<Body>, path: string, byHand: boolean): void;
  /** What a GET shows, where that differs from what is stored. */
  view?(store: Store, body: Body & Resource, path: string): Body & Resource;
}

/** A failure that comes inside a finished operation, and not as the request's status. Nothing has been written. */
export class OperationError extends CloudError {}

export function invalid(field: string, value: unknown, why: string): never {
  const shown = typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
  throw new CloudError(400, "invalid", `Invalid value for field 'resource.${field}': '${shown}'. ${why}`);
}

/** How the newer APIs, such as IAM and GKE, refuse a value. */
export function invalidArgument(message: string): never {
  throw new CloudError(400, "INVALID_ARGUMENT", message);
}

export function required<Value>(value: Value | undefined, field: string): Value {
  if (value !== undefined && value !== "") return value;
  throw new CloudError(400, "required", `Required field 'resource.${field}' not specified`);
}

export function oneOf(value: string | undefined, allowed: readonly string[], field: string): void {
  if (value !== undefined && !allowed.includes(value)) invalid(field, value, `Must be one of ${allowed.join(", ")}.`);
}

export function notFound(path: string): never {
  throw new CloudError(404, "notFound", `The resource '${path}' was not found`);
}

export function inUse(path: string, user: string): never {
  const message = `The resource '${path}' is already being used by '${user}'`;
  throw new CloudError(400, "resourceInUseByAnotherResource", message);
}

export function checkLabels(labels: Labels | undefined, field = "labels"): void {
  const entries = Object.entries(labels ?? {});
  if (entries.length > 64) invalid(field, entries.length, "A resource can have at most 64 labels.");
  for (const [key, value] of entries) {
    if (!/^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u.test(key)) {
      invalid(field, key, "A label's key has 1 to 63 lower-case letters, digits, _ and -, and starts with a letter.");
    }
    if (typeof value !== "string" || !/^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u.test(value)) {
      invalid(field, value, "A label's value has at most 63 lower-case letters, digits, _ and -.");
    }
  }
}

/** What a path says of its resource. */
export function identityOf(path: string): Resource & Json {
  if (collectionOf(path) === "buckets") return { name: nameOf(path) };
  if (!/^projects\/[^/]+\/(zones|regions|global)\//.test(path)) {
    return { name: collectionOf(path) === "nodes" || collectionOf(path) === "serviceAccounts" ? path : nameOf(path) };
  }
  const scope = scopeOf(path);
  const place = { [scope.startsWith("zones") ? "zone" : "region"]: linkTo(`projects/${projectOf(path)}/${scope}`) };
  return { name: nameOf(path), selfLink: linkTo(path), ...(scope !== "global" && place) };
}

/** Each project starts with the network `default`, which has a subnet in every region. */
function builtIn(path: string): Json | undefined {
  if (/^projects\/[^/]+\/global\/networks\/default$/.test(path)) return { autoCreateSubnetworks: true };
  if (!/^projects\/[^/]+\/regions\/[^/]+\/subnetworks\/default$/.test(path)) return undefined;
  const block = [...regionOf(path)].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 64;
  const network = linkTo(`projects/${projectOf(path)}/global/networks/default`);
  return { network, ipCidrRange: `10.${128 + 2 * block}.0.0/20`, privateIpGoogleAccess: false };
}

const completed = new WeakMap<Json, Resource>();

/** The path wins over a body that was copied from another by hand. */
function complete(path: string, body: Json): Resource {
  const resource = completed.get(body) ?? { ...body, ...identityOf(path) };
  completed.set(body, resource);
  return resource;
}

export function find<Body = Json>(store: Store, path: string): (Body & Resource) | undefined {
  const body = store.get(path) ?? builtIn(path);
  return body && (complete(path, body) as Body & Resource);
}

export const need = <Body = Json>(store: Store, path: string): Body & Resource =>
  find<Body>(store, path) ?? notFound(path);

/** Filestore calls its shares `instances` too, and they are not machines. */
export const IS_FILESTORE = /^projects\/[^/]+\/locations\/[^/]+\/instances\/[^/]+$/;

/** The resources of a collection, such as `instances`, whose paths start with `under`. */
export function all<Body = Json>(store: Store, collection: string, under = "projects/"): Entry<Body & Resource>[] {
  return store
    .list(under)
    .filter(({ id }) => id.endsWith(`/${collection}`, id.lastIndexOf("/")) && !IS_FILESTORE.test(id))
    .map(({ id, body }) => ({ id, body: complete(id, body) as Body & Resource }));
}

/** Changes a stored resource in ways that need no checking. One that is not there is passed over. */
export function amend<Body = Json>(store: Store, path: string, change: (copy: Body & Resource) => void): void {
  const copy = structuredClone(find<Body>(store, path));
  if (!copy) return;
  change(copy);
  store.put(path, copy);
}
