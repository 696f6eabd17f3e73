// Which account each node runs as, and what Muster grants. Pure, so that cleanup and policies get plain values.
import type { GcpClusterSpec, NodeSpec, RoleSpec } from "../spec";
import { gcpAccountEmail, type GcpRole } from "../spec/gcp/names";
import { elasticPools, isPool } from "../spec/node-groups";
import type { GcpResourceRole } from "./resource-grants";

interface ProjectRole {
  role: string;
  project: string;
  /** The spec's text that gave the project. */
  scope?: string;
}

/** A role that the nodes need on one resource. */
export interface NodeGrant extends GcpResourceRole {
  /** Default: both. */
  holders?: GcpRole[];
}

export interface OwnAccount {
  role: GcpRole;
  email: string;
  roles: ProjectRole[];
  actAs: string[];
}

export interface NodeAccounts {
  /** The accounts that Muster makes. */
  own: OwnAccount[];
  /** The account of workers that name none. */
  worker?: string;
  emailOf(node: NodeSpec): string | undefined;
}

/** What Ray's autoscaler needs in the project. It lists both kinds of machine, whichever it launches. */
function autoscalerRoles(spec: GcpClusterSpec): string[] {
  const elastic = elasticPools(spec).map(([, pool]) => pool);
  if (elastic.length === 0) return [];
  const computeRole = elastic.some((pool) => !pool.gcp.tpu) ? "roles/compute.instanceAdmin.v1" : "roles/compute.viewer";
  if (elastic.some((pool) => pool.gcp.tpu)) return [computeRole, "roles/tpu.admin"];
  return hasTpus(spec) ? [computeRole, "roles/tpu.viewer"] : [computeRole];
}

export function resourceRolesOf(spec: GcpClusterSpec, role: GcpRole, needed: NodeGrant[]): GcpResourceRole[] {
  return spec.identity.grants ? needed.filter(({ holders }) => holders?.includes(role) ?? true) : [];
}

export function hasTpus({ head, pools }: GcpClusterSpec): boolean {
  return [head, ...Object.values(pools)].some((node) => node?.gcp.tpu);
}

export function chooseAccounts(spec: GcpClusterSpec, project: string): NodeAccounts {
  const { identity, head } = spec;
  const existing = (node: NodeSpec): string | undefined => node.gcp.serviceAccount ?? identity.existing;
  const pools = Object.values(spec.pools);
  const makesHead = head !== undefined && existing(head) === undefined;
  // Whoever names the head's account may have no right to touch IAM. As under `ray up`, workers then have no account.
  const touchesIam = makesHead || !head || identity.workerRoles.length > 0;
  const makesWorker =
    touchesIam && identity.existing === undefined && (pools.length === 0 || pools.some((pool) => !existing(pool)));

  const headEmail = gcpAccountEmail(spec, project, "head");
  const worker = makesWorker ? gcpAccountEmail(spec, project, "worker") : identity.existing;
  const emailOf = (node: NodeSpec): string | undefined => existing(node) ?? (isPool(node) ? worker : headEmail);
  const inProject = (entry: RoleSpec): ProjectRole =>
    typeof entry === "string"
      ? { role: entry, project }
      : { role: entry.role, project: entry.scope?.replace(/^projects\//, "") ?? project, scope: entry.scope };
  const account = (role: GcpRole, email: string, roles: RoleSpec[], actAs: string[]): OwnAccount =>
    identity.grants ? { role, email, roles: roles.map(inProject), actAs } : { role, email, roles: [], actAs: [] };

  const own: OwnAccount[] = [];
  if (makesHead) {
    const launched = elasticPools(spec).flatMap(([, pool]) => emailOf(pool) ?? []);
    own.push(account("head", headEmail, [...autoscalerRoles(spec), ...identity.headRoles], launched));
  }
  if (makesWorker && worker) own.push(account("worker", worker, identity.workerRoles, []));
  return { own, worker: worker ?? pools.map(existing).find(Boolean), emailOf };
}
