import * as z from "zod";
import { exceptGke, setting, type Traits } from "./setting";
import { commands, passedOn, text, wholeNumber } from "./values";
import { registryLogins } from "./variables";

const AUTOSCALER: Traits = { summary: "shown", edit: exceptGke("none"), rayWorkers: true };
const RESTARTS: Traits = { summary: "shown", edit: exceptGke("restartsRay"), rayWorkers: true };
const RESTARTS_HIDDEN: Traits = { ...RESTARTS, summary: "hidden" };
const COMMANDS: Traits = { ...RESTARTS_HIDDEN, takesInput: true };
const IMAGE: Traits = { ...RESTARTS, takesInput: true };

const runOptions = z.array(z.string()).default([]);

const docker = z.strictObject({
  containerName: setting(text.default("ray"), "Name of the container.", RESTARTS),
  image: setting(text.optional(), "The image for all nodes.", IMAGE),
  headImage: setting(text.optional(), "The head's image, in place of `image`.", { ...IMAGE, rayWorkers: false }),
  workerImage: setting(text.optional(), "The workers' image, in place of `image`.", IMAGE),
  runOptions: setting(runOptions, "Options of `docker run` on all nodes.", RESTARTS_HIDDEN),
  headRunOptions: setting(runOptions, "More options on the head.", { ...RESTARTS_HIDDEN, rayWorkers: false }),
  workerRunOptions: setting(runOptions, "More options on workers.", RESTARTS_HIDDEN),
  pull: setting(z.boolean().default(true), "Pull the image even when the node has it.", RESTARTS),
  detectGpuRuntime: setting(z.boolean().default(true), "Use NVIDIA's runtime where it works.", RESTARTS),
  detectSharedMemory: setting(z.boolean().default(true), "Size `/dev/shm` from the node's free memory.", RESTARTS),
  podman: setting(z.boolean().default(false), "Use Podman in place of Docker.", RESTARTS),
  logins: registryLogins,
});

