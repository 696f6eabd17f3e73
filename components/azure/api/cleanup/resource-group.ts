import { idKey } from "../../../cloud/ids";
import { type ClusterMarks, type ListedResource, lowerKeys } from "../../../cloud/inventory";
import { isNodeOf, isNotOurs, ownershipOf, NOT_OURS, reasonToKeep } from "../../../cloud/ownership";
import type { ArmResource } from "../client";
import { azureRayBootstrapNames, azureRayNames } from "./ray-names";

export interface Obstacle {
  id: string;
  reason: string;
}

const MACHINES = "microsoft.compute/virtualmachines";

/** Tags get copied, to a snapshot for one, and a policy may hand a group's tags to all that it holds. */
const TYPES_THAT_MUSTER_MAKES = new Set([
  "microsoft.compute/disks",
  "microsoft.compute/virtualmachinescalesets",
  "microsoft.managedidentity/userassignedidentities",
  "microsoft.network/applicationsecuritygroups",
  "microsoft.network/natgateways",
  "microsoft.network/networkinterfaces",
  "microsoft.network/networksecuritygroups",
  "microsoft.network/publicipaddresses",
  "microsoft.network/virtualnetworks",
]);

/** `boots` is the id of the machine whose OS disk it is. */
type Content = ArmResource & Pick<ListedResource, "isCopy"> & { boots?: string | null };

/** The id of the resource that this one lies in, as an extension lies in a machine, or else its own. */
export function outermost(id: string): string {
  return id.replace(/(\/providers(\/[^/]+){3})\/.*/i, "$1");
}

/** The contents less the machines that Pulumi or cleanup deletes, with their OS disks and extensions. */
export function withoutNodes(contents: Content[], cluster: ClusterMarks): Content[] {
  const rayName = azureRayNames(cluster).machine;
  const isNode = ({ name, type, tags }: Content): boolean =>
    type?.toLowerCase() === MACHINES && isNodeOf(cluster, lowerKeys(tags), rayName.test(name));
  const nodes = new Set(contents.filter(isNode).map(({ id }) => idKey(id)));
  return contents.filter(({ id, boots }) => !nodes.has(idKey(boots ?? outermost(id))));
}

/** What would be lost with a resource group and must not be: all that is not the cluster's, and all that is kept. */
export function obstaclesIn(contents: Content[], cluster: ClusterMarks): Obstacle[] {
  const { networkInterface, publicAddress, disk } = azureRayNames(cluster);
  const bootstrap = azureRayBootstrapNames(cluster);
  // No pattern for machines: one that is left with only Ray's name belongs to a cluster that `ray up` made.
  const rayNames: Record<string, RegExp> = {
    "microsoft.network/networkinterfaces": networkInterface,
    "microsoft.network/publicipaddresses": publicAddress,
    "microsoft.compute/disks": disk,
    "microsoft.network/virtualnetworks": bootstrap,
    "microsoft.network/networksecuritygroups": bootstrap,
    "microsoft.managedidentity/userassignedidentities": bootstrap,
  };

  function objectionTo({ name, type = "", tags, isCopy }: Content): string | undefined {
    const kind = type.toLowerCase();
    const marks = { tags: lowerKeys(tags), isCopy, namedByRay: rayNames[kind]?.test(name) ?? false };
    const ownership = ownershipOf(marks, cluster);
    if (isNotOurs(ownership)) return NOT_OURS[ownership];
    if (kind === MACHINES) return "it has this cluster's tags, but neither Pulumi nor cleanup deleted it";
    if (!TYPES_THAT_MUSTER_MAKES.has(kind)) return "it has this cluster's tags, but Muster makes no such thing";
    return reasonToKeep(marks);
  }

  // A child resource is judged with its parent, as are the extensions that Azure Policy and Defender add to machines.
  const listed = new Set(contents.map(({ id }) => idKey(id)));
  const isInner = ({ id }: Content): boolean => outermost(id) !== id && listed.has(idKey(outermost(id)));
  return contents.flatMap((content) => {
    const reason = isInner(content) ? undefined : objectionTo(content);
    return reason === undefined ? [] : [{ id: content.id, reason }];
  });
}
