import * as z from "zod";
import { azureSettings } from "../azure/schema";
import { editionSetting } from "../editions";
import { gcpSettings } from "../gcp/schema";
import { gkeSettings } from "../gke/schema";
import { headSettings, poolSettings } from "./node";
import { personSettings } from "./people";
import { raySettings } from "./ray";
import { exceptGke, onGcp, setting, type Traits } from "./setting";
import { storageSettings } from "./storage";
import { addressRange, inboundRules, requiredText, RULE, TAGS, tags, text, zones } from "./values";
import { envSetting, secretsSetting } from "./variables";

const CLUSTER_IDENTITY: Traits = { summary: "shown", edit: "replacesCluster", rayWorkers: true };
const KEY_FILE: Traits = {
  summary: "localFile",
  edit: { azure: "updates", gcp: "updates", gke: "unused" },
  rayWorkers: true,
};

const network = z.strictObject({
  addressRange: setting(addressRange.optional(), "The subnet's range. Default: `10.<n>.0.0/16`, as Ray picks it.", {
    summary: "shown",
    edit: "replacesCluster",
    rayWorkers: true,
  }),
  subnet: setting(text.optional(), "An existing subnet, left untouched: its id (Azure) or path (GCP).", {
    summary: "shown",
    edit: "replacesCluster",
    rayWorkers: true,
    takesInput: true,
  }),
  securityGroup: setting(text.optional(), "Azure: the id of an existing security group, left untouched.", {
    summary: "shown",
    edit: { azure: "updates", gcp: "refused", gke: "refused" },
    rayWorkers: true,
    takesInput: true,
  }),
  nat: setting(
    z.boolean().optional(),
    "Build a NAT gateway. Default: when Muster makes the subnet and a node has no public address.",
    { summary: "shown", edit: "none", rayWorkers: true },
  ),
});

const access = z.strictObject({
  sshFrom: setting(
    z.array(addressRange).optional(),
    "Address ranges that may connect over SSH. A public node needs it; `[]` admits nobody.",
    RULE,
  ),
  iap: setting(z.boolean().default(false), "GCP: allow SSH through Identity-Aware Proxy.", {
    summary: "shown",
    edit: onGcp("none", "unused"),
    rayWorkers: true,
  }),
  inbound: setting(inboundRules, "More inbound rules by name, for all nodes.", RULE),
  user: setting(
    z
      .string()
      .regex(/^[a-z_][\w.-]{0,31}$/i, "use up to 32 letters, digits, dots, dashes and underscores, with a letter first")
      .default("ubuntu"),
    "The admin user on each node.",
    { summary: "shown", edit: exceptGke("replaces"), rayWorkers: true },
  ),
  privateKeyFile: setting(
    text.optional(),
    "Your SSH private key. Default: a generated pair, secret in the state.",
    KEY_FILE,
  ),
  publicKeyFile: setting(
    text.optional(),
    "Its public key. Azure needs it beside the private key; on GCP it follows from that.",
    KEY_FILE,
  ),
  previousKeyFile: setting(
    text.optional(),
    "While you change the admin's key: the old private key, with which `up` can still log in.",
    { summary: "localFile", edit: exceptGke("none"), rayWorkers: true },
  ),
  people: z.record(z.string(), personSettings).optional().describe("Colleagues by name. Default: none."),
  proxyCommand: setting(text.optional(), "An SSH `ProxyCommand` that reaches a private head.", {
    summary: "hidden",
    edit: exceptGke("none"),
    rayWorkers: false,
  }),
});

const role = z.union(
  [
    text,
    z.strictObject({
      role: setting(requiredText, "The role's name or id.", {
        summary: "shown",
        edit: exceptGke("none"),
        rayWorkers: true,
      }),
      scope: setting(
        text.optional(),
        "Azure: a resource id. GCP: a project. Default: the cluster's group or project.",
        { summary: "shown", edit: exceptGke("none"), rayWorkers: true, takesInput: true },
      ),
    }),
  ],
  { error: "use a role's name, or {role, scope}" },
);
export type RoleSpec = z.output<typeof role>;

