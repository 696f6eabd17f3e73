import * as z from "zod";
import { onGke, setting, type Traits } from "../schema/setting";
import { addressRange, positiveNumber, text, wholeNumber } from "../schema/values";

const FIXED: Traits = { summary: "shown", edit: onGke("replacesCluster"), rayWorkers: false };
const HARMLESS: Traits = { summary: "shown", edit: onGke("none"), rayWorkers: false };
const HARMLESS_HIDDEN: Traits = { ...HARMLESS, summary: "hidden" };

const autoProvisioning = z.strictObject({
  enabled: setting(z.boolean().default(true), "Let GKE add node pools of its own for pods that fit no pool.", HARMLESS),
  maxCpus: setting(positiveNumber.optional(), "The most CPUs in the whole cluster, your own pools included.", HARMLESS),
  maxMemoryGiB: setting(positiveNumber.optional(), "The most memory in the whole cluster.", HARMLESS),
  maxGpus: setting(
    z.record(z.string(), wholeNumber).default({}),
    "The most GPUs in the whole cluster, by type, such as `nvidia-l4`.",
    HARMLESS,
  ),
});

const kubernetesAccounts = z
  .array(z.string().regex(/^[a-z0-9][a-z0-9-]*\/[a-z0-9][a-z0-9.-]*$/, "use NAMESPACE/NAME, such as kubeflow/kf-user"))
  .default([]);

const workloadIdentity = z.strictObject({
  admin: setting(
    kubernetesAccounts,
    "Kubernetes service accounts, as `namespace/name`, that act as `<name>-admin`.",
    HARMLESS_HIDDEN,
  ),
  user: setting(kubernetesAccounts, "Kubernetes service accounts that act as `<name>-user`.", HARMLESS),
});

const binding = z.strictObject({
  members: setting(
    z.array(text).default([]),
    "E-mails, members with a prefix, or Kubeflow's `set-…` placeholders.",
    HARMLESS_HIDDEN,
  ),
  roles: setting(z.array(text).default([]), "The roles that each of them gets on the project.", HARMLESS),
});
export type GkeBinding = z.output<typeof binding>;

export const gkeSettings = z.strictObject({
  enabled: setting(z.boolean().default(true), "Build a GKE cluster, whose node pools are the spec's `pools`.", {
    ...FIXED,
    edit: { azure: "refused", gcp: "replacesCluster", gke: "replacesCluster" },
  }),
  zone: setting(text.optional(), "The zone of the control plane. Default: none, so that it spans the region.", FIXED),
  version: setting(
    z
      .string()
      .regex(/^\d+\.\d+(\.\d+(-gke\.\d+)?)?$/, "use a version such as 1.35, or 1.35.1-gke.1000")
      .optional(),
    "The oldest version that the control plane may run. Default: the release channel's.",
    HARMLESS,
  ),
  releaseChannel: setting(
    z.enum(["rapid", "regular", "stable", "extended"]).default("regular"),
    "How soon GKE upgrades the cluster.",
    HARMLESS,
  ),
  deletionProtection: setting(z.boolean().default(false), "Refuse to destroy or replace the cluster.", HARMLESS),
  reserveIp: setting(z.boolean().default(true), "Reserve a global address for an ingress.", HARMLESS),
  ipName: setting(
    text.optional(),
    "The name of the address that `reserveIp` reserves. Default: `<name>-ip`.",
    HARMLESS,
  ),
  privateNodes: setting(z.boolean().default(true), "Give nodes no public address, except in a pool with `publicIp`.", {
    summary: "shown",
    edit: onGke("replaces"),
    rayWorkers: false,
  }),
  privateEndpoint: setting(z.boolean().default(false), "Give the control plane no public address either.", HARMLESS),
  authorizedNetworks: setting(
    z.array(addressRange).optional(),
    "Ranges that may reach the control plane; `[]` is the nodes alone. Default: any address.",
    HARMLESS,
  ),
  controlPlaneRange: setting(
    addressRange.optional(),
    "A /28 for the control plane. Default: an address in the subnet.",
    FIXED,
  ),
  podRange: setting(
    text.optional(),
    "The pods' range, or the name of a secondary range of `network.subnet`. Default: GKE picks one.",
    FIXED,
  ),
  serviceRange: setting(
    text.optional(),
    "Like `podRange`, for Kubernetes services. Default: a range that GKE manages.",
    FIXED,
  ),
  autoProvisioning: autoProvisioning.optional().describe("Node auto-provisioning. Default: off."),
  workloadIdentity: workloadIdentity.prefault({}).describe("Which pods act as the cluster's service accounts."),
  iamTemplate: setting(
    text.optional(),
    "The path of an IAM template in Kubeflow's format. Default: the minimum roles for nodes.",
    { ...HARMLESS, summary: "localFile" },
  ),
  bindings: z.array(binding).default([]).describe("More bindings, beside those of the template or the default."),
  email: setting(text.optional(), "The user that `set-kubeflow-iap-account` stands for.", HARMLESS_HIDDEN),
  users: setting(z.array(text).default([]), "Others who get the same roles as `email`.", HARMLESS_HIDDEN),
});

const taint = z.strictObject({
  value: setting(z.string().default("true"), "The taint's value.", {
    summary: "hidden",
    edit: onGke("updates"),
    rayWorkers: false,
  }),
  effect: setting(
    z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).default("NoSchedule"),
    "What happens to pods that do not tolerate it.",
    { summary: "hidden", edit: onGke("updates"), rayWorkers: false },
  ),
});

export const gkePoolSettings = z.strictObject({
  initialCount: setting(
    wholeNumber.optional(),
    "Nodes that a new autoscaled pool starts with. Default: `count`.",
    HARMLESS,
  ),
  labels: setting(z.record(z.string(), z.string()).default({}), "Kubernetes labels of the nodes.", {
    summary: "names",
    edit: onGke("updates"),
    rayWorkers: false,
  }),
  taints: z.record(z.string(), taint).default({}).describe("Kubernetes taints of the nodes, by key."),
  gpuDriver: setting(z.enum(["default", "latest", "none"]).default("default"), "The GPU driver that GKE installs.", {
    summary: "shown",
    edit: onGke("replaces"),
    rayWorkers: false,
  }),
});
