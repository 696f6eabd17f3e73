import assert from "node:assert/strict";
import * as path from "node:path";
import { parse } from "yaml";
import { leftToGke } from "../../../components/gcp/gke/pool-inputs";
import { poolSettings } from "../../../components/gcp/gke/pool-settings";
import { SpecInputs } from "../../../components/pulumi/spec-inputs";
import { loadSpec } from "../../../components/spec";
import { declareCluster } from "../../support/gcp-mocks";
import { accepted, gkeSpec, kubeflowConfig, useFiles } from "../../support/gke";
import { useGoogleValidators } from "../../support/tofu";
import { projectRoot } from "../../support/tools";

const VM_ACCOUNT = "lab-vm@my-project.iam.gserviceaccount.com";
const SHARED = "projects/host-project/regions/us-west1/subnetworks/shared";
const SHARED_REPLY = { [SHARED]: { network: "projects/host-project/global/networks/vpc", ipCidrRange: "10.1.0.0/20" } };
const IN_SHARED_SUBNET = { network: { subnet: SHARED }, gke: { podRange: "pods", serviceRange: "services" } };

const EVERYTHING = {
  ...{ size: "n1-standard-8", count: 2, max: 9, zones: ["us-west1-a", "us-west1-b"], publicIp: true },
  ...{
    image: "UBUNTU_CONTAINERD",
    diskSizeGiB: 200,
    diskType: "pd-ssd",
    dedicatedHost: "own",
    tags: { "Cost Centre": "R&D" },
  },
  gcp: {
    ...{ accelerators: [{ type: "nvidia-tesla-t4", count: 2 }], localSsds: 1, minCpuPlatform: "Intel Skylake" },
    ...{ reservation: { use: "specific", names: ["held"] }, shielded: { enableSecureBoot: true } },
    ...{ metadata: { colour: "blue" }, networkTags: ["mine"] },
  },
  gke: { labels: { "example.com/role": "train" }, taints: { dedicated: {} }, gpuDriver: "latest" },
};

const declared = (changes?: object) => declareCluster(gkeSpec(changes));
const poolOf = async (settings: object) => (await declared({ pools: { cpu: settings } })).one("NodePool");

