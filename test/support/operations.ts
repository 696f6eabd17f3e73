import assert from "node:assert/strict";
import type { Fault } from "../../sandbox/cloud/faults";
import { changesIn, lostIn } from "./previews";
import { type CallSettings, type CloudFile, type Loose, ONE_CHECKPOINT, Sandbox } from "./sandbox";

/** What differs between the clouds. */
export interface OperationsCloud {
  /** The spec's `cloud`, `region` and the like. */
  place: object;
  /** Three sizes of four cores, each of its own family. */
  sizes: { small: string; scarce: string; withdrawn: string };
  /** Withdraws `withdrawn`, sets the quota of the family of `scarce`, and limits that of `small` to 100 cores. */
  setOffer(cloud: CloudFile, scarceCores: number): void;
  addImage(cloud: CloudFile, name: string): void;
  /** Adds a machine named `ray-worker`, as Ray would launch it in the pool `cpu`. */
  addRayWorker(cloud: CloudFile, head: Loose): void;
  providerId(node: Loose): string;
  /** The error of a zone that has no capacity. */
  stockout: string;
  /** Makes the next resize leave nodes that fail with `stockout`. */
  failNextResize(sandbox: Sandbox): void;
  osDiskGrowthStops: boolean;
  /** The path at which quota is read. */
  quotaPath: string;
  /** By class, how the cloud turns down a single machine. Each `path` is what stands before the machine's name. */
  refusals: Record<string, Fault>;
}

