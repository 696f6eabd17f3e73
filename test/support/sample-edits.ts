// One edit for each key of the spec, to hold against what its schema entry says.
import { formatPath, type Path } from "../../components/spec/findings";
import { allKeys } from "../../components/spec/schema/lookup";
import type { Platform, Traits } from "../../components/spec/schema/setting";
import { overlay } from "../../components/spec/tree";
import { idIn } from "./azure-cloud";
import type { Loose } from "./sandbox";
import { MANAGED_SECRET, VAULT_SECRET } from "./secrets";
import { smallAzureSpec, smallGcpSpec } from "./specs";

/** The old value, the new one, and other keys that must stand beside it. */
type PoolSample = [from: unknown, to: unknown, beside?: object];
/** The old value is that of `baseSpec`. */
type ClusterSample = [to: unknown, beside?: object];

export const HOSTS = idIn("company", "Compute/hostGroups/licensed");
export const RESERVATIONS = idIn("company", "Compute/capacityReservationGroups/research");
export const AZURE_SUBNET = idIn("company", "Network/virtualNetworks/company/subnets/research");
export const SECURITY_GROUP = idIn("company", "Network/networkSecurityGroups/company");
export const IDENTITY = idIn("company", "ManagedIdentity/userAssignedIdentities/research");
export const GCP_SUBNET = "projects/my-project/regions/us-west1/subnetworks/research";
export const GCP_POLICY = "projects/my-project/regions/us-west1/resourcePolicies/close";
export const ACCOUNT = "nodes@my-project.iam.gserviceaccount.com";

const RANGE = "198.51.100.0/24";
const RULE = { from: [RANGE], ports: [80] };
const TPU = { size: "v4-8", gcp: { tpu: { runtimeVersion: "base" } } };

const chooser =
  (platform: Platform) =>
  <T>(azure: T, gcp: T, gke = gcp) =>
    ({ azure, gcp, gke })[platform];

/** A pool of each kind, and a head where there can be one. */
export function baseSpec(platform: Platform): Loose {
  const by = chooser(platform);
  const group = { size: by("Standard_D4s_v5", "n1-standard-4"), count: 1 };
  const pools = { group, single: { ...group, kind: "vms" } };
  const gke = { name: "demo", cloud: "gcp", region: "us-west1", gcp: smallGcpSpec.gcp, gke: {}, pools: { group } };
  return by<object>({ ...smallAzureSpec, id: "t1", pools }, { ...smallGcpSpec, pools }, gke);
}

