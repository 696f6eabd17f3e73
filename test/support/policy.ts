// Runs a rule as Pulumi's policy SDK does, with the SDK's own handling of unknown values.
import assert from "node:assert/strict";
import type { PolicyResource, ResourceValidationArgs, StackValidationArgs } from "@pulumi/policy";
import { unknownCheckingProxy, UnknownValueError } from "@pulumi/policy/proxy";
import { ownBootData } from "../../components/cluster/plan-boot";
import { planOf } from "../../components/cluster/plan-data";
import { overlay } from "../../components/spec/tree";
import { toPolicy } from "../../policy/adapter";
import { RULES } from "../../policy/rules";
import { loadOver, smallAzureSpec, smallGcpSpec } from "./specs";

export { unknownStringValue as UNKNOWN } from "@pulumi/policy/proxy";

export interface Declared {
  type: string;
  name?: string;
  props: object;
  provider?: object;
  parent?: Declared;
  /** What each input is computed from. */
  sources?: Record<string, Declared[]>;
}

export const typesOf = ({ type, parent }: Declared): string => (parent ? `${typesOf(parent)}$${type}` : type);

function asTheSdkGives(stack: Declared[]) {
  const given = new Map<Declared, PolicyResource>();
  const convert = (declared: Declared): PolicyResource => {
    const { type, name = "thing", props, provider, parent, sources = {} } = declared;
    const propertyDependencies = Object.entries(sources).map(([key, list]) => [key, list.map(convert)] as const);
    const resource = given.get(declared) ?? {
      ...{ type, name, urn: `urn:pulumi:test::project::${typesOf(declared)}::${name}` },
      props: unknownCheckingProxy(JSON.parse(JSON.stringify(props))),
      provider: provider && { props: provider },
      parent: parent && convert(parent),
      dependencies: propertyDependencies.flatMap(([, list]) => list),
      propertyDependencies: Object.fromEntries(propertyDependencies),
    };
    given.set(declared, resource as PolicyResource);
    return resource as PolicyResource;
  };
  stack.forEach(convert);
  return [...given.values()];
}

/** `skipped` has what the SDK would say of each value that the rule had to wait for. */
export function judge(ruleName: string, stack: Declared | Declared[], config: object = {}) {
  const policy = toPolicy(RULES.find(({ name }) => name === ruleName)!);
  const [messages, skipped]: [string[], string[]] = [[], []];
  const report = (message: unknown) => void messages.push(String(message));
  const attempt = (validate: () => unknown) => {
    try {
      validate();
    } catch (error) {
      if (!(error instanceof UnknownValueError)) throw error;
      skipped.push(error.message);
    }
  };
  const resources = asTheSdkGives([stack].flat());
  const getConfig = () => config;
  for (const validate of [policy.validateResource ?? []].flat()) {
    for (const each of resources) attempt(() => validate({ ...each, getConfig } as ResourceValidationArgs, report));
  }
  attempt(() => policy.validateStack?.({ resources, getConfig } as StackValidationArgs, report));
  return { messages, skipped };
}

export const PASSES = "passes";
export const WAITS = "waits for the update";

/** A stack, and what becomes of it: a pattern stands for a violation with that message. */
type Cases = Record<string, [Declared | Declared[], typeof PASSES | typeof WAITS | RegExp]>;

interface RuleCases {
  config?: object;
  compliant: Record<string, Declared | Declared[]>;
  violating: Record<string, [Declared | Declared[], RegExp]>;
  absent: Cases;
  unknown: Cases;
}

export function describeRule(rule: string, { config, compliant, ...others }: RuleCases) {
  const passing: Cases = Object.fromEntries(
    Object.entries(compliant).map(([title, stack]) => [title, [stack, PASSES]]),
  );
  describe(`the rule ${rule}`, () => {
    for (const [kind, cases] of Object.entries({ compliant: passing, ...others })) {
      for (const [title, [stack, outcome]] of Object.entries(cases)) {
        it(`${kind}: ${title} ${outcome instanceof RegExp ? "is reported" : outcome}`, () => {
          const { messages, skipped } = judge(rule, stack, config);
          if (!(outcome instanceof RegExp)) {
            return assert.deepEqual([messages, skipped.length > 0], [[], outcome === WAITS], skipped.join("\n"));
          }
          assert.match(messages.join("\n"), outcome);
          for (const message of messages) assert.match(message, /^\w+ \S+: .+\. .+ \(spec key: .+\)\.$/);
        });
      }
    }
  });
}