/** One cluster through preflight and every operation. The tests build on each other. It returns the sandbox. */
export function describeOperations(cloud: OperationsCloud) {
  const sandbox = Sandbox.forSuite();
  const { small, scarce, withdrawn } = cloud.sizes;
  const json = async (args: string[], call?: CallSettings) =>
    JSON.parse((await sandbox.muster([...args, "--json"], call)).stdout);
  const namesIn = (pool: string, listed: Loose[]): string[] =>
    listed.filter((node) => node.pool === pool && node.owner === "pulumi").map(({ name }) => name);
  /** As first listed, before any is added or removed. */
  let nodes: Loose[];

  before(() => {
    const pools = {
      cpu: { size: withdrawn, fallbackSizes: [scarce, small], imageGlob: "node-*", count: 3, max: 6 },
      "k8s.pool": { size: small, count: 2, max: 4, sizedBy: "external" },
      cell: {
        size: small,
        kind: "vms",
        count: 1,
        publicIp: true,
        podAddresses: 1,
        diskSizeGiB: 64,
        disks: { data: { sizeGiB: 100 } },
      },
    };
    const spec = { name: "ops", ...cloud.place, head: { size: small, imageGlob: "node-*" }, pools };
    sandbox.settings.file = sandbox.write("cluster.json", JSON.stringify(spec));
    sandbox.editCloud((file) => {
      cloud.setOffer(file, 4);
      for (const name of ["other", "node-03", "node-01", "node-02"]) cloud.addImage(file, name);
    });
  });

  it("says that there is no cluster before the first deployment", async () => {
    assert.match((await sandbox.muster(["nodes"], { fails: true })).stderr, /no cluster. Run `pulumi up`/);
  });

  it("reports a size, a quota and an image together, and makes nothing", async () => {
    const before = sandbox.cloud().resources;
    const set = [
      `head.size=${withdrawn}`,
      `pools.cell.size=${scarce}`,
      "pools.cell.count=2",
      "pools.cpu.imageGlob=gpu-*",
    ];
    const { output } = await sandbox.up({ set, fails: true });
    assert.match(output, new RegExp(`head.size: ${withdrawn} is not offered`));
    assert.match(output, /pools.cell.count: the cluster needs 8 of the quota/);
    assert.match(output, /pools.cpu.imageGlob: "gpu-\*" matches no image/);
    assert.deepEqual(Object.keys(sandbox.cloud().resources), Object.keys(before));

    const { deployments, head, pools } = await json(["status"], { set });
    assert.deepEqual([deployments.last.result, head], ["failed", "missing"]);
    const cell = pools.find(({ name }: Loose) => name === "cell");
    assert.deepEqual([cell.wanted, cell.actual, cell.problem.class], [2, 0, "quota"]);
  });

  it("takes the first size that fits and the last image, and outputs them", async () => {
    await sandbox.up({ env: ONE_CHECKPOINT });
    const { pools, headImage } = sandbox.plainOutputs();
    assert.equal(pools.cpu.size, small);
    for (const image of [pools.cpu.image, headImage]) assert.match(image, /\/images\/node-03$/);
  });

  it("keeps both when quota and a newer image come, grows disks in place, and warns of quota at max", async () => {
    sandbox.editCloud((file) => {
      cloud.setOffer(file, 100);
      cloud.addImage(file, "node-04");
    });
    const preview = await sandbox.preview({
      set: ["pools.cell.diskSizeGiB=80", "pools.cell.disks.data.sizeGiB=200", "pools.cpu.max=30"],
    });
    assert.match(preview.messages, /pools.cpu.max: at its largest, .*needs 144 of the quota/);
    assert.deepEqual(lostIn(preview), []);
    const changed = changesIn({ changes: preview.changes.filter(({ type }) => /^(azure-native|gcp):/.test(type)) });
    assert.deepEqual(
      changed.map((line) => /^update .*-cell-0/.test(line)),
      [true, true],
      changed.join("\n"),
    );
    assert.match(preview.messages, /raise imageRevision to take node-04/);
    assert.equal(/pools.cell.diskSizeGiB: .* must stop/.test(preview.messages), cloud.osDiskGrowthStops);
  });

  it("refuses to shrink a disk, and counts the failed deployment", async () => {
    const { output } = await sandbox.up({ set: ["pools.cell.disks.data.sizeGiB=50"], fails: true });
    assert.match(output, /pools.cell.disks.data.sizeGiB: got 50, but the disk has 100 GiB and cannot shrink/);
    const { stdout } = await sandbox.muster(["status", "--prometheus"]);
    for (const sample of [
      'deployments_started_total{cluster="ops"} 3',
      'deployments_failed_total{cluster="ops"} 2',
      'last_deployment_success{cluster="ops"} 0',
      'pool_nodes_actual{cluster="ops",pool="cpu"} 3',
    ]) {
      assert.ok(stdout.includes(`\nmuster_${sample}\n`), `${sample} in\n${stdout}`);
    }
  });

  it("lists every node with its addresses, and finds one by its provider id", async () => {
    sandbox.editCloud((file) => {
      const isHead = (body: Loose) => (body.labels ?? body.tags)?.["ray-node-type"] === "head";
      cloud.addRayWorker(file, Object.values(file.resources).find(isHead));
    });
    sandbox.takeRequests();
    nodes = await json(["nodes"]);
    assert.deepEqual(
      nodes.map(({ pool, owner, state }: Loose) => `${pool} ${owner} ${state}`),
      [
        "null pulumi",
        "cell pulumi",
        ...Array(3).fill("cpu pulumi"),
        "cpu ray",
        ...Array(2).fill("k8s.pool pulumi"),
      ].map((each) => `${each} running`),
    );
    for (const node of nodes.filter(({ owner }: Loose) => owner === "pulumi")) assert.match(node.privateIp, /^10\./);
    const { name, privateIp, publicIp, podIps } = sandbox.plainOutputs().pools.cell.nodes[0];
    assert.deepEqual(
      [nodes[1].name, nodes[1].privateIp, nodes[1].publicIp, nodes[1].podIps],
      [name, privateIp, publicIp, podIps],
    );
    assert.deepEqual(await json(["nodes", cloud.providerId(nodes[3]), nodes[7].id.toUpperCase()]), [
      nodes[3],
      nodes[7],
    ]);
    assert.match(
      (await sandbox.muster(["nodes"])).stdout,
      /^NAME +POOL +OWNER +STATE.*\n\S+ +\(head\) +pulumi +running/,
    );
    assert.deepEqual(sandbox.takeWrites(), []);
  });

  it("refuses what it must, and changes nothing without --yes", async () => {
    const [head, , cpu, , , , k8s] = nodes.map(({ name }) => name);
    const attempts = [
      `remove ${cpu} ${k8s} --yes`,
      `remove ${cpu} nobody --yes`,
      `remove ${head} --yes`,
      "scale cpu 7 --yes",
      "scale cpu 4",
      "scale cpu many --yes",
    ];
    const { stdout, stderr } = await sandbox.shell(attempts.map((line) => `muster ${line} >&2 || echo $?`).join("\n"));
    assert.equal(stdout, "1\n1\n1\n1\n2\n2\n");
    assert.match(
      stderr,
      /different pools[^]*no node nobody[^]*is the head[^]*over the max[^]*Would resize the pool cpu from 3 to 4/,
    );
    assert.doesNotMatch(stderr, /state it with --set/);
    assert.deepEqual(sandbox.takeWrites(), []);
  });

  it("scales and removes so that the next preview, which may not read quota, undoes nothing", async () => {
    sandbox.setFaults({ path: cloud.quotaPath, via: "http", status: 403, code: "AuthorizationFailed" });
    const [first, second, third] = namesIn("cpu", nodes);
    const { stdout, stderr } = await sandbox.shell(`
      muster scale cpu 5 --yes >&2
      muster remove ${second} ray-worker --yes >&2
      muster scale k8s.pool 4 --yes >&2
      pulumi config get --path muster:cluster.pools.cpu.count >&2
      pulumi preview --json`);
    assert.match(stderr, /from 3 to 5[^]*from 5 to 4[^]*from 2 to 4[^]*\n4\n[^]*state it with --set/);
    sandbox.setFaults();
    assert.match(stdout, /not checked: it needs \S+(read|get)\./);
    const steps = JSON.parse(stdout).steps.filter(({ op }: Loose) => !["same", "read"].includes(op));
    assert.deepEqual(
      steps.map(({ urn }: Loose) => urn).filter((urn: string) => /[$:](azure-native|gcp):/.test(urn)),
      [],
    );

    const left = namesIn("cpu", await json(["nodes"]));
    assert.deepEqual(
      [first, second, third].map((name) => left.includes(name!)),
      [true, false, true],
    );
    sandbox.settings.set = ["pools.cpu.count=4"];
    const { pools } = await json(["status"]);
    assert.deepEqual(
      pools.map(({ name, wanted, actual, addedByRay }: Loose) => [name, wanted, actual, addedByRay]),
      [
        ["cell", 1, 1, 0],
        ["cpu", 4, 4, 0],
        ["k8s.pool", 4, 4, 0],
      ],
    );
  });

  it("shows the class of a shortage, in scale and then in status", async () => {
    cloud.failNextResize(sandbox);
    const { stdout, stderr } = await sandbox.shell("muster scale cpu 5 --yes || echo exit $?; muster status");
    assert.match(stderr, new RegExp(`no-capacity-in-zone: .*${cloud.stockout}[^]*are now 5`));
    assert.match(stdout, /^exit 1\n[^]*\ncpu +5 +4 +0 +6 +no-capacity-in-zone\n[^]*new zones replace them/);
    sandbox.setFaults();
    sandbox.settings.set = ["pools.cpu.count=5"];
  });

  it("shows the class of each machine that an update was refused", async () => {
    const classes = Object.keys(cloud.refusals).sort();
    const set = classes.flatMap((name) =>
      [`size=${scarce}`, "kind=vms", "count=1"].map((key) => `pools.${name}.${key}`),
    );
    sandbox.setFaults(
      ...Object.entries(cloud.refusals).map(([name, fault]) => ({ ...fault, path: `${fault.path}/[^/]*-${name}-0` })),
    );
    await sandbox.up({ set, args: ["--continue-on-error"], fails: true });
    sandbox.setFaults();
    const { pools } = await json(["status"], { set });
    assert.deepEqual(
      classes.map((name) => pools.find((pool: Loose) => pool.name === name).problem?.class),
      classes,
    );
  });

  return sandbox;
}
