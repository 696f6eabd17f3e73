// What a caller's role assignments allow.
import { valueAt } from "../../cloud/json";
import type { Store } from "../../cloud/store";
import type { RestRequest } from "../../cloud/world";
import { isInside, nameOf, parsePath, same, subscriptionOf } from "../ids";
import { type AssignmentProperties, roleAssignment, scopeOf } from "../kinds/role-assignment";
import { refuse, under } from "../model";
import { idsIn } from "../references";
import { isAbove } from "./authorization";

/** By GUID, the roles that an autoscaler gets, with their published actions on machines. Other roles allow nothing. */
const ACTIONS: Record<string, string[]> = {
  // Reader
  "acdd72a7-3385-48ef-bd42-f606fba81ae7": ["*/read"],
  // Virtual Machine Contributor
  "9980e02c-c2be-4d73-94e8-173b1dc7cf3c": [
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
  // Network Contributor
  "4d97b98b-1d4f-4787-a291-c67834d212e7": ["Microsoft.Network/*", "Microsoft.Resources/deployments/*"],
  // Managed Identity Operator
  "f1a07417-d97a-45cb-824c-7a7467783830": [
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
  return Object.entries(ACTIONS).some(([guid, actions]) => same(guid, nameOf(definitionId)) && actions.some(matches));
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
