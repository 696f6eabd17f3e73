import { CloudError } from "../../cloud/errors";
import { type Page, pageOf } from "../../cloud/paging";
import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import { notFound, OperationError } from "../model";
import { linkTo, nameOf, projectOf, scopeOf } from "../paths";

/** The status words of Google's APIs, with their HTTP statuses and their numbers. */
const STATUSES: [word: string, http: number, number: number][] = [
  ["INVALID_ARGUMENT", 400, 3],
  ["FAILED_PRECONDITION", 400, 9],
  ["UNAUTHENTICATED", 401, 16],
  ["PERMISSION_DENIED", 403, 7],
  ["NOT_FOUND", 404, 5],
  ["ALREADY_EXISTS", 409, 6],
  ["ABORTED", 409, 10],
  ["FAILED_PRECONDITION", 412, 9],
  ["RESOURCE_EXHAUSTED", 429, 8],
  ["UNAVAILABLE", 503, 14],
];

const statusOf = ({ status, code }: CloudError): (typeof STATUSES)[number] =>
  STATUSES.find(([word]) => word === code) ?? STATUSES.find(([, http]) => http === status) ?? ["INTERNAL", 500, 13];

export function errorBody(error: CloudError): object {
  const { status, code: reason, message } = error;
  const [word] = statusOf(error);
  const details = /^[A-Z_]+$/.test(reason)
    ? { details: [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason, domain: "googleapis.com" }] }
    : { errors: [{ message, domain: "global", reason }] };
  return { error: { code: status, message, status: word, ...(reason !== word && details) } };
}

/** Serves a route. It gets the two groups of the route's pattern. */
export type Handler = (store: Store, request: RestRequest, first: string, second: string) => RestResponse;

export const ok = (body: object): RestResponse => ({ status: 200, body });

export function pageFor<Item>(
  store: Store,
  { url }: RestRequest,
  items: Item[],
  keyOf: (item: Item) => string,
): Page<Item> {
  const most = Number(url.searchParams.get("maxResults") ?? url.searchParams.get("pageSize") ?? 0);
  if (!Number.isInteger(most) || most < 0 || (most > 500 && url.searchParams.has("maxResults"))) {
    throw new CloudError(400, "invalid", `Invalid value for field 'maxResults': '${most}'. Must be from 0 to 500.`);
  }
  return pageOf(store, items, keyOf, url.searchParams.get("pageToken"), most || undefined);
}

/** An empty list is left out, as Google leaves it out. */
export const listReply = (field: string, items: unknown[], nextPageToken?: string): RestResponse =>
  ok({ ...(items.length > 0 && { [field]: items }), nextPageToken });

/** Does the work, and answers with an operation that has to be polled. Its name holds its outcome. */
export function operate(store: Store, target: string, work: () => void, lateFailure?: CloudError): RestResponse {
  let outcome: [number, string, string] | [] = [];
  try {
    store.attempt(work);
  } catch (error) {
    if (!(error instanceof CloudError) || !(error instanceof OperationError || error === lateFailure)) throw error;
    outcome = [error.status, error.code, error.message];
  }
  const name = `operation-${Buffer.from(JSON.stringify(outcome)).toString("base64url")}`;
  const path = `projects/${projectOf(target)}/${scopeOf(target)}/operations/${name}`;
  if (scopeOf(target).startsWith("locations/")) return ok({ name: path, done: false });
  return ok({ kind: "compute#operation", name, selfLink: linkTo(path), targetLink: linkTo(target), status: "RUNNING" });
}

export function pollOperation(path: string): RestResponse {
  const name = nameOf(path);
  const text = Buffer.from(name.replace(/^operation-/, ""), "base64url").toString();
  if (!/^\[(\d+,".*")?\]$/.test(text)) notFound(path);
  const [status, code, message] = JSON.parse(text) as [number | undefined, string, string];
  if (scopeOf(path).startsWith("locations/")) {
    const error = status && { code: statusOf(new CloudError(status, code, message))[2], message };
    return ok({ name: path, done: true, ...(error ? { error } : { response: {} }) });
  }
  const failure = status && { httpErrorStatusCode: status, error: { errors: [{ code, message }] } };
  return ok({ kind: "compute#operation", name, selfLink: linkTo(path), status: "DONE", ...failure });
}
