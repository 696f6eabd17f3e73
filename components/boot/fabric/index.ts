// What a node needs in order to use its fabric. Each cloud's builder says which fabric a size has.
import type { AdditionSource, NodeStep } from "../../pulumi/node-additions";
import { infiniBandOf } from "../../spec/azure/hardware";
import { formatPath } from "../../spec/findings";
import { gcpFabricOf } from "../../spec/gcp/fabrics";
import { isPool } from "../../spec/node-groups";
import { readScript } from "../shell";

interface NodeFabric {
  kind: keyof typeof KINDS;
  /** How many of each a sound node sees. */
  gpus: number;
  devices: number;
  hasAmdGpus?: boolean;
}

const GPUS_OF_A_GCP_NODE = 8;
const RDMA = ["--device=/dev/infiniband"];
const sameInside = (folder: string, options = ""): string[] => ["-v", `${folder}:${folder}${options}`];

/** Each has a script of its name. */
const KINDS = {
  infiniband: { device: "InfiniBand", does: "setting up NCCL", runOptions: RDMA },
  roce: { device: "RoCE", does: "installing gIB", runOptions: [...RDMA, ...sameInside("/usr/local/gib", ":ro")] },
  tcpx: { device: "gVNIC", does: "setting up NCCL", runOptions: [] },
  tcpxo: {
    device: "gVNIC",
    does: "installing GPUDirect-TCPXO",
    runOptions: [
      "--device=/dev/dmabuf_import_helper",
      ...sameInside("/dev/aperture_devices"),
      ...sameInside("/var/lib/tcpxo/lib64", ":ro"),
    ],
  },
};

function step(does: string, name: string, ...args: string[]): NodeStep {
  return { does, script: readScript("fabric/common.sh") + readScript(`fabric/${name}.sh`), args };
}

/** TCPXO's daemon is a container, whatever Ray runs in. */
function dockerWithGpus(): NodeStep[] {
  return [
    { does: "installing Docker", script: readScript("prerequisites/engine.sh"), args: ["docker"] },
    {
      does: "installing NVIDIA's container runtime",
      script: readScript("prerequisites/gpu-runtime.sh"),
      args: ["docker"],
    },
  ];
}

function fabricAdditions(fabricOf: (size: string) => NodeFabric | undefined): AdditionSource {
  return ({ path, node }) => {
    const fabric = isPool(node) && node.fabric ? fabricOf(node.size) : undefined;
    if (!fabric) return [];
    const { kind, gpus, devices, hasAmdGpus } = fabric;
    const { device, does, runOptions } = KINDS[kind];
    return [
      {
        key: formatPath([...path, "fabric"]),
        steps: [{ does: "allowing locked memory", script: readScript("fabric/lock-memory.sh") }],
        lateSteps: [
          step("checking the GPUs and the fabric's devices", "check", String(gpus), device, String(devices)),
          ...(kind === "tcpxo" ? dockerWithGpus() : []),
          step(does, kind),
        ],
        runOptions: [
          ...["--ulimit", "memlock=-1:-1", "--cap-add=IPC_LOCK", ...runOptions],
          ...(hasAmdGpus ? ["--device=/dev/kfd", "--device=/dev/dri"] : []),
        ],
      },
    ];
  };
}

export const azureFabricAdditions = fabricAdditions((size) => {
  const { adapters, gpus = 0 } = infiniBandOf(size) ?? {};
  return adapters ? { kind: "infiniband", gpus, devices: adapters, hasAmdGpus: /_mi\d+/i.test(size) } : undefined;
});

export const gcpFabricAdditions = fabricAdditions((size) => {
  const fabric = gcpFabricOf(size);
  return fabric && { kind: fabric.kind, gpus: GPUS_OF_A_GCP_NODE, devices: fabric.rdmaNics || fabric.gvnics };
});
