// Refuses to rename or move a stopped cluster. The program looks for nodes under the new name and in the new place, so
// only the last run's inputs can find the stopped ones.
import type { PlacementState } from "../cloud/cleanup-state";
import { CloudError } from "../cloud/errors";
import { segmentAfter } from "../cloud/ids";
import type { ClusterRecord } from "../cloud/operations";
import type { CloudSession } from "../cloud/session";
import { isStopped } from "../cloud/stopped";

/** Without pools, since a node's tags name its pool. */
function recordIn({ cloud, cluster, scope }: PlacementState, region: string): ClusterRecord {
  const [subscriptionId, resourceGroup] = ["subscriptions", "resourceGroups"].map((part) => segmentAfter(scope, part));
  const location = resourceGroup ? { subscriptionId, resourceGroup } : { project: scope };
  const { name: clusterName, id: clusterId, stackId, rayName: rayClusterName } = cluster;
  return { cloud, region, ...location, clusterName, clusterId, stackId, rayClusterName, pools: {} };
}

/** @param key What the edit changes, such as `region`. A cluster that cannot be read counts as running. */
export async function objectWhileStopped(
  olds: PlacementState,
  key: string,
  session: CloudSession,
): Promise<string | undefined> {
  if (olds.region === undefined) return undefined;
  const nodes = await session
    .operations(recordIn(olds, olds.region))
    .listNodes()
    .catch((error: unknown) => (error instanceof CloudError ? [] : Promise.reject(error)));
  if (!isStopped(nodes)) return undefined;
  return (
    `The cluster is stopped, and a new ${key} would build a running one in its place. ` +
    "Run `muster start` first, or `pulumi destroy`."
  );
}
