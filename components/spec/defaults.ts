// Defaults that depend on other keys.
import { CLOUD_STAGES } from "./cloud-stages";
import type { MachineDefaults } from "./cloud-traits";
import { CLOUDS } from "./clouds";
import { FIRST_EDITION, NEWEST_EDITION } from "./editions";
import { canHaveNodes, elasticPools, nodeGroups } from "./node-groups";
import { defaultAddressRange, defaultClusterId } from "./ray-choices";
import { DEFAULT_RAY_VERSION, defaultCommands } from "./ray-defaults";
import { regionName } from "./region-names";
import { raySettings } from "./schema/ray";
import type { Cloud, ClusterSpec, PoolSpec, RaySpec, Settings } from "./types";

export const DEFAULT_IMAGES: Record<Cloud, string> = { azure: CLOUDS.azure.defaultImage, gcp: CLOUDS.gcp.defaultImage };

type NodeSettings = NonNullable<Settings["head"]> | Settings["pools"][string];

function nodeDefaults(
  node: NodeSettings,
  settings: Settings,
  cloud: Cloud,
): MachineDefaults & Pick<PoolSpec, "zones" | "defaults" | "gcp"> {
  const gcp = cloud === "gcp" || !node.gcp.tpu ? node.gcp : { ...node.gcp, tpu: undefined };
  // No edition differs for a TPU VM.
  const defaults = gcp.tpu ? FIRST_EDITION : (node.defaults ?? settings.defaults ?? NEWEST_EDITION);
  const zones = node.zones ?? settings.zones;
  if (gcp.tpu) return { gcp, defaults, zones, image: node.image };
  const runsRay = settings.ray?.enabled ?? settings.head !== undefined;
  const runsContainer = runsRay && settings.ray?.docker !== undefined;
  const machine = CLOUDS[cloud].machineDefaults({ ...node, defaults, runsRay, runsContainer });
  return {
    gcp,
    defaults,
    zones,
    image: node.image ?? (node.imageGlob === undefined ? (machine.image ?? DEFAULT_IMAGES[cloud]) : undefined),
    diskSizeGiB: node.diskSizeGiB ?? machine.diskSizeGiB,
    diskType: node.diskType ?? machine.diskType,
  };
}

function rayWithDefaults(
  settings: Settings,
  cloud: Cloud,
  { head, pools }: Pick<ClusterSpec, "head" | "pools">,
): RaySpec | undefined {
  const ray = settings.ray ?? (settings.head && raySettings.parse({}));
  if (!ray?.enabled) return undefined;
  const maxWorkers =
    ray.maxWorkers ?? Object.values(pools).reduce((sum, pool) => sum + Math.max(pool.max, pool.count), 0);
  const launchesNodes = elasticPools({ pools, ray: { maxWorkers } }).length > 0;
  const given = { ...ray, version: ray.version ?? DEFAULT_RAY_VERSION, maxWorkers };
  return { ...defaultCommands(cloud, given, head, launchesNodes), ...given };
}

export function withDefaults(settings: Settings, cloud: Cloud): ClusterSpec {
  const { azure, gcp, ...common } = settings;
  const stages = CLOUD_STAGES[cloud];
  const region = regionName(settings.region);
  const id = settings.id ?? defaultClusterId(stages.idScope(settings, region));
  const head = settings.head && { ...settings.head, ...nodeDefaults(settings.head, settings, cloud) };
  const pools = Object.fromEntries(
    Object.entries(settings.pools).map(([name, pool]) => [
      name,
      { ...pool, ...nodeDefaults(pool, settings, cloud), max: pool.max ?? pool.count },
    ]),
  );
  const hasPrivateNodes = nodeGroups({ head, pools }).some(({ node }) => canHaveNodes(node) && !node.publicIp);
  const network = {
    ...settings.network,
    addressRange: settings.network.addressRange ?? defaultAddressRange(id),
    nat: settings.network.nat ?? (hasPrivateNodes && settings.network.subnet === undefined),
  };
  const ray = rayWithDefaults(settings, cloud, { head, pools });
  return stages.withDefaults({ ...common, id, region, network, head, pools, ray }, settings);
}