function poolSamples(platform: Platform): Record<string, PoolSample> {
  const by = chooser(platform);
  const [spot, disk, rule] = [{ spot: true }, { disks: { a: { sizeGiB: 64 } } }, { inbound: { a: RULE } }];
  const gpus = { gcp: { accelerators: [{ type: "nvidia-tesla-t4" }] } };
  const fastDisk = by("Premium_LRS", "pd-ssd");
  const otherSize = by("Standard_D8s_v5", "n1-standard-8");
  const image = by(
    "Canonical:ubuntu-22_04-lts:server:latest",
    "projects/debian-cloud/global/images/family/debian-12",
    "UBUNTU_CONTAINERD",
  );
  const glob = (imageGlob: string) => (platform === "gke" ? {} : { imageGlob });
  const tpu = platform === "azure" ? { gcp: TPU.gcp } : TPU;
  return {
    size: [by("Standard_D4s_v5", "n1-standard-4"), otherSize],
    fallbackSizes: [[], [otherSize]],
    image: [undefined, image],
    imageGlob: ["node-1", "node-2"],
    imageSource: [by("company", "my-project"), "other-images", glob("copied")],
    imageRevision: [0, 1, glob("next-*")],
    defaults: [1, 2],
    diskSizeGiB: [100, 200],
    diskType: [undefined, fastDisk],
    disks: [{}, disk.disks],
    "disks.<name>.sizeGiB": [64, 128],
    "disks.<name>.type": [undefined, fastDisk, disk],
    "disks.<name>.mountPath": [undefined, "/data", disk],
    "disks.<name>.keep": [true, false],
    spot: [false, true],
    fallbackToOnDemand: [undefined, true, spot],
    onEviction: ["delete", "stop", spot],
    zones: by([["1"], ["2"]], [["us-west1-a"], ["us-west1-c"]]) as PoolSample,
    dedicatedHost: [undefined, by(HOSTS, "licensed")],
    podAddresses: [0, 2],
    inbound: [{}, rule.inbound],
    "inbound.<name>.from": [[RANGE], ["192.0.2.0/24"], rule],
    "inbound.<name>.ports": [[80], [443], rule],
    "inbound.<name>.protocol": ["tcp", "udp", rule],
    initCommand: ["true", "date"],
    tags: [{}, { team: "vision" }],
    count: [2, 1],
    max: by<PoolSample>([3, 2], [3, 2], [2, 0, { count: 0 }]),
    kind: ["vms", "scaleSet"],
    sizedBy: ["external", "pulumi"],
    publicIp: [false, true],
    fabric: [
      undefined,
      true,
      by(
        { size: "Standard_ND96isr_H100_v5" },
        { size: "a3-ultragpu-8g", spot: true, ray: { resources: { CPU: 224, GPU: 8 } } },
        {},
      ),
    ],
    placement: [undefined, "compact", by({}, { size: "c2-standard-4" }, {})],
    scratch: [undefined, "/scratch", by<object>({ size: "Standard_L8s_v3" }, {})],
    "azure.bootDiagnostics": [undefined, false],
    "azure.acceleratedNetworking": [false, true],
    "azure.maxPrice": [0.5, 0.25, spot],
    "azure.capacityReservation": [undefined, RESERVATIONS],
    "azure.dnsLabel": [undefined, "cell", { publicIp: true }],
    "azure.resourceGroupPerNode": [true, false],
    "gcp.accelerators": [[], gpus.gcp.accelerators],
    "gcp.accelerators.0.type": ["nvidia-tesla-t4", "nvidia-tesla-v100"],
    "gcp.accelerators.0.count": [1, 2, gpus],
    "gcp.tpu": [undefined, TPU.gcp.tpu],
    "gcp.tpu.runtimeVersion": ["base", "newer", tpu],
    "gcp.tpu.topology": ["2x2x1", "2x2x2", { ...tpu, ...(platform !== "azure" && { size: "V4" }) }],
    "gcp.tpu.reserved": [false, true, tpu],
    "gcp.localSsds": [0, 1],
    "gcp.minCpuPlatform": [undefined, "Intel Skylake"],
    "gcp.preemptible": [false, true, { spot: true, onEviction: "stop" }],
    "gcp.onHostMaintenance": [undefined, "TERMINATE"],
    "gcp.automaticRestart": [undefined, false],
    "gcp.reservation": [undefined, { use: "none" }],
    "gcp.reservation.use": ["any", "none"],
    "gcp.reservation.names": [["one"], ["other"], { gcp: { reservation: { use: "specific" } } }],
    "gcp.provisioningModel": [
      undefined,
      "RESERVATION_BOUND",
      { gcp: { reservation: { use: "specific", names: ["one"] } } },
    ],
    "gcp.maxRunSeconds": [undefined, 3600],
    "gcp.resourcePolicy": [undefined, GCP_POLICY],
    "gcp.nicType": [undefined, "GVNIC"],
    "gcp.extraInterfaces": [undefined, [{ subnet: GCP_SUBNET }]],
    "gcp.extraInterfaces.0.subnet": [GCP_SUBNET, "default"],
    "gcp.extraInterfaces.0.nicType": [undefined, "GVNIC", { gcp: { extraInterfaces: [{ subnet: GCP_SUBNET }] } }],
    "gcp.tier1Bandwidth": [undefined, true, by({}, { size: "n2-standard-32" })],
    "gcp.metadata": [{}, { colour: "blue" }],
    "gcp.networkTags": [[], ["web"]],
    "gcp.serviceAccount": [undefined, ACCOUNT],
    "gcp.scopes": [undefined, ["storage-ro"]],
    "gcp.shielded": [undefined, { enableSecureBoot: true }],
    "gcp.shielded.enableSecureBoot": [false, true],
    "gcp.shielded.enableVtpm": [true, false, { gcp: { shielded: { enableIntegrityMonitoring: false } } }],
    "gcp.shielded.enableIntegrityMonitoring": [true, false],
    "gke.initialCount": [1, 2, by({}, {}, { max: 3 })],
    "gke.labels": [{}, { colour: "blue" }],
    "gke.taints.<name>.value": ["one", "other"],
    "gke.taints.<name>.effect": ["NoSchedule", "NoExecute"],
    "gke.gpuDriver": ["default", "latest", gpus],
    "ray.resources": [{}, { slots: 2 }],
    "ray.labels": [{}, { colour: "blue" }],
    "ray.nodeConfig": [{}, { description: "worker" }],
    "ray.idleTimeoutSeconds": [undefined, 60],
    "ray.initializationCommands": [undefined, ["date"]],
    "ray.setupCommands": [undefined, ["date"]],
    "ray.docker": [undefined, { pull: false }],
    "ray.docker.image": ["ray:1", "ray:2"],
    "ray.docker.runOptions": [[], ["--init"]],
    "ray.docker.pull": [true, false],
  };
}

