import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { fingerprints } from "../../../components/boot/fingerprints";
import { headInstructions, workerInstructions } from "../../../components/boot/instructions";
import { gatherMounts } from "../../../components/boot/mounts";
import { type RayClusterSpec, rayConfig } from "../../../components/boot/ray-config";
import { overlay } from "../../../components/spec/tree";
import type { Loose } from "../../support/sandbox";
import { azureSpec, gcpSpec, HPC, TPU } from "../../support/specs";

const CLOUD = { provider: {}, headNodeConfig: {}, nodeConfigs: {}, environment: {} };
const PYTHON = "python 3.12.12";

function plansOf(spec: Loose) {
  const sources = { spec, mounts: gatherMounts(spec.ray), cloud: CLOUD, headName: "head", headAddress: "10.1.0.4" };
  return { head: headInstructions(sources), worker: workerInstructions(sources)("cpu", spec.pools.cpu) };
}

function wordsOf(plan: string, ...names: string[]) {
  const input = `${plan}\nprintf '%s\\0' ${names.map((name) => `"\${${name}[@]}"`).join(" ")}`;
  return execFileSync("bash", { input, encoding: "utf8" }).split("\0").filter(Boolean);
}

/** Muster's scripts by their names and arguments, and the user's commands as "own". */
const named = (commands: string[]) =>
  commands
    .filter((text) => !text.startsWith("installing "))
    .map((text) => /' muster-(.*)$/.exec(text)?.[1]?.replaceAll("'", "") ?? "own");

const ORDER = ["BEFORE_INITIALIZATION", "INITIALIZATION_COMMANDS", "AFTER_INITIALIZATION", "IN_CONTAINER"];
const onHead = (spec: Loose) => named(wordsOf(plansOf(spec).head, ...ORDER));

/** What a fixed worker runs before its setup, which must be what Ray's workers run. */
function onWorkers(spec: Loose) {
  const { worker } = plansOf(spec);
  const config: Loose = rayConfig(spec, [], CLOUD);
  const type = config.available_node_types.cpu;
  const launched = [
    ...(type.initialization_commands ?? config.initialization_commands),
    ...(type.worker_setup_commands ?? config.worker_setup_commands),
  ];
  assert.deepEqual(
    launched,
    wordsOf(worker, ...ORDER, "SETUP_COMMANDS").filter((text) => !text.startsWith("installing ")),
  );
  return named(wordsOf(worker, ...ORDER));
}

describe("before their own commands, nodes get", () => {
  const setup = (...setupCommands: string[]) => ({ ray: { setupCommands } });
  const docker = { image: "rayproject/ray:2.54.0" };
  const gpu = (size: string, more = {}) => ({ ...setup("true"), pools: { cpu: { size, ...more } } });
  const cases: [string, object, string[]][] = [
    ["a pip", setup('pip install "ray[default]==2.54.0"'), [`${PYTHON} pip python`]],
    ["the Python of the Ray that they pin", setup("python3 -m pip install ray==2.9.3"), ["python 3.10.19 pip python"]],
    [
      "the Python of their wheel",
      setup("pip install /w/ray-2.9.0-cp39-cp39-manylinux2014_x86_64.whl"),
      ["python 3.9.23 pip python"],
    ],
    [
      "the Python that the spec names",
      { ray: { python: "3.11", setupCommands: ["true"] } },
      ["python 3.11.14 nothing python"],
    ],
    ["conda for a script, which may use it", setup("bash ~/setup.sh"), [`${PYTHON} pip conda`]],
    [
      "conda's folder and environments",
      setup("echo 'conda activate py38_default' >> ~/.bashrc", "/opt/conda/bin/pip list"),
      [`${PYTHON} pip conda /opt/conda py38_default=3.8.20`],
    ],
    ["no second conda", setup("bash Miniconda3-latest.sh -b -p /opt/conda && conda list"), []],
    [
      "no Python beside the system's pip that they install",
      {
        ...setup("sudo apt-get install -y python3-pip", "pip install ray"),
        pools: { cpu: { image: "Canonical:0001-com-ubuntu-server-jammy:22_04-lts:latest" } },
      },
      [],
    ],
    ["a compiler", setup("gcc -o tool tool.c"), ["programs gcc:build-essential"]],
    [
      "Docker, and in the container a Python if it has no Ray",
      { ray: { docker } },
      ["engine docker", `${PYTHON} ray python`],
    ],
    [
      "the Python of the one container that all run",
      { ray: { docker: { image: "pytorch/pytorch" } } },
      ["engine docker", `${PYTHON} ray python 3.10 3.11 3.12 3.13`],
    ],
    [
      "one Python in containers that differ",
      { ray: { docker: { image: "pytorch/pytorch", headImage: "python" } } },
      ["engine docker", `${PYTHON} ray python`],
    ],
    [
      "a driver where the installer that they try is another image's",
      gpu("Standard_NC4as_T4_v3", { initCommand: "sudo /opt/deeplearning/install-driver.sh || true" }),
      ["gpu-driver datacenter"],
    ],
    ["Podman", { ray: { docker: { ...docker, podman: true }, setupCommands: [] } }, ["engine podman"]],
    ["Docker for their own use", setup("docker run -d redis"), ["engine docker"]],
    [
      "Docker before a login",
      { ray: { docker, setupCommands: [], initializationCommands: ["docker login"] } },
      ["engine docker", "own"],
    ],
    [
      "the right to a Docker that they install",
      { ray: { docker, setupCommands: [], initializationCommands: ["curl -fsSL https://get.docker.com | sh"] } },
      ["programs curl:curl", "own", "engine docker"],
    ],
    ["a driver", gpu("Standard_NC24ads_A100_v4"), ["gpu-driver datacenter"]],
    ["a GRID driver", gpu("Standard_NV36ads_A10_v5"), ["gpu-driver grid"]],
    ["no NVIDIA driver for AMD's GPU", gpu("Standard_ND96isr_MI300X_v5"), []],
    ["no second driver", gpu("Standard_NC4as_T4_v3", { initCommand: "apt-get install -y nvidia-driver-570" }), []],
    [
      "a driver beside conda's CUDA libraries",
      gpu("Standard_NC4as_T4_v3", { ray: { setupCommands: ["conda install -y cuda -c nvidia"] } }),
      ["gpu-driver datacenter", `${PYTHON} pip conda`],
    ],
    [
      "a driver beside CUDA's toolkit",
      gpu("Standard_NC4as_T4_v3", { initCommand: "sh cuda_12.4.0_550.54.14_linux.run --silent --toolkit" }),
      ["gpu-driver datacenter"],
    ],
    [
      "no driver beside that of CUDA's installer",
      gpu("Standard_NC4as_T4_v3", { initCommand: "sh cuda_12.4.0_550.54.14_linux.run --silent" }),
      [],
    ],
    [
      "Docker beside pip's library for it",
      setup("pip install docker", "docker ps"),
      [`${PYTHON} pip python`, "engine docker"],
    ],
    [
      "Docker before its credential helper",
      {
        ray: { docker, setupCommands: [], initializationCommands: ["gcloud components install docker-credential-gcr"] },
      },
      ["engine docker", "own"],
    ],
    [
      "a driver and a runtime",
      overlay(gpu("Standard_NC4as_T4_v3"), { ray: { docker } }) as object,
      ["gpu-driver datacenter", "engine docker", "gpu-runtime docker"],
    ],
  ];
  for (const [what, changes, expected] of cases)
    it(what, () => assert.deepEqual(onWorkers(azureSpec(changes)), expected));

  it("a driver on GCP, for built-in and attached GPUs, and not on the head beside them", () => {
    const attached = { gcp: { accelerators: [{ type: "nvidia-tesla-t4" }] } };
    for (const spec of [gcpSpec(gpu("g2-standard-4")), gcpSpec(gpu("n1-standard-4", attached))])
      assert.deepEqual([onWorkers(spec), onHead(spec)], [["gpu-driver datacenter"], []]);
  });

  it("one Python from the default setup, whatever the image", () => {
    for (const spec of [azureSpec({ pools: { cpu: { image: HPC } } }), gcpSpec({ pools: { cpu: TPU } })])
      assert.deepEqual([onHead(spec), onWorkers(spec)], Array(2).fill([`${PYTHON} nothing python`]));
    assert.deepEqual(onHead(azureSpec({ ray: { version: "2.20.0" } })), ["python 3.10.19 nothing python"]);
  });

  it("another Python with a second container, which the preview shows as a restart of all", () => {
    const [one, two] = [{}, { image: "python" }].map((docker) => {
      const spec = azureSpec({
        ray: { docker: { image: "pytorch/pytorch" } },
        pools: { cpu: { ray: { docker } } },
      }) as RayClusterSpec;
      return fingerprints(spec, gatherMounts(spec.ray)).cluster["ray.setupCommands"];
    });
    assert.notEqual(one, two);
  });

  it("rsync on a head whose autoscaler copies files", () => {
    const changes = { ray: { setupCommands: [], tokenAuth: true } };
    assert.deepEqual(onHead(azureSpec({ ...changes, pools: { cpu: { max: 3 } } })), ["programs rsync:rsync"]);
    assert.deepEqual(onHead(azureSpec(changes)), []);
  });
});

describe("a cluster whose head is of the first edition", () => {
  const released = (changes: object = {}) =>
    azureSpec(overlay({ head: { defaults: 1 } }, changes) as object) as RayClusterSpec;
  const hashesOf = (spec: RayClusterSpec) =>
    Object.values(plansOf(spec)).map((plan) => wordsOf(plan, "SETUP_HASH", "START_HASH").join());
  const shown = (spec: RayClusterSpec) => fingerprints(spec, gatherMounts(spec.ray)).cluster;

  it("has the hashes that its nodes were set up with, though they now get Docker and a driver", () => {
    const container = { ray: { docker: { image: "ray" } }, pools: { cpu: { size: "Standard_NC4as_T4_v3" } } };
    assert.deepEqual(onWorkers(released(container)), ["gpu-driver datacenter", "engine docker", "gpu-runtime docker"]);
    assert.deepEqual(
      [released(), released(container), released({ ray: { setupCommands: ["pip install ray"] } })].map(hashesOf),
      [
        ["a37a5aeff0dcdb7a,ef921732ca6bf7e0", "a37a5aeff0dcdb7a,2675c611604898bc"],
        ["f56712554d9ede8a,1ac593da6ff44c25", "f56712554d9ede8a,40c144f8784461c8"],
        ["b9d66cce9dc65e25,2afd8e8638d1eba6", "b9d66cce9dc65e25,cf34f323918df4c4"],
      ],
    );
  });

  it("lets a script of its own install a driver first", () => {
    const ray = { docker: { image: "ray" }, initializationCommands: ["bash gpu.sh"] };
    const spec = released({ ray, pools: { cpu: { size: "Standard_NC4as_T4_v3", defaults: 1 } } });
    assert.deepEqual(onWorkers(spec), [
      "engine docker",
      "own",
      "gpu-driver datacenter optional",
      "gpu-runtime docker optional",
    ]);
  });

  it("keeps its images' Python on a newer pool too", () => {
    assert.deepEqual(onWorkers(released({ pools: { cpu: { defaults: 2 } } })), []);
  });

  it("moves all nodes at once when it names a Python, and the preview shows that", () => {
    const [before, after] = [released(), released({ ray: { python: "3.12" } })];
    assert.deepEqual([onHead(after), onWorkers(after)], Array(2).fill([`${PYTHON} nothing python`]));
    hashesOf(after).forEach((hashes, at) => assert.notEqual(hashes.slice(0, 16), hashesOf(before)[at]!.slice(0, 16)));
    assert.notEqual(shown(after)["ray.python"], shown(before)["ray.python"]);
  });
});
