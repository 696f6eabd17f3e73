import { isDeepStrictEqual } from "node:util";
import { isObject, type Json, omit, valueAt } from "../cloud/json";
import type { Store } from "../cloud/store";
import { GROUP_TYPE, groupOf, holderOf, isInside, nameOf, normalLocation, parentOf, parsePath, same } from "./ids";
import { kindOf } from "./kinds";
import { erase, note } from "./ledger";
import { amend, find, type Kind, refuse, type Resource, under } from "./model";
import { checkReferences, usersOf } from "./references";
import { checkTags } from "./tags";

/** A group that is not listed counts as there if something was written into it by hand. */
export function requireGroup(store: Store, id: string): void {
  const group = groupOf(id);
  if (!group || find(store, group) || under(store, group).length > 0) return;
  refuse("ResourceGroupNotFound", `Resource group '${nameOf(group)}' could not be found.`, 404);
}

export function requireResource<Properties = Json>(store: Store, id: string): Resource<Properties> {
  const resource = find<Properties>(store, id);
  if (resource) return resource;
  const { type } = parsePath(id);
  if (type === GROUP_TYPE) refuse("ResourceGroupNotFound", `Resource group '${nameOf(id)}' could not be found.`, 404);
  requireGroup(store, id);
  if (/roleAssignments$/i.test(type)) {
    refuse("RoleAssignmentNotFound", `The role assignment '${nameOf(id)}' is not found.`, 404);
  }
  const group = nameOf(groupOf(id) ?? "");
  return refuse(
    "ResourceNotFound",
    `The Resource '${type}/${nameOf(id)}' under resource group '${group}' was not found.`,
    404,
  );
}

/** A resource as a GET shows it. */
export function view(store: Store, resource: Resource): Resource {
  const shown = kindOf(resource.type)?.view?.(store, resource) ?? resource;
  return omit(shown, ["createdTime"]) as unknown as Resource;
}

export const getResource = (store: Store, id: string): Resource => view(store, requireResource(store, id));

/** Creates or replaces a resource, as ARM's PUT does. */
export function putResource(store: Store, givenId: string, body: Json, provisioningState = "Succeeded"): Resource {
  const { type, isChild } = parsePath(givenId);
  const kind = kindOf(type) ?? refuse("InvalidResourceType", `The sandbox does not simulate writing a ${type}.`);
  const old = find(store, givenId);
  const id = old?.id ?? givenId;
  if (type !== GROUP_TYPE) requireGroup(store, id);
  if (isChild) requireResource(store, holderOf(id));
  const [pattern, rule, code = "InvalidResourceName"] = kind.names;
  if (!pattern.test(nameOf(id))) refuse(code, `The name '${nameOf(id)}' is invalid for a ${kind.type}: ${rule}.`);

  const next = {
    id,
    name: nameOf(id),
    type: kind.type,
    ...omit(structuredClone(body), ["id", "name", "type"]),
  } as Resource;
  next.properties = { ...next.properties, provisioningState };
  checkTags(next.tags, kind.type);
  if (!kind.unlocated) place(next, old);
  if (old) for (const path of kind.immutable ?? []) keepImmutable(next, old, path);
  checkReferences(store, next);
  kind.accept?.(store, next, old);
  store.put(id, next);
  if (!old) note(store, id);
  return getResource(store, id);
}

function place(next: Resource, old: Resource | undefined): void {
  if (!next.location) refuse("LocationRequired", "The location property is required for this definition.");
  next.location = normalLocation(next.location);
  if (!/^[a-z]+\d?[a-z]*$/.test(next.location)) {
    refuse("LocationNotAvailableForResourceType", `The provided location '${next.location}' is not available.`);
  }
  if (next.zones?.some((zone) => !["1", "2", "3"].includes(zone))) {
    refuse("InvalidAvailabilityZone", `The zones ${JSON.stringify(next.zones)} are not among '1', '2' and '3'.`);
  }
  if (old?.location && normalLocation(old.location) !== next.location) {
    const code = next.type === GROUP_TYPE ? "InvalidResourceGroupLocation" : "InvalidResourceLocation";
    refuse(code, `The resource '${next.name}' already exists in location '${old.location}'.`, 409);
  }
  const [before, after] = [old?.zones ?? [], next.zones ?? []];
  // A zonal scale set may gain zones. Nothing else changes them.
  const mayGain = /ScaleSets$/.test(next.type);
  if (old && (before.some((zone) => !after.includes(zone)) || (after.length > before.length && !mayGain))) {
    refuse("ResourceAvailabilityZonesCannotBeModified", `The zones of ${next.id} cannot change from [${before}].`);
  }
}

function keepImmutable(next: Resource, old: Resource, path: string): void {
  const [before, after] = [valueAt(old, path), valueAt(next, path)];
  if (after === undefined) {
    const keys = path.split(".");
    const holder = keys.length > 1 ? valueAt(next, keys.slice(0, -1).join(".")) : next;
    if (isObject(holder)) holder[keys.at(-1) ?? ""] = structuredClone(before);
  } else if (!isDeepStrictEqual(before, after)) {
    refuse("PropertyChangeNotAllowed", `Changing property '${path.replace(/^properties\./, "")}' is not allowed.`, 409);
  }
}

/** Deletes a resource and what lies under it, unless something outside it uses any of that. False if it was not there. */
export function deleteResource(store: Store, id: string): boolean {
  const resource = find(store, id);
  if (!resource) return false;
  const removed = [resource, ...under(store, id)].map((each) => [each, kindOf(each.type)] as const);
  for (const [each, kind] of removed) refuseIfInUse(store, each, kind, id);
  for (const [each, kind] of removed) kind?.release?.(store, each);
  erase(store, id);
  if (find(store, id)) {
    amend<{ subnets?: Resource[] }>(store, parentOf(id), ({ properties }) => {
      properties.subnets = properties.subnets?.filter(({ name }) => !same(name, nameOf(id)));
    });
  }
  return true;
}

function refuseIfInUse(store: Store, resource: Resource, kind: Kind | undefined, deleting: string): void {
  const user = kind?.inUseCode && usersOf(store, resource.id).find(({ id }) => !isInside(id, deleting));
  if (!user) return;
  const status = kind.inUseCode === "OperationNotAllowed" ? 409 : 400;
  refuse(kind.inUseCode ?? "", `${resource.id} is in use by ${user.id} and cannot be deleted.`, status);
}
