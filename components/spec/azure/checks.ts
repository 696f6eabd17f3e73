// What Azure would refuse halfway through `pulumi up`.
import { type Path, type Report, show } from "../findings";
import { rayClusterName } from "../names";
import { elasticPools, isPool, nodeGroups } from "../node-groups";
import { roleAndScope } from "../roles";
import { keysInUse } from "../schema/lookup";
import { poolSettings } from "../schema/node";
import { effectOf, reachesRayWorkers, type Traits } from "../schema/setting";
import { suggestName } from "../suggest";
import type { AzureClusterSpec, PoolSpec } from "../types";
import { checkAzureNode, checkAzureTags, isResourceId } from "./node-checks";
import { checkAzurePlacement } from "./placement-checks";
import { checkRayTemplate } from "./ray-template";
import { BUILT_IN_ROLES, roleDefinitionGuid } from "./roles";

const REFUSED_USERS =
  /^(a|actuser|adm|admin[12]?|administrator|aspnet|backup|console|david|guest|john|owner|root|server|sql|support|support_388945a0|sys|test[1-3]?|user[1-5]?)$/i;

function checkReferences({ network, identity }: AzureClusterSpec, report: Report): void {
  const checkId = (path: Path, id: string | undefined, type: string): void => {
    if (id === undefined || isResourceId(id, type)) return;
    report.error(path, `got ${show(id)}; use the whole id, /subscriptions/…/resourceGroups/…/providers/${type}`);
  };
  checkId(["network", "subnet"], network.subnet, "Microsoft.Network/virtualNetworks/…/subnets/…");
  checkId(["network", "securityGroup"], network.securityGroup, "Microsoft.Network/networkSecurityGroups/…");
  if (!/^[^/]+\/[^/]+$/.test(identity.existing ?? "")) {
    checkId(["identity", "existing"], identity.existing, "Microsoft.ManagedIdentity/userAssignedIdentities/…");
  }
}

function checkRoles({ identity }: AzureClusterSpec, report: Report): void {
  for (const key of ["headRoles", "workerRoles"] as const) {
    if (identity[key].length > 0 && (identity.existing !== undefined || !identity.grants)) {
      const reason = identity.grants ? "an existing identity is only referenced" : "identity.grants is off";
      report.warn(["identity", key], `has no effect, since ${reason}; grant these roles yourself`);
    }
    identity[key].forEach((entry, index) => {
      const { role, scope } = roleAndScope(entry);
      if (roleDefinitionGuid(role) === undefined) {
        const remedy = suggestName(role, Object.keys(BUILT_IN_ROLES));
        report.error(["identity", key, index], `got ${show(role)}; give the role's GUID, or ${remedy}`);
      } else if (scope !== undefined && !/^\/subscriptions\/[^/]+(\/[^/]+)*$/i.test(scope)) {
        report.error(["identity", key, index, "scope"], `got ${show(scope)}; use a resource id, /subscriptions/…`);
      }
    });
  }
}

/** Ray's autoscaler has one switch for public addresses, and with it on, fails on any VM in the group without one. */
function checkAutoscalerAddresses(spec: AzureClusterSpec, report: Report): void {
  const elastic = elasticPools(spec);
  const [publicPool] = elastic.find(([, pool]) => pool.publicIp) ?? [];
  if (publicPool === undefined) return;
  for (const { path, pool, node } of nodeGroups(spec)) {
    const listedByRay = !isPool(node) || node.kind === "vms" || elastic.some(([name]) => name === pool);
    if (node.publicIp || !listedByRay) continue;
    report.error(
      [...path, "publicIp"],
      `Ray's autoscaler cannot mix private nodes with the public ones of pool ${publicPool}; make both alike`,
    );
  }
}

/** The autoscaler makes its workers from Ray's own template, which has no place for these. */
function warnOfFixedOnlySettings(name: string, pool: PoolSpec, report: Report): void {
  const isFixedOnly = (traits: Traits): boolean =>
    effectOf(traits, "azure", "single") !== "unused" && !reachesRayWorkers(traits, "azure");
  for (const key of keysInUse(poolSettings, pool, isFixedOnly)) {
    // Ray's workers are single VMs with disks of this type anyway, and a fabric has a check of its own.
    if (key[0] === "kind" || key[0] === "fabric" || (key[0] === "diskType" && pool.diskType === "Standard_LRS"))
      continue;
    const message = "applies to the pool's fixed nodes, and not to those that Ray's autoscaler adds";
    report.warn(["pools", name, ...key], message);
  }
}

export function checkAzure(spec: AzureClusterSpec, report: Report): void {
  for (const [name, pool] of elasticPools(spec)) warnOfFixedOnlySettings(name, pool, report);
  checkRayTemplate(spec, report);
  const { resourceGroup, resourceGroupTags, existingResourceGroup } = spec.azure;
  if (!/^[\p{L}\p{N}_.()-]{1,90}$/u.test(resourceGroup) || resourceGroup.endsWith(".")) {
    const remedy = "use up to 90 letters, digits and _-.(), with no final dot";
    report.error(["azure", "resourceGroup"], `got ${show(resourceGroup)}; ${remedy}`);
  }
  if (!/^[a-z][a-z0-9]+$/.test(spec.region)) {
    report.error(["region"], `got ${show(spec.region)}; use an Azure region, such as westus2`);
  }
  if (REFUSED_USERS.test(spec.access.user)) {
    report.error(["access", "user"], `got ${show(spec.access.user)}, which Azure refuses; use another, such as ubuntu`);
  }
  if (spec.access.iap) report.warn(["access", "iap"], "has no effect, since the cloud is azure");
  if (existingResourceGroup && Object.keys(resourceGroupTags).length > 0) {
    report.warn(["azure", "resourceGroupTags"], "has no effect, since Muster never changes an existing group");
  }
  const ruleCount = nodeGroups(spec).reduce((sum, { node }) => sum + Object.keys(node.inbound).length, 0);
  if (spec.network.securityGroup !== undefined && ruleCount + Object.keys(spec.access.inbound).length > 0) {
    report.error(
      ["network", "securityGroup"],
      "Muster never changes an existing group; move the inbound rules into it",
    );
  }
  if (spec.ray && rayClusterName(spec) !== spec.name) {
    report.warn(["name"], `does not suit Ray's machine names, so Ray will know the cluster as ${rayClusterName(spec)}`);
  }
  checkAzureTags(["tags"], spec.tags, {}, report);
  checkAzureTags(["azure", "resourceGroupTags"], resourceGroupTags, spec.tags, report);
  checkReferences(spec, report);
  checkRoles(spec, report);
  checkAutoscalerAddresses(spec, report);
  checkAzurePlacement(spec, report);
  for (const group of nodeGroups(spec)) checkAzureNode(spec, group, report);
}
