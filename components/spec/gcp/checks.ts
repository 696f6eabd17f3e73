// What GCP would refuse halfway through `pulumi up`.
import { type Report, show } from "../findings";
import { longestRayClusterName, rayClusterName, resourceName } from "../names";
import { elasticPools, nodeGroups } from "../node-groups";
import { roleAndScope } from "../roles";
import type { GcpClusterSpec } from "../types";
import { checkHeadAccess } from "./head-access";
import { parseSubnet } from "./names";
import { checkAccountEmail, checkGcpLabels, checkGcpNode } from "./node-checks";
import { checkNodeConfig } from "./node-config-checks";

const PROJECT_ID = /^([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$/;
const PROJECT_REMEDY = "use a project's id: 6 to 30 lower-case letters, digits and inner dashes, a letter first";
const ROLE = /^((projects|organizations)\/[^/]+\/)?roles\/[\w.]+$/;

export const NO_PROJECT = "no project is named; set gcp.project in muster:cluster, or gcp:project";

export function projectFault(project: string): string | undefined {
  return PROJECT_ID.test(project) ? undefined : `got ${show(project)}; ${PROJECT_REMEDY}`;
}

function checkProject({ gcp: { project } }: GcpClusterSpec, report: Report): void {
  if (project === undefined) return report.need(["gcp", "project"], NO_PROJECT);
  const fault = projectFault(project);
  if (fault) report.error(["gcp", "project"], fault);
}

function checkName(spec: GcpClusterSpec, report: Report): void {
  if (!spec.ray || rayClusterName(spec) === spec.name) return;
  const longest = longestRayClusterName(spec);
  if (spec.name.length > longest && elasticPools(spec).length > 0) {
    const reason = "so that the names of the workers that Ray launches fit GCP's limit of 63";
    report.error(["name"], `got ${spec.name.length} characters; use up to ${longest}, ${reason}`);
  } else {
    report.warn(["name"], `does not suit Ray's machine names, so Ray will know the cluster as ${rayClusterName(spec)}`);
  }
}

function checkNetwork(spec: GcpClusterSpec, report: Report): void {
  const { subnet, securityGroup } = spec.network;
  const { project = "", firewall } = spec.gcp;
  if (securityGroup !== undefined) {
    report.error(["network", "securityGroup"], "GCP has no security groups; remove this, and see gcp.firewall");
  }
  if (firewall === false) {
    const rules = [{ path: ["access"], node: spec.access }, ...nodeGroups(spec)];
    for (const { path } of rules.filter(({ node }) => Object.keys(node.inbound).length > 0)) {
      report.warn([...path, "inbound"], "has no effect, since gcp.firewall is off");
    }
    if (subnet === undefined) {
      const tag = resourceName(spec, "node");
      report.warn(["gcp", "firewall"], `is off, so nodes reach each other only once you add rules for the tag ${tag}`);
    }
  }
  if (subnet === undefined) return;
  const place = parseSubnet(subnet, { project, region: spec.region });
  if (!place) {
    report.error(["network", "subnet"], `got ${show(subnet)}; use projects/…/regions/${spec.region}/subnetworks/…`);
  } else if (place.region !== spec.region) {
    report.error(["network", "subnet"], `is in ${place.region}; use a subnet of the cluster's region, ${spec.region}`);
  }
}

function checkIdentity({ identity, head }: GcpClusterSpec, report: Report): void {
  checkAccountEmail(["identity", "existing"], identity.existing, report);
  const existing = { headRoles: identity.existing ?? head?.gcp.serviceAccount, workerRoles: identity.existing };
  for (const key of ["headRoles", "workerRoles"] as const) {
    if (identity[key].length > 0 && (existing[key] !== undefined || !identity.grants)) {
      const reason = identity.grants ? "an existing account is only referenced" : "identity.grants is off";
      report.warn(["identity", key], `has no effect, since ${reason}; grant these roles yourself`);
    }
    identity[key].forEach((entry, index) => {
      const { role, scope } = roleAndScope(entry);
      if (!ROLE.test(role)) {
        report.error(
          ["identity", key, index],
          `got ${show(role)}; use a role's id, such as roles/storage.objectViewer`,
        );
      } else if (scope !== undefined && !PROJECT_ID.test(scope.replace(/^projects\//, ""))) {
        report.error(["identity", key, index, "scope"], `got ${show(scope)}; ${PROJECT_REMEDY}`);
      }
    });
  }
}

/** The region, project, network and labels, whose rules hold for GKE too. */
export function checkGcpPlace(spec: GcpClusterSpec, report: Report): void {
  if (!/^[a-z]+(-[a-z]+)+\d+$/.test(spec.region)) {
    report.error(["region"], `got ${show(spec.region)}; use a GCP region, such as us-west1`);
  }
  checkProject(spec, report);
  checkNetwork(spec, report);
  checkGcpLabels(["tags"], spec.tags, {}, report);
}

export function checkGcp(spec: GcpClusterSpec, report: Report): void {
  checkGcpPlace(spec, report);
  checkName(spec, report);
  checkIdentity(spec, report);
  checkHeadAccess(spec, report);
  for (const group of nodeGroups(spec)) checkGcpNode(spec, group, report);
  for (const [name, pool] of elasticPools(spec)) checkNodeConfig(spec, name, pool, report);
}
