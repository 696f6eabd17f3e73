// What would keep the head from launching workers, which nothing shows until Ray first tries.
import { type Report, show } from "../findings";
import { elasticPools, nodeGroups } from "../node-groups";
import { roleAndScope } from "../roles";
import type { GcpClusterSpec } from "../types";

/** The projects of Google's public images, which every account may use. */
const PUBLIC_IMAGES = /-(cloud|public)$|^(deeplearning-platform-release|ml-images|ubuntu-os-[a-z-]+)$/;

export function hasHeadRoleIn({ identity }: GcpClusterSpec, project: string): boolean {
  return identity.headRoles.some((entry) => roleAndScope(entry).scope?.replace(/^projects\//, "") === project);
}

function checkScopes(spec: GcpClusterSpec, report: Report): void {
  const scopes = spec.head?.gcp.scopes;
  // Ray calls the TPU API in any cluster that has TPUs, and that API takes no narrower scope.
  const hasTpus = nodeGroups(spec).some(({ node }) => node.gcp.tpu);
  const enough = hasTpus ? /(^|\/)cloud-platform$/ : /(^|\/)(cloud-platform|compute|compute-rw)$/;
  if (!scopes || scopes.some((scope) => enough.test(scope))) return;
  report.error(
    ["head", "gcp", "scopes"],
    "do not let Ray's autoscaler launch workers, whatever the head's roles; add cloud-platform",
  );
}

export function checkHeadAccess(spec: GcpClusterSpec, report: Report): void {
  const pools = elasticPools(spec);
  if (pools.length === 0) return;
  checkScopes(spec, report);
  // An account of the user's has whatever roles they gave it.
  if ((spec.head?.gcp.serviceAccount ?? spec.identity.existing) !== undefined) return;
  for (const [name, { image = "" }] of pools) {
    const project = /projects\/([^/]+)\//.exec(image)?.[1];
    if (!project || project === spec.gcp.project || PUBLIC_IMAGES.test(project)) continue;
    if (hasHeadRoleIn(spec, project)) continue;
    report.warn(
      ["pools", name, "image"],
      `is in the project ${show(project)}, so unless it is public, Ray cannot launch workers from it; ` +
        "add roles/compute.imageUser to identity.headRoles, with that project as its scope",
    );
  }
}
