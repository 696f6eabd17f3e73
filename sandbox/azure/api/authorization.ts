import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import { isInside, same } from "../ids";
import { type AssignmentProperties, roleAssignment, scopeOf } from "../kinds/role-assignment";
import { refuse, type Resource, under } from "../model";
import { requireGroup, view } from "../resources";
import { ok, paged } from "./replies";

/** Assignments at, above and below the scope. `atScope()` leaves out those below. */
export function listAssignments(store: Store, request: RestRequest, scope: string): RestResponse {
  requireGroup(store, scope);
  const clauses = request.url.searchParams.get("$filter")?.split(/\s+and\s+/i) ?? [];
  const tests = clauses.map((clause): ((assignment: Resource<AssignmentProperties>) => boolean) => {
    if (same(clause.trim(), "atScope()")) return (assignment) => isAbove(scopeOf(assignment), scope);
    const principal = /^\s*(?:principalId eq |assignedTo\()'([^']+)'\)?\s*$/i.exec(clause)?.[1];
    if (!principal) refuse("UnsupportedQuery", `The filter '${clause}' is not supported.`);
    return ({ properties }) => same(properties.principalId, principal);
  });
  const found = under<AssignmentProperties>(store, "", roleAssignment.type)
    .filter((assignment) => isAbove(scopeOf(assignment), scope) || isInside(scopeOf(assignment), scope))
    .filter((assignment) => tests.every((test) => test(assignment)));
  return paged(
    store,
    request,
    found,
    ({ id }) => id,
    (assignment) => view(store, assignment as Resource),
  );
}

/** Whoever deploys is an Owner. */
export const listPermissions = (): RestResponse => ok({ value: [{ actions: ["*"], notActions: [] }] });

/** Every management group in cloud.json counts as holding the subscription. */
export function isAbove(outer: string, scope: string): boolean {
  return isInside(scope, outer) || /^\/providers\/Microsoft\.Management\//i.test(outer);
}