describe("a GKE cluster's resources", () => {
  it("are three accounts with no key, an address, and a cluster that can be destroyed", async () => {
    const { all, one, resources, result } = await declared();
    assert.deepEqual(
      all("Account")
        .map(({ inputs }) => inputs.accountId)
        .sort(),
      ["lab-admin", "lab-user", "lab-vm"],
    );
    assert.deepEqual(
      resources.filter(({ type }) => /Key|IAMBinding|IAMPolicy|Firewall/.test(type)),
      [],
    );
    assert.equal(one("GlobalAddress").name, "lab-ip");
    const cluster = one("Cluster");
    assert.deepEqual([cluster.name, cluster.location, cluster.deletionProtection], ["lab", "us-west1", false]);
    assert.deepEqual([cluster.minMasterVersion, cluster.clusterAutoscaling], [undefined, { enabled: false }]);
    assert.deepEqual([cluster.subnetwork, cluster.privateClusterConfig.enablePrivateNodes], [result.subnetId, true]);
    assert.equal(cluster.workloadIdentityConfig.workloadPool, "my-project.svc.id.goog");
    assert.equal(all("RouterNat").length, 1);
  });

  it("run every node as the vm account, GKE's own too, and hide it from pods", async () => {
    const { one } = await declared({
      gke: { autoProvisioning: { maxCpus: 8, maxMemoryGiB: 32, maxGpus: { "nvidia-l4": 2 } } },
    });
    const { nodeConfig, clusterAutoscaling } = one("Cluster");
    for (const config of [nodeConfig, clusterAutoscaling.autoProvisioningDefaults, one("NodePool").nodeConfig]) {
      assert.equal(config.serviceAccount, VM_ACCOUNT);
    }
    assert.equal(one("NodePool").nodeConfig.workloadMetadataConfig.mode, "GKE_METADATA");
    assert.deepEqual(
      clusterAutoscaling.resourceLimits.map(({ resourceType, maximum }) => `${resourceType} ${maximum}`),
      ["cpu 8", "memory 32", "nvidia-l4 2"],
    );
  });

  it("take the zone, the version and the authorised networks", async () => {
    const gke = {
      zone: "us-west1-c",
      version: "1.35",
      authorizedNetworks: ["203.0.113.7"],
      reserveIp: false,
    };
    const { one, all, result } = await declared({ gke });
    const cluster = one("Cluster");
    assert.deepEqual([cluster.location, cluster.minMasterVersion], ["us-west1-c", "1.35"]);
    assert.deepEqual(cluster.masterAuthorizedNetworksConfig, {
      cidrBlocks: [{ cidrBlock: "203.0.113.7/32" }],
      gcpPublicCidrsAccessEnabled: false,
    });
    assert.deepEqual([cluster.nodeLocations, one("NodePool").nodeLocations], [undefined, ["us-west1-c"]]);
    assert.deepEqual([all("GlobalAddress"), result.address], [[], undefined]);
  });

  it("count a fixed pool for each zone, and an autoscaled one in all", async () => {
    const zones = ["us-west1-a", "us-west1-b", "us-west1-c"];
    const sizeOf = async (settings) => {
      const { nodeCount, initialNodeCount, autoscaling } = await poolOf({ zones, ...settings });
      return [nodeCount, initialNodeCount, autoscaling];
    };
    assert.deepEqual(await sizeOf({ count: 6 }), [2, undefined, undefined]);
    assert.deepEqual(await sizeOf({ count: 4, max: 9 }), [
      undefined,
      2,
      { totalMinNodeCount: 4, totalMaxNodeCount: 9 },
    ]);
    assert.equal((await sizeOf({ count: 4, max: 5 }))[1], 1);
    assert.deepEqual((await declared({ pools: { cpu: { count: 0 } } })).all("NodePool"), []);
  });

  it("give a pool a new name for just the changes that GKE cannot make in place", async () => {
    const { name } = await poolOf({});
    for (const change of [
      { count: 4 },
      { max: 9 },
      { size: "e2-standard-8" },
      { diskSizeGiB: 50 },
      { gke: { labels: { a: "b" } } },
    ]) {
      assert.equal((await poolOf(change)).name, name, JSON.stringify(change));
    }
    for (const change of [
      { spot: true },
      { size: "n1-standard-4", gcp: { accelerators: [{ type: "nvidia-tesla-t4" }] } },
      { size: "g2-standard-4" },
      { size: "c3-standard-4-lssd" },
    ]) {
      assert.notEqual((await poolOf(change)).name, name, JSON.stringify(change));
    }
  });

  it("name a pool's disk type only where its size needs another than it may have", async () => {
    const typeOf = async (size: string, diskType: string) => {
      const nodePools = [{ config: { diskType, resourceLabels: { "muster-pool": "cpu" } } }];
      const { one } = await declareCluster(gkeSpec({ pools: { cpu: { size } } }), { "clusters/lab": { nodePools } });
      return one("NodePool").nodeConfig.diskType;
    };
    assert.equal(await typeOf("n4-standard-4", "pd-balanced"), "hyperdisk-balanced");
    assert.equal(await typeOf("e2-standard-4", "hyperdisk-balanced"), "pd-balanced");
    assert.equal(await typeOf("c3-standard-4", "pd-standard"), "pd-balanced");
    assert.equal(await typeOf("e2-standard-4", "pd-standard"), undefined);
  });

  it("leave to GKE an autoscaled pool's first size, and the local SSDs that come with a machine", () => {
    const left = (cpu) => {
      const spec = gkeSpec({ pools: { cpu } });
      return leftToGke(poolSettings(spec, "my-project", ["cpu", spec.pools.cpu!], SpecInputs.in({})));
    };
    assert.deepEqual(left({ max: 9 }), ["initialNodeCount"]);
    for (const size of ["a2-ultragpu-1g", "a3-highgpu-8g", "c3-standard-4-lssd"]) {
      assert.deepEqual(left({ size }), ["nodeConfig.ephemeralStorageLocalSsdConfig"]);
    }
    assert.deepEqual(
      [left({ size: "a2-highgpu-1g" }), left({ size: "a3-highgpu-1g", gcp: { localSsds: 2 } })],
      [[], []],
    );
  });

  it("use an existing subnet by its secondary ranges, and make no network", async () => {
    const { one, all } = await declareCluster(gkeSpec(IN_SHARED_SUBNET), SHARED_REPLY);
    assert.deepEqual(one("Cluster").ipAllocationPolicy, {
      clusterSecondaryRangeName: "pods",
      servicesSecondaryRangeName: "services",
    });
    assert.deepEqual([one("Cluster").subnetwork, all("Network"), all("RouterNat")], [SHARED, [], []]);
  });

  it("let a Kubernetes account act as one of the three, and touch no policy with grants off", async () => {
    const gke = { email: "lead@example.com", workloadIdentity: { user: ["jobs/trainer"] } };
    assert.deepEqual((await declared({ gke })).one("IAMMember", "as-user"), {
      serviceAccountId: "projects/my-project/serviceAccounts/lab-user@my-project.iam.gserviceaccount.com",
      role: "roles/iam.workloadIdentityUser",
      member: "serviceAccount:my-project.svc.id.goog[jobs/trainer]",
    });
    const { resources } = await declared({ gke, identity: { grants: false } });
    assert.deepEqual(
      resources.filter(({ type }) => /IAMMember|GrantClaim/.test(type)),
      [],
    );
  });

  it("claim a person's grant for the stack and the cluster together, since either name can have a twin", async () => {
    const { resources } = await declared({ gke: { email: "lead@example.com" } });
    assert.deepEqual(
      resources.filter(({ type }) => type.endsWith(":GrantClaim")).map(({ inputs }) => inputs.stack),
      ["project/stack/lab"],
    );
  });

  it("warn of more grants to others than the accounts can list", async () => {
    const users = Array.from({ length: 97 }, (_, index) => `p${index}@example.com`);
    assert.doesNotMatch((await declared({ gke: { users: users.slice(1) } })).warnings, /can be listed/);
    assert.match((await declared({ gke: { users } })).warnings, /Only 96 of 97 grants can be listed.*grant to groups/);
  });

  it("give a kubeconfig whose only way in is Google's plugin", async () => {
    const config = parse((await declared()).result.kubeconfig);
    assert.deepEqual(config.clusters[0].cluster, { server: "https://192.0.2.7", "certificate-authority-data": "Q0E=" });
    assert.deepEqual(Object.keys(config.users[0].user), ["exec"]);
    assert.equal(config.users[0].user.exec.command, "gke-gcloud-auth-plugin");
    assert.equal(config["current-context"], config.contexts[0].name);
  });
});