const identity = z.strictObject({
  existing: setting(
    text.optional(),
    "An existing identity for all nodes, left untouched. Azure: `<group>/<name>` or its id. GCP: its e-mail.",
    {
      summary: "shown",
      edit: { azure: "updates", gcp: ["reboots", "replaces"], gke: "refused" },
      rayWorkers: true,
      takesInput: true,
    },
  ),
  grants: setting(
    z.boolean().default(true),
    "Assign the nodes' roles. Turn off if you may not; someone else must then grant them.",
    { summary: "shown", edit: "none", rayWorkers: true },
  ),
  headRoles: setting(z.array(role).default([]), "More roles for the head.", {
    summary: "shown",
    edit: exceptGke("none"),
    rayWorkers: false,
  }),
  workerRoles: setting(z.array(role).default([]), "Roles for the workers.", {
    summary: "shown",
    edit: exceptGke("none"),
    rayWorkers: true,
  }),
});

const cleanup = z.strictObject({
  enabled: setting(
    z.boolean().default(true),
    "Remove the cluster's orphans on `up` and `destroy`. With `false`, `destroy` leaves Ray's autoscaled workers running.",
    {
      summary: "shown",
      edit: "none",
      rayWorkers: false,
    },
  ),
  removeOtherGrants: setting(
    z.boolean().optional(),
    "GCP: remove the project roles that others gave to the cluster's own accounts. Default: list them, and leave them.",
    { summary: "shown", edit: onGcp("none", "none"), rayWorkers: false },
  ),
  graceMinutes: setting(z.number().min(0, "use 0 or more").default(60), "How old an orphan must be before it goes.", {
    summary: "shown",
    edit: "none",
    rayWorkers: false,
  }),
});

/** A spec as people write it. Every key is optional here, since a spec may be laid over a file. */
export const clusterSettings = z.strictObject({
  name: setting(requiredText, "The cluster's name.", CLUSTER_IDENTITY),
  cloud: setting(z.enum(["azure", "gcp"]).optional().meta({ required: true }), "Where it runs.", CLUSTER_IDENTITY),
  region: setting(requiredText, "The region, such as `westus2` or `us-west1`.", CLUSTER_IDENTITY),
  id: setting(
    z
      .string()
      .regex(/^[a-z0-9][a-z0-9-]{0,23}$/i, "use up to 24 letters, digits and dashes")
      .optional(),
    "Distinguishes clusters that have the same name. Default: a hash of the resource group (Azure) or the region (GCP).",
    CLUSTER_IDENTITY,
  ),
  stackId: setting(
    z
      .string()
      .regex(/^[a-z0-9][a-z0-9-]{0,62}$/, "copy the muster-stack-id tag of the cluster's resources")
      .optional(),
    "The `muster-stack-id` tag of the stack's resources. Set it only when the state has lost it. Default: made once, and kept in the state.",
    { summary: "shown", edit: "refused", rayWorkers: true },
  ),
  zones: setting(
    zones.default("auto"),
    "Zones to spread nodes over. With `auto`, Azure chooses, and GCP uses the head's zone, by default zone b.",
    {
      summary: "shown",
      edit: "replaces",
      rayWorkers: true,
    },
  ),
  tags: setting(tags.default({}), "Tags (Azure) or labels (GCP) for everything.", TAGS),
  defaults: editionSetting(
    "The edition of Muster's default sizes, images, disks and boot data. Default: what the nodes were made with, else the newest.",
  ),
  azure: azureSettings.optional().describe("Where it is built on Azure."),
  gcp: gcpSettings.optional().describe("Where it is built on GCP."),
  gke: gkeSettings.optional().describe("Makes it a GKE cluster. Default: a cluster of plain machines."),
  network: network.prefault({}).describe("The network."),
  access: access.prefault({}).describe("SSH keys and inbound firewall rules."),
  identity: identity.prefault({}).describe("The nodes' cloud identities and roles."),
  env: envSetting,
  secrets: secretsSetting,
  head: headSettings.optional().describe("The head node. A cluster with a head runs Ray."),
  pools: z.record(z.string(), poolSettings).default({}).describe("Worker pools by name."),
  storage: z
    .record(z.string(), storageSettings)
    .optional()
    .describe("Shares and buckets by name, which every node mounts. Default: none."),
  ray: raySettings.optional().describe("Ray's settings."),
  preflight: setting(
    z.enum(["enforce", "warn"]).default("enforce"),
    "With `warn`, a size that is not offered or a lack of quota does not fail the preview.",
    { summary: "hidden", edit: "none", rayWorkers: false },
  ),
  prices: setting(z.boolean().optional(), "Look up the cloud's list prices, to show the cost. Default: `true`.", {
    summary: "shown",
    edit: "none",
    rayWorkers: false,
  }),
  cleanup: cleanup.prefault({}).describe("Removal of orphans: resources that the cluster has left behind."),
});