/** `folder` has a key pair `key` and `key.pub`, and a template `iam.yaml`. */
function clusterSamples(platform: Platform, folder: string): Record<string, ClusterSample> {
  const by = chooser(platform);
  const role = by("Reader", "roles/viewer");
  const scope = by(HOSTS, "other-images");
  const pair = {
    access: { privateKeyFile: `${folder}/key`, publicKeyFile: `${folder}/key.pub`, previousKeyFile: `${folder}/key` },
  };
  const person = { key: "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB" };
  const limits = { gke: { autoProvisioning: { maxCpus: 64, maxMemoryGiB: 256 } } };
  const binding = { gke: { bindings: [{ members: ["lead@example.com"], roles: [role] }] } };
  const rule = { access: { inbound: { a: RULE } } };
  const docker = { ray: { docker: { image: "ray:1" } } };
  const secrets = { TOKEN: by(VAULT_SECRET, MANAGED_SECRET) };
  const login = { user: "lab", secret: "TOKEN" };
  const each = (section: string, values: object, beside?: object) =>
    Object.fromEntries(Object.entries(values).map(([key, to]) => [`${section}.${key}`, [to, beside] as ClusterSample]));
  const roles = (key: string): Record<string, ClusterSample> => ({
    [key]: [[{ role }]],
    [`${key}.0.role`]: [role],
    [`${key}.0.scope`]: [scope, withValue({}, key.split("."), [{ role }])],
  });
  return {
    name: ["other"],
    cloud: by<ClusterSample>(
      ["gcp", { ...baseSpec("gcp"), azure: null }],
      ["azure", { ...baseSpec("azure"), gcp: null, gke: null }],
    ),
    region: [by("eastus2", "us-east1")],
    id: ["t2"],
    stackId: ["prod-0123456789ab"],
    zones: [by(["2"], ["us-west1-c"])],
    tags: [{ phase: "second" }],
    preflight: ["warn"],
    env: [{ COLOUR: "blue" }],
    secrets: [secrets],
    prices: [false],
    defaults: [1],
    ...each("cleanup", { enabled: false, graceMinutes: 5, removeOtherGrants: true }),
    ...each("azure", { resourceGroup: "other", existingResourceGroup: true, resourceGroupTags: { owner: "lab" } }),
    "azure.subscriptionId": ["11111111-1111-4111-8111-111111111111"],
    ...each("gcp", { project: "other-project", firewall: false }),
    ...each("network", { addressRange: "10.7.0.0/16", securityGroup: SECURITY_GROUP, nat: false }),
    "network.subnet": [by(AZURE_SUBNET, GCP_SUBNET), by({}, {}, { gke: { podRange: "pods" } })],
    ...each("access", { sshFrom: [RANGE], iap: true, user: "other", proxyCommand: "ssh -W %h:%p gate" }),
    "access.inbound": [rule.access.inbound],
    ...each("access.inbound.<name>", { ...RULE, protocol: "udp" }, rule),
    ...each("access", pair.access, pair),
    ...each("access.people.<name>", { ...person, may: "submit" }, { access: { people: { a: person } } }),
    ...each("identity", { existing: by(IDENTITY, ACCOUNT), grants: false }),
    ...roles("identity.headRoles"),
    ...roles("identity.workerRoles"),
    ...each("storage.<name>", {
      kind: "files",
      mountPath: "/team",
      readOnly: true,
      existing: "files.example.com:/team",
    }),
    ...each("storage.<name>", { sizeGiB: 2048, keep: true }),
    "head.publicIp": [false],
    "head.ray.typeName": ["leader"],
    ...each("ray", {
      enabled: false,
      version: "2.55.0",
      python: "3.11",
      maxWorkers: 9,
      upscalingSpeed: 2,
      idleTimeoutMinutes: 9,
    }),
    ...each("ray", { readyTimeoutMinutes: 9, tokenAuth: true, syncContinuously: true, provider: { note: "a" } }),
    ...each("ray", { initializationCommands: ["date"], setupCommands: ["date"], syncedFiles: ["/data"] }),
    ...each("ray", { headSetupCommands: ["date"], workerSetupCommands: ["date"], docker: docker.ray.docker }),
    ...each("ray", { headStartCommands: ["ray start --head"], workerStartCommands: ["ray start"] }),
    "ray.fileMounts": [{ "/other": `${folder}/iam.yaml` }],
    ...each("ray", { rsyncExclude: ["*.pub"], rsyncFilter: ["ignored"], liveMounts: true }),
    ...each("ray.docker", { containerName: "other", image: "ray:2", headImage: "ray:3", workerImage: "ray:4" }, docker),
    ...each("ray.docker", { runOptions: ["--init"], headRunOptions: ["-t"], workerRunOptions: ["-t"] }, docker),
    ...each("ray.docker", { pull: false, detectGpuRuntime: false, detectSharedMemory: false, podman: true }, docker),
    ...each("ray.docker.logins.<name>", login, { secrets, ray: { docker: { image: "ray:1", logins: { a: login } } } }),
    ...each("gke", { enabled: false, zone: "us-west1-b", version: "1.36", releaseChannel: "rapid", ipName: "door" }),
    ...each("gke", { deletionProtection: true, reserveIp: false, privateNodes: false, privateEndpoint: true }),
    ...each("gke", { authorizedNetworks: [RANGE], controlPlaneRange: "172.20.0.0/28", podRange: "172.24.0.0/16" }),
    ...each("gke", { serviceRange: "172.28.0.0/20", iamTemplate: `${folder}/iam.yaml` }),
    ...each("gke", { email: "lead@example.com", users: ["second@example.com"] }),
    ...each("gke.autoProvisioning", { enabled: true, maxCpus: 96, maxMemoryGiB: 384 }, limits),
    "gke.autoProvisioning.maxGpus": [{ "nvidia-l4": 2 }, limits],
    ...each("gke.workloadIdentity", { admin: ["lab/admin"], user: ["lab/user"] }),
    ...each("gke.bindings.0", binding.gke.bindings[0]!, binding),
  };
}

