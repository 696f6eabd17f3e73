// The calls of Cloud Storage and Filestore that differ from the other services'.
import { CloudError } from "../../cloud/errors";
import { type Json, mergePatch, pick } from "../../cloud/json";
import type { RestRequest } from "../../cloud/world";
import { invalid, IS_FILESTORE, need, required } from "../model";
import { deleteResource, getResource, insertResource, updateResource } from "../resources";
import { type Handler, listReply, ok, operate, pageFor } from "./replies";

export const BUCKET = "projects/_/buckets/[^/]+";
const SHARES = "projects/[^/]+/locations/[^/]+/instances";

const query = ({ url }: RestRequest, name: string): string => required(url.searchParams.get(name) ?? undefined, name);

/** Cloud Storage answers at once, with no operation. */
const atOnce =
  (handler: Handler): Handler =>
  (store, request, ...groups) => {
    if (request.lateFailure) throw request.lateFailure;
    return handler(store, request, ...groups);
  };

const insertBucket: Handler = (store, request, collection) => {
  query(request, "project");
  const { body = {} } = request;
  const path = `${collection}/${required(body.name, "name")}`;
  insertResource(store, path, {
    storageClass: "STANDARD",
    ...body,
    location: String(body.location ?? "us").toUpperCase(),
  });
  return ok(getResource(store, path));
};

const patchBucket: Handler = (store, { body = {} }, path) => {
  const next = mergePatch(need(store, path), body) as Json;
  updateResource(store, path, { ...next, location: String(next.location).toUpperCase() });
  return ok(getResource(store, path));
};

/** An object is written into cloud.json by hand, as `<bucket>/o/<name>`. */
const listObjects: Handler = (store, request, bucket) => {
  need(store, bucket);
  const { items, nextToken } = pageFor(store, request, store.list(`${bucket}/o/`), ({ id }) => id);
  const named = items.map(({ id }) => ({ name: id.slice(`${bucket}/o/`.length), generation: "1" }));
  return listReply("items", named, nextToken);
};

const deleteInBucket: Handler = (store, _request, path) => {
  if (new RegExp(`^${BUCKET}$`).test(path) && store.list(`${path}/o/`).length > 0) {
    throw new CloudError(409, "conflict", "The bucket you tried to delete is not empty.");
  }
  deleteResource(store, path);
  return { status: 204 };
};

const listShares: Handler = (store, request, project) => {
  const shares = store.list(IS_FILESTORE).filter(({ id }) => id.startsWith(`${project}/`));
  const { items, nextToken } = pageFor(store, request, shares, ({ id }) => id);
  const bodies = items.map(({ id }) => getResource(store, id));
  return listReply("instances", bodies, nextToken);
};

const insertShare: Handler = (store, request, collection) => {
  const [path, { body = {}, lateFailure }] = [`${collection}/${query(request, "instanceId")}`, request];
  return operate(store, path, () => insertResource(store, path, body, lateFailure), lateFailure);
};

/** Each field of the mask is replaced whole. */
const patchShare: Handler = (store, request, path) => {
  const { body = {}, lateFailure } = request;
  const fields = query(request, "updateMask").replace("file_shares", "fileShares").split(",");
  const fixed = fields.find((field) => !["description", "fileShares", "labels"].includes(field));
  if (fixed) invalid("updateMask", fixed, "The field cannot be updated.");
  const next = { ...need(store, path), ...pick(body, fields) };
  return operate(store, path, () => updateResource(store, path, next, lateFailure), lateFailure);
};

export const STORAGE_ROUTES: [string, Handler][] = [
  ["storage POST (projects/_/buckets)", atOnce(insertBucket)],
  [`storage PATCH (${BUCKET})`, atOnce(patchBucket)],
  [
    `storage GET (${BUCKET})/iam/testPermissions`,
    (_, { url }) => ok({ permissions: url.searchParams.getAll("permissions") }),
  ],
  [`storage GET (${BUCKET})/o`, listObjects],
  [`storage DELETE (${BUCKET}(?:/o/.+)?)`, atOnce(deleteInBucket)],
  ["file GET (projects/[^/]+)/locations/-/instances", listShares],
  [`file POST (${SHARES})`, insertShare],
  [`file PATCH (${SHARES}/[^/]+)`, patchShare],
];
