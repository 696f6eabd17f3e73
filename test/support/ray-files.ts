// Ray cluster files at random, in the styles that YAML allows.
import fc from "fast-check";
import * as yaml from "yaml";
import type { Loose } from "./sandbox";

const command = fc.constantFrom(
  "pip install ray==2.54.0",
  `echo "a: b" # 'quoted'`,
  "yes",
  "1804",
  "for n in 1 2; do\n  echo $n\ndone\n",
  "  indented, with a final space ",
  "echo naïve ✓ {a,b} [x] *all &",
  `echo ${"long words that get folded ".repeat(6)}end`,
);
const commands = fc.array(command, { maxLength: 3 });
const limit = fc.nat(6);
const someOf = (keys: Record<string, fc.Arbitrary<unknown>>) => fc.record(keys, { requiredKeys: [] });

const CLOUDS = {
  azure: {
    provider: { type: "azure", location: "westus2", resource_group: "group" },
    configs: ["Standard_D2s_v5", "Standard_NC6s_v3"].map((vmSize) => ({ azure_arm_parameters: { vmSize } })),
  },
  gcp: {
    provider: { type: "gcp", region: "us-west1", availability_zone: "us-west1-a", project_id: "demo-project" },
    configs: ["n1-standard-2", "n2-highmem-8"].map((machineType) => ({ machineType })),
  },
};

function currentTypes(config: fc.Arbitrary<object>) {
  const optional = someOf({
    min_workers: fc.nat(2),
    max_workers: limit.map((most) => most + 2),
    initialization_commands: commands,
    worker_setup_commands: commands,
  });
  const resources = someOf({ CPU: limit, "accelerator_type:T4": fc.constant(1) });
  const type = fc
    .tuple(config, resources, optional)
    .map(([node_config, resources, rest]) => ({ node_config, resources, ...rest }));
  return fc
    .dictionary(fc.constantFrom("main", "ray.worker.default", "gpu_2", "Big-One"), type, { minKeys: 1 })
    .chain((types) =>
      fc.record({ available_node_types: fc.constant(types), head_node_type: fc.constantFrom(...Object.keys(types)) }),
    );
}

function legacyTypes(config: fc.Arbitrary<object>) {
  const node = fc.oneof(config, fc.constant({}));
  return fc.record(
    { head_node: node, worker_nodes: node, min_workers: fc.nat(2) },
    { requiredKeys: ["head_node", "worker_nodes"] },
  );
}

const rayFile: fc.Arbitrary<Loose> = fc.constantFrom(...Object.values(CLOUDS)).chain(({ provider, configs }) => {
  const config = fc.constantFrom<object>(...configs);
  const types = fc.oneof({ arbitrary: currentTypes(config), weight: 4 }, legacyTypes(config), fc.constant({}));
  const rest = someOf({
    cluster_name: fc.constantFrom("demo", "Team-A", "2026"),
    max_workers: limit,
    upscaling_speed: fc.constantFrom(1, 0.5),
    idle_timeout_minutes: limit,
    file_mounts_sync_continuously: fc.boolean(),
    initialization_commands: commands,
    setup_commands: commands,
    head_setup_commands: commands,
    worker_setup_commands: commands,
    head_start_ray_commands: commands,
    worker_start_ray_commands: commands,
  });
  return fc.tuple(types, rest).map(([types, rest]) => ({ provider, ...rest, ...types }));
});

const style = fc.record({
  collectionStyle: fc.constantFrom("block", "block", "flow"),
  defaultStringType: fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE"),
  defaultKeyType: fc.constant("PLAIN"),
  indent: fc.constantFrom(2, 4),
  lineWidth: fc.constantFrom(40, 120),
  trueStr: fc.constantFrom("true", "True", "yes", "ON"),
  falseStr: fc.constantFrom("false", "False", "no", "off"),
});

/** Types that share a `node_config` are written with an anchor. */
export const rayFileText = fc
  .tuple(rayFile, style)
  .map(([file, options]) => yaml.stringify(file, { version: "1.1", ...options }));
