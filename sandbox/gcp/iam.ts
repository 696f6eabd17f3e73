import { CloudError } from "../cloud/errors";
import type { Store } from "../cloud/store";
import type { GkeCluster } from "./kinds/gke-cluster";
import { all, find, invalidArgument } from "./model";
import { fingerprint, projectOf } from "./paths";

export interface Binding {
  role: string;
  members?: string[];
  condition?: { title?: string; description?: string; expression?: string };
}

export interface Policy {
  version?: number;
  etag?: string;
  bindings?: Binding[];
  auditConfigs?: unknown[];
}

const MOST_MEMBERS = 1500;
const MOST_GROUPS = 250;
const BASIC_ROLES = ["roles/owner", "roles/editor", "roles/viewer"];
const ROLE =
  /^(roles\/(owner|editor|viewer|browser|reader|writer|admin|\w+(\.\w+)+)|(projects|organizations)\/[^/]+\/roles\/[\w.]+)$/;
const MEMBER =
  /^(allUsers|allAuthenticatedUsers|(deleted:)?(user|group|serviceAccount|domain|principal|principalSet|project(Owner|Editor|Viewer)):\S+)$/;

const pathOfPolicy = (resource: string): string => `${resource}/iamPolicy`;
const hasConditions = (bindings: Binding[] = []): boolean => bindings.some(({ condition }) => condition);

/** The etag follows the content, so an edit by hand conflicts with a writer who read before it. */
function stamped({ bindings, auditConfigs }: Policy): Policy {
  const content = { ...(bindings?.length && { bindings }), ...(auditConfigs?.length && { auditConfigs }) };
  return { version: hasConditions(bindings) ? 3 : 1, etag: fingerprint(content), ...content };
}

/** Below version 3, a conditional binding shows with no condition, under a role of another name. */
export function getPolicy(store: Store, resource: string, requestedVersion = 3): Policy {
  if (![0, 1, 3].includes(requestedVersion)) invalidArgument(`Invalid policy version ${requestedVersion}.`);
  const policy = stamped(store.get<Policy>(pathOfPolicy(resource)) ?? {});
  if (requestedVersion === 3 || policy.version === 1) return policy;
  const bindings = policy.bindings?.map(({ role, members, condition }) => ({
    role: condition ? `${role}_withcond_${Buffer.from(fingerprint(condition), "base64").toString("hex")}` : role,
    members,
  }));
  return { ...policy, version: 1, bindings };
}

/** An empty policy is left out of cloud.json. */
function save(store: Store, resource: string, policy: Policy): Policy {
  const next = stamped(policy);
  if (next.bindings ?? next.auditConfigs) store.put(pathOfPolicy(resource), next);
  else store.delete(pathOfPolicy(resource));
  return next;
}

export function setPolicy(store: Store, resource: string, policy: Policy, updateMask = "bindings,etag"): Policy {
  const current = getPolicy(store, resource);
  if (policy.etag !== undefined && policy.etag !== current.etag) {
    const message =
      "There were concurrent policy changes. Please retry the whole read-modify-write with exponential backoff.";
    throw new CloudError(409, "ABORTED", message);
  }
  // With no etag nothing guards the conditions that are there.
  if (
    policy.version !== 3 &&
    (hasConditions(policy.bindings) || (policy.etag !== undefined && current.version === 3))
  ) {
    invalidArgument(
      `Specified policy version (${policy.version ?? 1}) must be at least 3 based on the policy's contents.`,
    );
  }
  const fields = updateMask.split(",").map((field) => field.trim());
  const bindings = fields.includes("bindings") ? (policy.bindings ?? []) : (current.bindings ?? []);
  checkBindings(store, resource, bindings, current.bindings ?? []);
  return save(store, resource, {
    bindings,
    auditConfigs: (fields.includes("auditConfigs") ? policy : current).auditConfigs,
  });
}

/** What the policy holds already is not questioned, as it may have been written by hand. */
function checkBindings(store: Store, resource: string, bindings: Binding[], before: Binding[]): void {
  const [roles, members] = [new Set(before.map(({ role }) => role)), new Set(before.flatMap((each) => each.members))];
  for (const { role, members: granted = [], condition } of bindings) {
    if (!roles.has(role) && (!ROLE.test(role) || role.includes("_withcond_")))
      invalidArgument(`Role ${role} is not supported for this resource.`);
    if (granted.length === 0) invalidArgument(`The binding of ${role} must contain at least one member.`);
    if (condition && BASIC_ROLES.includes(role)) invalidArgument(`Conditions cannot be set on the basic role ${role}.`);
    if (condition && !condition.expression) invalidArgument(`The condition on ${role} has no expression.`);
    for (const member of granted) if (!members.has(member)) checkMember(store, resource, member);
  }
  const occurrences = bindings.flatMap((binding) => binding.members ?? []);
  const groups = new Set(occurrences.filter((member) => member.startsWith("group:")));
  if (occurrences.length > MOST_MEMBERS || groups.size > MOST_GROUPS) {
    invalidArgument(
      `The number of members in the policy is larger than the maximum allowed: ${MOST_MEMBERS}, of which ${MOST_GROUPS} groups.`,
    );
  }
}

function checkMember(store: Store, resource: string, member: string): void {
  if (!MEMBER.test(member))
    invalidArgument(`The member ${member} is of an unknown type. Please set a valid type prefix for the member.`);
  const [, email, project] = /^serviceAccount:(.+@(.+)\.iam\.gserviceaccount\.com)$/.exec(member) ?? [];
  if (project === projectOf(resource) && !find(store, `projects/${project}/serviceAccounts/${email}`)) {
    invalidArgument(`Service account ${email} does not exist.`);
  }
  // A project's pool of Kubernetes accounts comes with its first cluster that uses it.
  const pool = `${projectOf(resource)}.svc.id.goog`;
  if (!member.startsWith(`serviceAccount:${pool}[`)) return;
  if (!all<GkeCluster>(store, "clusters").some(({ body }) => body.workloadIdentityConfig?.workloadPool === pool)) {
    invalidArgument(`Identity Pool does not exist (${pool}).`);
  }
}

/** A deleted account keeps its place in every policy, under a name that a successor does not match. */
export function markDeleted(store: Store, email: string, uniqueId: string): void {
  const member = `serviceAccount:${email}`;
  const rename = (each: string): string => (each === member ? `deleted:${member}?uid=${uniqueId}` : each);
  for (const { id, body } of store.list<Policy>(/^projects\/.*\/iamPolicy$/)) {
    if (!body.bindings?.some(({ members }) => members?.includes(member))) continue;
    const bindings = body.bindings.map((binding) => ({ ...binding, members: binding.members?.map(rename) }));
    save(store, id.replace(/\/iamPolicy$/, ""), { ...body, bindings });
  }
}
