import assert from "node:assert/strict";
import { builtInGpus } from "../../../policy/gpus";
import {
  azureVm,
  cluster,
  describeRule,
  gcpPlan,
  gkeCluster,
  instance,
  instanceGroup,
  judge,
  kind,
  nodePool,
  PASSES,
  plan,
  scaleSet,
  template,
  tpu,
  UNKNOWN,
  WAITS,
} from "../../support/policy";

const cpuPool = (cpu: object, more = {}) => plan({ pools: { cpu: { max: 4, ...cpu } }, ...more });
const provisioning = (resourceLimits: object[]) =>
  gkeCluster({ clusterAutoscaling: { enabled: true, resourceLimits } });
const groupOf = (made: ReturnType<typeof template>, changes = {}) =>
  instanceGroup(changes, { sources: { versions: [made] } });

describeRule("allowed-regions", {
  config: { regions: ["West US 2", "us-west*"] },
  compliant: {
    "regions and their zones": [azureVm(), instance(), tpu(), gkeCluster(), nodePool(), plan()],
    "what has no place": kind("gcp:compute/network:Network")(),
    "what is global": kind("azure-native:dns:Zone")({ location: "global" }),
  },
  violating: {
    Azure: [
      azureVm({ location: "eastus" }),
      /region eastus is not allowed\. Use one of westus2, us-west\* \(spec key: region/,
    ],
    "a zone": [instance({ zone: "europe-west4-a" }), /region europe-west4 is not/],
    "a bucket": [kind("gcp:storage/bucket:Bucket")({ location: "EU" }), /region eu is not/],
    "a GKE cluster": [gkeCluster({ location: "asia-east1" }), /asia-east1/],
    "Ray's workers": [
      gcpPlan({}, { ray: { provider: { availability_zone: "asia-east1-a" } } }),
      /ray\.provider\.avail/,
    ],
  },
  absent: {
    "a VM's place": [azureVm({ location: null }), /no region is stated/],
    "a place that the provider gives": [instance({ zone: null }, { provider: { zone: "us-west1-b" } }), PASSES],
    "a place that the provider gives wrongly": [
      instance({ zone: null }, { provider: { zone: "us-east1-b" } }),
      /us-east1/,
    ],
  },
  unknown: { "a location": [azureVm({ location: UNKNOWN }), WAITS] },
});

describeRule("allowed-sizes", {
  config: { sizes: ["standard_d*s_v5", "n2-standard-*"] },
  compliant: {
    "sizes on the list": [azureVm(), scaleSet(), instance(), template(), nodePool(), gkeCluster(), cpuPool({})],
    "a machine type by its path": instance({ machineType: "zones/us-west1-a/machineTypes/n2-standard-8" }),
  },
  violating: {
    "a pool's scale set": [
      scaleSet({ sku: { name: "Standard_M128" }, tags: { "muster-pool": "big" } }),
      /size Standard_M128 is not allowed.*spec key: pools\.big\.size/,
    ],
    "a pool whose name has dots": [
      template(
        { machineType: "e2-micro" },
        { name: "c-pool-ray.worker", parent: kind("muster:index:GcpInstanceGroup")() },
      ),
      /spec key: pools\["ray\.worker"\]\.size/,
    ],
    "one size of a mix": [
      scaleSet({ sku: { name: "Mix" }, skuProfile: { vmSizes: [{ name: "Standard_E4" }] } }),
      /_E4/,
    ],
    "a node pool": [nodePool({ nodeConfig: { machineType: "a2-highgpu-8g" } }), /a2-highgpu-8g.*pools\.cpu\.size/],
    "a pool with no node yet": [
      cpuPool({ count: 0, kind: "vms", size: "Standard_M128" }),
      /Ray's workers.*pools\.cpu\.size/,
    ],
    "Ray's node_config": [
      gcpPlan({ ray: { nodeConfig: { machineType: "m1-ultramem-40" } } }),
      /m1-ultra.*ray\.nodeConfig/,
    ],
    "auto-provisioning, which picks any size,": [
      provisioning([]),
      /auto-provisioned nodes, the size of GKE's choosing.*gke\.autoProvisioning/,
    ],
  },
  absent: { "a size": [azureVm({ hardwareProfile: null }), /no size is stated/] },
  unknown: { "a size": [instance({ machineType: UNKNOWN }), WAITS] },
});

describeRule("allowed-images", {
  config: { images: ["Canonical:ubuntu-24_04-lts:*", "projects/ubuntu-os-cloud/*", "COS_CONTAINERD"] },
  compliant: { "images on the list": [azureVm(), scaleSet(), instance(), template(), cpuPool({}), gcpPlan({})] },
  violating: {
    "another publisher": [
      azureVm({ storageProfile: { imageReference: { publisher: "Other" } } }),
      /image Other:ubuntu/,
    ],
    "an id beside a publisher": [
      azureVm({ storageProfile: { imageReference: { id: "/images/mine" } } }),
      /\/images\/mine/,
    ],
    "a node pool": [nodePool({ nodeConfig: { imageType: "UBUNTU_CONTAINERD" } }), /UBUNTU_CONTAINERD/],
    "Ray's workers": [cpuPool({ image: "Other:offer:sku:latest" }), /Other:offer:sku:latest.*pools\.cpu\.image/],
    "an id that Ray's template prefers": [
      cpuPool({ ray: { nodeConfig: { azure_arm_parameters: { imageId: "/images/mine" } } } }),
      /\/images\/mine.*pools\.cpu\.ray\.nodeConfig/,
    ],
  },
  absent: {
    "an image": [instance({ bootDisk: { initializeParams: null, source: "disk" } }), /no image is stated/],
    "a node pool's image, which GKE reads as COS_CONTAINERD,": [nodePool(), PASSES],
  },
  unknown: { "an image": [template({ disks: [{ sourceImage: UNKNOWN }] }), WAITS] },
});

const tags = { Team: "vision" };
const labels = { team: "vision" };
const onBootDisk = { bootDisk: { initializeParams: { labels } } };

describeRule("required-tags", {
  config: { tags: ["team"] },
  compliant: {
    "tags and labels": [
      azureVm({ tags }),
      instance({ labels }),
      gkeCluster({ resourceLabels: labels }),
      cpuPool({}, { tags }),
    ],
    "the provider's default labels": instance({}, { provider: { defaultLabels: JSON.stringify(labels) } }),
    "labels that Muster adds to its machine": instance({ labels: { "muster-id": "a" }, ...onBootDisk }),
    "labels on a group's template": groupOf(template({ labels })),
    "labels on a template's group": groupOf(template(), { allInstancesConfig: { labels } }),
    "a kind that takes no tags": kind("azure-native:network:Subnet")(),
  },
  violating: {
    "other tags": [azureVm({ tags: { owner: "a" } }), /tag team is missing.*spec key: tags\.team/],
    "labels on another machine's boot disk": [instance(onBootDisk), /tag team/],
    "an empty value": [instance({ labels: { team: "" } }), /missing or empty/],
    "Ray's workers": [cpuPool({}), /Ray's workers of pools\.cpu, the tag team/],
  },
  absent: {
    "a VM's tags": [azureVm(), /tag team/],
    "a GKE cluster's labels": [gkeCluster(), /tag team/],
    "the labels of a group and its template": [groupOf(template()), /^InstanceGroupManager thing: the tag team[^\n]*$/],
  },
  unknown: {
    "all tags": [azureVm({ tags: UNKNOWN }), WAITS],
    "one value": [azureVm({ tags: { team: UNKNOWN } }), PASSES],
  },
});

const nic = (ipConfiguration: object) =>
  kind("azure-native:network:NetworkInterface")({ ipConfigurations: [ipConfiguration] });
const publicInSet = { networkInterfaceConfigurations: [{ ipConfigurations: [{ publicIPAddressConfiguration: {} }] }] };

describeRule("private-nodes-only", {
  compliant: {
    "private nodes": [nic({}), scaleSet(), instance(), tpu(), gkeCluster(), nodePool(), cpuPool({})],
    "a NAT gateway's address": kind("azure-native:network:PublicIPAddress")(),
  },
  violating: {
    "an interface": [nic({ publicIPAddress: { id: "address" } }), /publicIPAddress is set/],
    "a scale set": [
      scaleSet({ virtualMachineProfile: { networkProfile: publicInSet } }),
      /publicIPAddressConfiguration/,
    ],
    "an empty access config": [instance({ networkInterfaces: [{ accessConfigs: [{}] }] }), /accessConfigs\[0\] is set/],
    "a node pool in a private cluster": [nodePool({ networkConfig: { enablePrivateNodes: false } }), /is false/],
    "Ray's workers": [cpuPool({ publicIp: true }), /spec key: pools\.cpu\.publicIp/],
    "Ray's provider": [
      cpuPool({}, { ray: { provider: { use_internal_ips: false } } }),
      /ray\.provider\.use_internal_ips/,
    ],
    "Ray's node_config": [
      gcpPlan({ ray: { nodeConfig: { networkInterfaces: [{ accessConfigs: [{}] }] } } }),
      /nodeConfig/,
    ],
  },
  absent: {
    "a GKE cluster's private config": [gkeCluster({ privateClusterConfig: null }), /not set.*gke\.privateNodes/],
    "a TPU's network config": [tpu({ networkConfig: null }), /networkConfig is not set/],
  },
  unknown: {
    "the id of an address": [nic({ publicIPAddress: { id: UNKNOWN } }), /is set/],
    "the interfaces": [instance({ networkInterfaces: UNKNOWN }), WAITS],
  },
});

const group = instanceGroup();
const autoscaler = kind("gcp:compute/autoscaler:Autoscaler");
const twoPools = { pools: { cpu: { max: 9 }, more: { size: "Standard_D4s_v5", max: 9 } } };

/** A flex-start group has no size of its own. Its request has, and depends on the template. */
function flexStart(count: unknown, machineType = "n2-standard-4") {
  const [parent, name] = [{ type: "muster:index:GcpInstanceGroup", props: {} }, "cluster-pool-gpu"];
  const model = template({ machineType }, { parent, name });
  const group = instanceGroup({ targetSize: null }, { parent, name, sources: { versions: [model] } });
  return kind("pulumi-nodejs:dynamic/muster:FlexStartRequest")(
    { count },
    { parent, name, sources: { groupId: [group, model] } },
  );
}

describeRule("max-nodes", {
  config: { max: 10 },
  compliant: {
    "a cluster at the ceiling, with its head,": cpuPool({ max: 9 }),
    "pools under Ray's shared limit": plan({ ...twoPools, ray: { maxWorkers: 9 } }),
    "a cluster's own resources, counted once,": [cpuPool({ max: 9 }), scaleSet({}, { parent: cluster })],
    "a flex-start request at the ceiling": flexStart(10),
    "a zonal node pool": nodePool({ nodeCount: null, autoscaling: { maxNodeCount: 10 } }),
  },
  violating: {
    "a small count with a large max": [
      cpuPool({ max: 10 }),
      /11 nodes \(pools\.cpu: 10, head: 1\).* 10\..*pools\.cpu\.max/,
    ],
    "pools that add up": [plan(twoPools), /grow to 19 nodes/],
    "a flex-start request": [flexStart(11), /^FlexStartRequest .* 11 nodes.*pools\.gpu\.max/],
    "an outside autoscaler, which Ray's limit does not hold,": [
      cpuPool({ max: 20, sizedBy: "external" }, { ray: { maxWorkers: 2 } }),
      /21 nodes/,
    ],
    "a cluster and a machine beside it": [[cpuPool({ max: 9 }), azureVm()], /11 nodes/],
    "a scale set's autoscaler tags": [
      scaleSet({ tags: { "cluster-autoscaler-enabled": "true", max: "11" } }),
      /11 nodes/,
    ],
    "a group's autoscaler": [
      autoscaler({ autoscalingPolicy: { maxReplicas: 11 } }, { sources: { target: [group] } }),
      /11 n/,
    ],
    "a regional node pool, counted in each zone,": [nodePool({ location: "us-west1", nodeCount: 4 }), /12 nodes/],
    "a node pool's total": [nodePool({ autoscaling: { totalMaxNodeCount: 11 } }), /11 nodes.*pools\.cpu\.max/],
    "auto-provisioning": [provisioning([{ resourceType: "cpu", maximum: 64 }]), /64 nodes.*gke\.autoProvisioning/],
  },
  absent: {
    "a pool's max, which is then its count,": [plan({ pools: { cpu: { count: 10 } } }), /11 nodes/],
    "any limit on Autopilot": [gkeCluster({ enableAutopilot: true }), /no limit/],
  },
  unknown: {
    "a capacity": [scaleSet({ sku: { capacity: UNKNOWN } }), WAITS],
    "a flex-start request's count": [flexStart(UNKNOWN), WAITS],
    "a capacity beside too many nodes": [
      [scaleSet({ sku: { capacity: UNKNOWN } }), instanceGroup({ targetSize: 11 })],
      /11 n/,
    ],
  },
});

const gpuPool = (max: number, size = "Standard_NC64as_T4_v3") => ({ size, count: 0, max });
const t4s = (count: number) => [{ type: "nvidia-tesla-t4", count }];

describeRule("max-gpus", {
  config: { max: 8, gpusBySize: { Standard_ND1_new_v9: 9 } },
  compliant: {
    "a cluster at the ceiling": plan({ pools: { gpu: gpuPool(2) } }),
    "pools under Ray's shared limit": plan({ pools: { a: gpuPool(2), b: gpuPool(2) }, ray: { maxWorkers: 4 } }),
    "built-in GPUs that are listed too": instance({ machineType: "a2-highgpu-8g", guestAccelerators: t4s(8) }),
  },
  violating: {
    "a pool with no node yet": [plan({ pools: { gpu: gpuPool(3) } }), /12 GPUs \(pools\.gpu: 12\).*pools\.gpu\.max/],
    "attached GPUs": [gcpPlan({ size: "n1-standard-8", gcp: { accelerators: t4s(4) } }), /16 GPUs/],
    "Ray's node_config": [
      gcpPlan({ ray: { nodeConfig: { guestAccelerators: [{ acceleratorCount: 4 }] } } }),
      /16 GPUs/,
    ],
    "a group's template": [groupOf(template({ machineType: "a3-highgpu-8g" })), /16 GPUs/],
    "a flex-start request's template": [flexStart(2, "a3-highgpu-8g"), /16 GPUs/],
    "a node pool": [
      nodePool({ autoscaling: { maxNodeCount: 5 }, nodeConfig: { guestAccelerators: t4s(2) } }),
      /10 GPUs/,
    ],
    "auto-provisioning": [provisioning([{ resourceType: "nvidia-l4", maximum: 16 }]), /16 GPUs/],
    "a size that the organisation has counted": [
      azureVm({ hardwareProfile: { vmSize: "Standard_ND1_new_v9" } }),
      /9 GPUs/,
    ],
    "a GPU size that nobody has counted": [
      azureVm({ hardwareProfile: { vmSize: "Standard_ND2_new_v9" } }),
      /gpusBySize/,
    ],
  },
  absent: { "a size": [azureVm({ hardwareProfile: null }), /cannot be counted/] },
  unknown: { "a size": [instance({ machineType: UNKNOWN }), WAITS] },
});

describe("the organisation's rules", () => {
  it("do nothing until they are set", () => {
    const stack = [azureVm({ location: null, hardwareProfile: null }), plan({ pools: { gpu: gpuPool(500) } })];
    for (const rule of [
      "allowed-regions",
      "allowed-sizes",
      "allowed-images",
      "required-tags",
      "max-nodes",
      "max-gpus",
    ]) {
      assert.deepEqual(judge(rule, stack), { messages: [], skipped: [] }, rule);
    }
  });

  it("take an empty list or a ceiling of 0 at its word", () => {
    assert.match(judge("allowed-sizes", azureVm(), { sizes: [] }).messages.join(), /list is empty/);
    assert.match(
      judge("max-gpus", instance({ machineType: "g2-standard-4" }), { max: 0 }).messages.join(),
      /ceiling is 0/,
    );
  });

  it("know the GPUs that sizes have built in", () => {
    const sizes = [
      "Standard_NC24ads_A100_v4",
      "standard_nd96asr_v4",
      "Standard_NC12_Promo",
      "g2-standard-48",
      "a2-ultragpu-2g",
    ];
    assert.deepEqual(
      [...sizes, "Standard_D2s_v5", "n1-standard-8", "g1-small"].map(builtInGpus),
      [1, 8, 2, 4, 2, 0, 0, 0],
    );
  });
});
