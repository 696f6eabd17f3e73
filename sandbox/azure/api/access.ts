// What a caller's role assignments allow.
import { valueAt } from "../../cloud/json";
import type { Store } from "../../cloud/store";
import type { RestRequest } from "../../cloud/world";
import { isInside, nameOf, parsePath, same, subscriptionOf } from "../ids";
import { type AssignmentProperties, roleAssignment, scopeOf } from "../kinds/role-assignment";
import { refuse, under } from "../model";
import { idsIn } from "../references";
import { BUILT_IN_ROLES, isAbove } from "./authorization";

/** The roles that an autoscaler gets, with those of their published actions that concern machines. Other roles allow nothing. */
const ACTIONS: Partial<Record<keyof typeof BUILT_IN_ROLES, string[]>> = {
  Reader: ["*/read"],
  "Virtual Machine Contributor": [
    "Microsoft.Compute/virtualMachines/*",
    "Microsoft.Compute/virtualMachineScaleSets/*",
    "Microsoft.Compute/disks/read",
    "Microsoft.Compute/disks/write",
    "Microsoft.Compute/disks/delete",
    "Microsoft.Network/networkInterfaces/*",
    "Microsoft.Network/networkSecurityGroups/join/action",
    "Microsoft.Network/networkSecurityGroups/read",
    "Microsoft.Network/publicIPAddresses/join/action",
    "Microsoft.Network/publicIPAddresses/read",
    "Microsoft.Network/virtualNetworks/read",
    "Microsoft.Network/virtualNetworks/subnets/join/action",
    "Microsoft.Resources/deployments/*",
  ],
  "Network Contributor": ["Microsoft.Network/*", "Microsoft.Resources/deployments/*"],
  "Managed Identity Operator": [
    "Microsoft.ManagedIdentity/userAssignedIdentities/read",
    "Microsoft.ManagedIdentity/userAssignedIdentities/assign/action",
    "Microsoft.Resources/deployments/*",
  ],
};

const VERBS: Record<string, string> = { GET: "read", PUT: "write", PATCH: "write", DELETE: "delete", POST: "action" };

/** A role on any part of a subscription lets its holder poll operations and list sizes. */
const OPEN_TO_MEMBERS = /^\/subscriptions\/[^/]+\/(operations\/|providers\/Microsoft\.Compute\/skus$)/i;

function roleAllows(definitionId = "", action: string): boolean {
  const matches = (pattern: string): boolean => new RegExp(`^${pattern.replaceAll("*", ".*")}$`, "i").test(action);
  return Object.entries(BUILT_IN_ROLES).some(
    ([role, guid]) => same(guid, nameOf(definitionId)) && ACTIONS[role as keyof typeof ACTIONS]?.some(matches),
  );
}

/** What a write needs on the other resources that its body names. */
function linkedActions({ body }: RestRequest): [scope: string, verb: string][] {
  const identities = Object.keys(valueAt(body, "identity.userAssignedIdentities") ?? {});
  const images = idsIn(valueAt(body, "properties.storageProfile.imageReference"), []);
  const joined = idsIn(body?.properties, []).filter((id) => /^Microsoft\.Network\//i.test(parsePath(id).type));
  const verbs = { "assign/action": identities, read: images, "join/action": joined };
  return Object.entries(verbs).flatMap(([verb, ids]) => ids.map((id): [string, string] => [id, verb]));
}

export function authorize(store: Store, request: RestRequest, path: string): void {
  const { caller, method } = request;
  if (caller === undefined) return;
  const held = under<AssignmentProperties>(store, "", roleAssignment.type).filter(({ properties }) =>
    same(properties.principalId, caller),
  );
  if (OPEN_TO_MEMBERS.test(path) && held.some(({ id }) => isInside(id, subscriptionOf(path)))) return;
  const demand = (scope: string, verb: string | undefined, code: string): void => {
    const action = `${parsePath(scope).type}/${verb}`;
    if (held.some((each) => isAbove(scopeOf(each), scope) && roleAllows(each.properties.roleDefinitionId, action)))
      return;
    refuse(code, `The client '${caller}' may not perform the action '${action}' over the scope '${scope}'.`, 403);
  };
  demand(path, VERBS[method], "AuthorizationFailed");
  for (const [scope, verb] of linkedActions(request)) demand(scope, verb, "LinkedAuthorizationFailed");
}
