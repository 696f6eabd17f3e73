import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { madeFrom, runFirst, schedulingOf, scopesOf } from "../../../components/gcp/machine";
import { declareCluster, type Replies } from "../../support/gcp-mocks";
import { gcpSpec } from "../../support/specs";

const withPool = (cpu: object, replies?: Replies) => declareCluster(gcpSpec({ head: null, pools: { cpu } }), replies);

describe("GCP nodes", () => {
  it("give the head the name and labels by which Ray finds it, and hide fixed workers from Ray", async () => {
    const { one, resources } = await declareCluster(
      gcpSpec({ tags: { "Cost Centre": "R&D" }, head: { ray: { typeName: "boss" } } }),
    );
    const { name, labels } = one("Instance");
    assert.match(name, /-compute$/);
    const ours = { cost_centre: "r_d", "ray-cluster-name": "demo-t1" };
    const editable = resources.find(({ type }) => type.endsWith(":MachineLabels"))!.inputs.labels;
    assert.deepEqual(editable, { cost_centre: "r_d", "ray-user-node-type": "boss" });
    assert.deepEqual(labels, {
      ...{
        "ray-cluster-name": "demo-t1",
        "muster-cluster": "demo",
        "muster-defaults": "2",
        "muster-id": "t1",
        "ray-node-type": "head",
      },
      ...{ "ray-node-name": "ray-demo-t1-head", "ray-node-status": "up-to-date" },
    });
    assert.deepEqual(one("InstanceGroupManager").allInstancesConfig.labels, { ...ours, "ray-node-type": "unmanaged" });
  });

  it("note on the head, and not on its disks, that Ray's workers go without the stack's mark", async () => {
    const spec = gcpSpec({ head: { disks: { data: { sizeGiB: 10 } } } });
    const head = { ...spec.head!, tags: { "muster-unmarked-workers": "true" } };
    const { resources } = await declareCluster({ ...spec, head });
    const noting = resources.filter(({ inputs }) => inputs.labels?.["muster-unmarked-workers"]);
    assert.deepEqual(
      noting.map(({ type }) => type.split(":").at(-1)),
      ["MachineLabels"],
    );
  });

  it("have keys of their own, block the project's, turn OS Login off, and boot without cloud-init", async () => {
    const gcp = { metadata: { "ssh-keys": "ann:ssh-ed25519 BBBB", "block-project-ssh-keys": "false" } };
    const { one, resources } = await declareCluster(gcpSpec({ head: { gcp }, pools: { cpu: { gcp } } }));
    for (const { metadata } of [one("Instance"), one("InstanceTemplate")]) {
      assert.match(metadata["ssh-keys"], /^ubuntu:ssh-ed25519 AAAA.*\nann:ssh-ed25519 BBBB$/);
      assert.deepEqual([metadata["block-project-ssh-keys"], metadata["enable-oslogin"]], ["TRUE", "FALSE"]);
      assert.match(metadata["startup-script"], /^#!\/bin\/bash\n/);
    }
    assert.ok(!resources.some(({ type }) => /ProjectMetadata/.test(type)));
  });

  it("run the user's startup script first, in its own language, and go on if it fails", () => {
    const run = (first: string) =>
      execFileSync("bash", ["-c", runFirst(first, "#!/bin/bash\nset -eu\necho ours")], { stdio: "pipe" }).toString();
    assert.equal(run("#!/usr/bin/env node\nconsole.log(`'theirs'`)"), "'theirs'\nours\n");
    assert.equal(run("echo theirs; exit 3"), "theirs\nours\n");
  });

  it("are scheduled as GCP demands for spot and for GPUs", () => {
    const of = (machine: object) => Object.values(schedulingOf({ size: "n1-standard-4", ...machine })).join(" ");
    assert.equal(of({}), "STANDARD false true MIGRATE");
    assert.equal(of({ accelerators: [{ type: "t4", count: 1 }] }), "STANDARD false true TERMINATE");
    assert.equal(of({ size: "a2-highgpu-1g" }), "STANDARD false true TERMINATE");
    assert.equal(of({ spot: true }), "SPOT true false TERMINATE DELETE");
    assert.equal(of({ spot: true, preemptible: true }), "SPOT true false TERMINATE DELETE");
    assert.equal(of({ spot: true, onEviction: "stop" }), "SPOT true false TERMINATE STOP");
    assert.equal(of({ spot: true, preemptible: true, onEviction: "stop" }), "STANDARD true false TERMINATE");
  });

  it("take their hardware, host, reservation and pod range from the spec", async () => {
    const gcp = { accelerators: [{ type: "nvidia-rtx-pro-6000" }], minCpuPlatform: "AMD Turin", localSsds: 4 };
    const { one } = await withPool({
      ...{ size: "g4-standard-48", kind: "vms", count: 1, dedicatedHost: "licensed", podAddresses: 5 },
      gcp: { ...gcp, reservation: { use: "specific", names: ["held"] } },
    });
    const vm = one("Instance");
    assert.deepEqual(
      [vm.guestAccelerators, vm.minCpuPlatform],
      [[{ type: "nvidia-rtx-pro-6000", count: 1 }], "AMD Turin"],
    );
    assert.deepEqual(vm.scheduling.nodeAffinities[0].values, ["licensed"]);
    assert.deepEqual(vm.reservationAffinity.specificReservation.values, ["held"]);
    assert.deepEqual(vm.networkInterfaces[0].aliasIpRanges, [{ ipCidrRange: "/29" }]);
    assert.deepEqual([vm.bootDisk.initializeParams.type, vm.scratchDisks.length], ["hyperdisk-balanced", 4]);
  });

  it("are marked anew for a change that the provider would overlook", async () => {
    const markOf = async (changes: object) =>
      (await withPool({ size: "n1-standard-4", kind: "vms", count: 1, ...changes })).one("Instance").metadata[
        "muster-made-from"
      ];
    const changes = [
      { gcp: { accelerators: [{ type: "t4" }] } },
      { gcp: { reservation: { use: "none" } } },
      { disks: { a: {} } },
    ];
    const marks = [await markOf({})];
    for (const change of changes) marks.push(await markOf(change));
    assert.equal(new Set(marks).size, 4);
  });

  it("are made anew for another user where they run Ray, and only there", async () => {
    const marksOf = async (user: string, changes: object) => {
      const { resources } = await declareCluster(gcpSpec({ access: { user }, ...changes }));
      const machines = resources.filter(({ type }) => /:(Instance|(Region)?InstanceGroupManager)$/.test(type));
      return machines.map(({ inputs }) => inputs.metadata?.["muster-made-from"] ?? inputs.description);
    };
    const kept = async (changes: object) => {
      const [before, after] = [await marksOf("ubuntu", changes), await marksOf("ray", changes)];
      return after.map((mark) => before.includes(mark));
    };
    assert.deepEqual([await kept({}), await kept({ head: null })], [[false, false], [true]]);
  });

  it("are made anew for a size that GCP cannot give a machine that exists, and for no other", () => {
    const isAnew = (from: string, to: string) => madeFrom({ size: from }) !== madeFrom({ size: to });
    assert.ok(isAnew("g2-standard-4", "n2-standard-4") && isAnew("n1-standard-8", "a2-highgpu-1g"));
    assert.ok(isAnew("c3-standard-4", "c3-standard-4-lssd") && isAnew("a2-ultragpu-1g", "a2-ultragpu-2g"));
    assert.ok(!isAnew("g2-standard-4", "g2-standard-8") && !isAnew("a2-highgpu-1g", "a2-megagpu-16g"));
    assert.ok(!isAnew("g1-small", "n2-standard-4"));
  });

  it("are not replaced on every run for the SSDs that come with their size", async () => {
    const optionsOf = async (size: string, was = size) => {
      const instances = [{ name: "muster-demo-t1-cpu-0", machineType: `zones/us-west1-b/machineTypes/${was}` }];
      const live = { "aggregated/instances": { items: { "zones/us-west1-b": { instances } } } };
      return (await withPool({ kind: "vms", count: 1, size }, live)).options.Instance;
    };
    for (const size of ["a3-highgpu-8g", "a2-ultragpu-1g", "c3-standard-4-lssd", "z3-highmem-88"]) {
      const { ignoreChanges, replaceOnChanges } = await optionsOf(size);
      assert.deepEqual([ignoreChanges, replaceOnChanges.includes("serviceAccount")], [["scratchDisks"], true], size);
    }
    assert.deepEqual((await optionsOf("a2-highgpu-1g")).ignoreChanges, []);
    assert.deepEqual((await optionsOf("c3-standard-4-lssd", "n2-standard-4")).ignoreChanges, []);
  });

  describe("that get a new size", () => {
    const labels = { "muster-cluster": "demo", "muster-id": "t1", "muster-pool": "cpu" };
    const resized = (was: string, size: string, more = {}) => {
      const instances = [{ name: "muster-demo-t1-cpu-0", machineType: was, labels }].map((each) => ({
        ...each,
        selfLink: "",
      }));
      const disks = [{ selfLink: "data", sizeGb: "64", labels: { ...labels, "muster-disk": "data" } }];
      const live = {
        "aggregated/instances": { items: { "zones/us-west1-b": { instances } } },
        "aggregated/disks": { items: { "zones/us-west1-b": { disks } } },
      };
      return withPool({ kind: "vms", count: 1, size, ...more }, live);
    };

    it("are replaced only where GCP cannot resize them", async () => {
      const replaces = async (size: string) =>
        (await resized("n2-standard-4", size)).options.Instance.replaceOnChanges.includes("machineType");
      assert.deepEqual([await replaces("e2-standard-4"), await replaces("c3-standard-4")], [false, true]);
    });

    it("give up a data disk only once it names its new type", async () => {
      const disk = (type?: string) => ({ disks: { data: { sizeGiB: 64, type } } });
      await assert.rejects(
        resized("n2-standard-4", "n4-standard-4", disk()),
        /pools.cpu.disks.data.type: .* a blank disk would replace .*stay in the series .* hyperdisk-balanced to give it up/,
      );
      await assert.rejects(resized("n4-standard-4", "c3-standard-4", disk()), /set this to hyperdisk-balanced to keep/);
      const { one } = await resized("n2-standard-4", "n4-standard-4", disk("hyperdisk-balanced"));
      assert.equal(one("Disk").type, "hyperdisk-balanced");
    });
  });

  it("run as the default account under its e-mail, which is what GCP reports and IAM knows", async () => {
    const email = "42-compute@developer.gserviceaccount.com";
    const project = { "projects/my-project": { defaultServiceAccount: email } };
    const all = await declareCluster(gcpSpec({ identity: { existing: "default" } }), project);
    assert.equal(all.one("Instance").serviceAccount.email, email);

    const workers = gcpSpec({ pools: { cpu: { max: 9, gcp: { serviceAccount: "default" } } } });
    const { one } = await declareCluster(workers, project);
    assert.equal(one("IAMMember", email).serviceAccountId, `projects/-/serviceAccounts/${email}`);
    await assert.rejects(declareCluster(workers, { "projects/my-project": 403 }), /name it by its e-mail/);
  });

  it("take scopes as URLs, as their ends, or by gcloud's short names", () => {
    const url = (end: string) => `https://www.googleapis.com/auth/${end}`;
    assert.deepEqual(
      scopesOf({ scopes: [url("compute"), "pubsub", "storage-ro"] }),
      ["compute", "pubsub", "devstorage.read_only"].map(url),
    );
  });

  it("spread over zones, in whichever order those are listed", async () => {
    const zones = ["us-west1-c", "us-west1-a"];
    const { one } = await withPool({ zones });
    assert.deepEqual(one("RegionInstanceGroupManager").distributionPolicyZones, zones.toSorted());
    const { all } = await withPool({ zones, kind: "vms", count: 3 });
    assert.deepEqual(
      all("Instance")
        .map(({ inputs }) => `${inputs.name.at(-1)}${inputs.zone.at(-1)}`)
        .sort(),
      ["0a", "1c", "2a"],
    );
  });

  it("leave all TPU workers to Ray", async () => {
    const { all } = await declareCluster(
      gcpSpec({ pools: { cpu: { size: "v4-8", gcp: { tpu: { runtimeVersion: "base" } } } } }),
    );
    assert.deepEqual([all("V2Vm"), all("InstanceGroupManager"), all("Instance").length], [[], [], 1]);
  });
});

describe("a managed instance group", () => {
  const groupOf = async (cpu: object, replies?: Replies) => (await withPool(cpu, replies)).one("InstanceGroupManager");
  const live = (manager: object, diskSizeGb: string) => {
    const instanceTemplate = "projects/my-project/global/instanceTemplates/old";
    const selfLink = "projects/my-project/zones/us-west1-b/instanceGroupManagers/muster-demo-t1-cpu";
    const instanceGroupManagers = [{ selfLink, versions: [{ instanceTemplate }], targetSize: 7, ...manager }];
    const disks = [{ boot: true }, { deviceName: "scratch", initializeParams: { diskSizeGb } }];
    return {
      "aggregated/instanceGroupManagers": { items: { "zones/us-west1-b": { instanceGroupManagers } } },
      instanceTemplates: { items: [{ selfLink: instanceTemplate, properties: { disks } }] },
    };
  };
  const scratch = { disks: { scratch: { sizeGiB: 200 } } };

  it("is replaced for what needs new machines, and for nothing else", async () => {
    const { description } = await groupOf(scratch);
    const kept = {
      count: 9,
      tags: { a: "b" },
      diskSizeGiB: 99,
      disks: { scratch: { sizeGiB: 300 } },
    };
    assert.equal((await groupOf(kept)).description, description);
    for (const change of [
      { size: "n2-standard-8" },
      { spot: true },
      { image: "global/images/new" },
      { disks: {} },
      { initCommand: "true" },
    ]) {
      assert.notEqual((await groupOf({ ...scratch, ...change })).description, description, JSON.stringify(change));
    }
  });

  it("has no empty block of settings for all nodes, which the provider would show as a change for ever", async () => {
    assert.equal((await groupOf({})).allInstancesConfig, undefined);
  });

  it("updates no running node while one may have a smaller disk", async () => {
    const policy = async (replies: Replies) => (await groupOf(scratch, replies)).updatePolicy.type;
    const held = (isReached: boolean) => ({
      updatePolicy: { type: "OPPORTUNISTIC" },
      status: { versionTarget: { isReached } },
    });
    assert.equal(await policy(live({}, "200")), "PROACTIVE");
    assert.equal(await policy(live({}, "100")), "OPPORTUNISTIC");
    assert.equal(await policy(live(held(false), "200")), "OPPORTUNISTIC");
    assert.equal(await policy(live(held(true), "200")), "PROACTIVE");
    assert.equal(await policy({ "aggregated/instanceGroupManagers": 403 }), "OPPORTUNISTIC");
  });

  it("is not replaced when an outside autoscaler takes it over, unless its subnet changes", async () => {
    const { description } = await groupOf(scratch);
    const takenOver = async (was: string) =>
      (await groupOf({ ...scratch, sizedBy: "external", max: 10 }, live({ description: was }, "200"))).description;
    assert.equal(await takenOver(description), description);
    assert.doesNotMatch(await takenOver(description.replace(",", "-old,")), /-old/);
  });

  it("leaves its size and its nodes to an outside autoscaler", async () => {
    const outside = { ...scratch, sizedBy: "external", max: 10 };
    const first = await groupOf(outside);
    const later = await groupOf({ ...outside, size: "n2-standard-8" }, live({}, "200"));
    assert.deepEqual([first.targetSize, later.targetSize, later.description], [2, 7, first.description]);
    assert.equal(later.updatePolicy.type, "OPPORTUNISTIC");
    const { min, max, "cluster-autoscaler-name": name } = later.allInstancesConfig.labels;
    assert.deepEqual([min, max, name], ["2", "10", "demo"]);
  });
});

describe("a kept GCP disk", () => {
  const name = "muster-demo-t1-cpu-0-data";
  const labels = { "muster-cluster": "demo", "muster-id": "t1", "muster-keep": "true" };
  const up = (found: object | number, disk: object = {}) => {
    const disks = [{ name, zone: "zones/us-west1-b", type: "diskTypes/pd-balanced", labels, ...Object(found) }];
    const reply = typeof found === "number" ? found : { items: { "zones/us-west1-b": { disks: disks.map(withLink) } } };
    return withPool({ kind: "vms", count: 1, disks: { data: { keep: true, ...disk } } }, { "aggregated/disks": reply });
  };
  const withLink = (disk: object) => ({ ...disk, selfLink: `projects/my-project/zones/us-west1-b/disks/${name}` });
  const importOf = async (found: object) => (await up(found)).all("Disk")[0]!.importId;

  it("is taken back only if it is this cluster's and waits unused", async () => {
    assert.equal(await importOf({}), `projects/my-project/zones/us-west1-b/disks/${name}`);
    assert.equal(await importOf({ users: ["instances/a"] }), "");
    assert.equal(await importOf({ labels: { ...labels, "muster-id": "other" } }), "");
  });

  it("is taken back too where only a person has said to keep it, in any words", async () => {
    const { all } = await up({ labels: { ...labels, "muster-keep": "yes" } }, { keep: false });
    assert.equal(all("Disk")[0]!.importId, `projects/my-project/zones/us-west1-b/disks/${name}`);
  });

  it("is warned of if it comes back smaller than the spec says", async () => {
    assert.match(
      (await up({ sizeGb: "64" }, { sizeGiB: 100 })).warnings,
      /sizeGiB: .* with its 64 GiB, and the `up` after/,
    );
    assert.doesNotMatch((await up({ sizeGb: "100" }, { sizeGiB: 100 })).warnings, /taken back/);
  });

  it("refuses an edit that would lose it", async () => {
    await assert.rejects(up({}, { type: "pd-ssd" }), /disks.data.type: a kept disk cannot change its type/);
    await assert.rejects(up({ zone: "zones/us-west1-a" }), /pools.cpu.zones: the kept disk .* is in us-west1-a/);
  });

  it("is warned of where disks may not be listed", async () => {
    assert.match((await up(403)).warnings, /Kept disks cannot be taken back/);
  });
});
