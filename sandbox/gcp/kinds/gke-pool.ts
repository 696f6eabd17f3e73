// A GKE node pool runs its nodes as one managed instance group in each of its zones.
import { createHash } from "node:crypto";
import type { Store } from "../../cloud/store";
import { find, invalidArgument, type Kind, type Labels, need, oneOf, OperationError } from "../model";
import { linkTo, nameOf, parentOf, pathOf, projectOf, regionOf, ZONE, zoneOf } from "../paths";
import { erase, insertResource, updateResource } from "../resources";
import type { GkeCluster } from "./gke-cluster";
import { type Group, templateOf } from "./group";
import { isHyperdiskOnly } from "./hardware";
import { type Machine, metadataItems } from "./machine";
import { vacanciesOf } from "./members";

export interface NodeConfig {
  machineType?: string;
  imageType?: string;
  diskSizeGb?: number;
  diskType?: string;
  serviceAccount?: string;
  oauthScopes?: string[];
  spot?: boolean;
  preemptible?: boolean;
  accelerators?: { acceleratorType?: string; acceleratorCount?: string; gpuDriverInstallationConfig?: object }[];
  metadata?: Labels;
  labels?: Labels;
  resourceLabels?: Labels;
  tags?: string[];
  taints?: { key?: string; value?: string; effect?: string }[];
  workloadMetadataConfig?: { mode?: string };
}

export interface GkePool {
  status?: string;
  config?: NodeConfig;
  /** For each zone. */
  initialNodeCount?: number;
  locations?: string[];
  autoscaling?: { enabled?: boolean } & Partial<
    Record<"minNodeCount" | "maxNodeCount" | "totalMinNodeCount" | "totalMaxNodeCount", number>
  >;
  management?: { autoUpgrade?: boolean; autoRepair?: boolean };
  networkConfig?: { enablePrivateNodes?: boolean };
  instanceGroupUrls?: string[];
}

export const GKE_NAME = /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/;

/** What GKE cannot change in a pool's config. */
export const FIXED_CONFIG = [
  ...["serviceAccount", "oauthScopes", "spot", "preemptible", "metadata", "minCpuPlatform", "nodeGroup"],
  ...["reservationAffinity", "shieldedInstanceConfig", "ephemeralStorageLocalSsdConfig"],
];

const CONFIG_DEFAULTS = {
  machineType: "e2-medium",
  imageType: "COS_CONTAINERD",
  diskSizeGb: 100,
};
const GKE_CODES: Record<string, string> = {
  ZONE_RESOURCE_POOL_EXHAUSTED: "GCE_STOCKOUT",
  QUOTA_EXCEEDED: "GCE_QUOTA_EXCEEDED",
};

export function checkZones(zones: string[], path: string): void {
  const stray = zones.find((zone) => !ZONE.test(zone) || !zone.startsWith(`${regionOf(path)}-`));
  if (stray !== undefined)
    invalidArgument(`Specified location "${stray}" is not a valid zone in the cluster's region.`);
  if (new Set(zones).size < zones.length)
    invalidArgument("Duplicate zones are not allowed, nor the cluster's own as another.");
}

const hashOf = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 8);

function baseName(path: string, zone: string): string {
  const start = `gke-${nameOf(parentOf(path)).slice(0, 16)}-${nameOf(path).slice(0, 16)}`;
  return `${start}-${hashOf([path, zone])}`;
}

export const groupsOf = ({ instanceGroupUrls = [] }: GkePool): string[] => instanceGroupUrls.map(pathOf);

function checkAutoscaling({ autoscaling = {} }: GkePool): void {
  if (!autoscaling.enabled) return;
  const { minNodeCount = 0, maxNodeCount = 0, totalMinNodeCount = 0, totalMaxNodeCount = 0 } = autoscaling;
  if ((minNodeCount || maxNodeCount) && (totalMinNodeCount || totalMaxNodeCount)) {
    invalidArgument("Total limits and limits for each zone exclude each other.");
  }
  if (maxNodeCount + totalMaxNodeCount < Math.max(1, minNodeCount, totalMinNodeCount)) {
    invalidArgument("Node_pool_autoscaling.max_node_count must be greater than 0, and at least min_node_count.");
  }
}

function checkAgainstCluster({ config = {}, management }: GkePool, cluster: GkeCluster): void {
  if (config.workloadMetadataConfig?.mode === "GKE_METADATA" && !cluster.workloadIdentityConfig?.workloadPool) {
    invalidArgument("GKE_METADATA needs Workload Identity to be enabled on the cluster.");
  }
  const isOnChannel = (cluster.releaseChannel?.channel ?? "UNSPECIFIED") !== "UNSPECIFIED";
  if (isOnChannel && management?.autoUpgrade === false)
    invalidArgument("Auto_upgrade must be true when a release channel is set.");
  if (config.spot && config.preemptible) invalidArgument("A node pool cannot be both spot and preemptible.");
  oneOf(config.imageType?.toUpperCase(), ["COS_CONTAINERD", "UBUNTU_CONTAINERD"], "config.imageType");
  for (const { effect } of config.taints ?? []) {
    oneOf(effect, ["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"], "config.taints.effect");
  }
  const label = Object.keys(config.labels ?? {}).find((key) => key.startsWith("node-role.kubernetes.io/"));
  if (label) invalidArgument(`Applying kubernetes label is not allowed: ${label}.`);
  const reserved = ["kube-env", "startup-script", "user-data", "cluster-name", "instance-template"];
  const taken = reserved.find((key) => config.metadata?.[key] !== undefined);
  if (taken) invalidArgument(`The metadata key "${taken}" is reserved.`);
}

