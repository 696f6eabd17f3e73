import { isObject } from "../cloud/json";
import type { Store } from "../cloud/store";
import { isInside, same } from "./ids";
import { find, type Reference, refuse, type Resource, under } from "./model";

/** Keys whose ids do not keep a resource from being deleted: Azure's own back-references, sources that were only copied from, and rules. */
const NOT_HELD = [
  "virtualMachine",
  "ipConfiguration",
  "subnets",
  "imageReference",
  "creationData",
  "instanceView",
  "networkAcls",
];
const BACK_REFERENCES: Record<string, string[]> = {
  "microsoft.network/publicipaddresses": ["natGateway"],
  "microsoft.network/networksecuritygroups": ["networkInterfaces"],
  "microsoft.network/virtualnetworks/subnets": ["ipConfigurations"],
  "microsoft.compute/hostgroups": ["hosts"],
  "microsoft.compute/hostgroups/hosts": ["virtualMachines"],
};

export function idsIn(value: unknown, skipped: readonly string[]): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => idsIn(item, skipped));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    if (key === "id" && typeof item === "string") return [item];
    return skipped.includes(key) ? [] : idsIn(item, skipped);
  });
}

/** The ids of the other resources that this one uses. */
function referencesOf(resource: Resource<object>): string[] {
  const skipped = [...NOT_HELD, ...(BACK_REFERENCES[resource.type.toLowerCase()] ?? [])];
  return [...new Set(idsIn(resource.properties, skipped))].filter((id) => !isInside(id, resource.id));
}

const knownReferences = new WeakMap<Resource, string[]>();

function usersById(store: Store): Map<string, Resource[]> {
  const users = new Map<string, Resource[]>();
  for (const resource of under(store, "")) {
    const ids = knownReferences.get(resource) ?? referencesOf(resource).map((id) => id.toLowerCase());
    knownReferences.set(resource, ids);
    for (const id of ids) {
      if (!users.get(id)?.push(resource)) users.set(id, [resource]);
    }
  }
  return users;
}

/** The resources that use this one: all of them, or those of one type. */
export function usersOf<Properties>(store: Store, id: string, type?: string): Resource<Properties>[] {
  const users = store.memo(usersById).get(id.toLowerCase()) ?? [];
  return users.filter((user) => !type || same(user.type, type)) as Resource<Properties>[];
}

/** A list of back-references, which Azure leaves out when it is empty. */
export function referTo(resources: readonly { id?: string }[]): Partial<Reference>[] | undefined {
  return resources.length > 0 ? resources.map(({ id }) => ({ id })) : undefined;
}

/** What a resource uses must exist, in its own region. */
export function checkReferences(store: Store, resource: Resource<object>): void {
  for (const id of referencesOf(resource)) {
    if (!id.startsWith("/")) refuse("LinkedInvalidPropertyId", `Property id '${id}' is not a full resource id.`);
    const target = find(store, id);
    const location = target?.location ?? find(store, id.replace(/\/subnets\/[^/]+$/i, ""))?.location;
    if (target && (!location || !resource.location || same(location.replaceAll(" ", ""), resource.location))) continue;
    refuse(
      "InvalidResourceReference",
      `Resource ${id} referenced by resource ${resource.id} was not found. It must exist, in the same region.`,
    );
  }
}