describe("Google's validators, on GKE @tools", () => {
  const validate = useGoogleValidators();
  const write = useFiles();

  it("accept the example, a Kubeflow config, and every setting under awkward names", async () => {
    const fromFile = (file) => accepted(loadSpec({ file, fallback: { gcp: { project: "my-project" } } }));
    const pools = {
      "9.Odd": EVERYTHING,
      ["long-".repeat(20)]: { size: "e2-small", count: 1, spot: true, gcp: { preemptible: true } },
    };
    const gke = {
      privateEndpoint: true,
      releaseChannel: "extended",
      podRange: "172.20.0.0/14",
      serviceRange: "172.24.0.0/20",
    };
    const specs = [
      fromFile(path.join(projectRoot, "examples/gke-platform.yaml")),
      fromFile(write(kubeflowConfig())),
      ...[{ name: "a".repeat(24), pools, gke }, { name: "abc" }, IN_SHARED_SUBNET].map(gkeSpec),
    ];
    const resources = [];
    for (const spec of specs) resources.push(...(await declareCluster(spec, SHARED_REPLY)).resources);
    assert.deepEqual(await validate(resources), []);
  });

  it("refuse a cluster and a pool with a wrong value", async () => {
    const { resources, one } = await declared();
    one("Cluster").releaseChannel.channel = "regular";
    one("NodePool").nodeConfig.workloadMetadataConfig.mode = "SECURE";
    const findings = (await validate(resources)).join("\n");
    assert.match(findings, /^cluster-gke: .*release_channel/m);
    assert.match(findings, /^cluster-pool-cpu: .*workload_metadata_config/m);
  });
});
