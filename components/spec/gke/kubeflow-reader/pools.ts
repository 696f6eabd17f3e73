// Kubeflow's two node pools, and node auto-provisioning.
import type { FileFinding } from "../../read/cluster-file";
import type { Draft } from "../../read/draft";
import { type Field, Sourced } from "../../read/field";
import { ignoreRest } from "../../read/ray/leftovers";
import { isRetiredGpu, RETIRED_GPU_REMEDY } from "../cluster";
import { filledKey } from "./blanks";

/** What Kubeflow's cluster.jinja uses where the file has no key for it. */
const MACHINE_TYPE = "n1-standard-8";

function readPool(properties: Field, pool: "cpu" | "gpu"): Draft & { max: Sourced<number> } {
  const at = (key: string): Field => filledKey(properties, `${pool}-pool-${key}`);
  const size = at("machine-type").text().or(MACHINE_TYPE);
  const [initial, min, max] = [at("initialNodeCount").number(), at("min-nodes").number(), at("max-nodes").number()];
  const autoscales = at("enable-autoscaling").flag();
  // Kubeflow builds no GPU pool with a ceiling of 0, whatever the other keys say.
  if (pool === "gpu" && max.value === 0) return { size, max };
  if (!(autoscales.value ?? max.value !== undefined)) return { size, count: initial, max: initial };
  return { size, count: min, max: max.or(min.value), gke: { initialCount: initial } };
}

export function readPools(properties: Field): Draft {
  const gpu = readPool(properties, "gpu");
  const typeField = filledKey(properties, "gpu-type");
  const type = typeField.text();
  const count = filledKey(properties, "gpu-number-per-node").number();
  if (gpu.max.value && type.value !== undefined && isRetiredGpu(type.value)) {
    typeField.need(`Google has retired ${type.value}; ${RETIRED_GPU_REMEDY}`);
  }
  const hasGpus = typeField.isWritten || Boolean(gpu.max.value);
  return {
    cpu: readPool(properties, "cpu"),
    gpu: hasGpus ? { ...gpu, gcp: { accelerators: [{ type, count }] } } : undefined,
  };
}

function readGpuLimits(list: Field, warnings: FileFinding[]): Sourced<Draft> {
  const fields: Field[] = [];
  const limits = list.items().flatMap((item) => {
    const [typeField, countField] = [filledKey(item, "type"), filledKey(item, "count")];
    const [type, count] = [typeField.text().value, countField.number()];
    for (const field of [typeField, countField].filter(({ isEmpty, notes }) => isEmpty && notes.length === 0)) {
      field.error("is missing; give it a value");
    }
    ignoreRest(item);
    if (type === undefined) fields.push(typeField);
    if (type === undefined || !isRetiredGpu(type)) return type === undefined ? [] : [[type, count]];
    const message = `Google has retired ${type}, so its limit is left out; ${RETIRED_GPU_REMEDY}, here or in gke.autoProvisioning.maxGpus`;
    warnings.push({ ...typeField.place, message, metBy: ["gke", "autoProvisioning", "maxGpus"] });
    return [];
  });
  return new Sourced(Object.fromEntries(limits), list, ...fields);
}

export function readAutoProvisioning(properties: Field, warnings: FileFinding[]): Draft {
  const api = filledKey(
    properties,
    "gkeApiVersion",
    "write v1beta1 to have autoprovisioning-config apply, or v1 to go without",
  );
  const isBeta = api.choice({ v1: false, v1beta1: true }).value;
  const section = properties.get("autoprovisioning-config");
  const enabled = filledKey(section, "enabled").flag().or(false);
  if (enabled.value && isBeta === false) {
    const message =
      "is ignored under gkeApiVersion v1, as in Kubeflow; write v1beta1, or set gke.autoProvisioning.enabled";
    warnings.push({ ...section.get("enabled").place, message, metBy: ["gke", "autoProvisioning", "enabled"] });
  }
  const draft = {
    enabled: new Sourced(enabled.value && isBeta !== false, ...enabled.fields, api),
    maxCpus: filledKey(section, "max-cpu").number(),
    maxMemoryGiB: filledKey(section, "max-memory").number(),
    maxGpus: readGpuLimits(section.get("max-accelerator"), enabled.value ? warnings : []),
  };
  ignoreRest(section);
  return draft;
}
