import * as z from "zod";
import { onAzure, setting } from "../schema/setting";
import { tags, text } from "../schema/values";

export const azureSettings = z.strictObject({
  resourceGroup: setting(text.optional(), "The group to build in. Default: `muster-<name>`.", {
    summary: "shown",
    edit: onAzure("replacesCluster"),
    rayWorkers: true,
  }),
  existingResourceGroup: setting(
    z.boolean().default(false),
    "Build in a group that exists. Muster then never changes or deletes the group itself.",
    { summary: "shown", edit: onAzure("refused"), rayWorkers: false },
  ),
  resourceGroupTags: setting(tags.default({}), "Tags for the group alone.", {
    summary: "names",
    edit: onAzure("none"),
    rayWorkers: false,
    takesInput: true,
  }),
  subscriptionId: setting(
    z.guid("use the subscription's GUID, as `az account show` prints it").optional(),
    "The subscription to build in. Default: that of the `azure-native` provider.",
    { summary: "shown", edit: onAzure("refused"), rayWorkers: true },
  ),
});

export const azureNodeSettings = z.strictObject({
  acceleratedNetworking: setting(z.boolean().default(false), "Use SR-IOV networking; the size must offer it.", {
    summary: "shown",
    edit: onAzure("updates"),
    rayWorkers: true,
  }),
  bootDiagnostics: setting(
    z.boolean().optional(),
    "Have Azure keep the serial console, for `muster logs`. Default: on, except with `defaults: 1`.",
    { summary: "shown", edit: onAzure("updates"), rayWorkers: false },
  ),
  maxPrice: setting(
    z
      .number()
      .refine((price) => price === -1 || price > 0, "use a price above 0, or -1 for the on-demand price")
      .optional(),
    "The most to pay for a spot node, in US dollars an hour. Default: the on-demand price.",
    { summary: "shown", edit: onAzure("replaces"), rayWorkers: true },
  ),
  capacityReservation: setting(
    text.optional(),
    "The id of a capacity reservation group that has the nodes' size and zones. Default: none.",
    { summary: "shown", edit: onAzure("replaces"), rayWorkers: false },
  ),
  dnsLabel: setting(
    text.optional(),
    "DNS label of the public address. In a `vms` pool, each node adds `-<index>` to it.",
    { summary: "shown", edit: onAzure("updates"), rayWorkers: false },
  ),
  resourceGroupPerNode: setting(
    z.boolean().default(false),
    "Give each node of a `vms` pool its own resource group, which holds all that the node has.",
    { summary: "shown", edit: onAzure(["replaces", "refused"]), rayWorkers: false },
  ),
});
