import * as z from "zod";
import { azureNodeSettings } from "../azure/schema";
import { editionSetting } from "../editions";
import { gcpNodeSettings } from "../gcp/schema";
import { gkePoolSettings } from "../gke/schema";
import { rayHeadSettings, rayPoolSettings } from "./ray";
import { exceptGke, setting, type Traits } from "./setting";
import { inboundRules, positiveNumber, requiredText, TAGS, tags, text, wholeNumber, zones } from "./values";

const DISK_LAYOUT: Traits = { summary: "shown", edit: exceptGke("replaces", "refused"), rayWorkers: "gcp" };

const disk = z.strictObject({
  sizeGiB: setting(positiveNumber.default(128), "Size of the disk. It can grow, and cannot shrink.", {
    summary: "shown",
    edit: exceptGke("updates", "refused"),
    rayWorkers: "gcp",
  }),
  type: setting(
    text.optional(),
    "Type of the disk. Default: `StandardSSD_LRS` on Azure; on GCP `pd-balanced`, or `hyperdisk-balanced` where the size needs it.",
    DISK_LAYOUT,
  ),
  mountPath: setting(text.optional(), "Where it is mounted. Default: `/mnt/<name>`.", DISK_LAYOUT),
  keep: setting(z.boolean().default(false), "Keep the disk when its node or the cluster goes. Not in a scale set.", {
    summary: "shown",
    edit: { azure: ["replaces", "refused"], gcp: ["updates", "refused"], gke: "refused" },
    rayWorkers: "gcp",
  }),
});

const node = {
  size: setting(requiredText, "The VM size (Azure) or machine type (GCP).", {
    summary: "shown",
    edit: { azure: "reboots", gcp: ["reboots", "replaces"], gke: "replaces" },
    rayWorkers: true,
  }),
  fallbackSizes: setting(
    z.array(text).default([]),
    "Sizes to try, in order, if `size` is not offered, has no quota, or is out of stock.",
    // The choice is remembered in a tag.
    { summary: "shown", edit: TAGS.edit, rayWorkers: true },
  ),
  image: setting(
    text.optional(),
    "Azure: `publisher:offer:sku:version` or an image's id. GCP: the path of an image or a family. Default: Ubuntu for the size.",
    { summary: "shown", edit: "replaces", rayWorkers: true, takesInput: true },
  ),
  imageGlob: setting(
    text.optional(),
    "In place of `image`: a pattern for your own images. The match whose name sorts last is used.",
    {
      summary: "shown",
      edit: exceptGke("replaces", "refused"),
      rayWorkers: true,
    },
  ),
  imageSource: setting(
    text.optional(),
    "The resource group or project that `imageGlob` searches. Default: all of the subscription, or the cluster's project.",
    { summary: "shown", edit: exceptGke("replaces"), rayWorkers: true },
  ),
  imageRevision: setting(
    wholeNumber.default(0),
    "Nodes keep the image that `imageGlob` first chose. Raise this to take the last match again.",
    { summary: "shown", edit: exceptGke("replaces"), rayWorkers: true },
  ),
  defaults: editionSetting("In place of the cluster's `defaults`."),
  diskSizeGiB: setting(
    positiveNumber.optional(),
    "Size of the OS disk. Default: the image's, or more for a container or a GPU.",
    {
      summary: "shown",
      edit: { azure: ["reboots", "updates"], gcp: "updates", gke: "replaces" },
      rayWorkers: true,
    },
  ),
  diskType: setting(
    text.optional(),
    "Type of the OS disk. Default: `StandardSSD_LRS` on Azure; on GCP `pd-balanced`, or `hyperdisk-balanced` where the size needs it.",
    { summary: "shown", edit: "replaces", rayWorkers: "gcp" },
  ),
  disks: setting(
    z.record(z.string(), disk).default({}),
    "Scratch and data disks by name, formatted and mounted.",
    DISK_LAYOUT,
  ),
  scratch: setting(
    text.optional(),
    "Where the size's local NVMe disks are mounted, as one striped volume. Ray spills objects there. Stopping the node erases it.",
    // GCP attaches the disks where the size brings none.
    { summary: "shown", edit: { azure: "restartsRay", gcp: "replaces", gke: "refused" }, rayWorkers: true },
  ),
  spot: setting(z.boolean().default(false), "Use spot capacity, which the cloud can take back.", {
    summary: "shown",
    edit: "replaces",
    rayWorkers: true,
  }),
  fallbackToOnDemand: setting(
    z.boolean().optional(),
    "With `spot`: take on-demand nodes once every zone and size was refused for capacity. Default: `false`.",
    { summary: "shown", edit: exceptGke("none"), rayWorkers: true },
  ),
  onEviction: setting(z.enum(["delete", "stop"]).default("delete"), "What becomes of an evicted spot node.", {
    summary: "shown",
    edit: { azure: "replaces", gcp: ["updates", "replaces"], gke: "unused" },
    rayWorkers: true,
  }),
  zones: setting(zones.optional(), "In place of the cluster's `zones`.", {
    summary: "shown",
    edit: "replaces",
    rayWorkers: "azure",
  }),
  dedicatedHost: setting(text.optional(), "Azure: the id of a host or host group. GCP: a sole-tenant node group.", {
    summary: "shown",
    edit: { azure: "replaces", gcp: ["reboots", "replaces"], gke: "replaces" },
    rayWorkers: "gcp",
  }),
  podAddresses: setting(wholeNumber.default(0), "Extra private addresses on each node, for pods.", {
    summary: "shown",
    edit: { azure: "updates", gcp: ["updates", "replaces"], gke: "unused" },
    rayWorkers: "gcp",
  }),
  inbound: setting(inboundRules, "Inbound rules by name, for these nodes alone.", {
    summary: "shown",
    edit: { azure: "updates", gcp: "none", gke: "unused" },
    rayWorkers: "gcp",
  }),
  initCommand: setting(z.string().optional(), "Shell text run once on each new node, as root.", {
    summary: "hidden",
    edit: exceptGke("replaces", "refused"),
    rayWorkers: "gcp",
    takesInput: true,
  }),
  tags: setting(tags.default({}), "Tags (Azure) or labels (GCP), added to the cluster's.", TAGS),
  azure: azureNodeSettings.prefault({}).describe("Settings that only Azure has."),
  gcp: gcpNodeSettings.prefault({}).describe("Settings that only GCP has."),
};