function machineOf({ config = {}, networkConfig }: GkePool, cluster: GkeCluster, path: string): Machine {
  const { machineType = "", accelerators = [], spot, preemptible } = config;
  const sourceImage = "projects/gke-node-images/global/images/gke-node";
  const mustStop = spot || preemptible || accelerators.length > 0 || /^[ag]\d/.test(machineType);
  return {
    machineType,
    labels: {
      ...cluster.resourceLabels,
      ...config.resourceLabels,
      "goog-gke-node": "",
      "goog-k8s-node-pool-name": nameOf(path),
    },
    tags: { items: config.tags ?? [] },
    metadata: metadataItems(config.metadata),
    disks: [
      {
        boot: true,
        autoDelete: true,
        initializeParams: { sourceImage, diskSizeGb: String(config.diskSizeGb), diskType: config.diskType },
      },
    ],
    networkInterfaces: [
      {
        subnetwork: cluster.networkConfig?.subnetwork,
        ...(!networkConfig?.enablePrivateNodes && { accessConfigs: [{}] }),
      },
    ],
    guestAccelerators: accelerators.map((gpu) => ({
      acceleratorType: gpu.acceleratorType,
      acceleratorCount: Number(gpu.acceleratorCount),
    })),
    scheduling: {
      ...(spot && { provisioningModel: "SPOT" }),
      ...(preemptible && { preemptible }),
      ...(mustStop && { onHostMaintenance: "TERMINATE" }),
    },
    serviceAccounts: [{ email: config.serviceAccount, scopes: config.oauthScopes }],
  };
}

function eraseGroup(store: Store, path: string): void {
  const group = find<Group>(store, path);
  erase(store, path);
  if (group) erase(store, templateOf(group, path));
}

/** Makes a zone's group, or brings it to the pool's config. Unlike a group's, a pool's operation waits for its nodes. */
function settleGroup(store: Store, group: string, properties: Machine, size: number): void {
  const baseInstanceName = nameOf(group).replace(/-grp$/, "");
  const template = `projects/${projectOf(group)}/global/instanceTemplates/${baseInstanceName}-${hashOf(properties)}`;
  const old = find<Group>(store, group);
  if (old && templateOf(old, group) === template) return;
  insertResource(store, template, { properties });
  const model = {
    baseInstanceName,
    versions: [{ instanceTemplate: template }],
    updatePolicy: { type: "PROACTIVE", minimalAction: "REFRESH" },
  };
  if (old) {
    updateResource(store, group, { ...old, ...model });
    erase(store, templateOf(old, group));
  } else {
    insertResource(store, group, { ...model, targetSize: size });
  }
  const [{ error } = {}] = vacanciesOf(store, group);
  if (error) throw new OperationError(503, GKE_CODES[error.code] ?? error.code, error.message);
}

export const gkePool: Kind<GkePool> = {
  service: "container",
  paths: ["locations/*/clusters/*/nodePools/*"],
  names: GKE_NAME,
  immutable: [...FIXED_CONFIG, "accelerators"].map((key) => `config.${key}`),
  accept(store, next, { path }) {
    const cluster = need<GkeCluster>(store, parentOf(path));
    const config = (next.config = { ...CONFIG_DEFAULTS, serviceAccount: "default", ...next.config });
    config.diskType ??= isHyperdiskOnly(config.machineType) ? "hyperdisk-balanced" : "pd-balanced";
    config.metadata = { "disable-legacy-endpoints": "true", ...config.metadata };
    next.networkConfig = {
      enablePrivateNodes: cluster.privateClusterConfig?.enablePrivateNodes ?? false,
      ...next.networkConfig,
    };
    const zones = (next.locations ??= cluster.locations ?? [zoneOf(path)]);
    checkZones(zones, path);
    checkAutoscaling(next);
    checkAgainstCluster(next, cluster);
    next.status ??= "RUNNING";
    next.instanceGroupUrls = zones.map((zone) =>
      linkTo(`projects/${projectOf(path)}/zones/${zone}/instanceGroupManagers/${baseName(path, zone)}-grp`),
    );
  },
  settle(store, pool, { path, old }) {
    const machine = machineOf(pool, need<GkeCluster>(store, parentOf(path)), path);
    for (const group of groupsOf(old ?? {}).filter((each) => !groupsOf(pool).includes(each))) eraseGroup(store, group);
    for (const group of groupsOf(pool)) settleGroup(store, group, machine, pool.initialNodeCount ?? 0);
  },
  remains: ({ instanceGroupUrls }) => ({ instanceGroupUrls }),
  release: (store, pool) => groupsOf(pool).forEach((group) => eraseGroup(store, group)),
};