function withValue(container: Loose, [key, ...rest]: Path, value: unknown): Loose {
  if (key === undefined) return value;
  const copy = typeof key === "number" ? [...(container ?? [])] : { ...container };
  return Object.assign(copy, { [key]: withValue(container?.[key], rest, value) });
}

export const merged = (...parts: object[]): Loose => parts.reduce(overlay, {});

export interface SampleEdit {
  /** As a summary spells it. A pool's key starts below the pool. */
  key: string;
  traits: Traits;
  before: Loose;
  after: Loose;
}

/** A key that the head shares with the pools counts as theirs. Throws for a key with no sample. */
export function sampleEdits(platform: Platform, folder = "/keys"): { pool: SampleEdit[]; cluster: SampleEdit[] } {
  const keys = allKeys().filter(({ traits }) => traits);
  const poolKeys = keys.filter(({ path }) => path[0] === "pools");
  const clusterKeys = keys.filter(
    ({ path, schema }) => path[0] !== "pools" && !(path[0] === "head" && poolKeys.some((key) => key.schema === schema)),
  );
  function sampleAt<Sample>(samples: Record<string, Sample>, path: Path) {
    const sample = samples[path.join(".")];
    if (!sample) throw new Error(`${path.join(".")} has no sample edit; add one to test/support/sample-edits.ts`);
    return [path.map((part) => (part === "<name>" ? "a" : part)), sample] as const;
  }
  const [forPools, forCluster] = [poolSamples(platform), clusterSamples(platform, folder)];
  return {
    pool: poolKeys.map(({ path, traits }) => {
      const [at, [from, to, beside]] = sampleAt(forPools, path.slice(2));
      // A TPU has sizes of its own.
      const size = formatPath(at) === "gcp.tpu" && platform !== "azure" ? { size: TPU.size } : {};
      const [before, after] = [withValue(beside, at, from), { ...withValue(beside, at, to), ...size }];
      return { key: formatPath(at), traits: traits!, before, after };
    }),
    cluster: clusterKeys.map(({ path, traits }) => {
      const [at, [to, beside]] = sampleAt(forCluster, path);
      return { key: formatPath(at), traits: traits!, before: {}, after: withValue(beside, at, to) };
    }),
  };
}