export const headSettings = z.strictObject({
  ...node,
  publicIp: setting(z.boolean().default(true), "Give the head a static public address.", {
    summary: "shown",
    edit: exceptGke("updates"),
    rayWorkers: false,
  }),
  ray: rayHeadSettings.prefault({}).describe("How Ray sees the head."),
});

export const poolSettings = z.strictObject({
  ...node,
  count: setting(wholeNumber.default(0), "The fixed workers: nodes that Pulumi creates and keeps.", {
    summary: "shown",
    edit: "deletes",
    rayWorkers: true,
  }),
  max: setting(
    wholeNumber.optional(),
    "The most nodes in the pool, with those that an autoscaler adds. Default: `count`.",
    {
      summary: "shown",
      edit: exceptGke("none", "deletes"),
      rayWorkers: true,
    },
  ),
  kind: setting(
    z.enum(["scaleSet", "vms"]).default("scaleSet"),
    "A scale set (a managed instance group on GCP), or single machines.",
    { summary: "shown", edit: exceptGke("replaces", "refused"), rayWorkers: false },
  ),
  sizedBy: setting(
    z.enum(["pulumi", "external"]).default("pulumi"),
    "With `external`, an outside autoscaler sizes the scale set between `count` and `max`.",
    {
      summary: "shown",
      edit: { azure: ["refused", "updates"], gcp: ["refused", "replaces"], gke: "unused" },
      rayWorkers: true,
    },
  ),
  publicIp: setting(z.boolean().default(false), "Give each node a public address.", {
    summary: "shown",
    edit: { azure: "updates", gcp: ["updates", "replaces"], gke: "replaces" },
    rayWorkers: true,
  }),
  fabric: setting(
    z.boolean().optional(),
    "Connect the nodes by the size's GPU interconnect, with the placement and networks that it needs. Default: `false`.",
    { summary: "shown", edit: exceptGke("replaces", "refused"), rayWorkers: "gcp" },
  ),
  placement: setting(
    z.enum(["compact"]).optional(),
    "With `compact`, the nodes are placed close together in one zone.",
    {
      summary: "shown",
      edit: exceptGke("replaces", "refused"),
      rayWorkers: "gcp",
    },
  ),
  gke: gkePoolSettings.optional().describe("Settings that only a GKE pool has. Default: none."),
  ray: rayPoolSettings.prefault({}).describe("How Ray sees and sets up these nodes."),
});