export const cluster: Declared = { type: "muster:index:Cluster", name: "cluster", props: {} };

/** The plan that a cluster registers for a small spec with these changes. */
export function plan(changes: object = {}, base: object = smallAzureSpec): Declared {
  const { errors, cluster: spec } = loadOver(changes, base);
  assert.deepEqual(errors, []);
  const props = { ...planOf(spec!), bootData: ownBootData(spec!) };
  return { type: "muster:index:Plan", name: "cluster", parent: cluster, props };
}

/** A GCP cluster whose pool `cpu` has these settings, and room for Ray to launch workers. */
export const gcpPlan = (pool: object, changes: object = {}) =>
  plan({ pools: { cpu: { max: 4, ...pool } }, ...changes }, smallGcpSpec);

/** Makes resources of a type. Their inputs are laid over compliant ones, and `null` takes one away. */
export function kind(type: string, compliant: object = {}) {
  const withoutNulls = (tree: unknown) => JSON.parse(JSON.stringify(tree, (_key, value) => value ?? undefined));
  return (changes: object = {}, more: Partial<Declared> = {}): Declared => ({
    type,
    props: withoutNulls(overlay(compliant, changes)),
    ...more,
  });
}

const profile = {
  osProfile: { linuxConfiguration: { disablePasswordAuthentication: true } },
  storageProfile: {
    imageReference: { publisher: "Canonical", offer: "ubuntu-24_04-lts", sku: "server", version: "latest" },
    osDisk: { deleteOption: "Delete" },
  },
};
const serviceAccount = "nodes@my-project.iam.gserviceaccount.com";
const image = "projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64";
const gcpNode = { machineType: "n2-standard-4", serviceAccount: { email: serviceAccount }, networkInterfaces: [{}] };

export const azureVm = kind("azure-native:compute:VirtualMachine", {
  ...profile,
  location: "westus2",
  hardwareProfile: { vmSize: "Standard_D4s_v5" },
});
export const scaleSet = kind("azure-native:compute:VirtualMachineScaleSet", {
  location: "westus2",
  sku: { name: "Standard_D4s_v5", capacity: 2 },
  virtualMachineProfile: profile,
});
export const instance = kind("gcp:compute/instance:Instance", {
  ...gcpNode,
  zone: "us-west1-a",
  bootDisk: { initializeParams: { image } },
});
export const template = kind("gcp:compute/instanceTemplate:InstanceTemplate", {
  ...gcpNode,
  disks: [{ boot: true, sourceImage: image }],
});
export const instanceGroup = kind("gcp:compute/instanceGroupManager:InstanceGroupManager", {
  zone: "us-west1-a",
  targetSize: 2,
});
export const tpu = kind("gcp:tpu/v2Vm:V2Vm", {
  ...{ zone: "us-west1-c", acceleratorType: "v4-8", runtimeVersion: "tpu-ubuntu2204-base" },
  networkConfig: { enableExternalIps: false },
  serviceAccount: { email: serviceAccount },
});
export const gkeCluster = kind("gcp:container/cluster:Cluster", {
  location: "us-west1-a",
  removeDefaultNodePool: true,
  initialNodeCount: 1,
  privateClusterConfig: { enablePrivateNodes: true },
  masterAuthorizedNetworksConfig: { cidrBlocks: [{ cidrBlock: "203.0.113.0/24" }] },
});
export const nodePool = kind("gcp:container/nodePool:NodePool", {
  location: "us-west1-a",
  nodeCount: 2,
  nodeConfig: { machineType: "n2-standard-4", serviceAccount, resourceLabels: { "muster-pool": "cpu" } },
});