export const raySettings = z.strictObject({
  enabled: setting(z.boolean().default(true), "Turn off for a head that runs no Ray.", {
    summary: "shown",
    edit: exceptGke("replaces"),
    rayWorkers: true,
  }),
  version: setting(
    z
      .string()
      .regex(/^\d+\.\d+\.\d+$/, "use a release number, such as 2.54.0")
      .optional(),
    "The release that the default setup commands install. Default: `2.54.0`.",
    { ...RESTARTS, through: "setupCommands" },
  ),
  python: setting(
    z
      .string()
      .regex(/^3\.([7-9]|[1-9]\d)(\.\d+)?$/, 'use a release from 3.7 on, in quotes, such as "3.10" or "3.12.12"')
      .optional(),
    "The Python release that every node gets, such as `3.11` or `3.11.9`. Default: 3.12, or one that an older Ray takes.",
    RESTARTS,
  ),
  maxWorkers: setting(
    wholeNumber.optional(),
    "The most workers in all pools together. Default: no further limit, so each pool can reach its own `max`.",
    AUTOSCALER,
  ),
  upscalingSpeed: setting(
    z.number().min(0, "use 0 or more").default(1),
    "How fast the autoscaler may grow a pool.",
    AUTOSCALER,
  ),
  idleTimeoutMinutes: setting(
    z.number().min(0, "use 0 or more").default(5),
    "How long an autoscaled worker may be idle before Ray deletes it.",
    AUTOSCALER,
  ),
  readyTimeoutMinutes: setting(
    z.number().positive("use a number above 0").default(30),
    "How long `pulumi up` waits for the head and the fixed workers.",
    { summary: "shown", edit: exceptGke("none"), rayWorkers: false },
  ),
  tokenAuth: setting(z.boolean().default(false), "Turn on Ray's token authentication (Ray 2.52 or later).", RESTARTS),
  initializationCommands: setting(commands.default([]), "Run first on each node, outside any container.", COMMANDS),
  setupCommands: setting(commands.optional(), "Run next on each node. Default: install `version`.", COMMANDS),
  headSetupCommands: setting(commands.optional(), "Then on the head. Default: install the cloud's Python SDK.", {
    ...COMMANDS,
    rayWorkers: false,
  }),
  workerSetupCommands: setting(commands.default([]), "Then on each worker.", COMMANDS),
  headStartCommands: setting(commands.optional(), "Start Ray on the head. Default: `ray start --head`.", {
    ...COMMANDS,
    rayWorkers: false,
  }),
  workerStartCommands: setting(
    commands.optional(),
    "Start Ray on a worker. Default: `ray start`, toward the head.",
    COMMANDS,
  ),
  fileMounts: setting(
    z.record(z.string(), text).default({}),
    "Files to copy. Each key is a path on the nodes, and its value a local file or folder.",
    {
      ...RESTARTS,
      summary: "localFile",
    },
  ),
  liveMounts: setting(
    z.boolean().optional(),
    "Have `up` push changed mounted files to the running nodes, with no new setup and no restart of Ray.",
    { ...RESTARTS, through: "fileMounts" },
  ),
  syncedFiles: setting(
    z.array(text).default([]),
    "Paths that workers copy from the head, after its setup.",
    RESTARTS_HIDDEN,
  ),
  syncContinuously: setting(
    z.boolean().default(false),
    "Have the autoscaler keep its workers' mounts current.",
    AUTOSCALER,
  ),
  rsyncExclude: setting(z.array(text).default([]), "Patterns to leave out of mounts.", {
    ...RESTARTS_HIDDEN,
    through: "fileMounts",
  }),
  rsyncFilter: setting(z.array(text).default([]), "Names of files that list patterns to leave out of their folder.", {
    ...RESTARTS_HIDDEN,
    through: "fileMounts",
  }),
  docker: setting(docker.optional(), "Run Ray in a container.", RESTARTS),
  provider: setting(passedOn.default({}), "More keys for `provider` in the autoscaler's config.", {
    ...AUTOSCALER,
    summary: "hidden",
  }),
});

const rayNode = {
  resources: setting(
    z.record(z.string(), z.number().min(0, "use 0 or more")).default({}),
    "Ray resources of a node.",
    RESTARTS,
  ),
  labels: setting(z.record(z.string(), z.string()).default({}), "Ray labels of a node.", RESTARTS_HIDDEN),
  nodeConfig: setting(passedOn.default({}), "More keys for `node_config`, for nodes that the autoscaler launches.", {
    ...AUTOSCALER,
    summary: "hidden",
  }),
};

export const rayHeadSettings = z.strictObject({
  typeName: setting(text.default("ray.head.default"), "The head's node type, as Ray names it.", {
    ...RESTARTS,
    rayWorkers: false,
  }),
  ...rayNode,
});

const poolDocker = z.strictObject({
  image: setting(text.optional(), "In place of `ray.docker.workerImage`.", IMAGE),
  runOptions: setting(z.array(z.string()).optional(), "In place of `ray.docker.workerRunOptions`.", RESTARTS_HIDDEN),
  pull: setting(z.boolean().optional(), "In place of `ray.docker.pull`.", RESTARTS),
});

export const rayPoolSettings = z.strictObject({
  ...rayNode,
  idleTimeoutSeconds: setting(
    z.number().min(0, "use 0 or more").optional(),
    "In place of `ray.idleTimeoutMinutes`.",
    AUTOSCALER,
  ),
  initializationCommands: setting(commands.optional(), "In place of `ray.initializationCommands`.", COMMANDS),
  setupCommands: setting(
    commands.optional(),
    "In place of `ray.setupCommands` and `ray.workerSetupCommands`.",
    COMMANDS,
  ),
  docker: setting(poolDocker.optional(), "This pool's container settings.", RESTARTS),
});
