// The provider leaves a pool its disk type when none is named, also for a new size that cannot boot from it.
import { hasStatus } from "../../cloud/errors";
import type { GkeClusterSpec, GkePoolSpec } from "../../spec";
import { labelValue } from "../../spec/gcp/labels";
import { gcpSizeFacts, gcpSizeFit } from "../../spec/gcp/sizes";
import { gkeClusterPath } from "../../spec/gke/cluster";
import { POOL_TAG, type Tags } from "../../spec/tags";
import type { GcpClient } from "../api/client";

interface Cluster {
  nodePools?: { config?: { diskType?: string; resourceLabels?: Tags } }[];
}

/** Sets the disk type only for a pool whose present type no longer fits. Setting it elsewhere could recreate nodes. */
export async function withFittingDisks(gcp: GcpClient, spec: GkeClusterSpec, project: string): Promise<GkeClusterSpec> {
  const cluster = await gcp.find<Cluster>("container", gkeClusterPath(spec, project)).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
  });
  const fitted = (name: string, pool: GkePoolSpec): GkePoolSpec => {
    const live = cluster?.nodePools?.find(({ config }) => config?.resourceLabels?.[POOL_TAG] === labelValue(name));
    const current = live?.config?.diskType;
    const fits = current === undefined || (gcpSizeFit(pool.size)?.bootDisks.includes(current) ?? true);
    return fits ? pool : { ...pool, diskType: pool.diskType ?? gcpSizeFacts(pool.size).defaultDiskType };
  };
  const pools = Object.entries(spec.pools).map(([name, pool]) => [name, fitted(name, pool)]);
  return { ...spec, pools: Object.fromEntries(pools) };
}
