// From a node in the spec to the arguments of the components.
import type * as pulumi from "@pulumi/pulumi";
import type { InputTags, SpecInputs } from "../pulumi/spec-inputs";
import type { GcpClusterSpec, NodeSpec } from "../spec";
import { cleanLabelKey, cleanLabels, cleanLabelValue } from "../spec/gcp/labels";
import { attachedSsds } from "../spec/gcp/local-ssds";
import { FIRST_EDITION } from "../spec/editions";
import { diskMountPath } from "../spec/mounts";
import { resourceName, shortHash } from "../spec/names";
import { sortedEntries } from "../spec/node-groups";
import { clusterTags, poolTags, type Tags } from "../spec/tags";
import type { GcpMachine } from "./machine";

/** The network tag of every node of the cluster, Ray's workers included. */
export function nodeTag(spec: GcpClusterSpec): string {
  return resourceName(spec, "node");
}

/** The network tag of a pool's fixed nodes, or with no pool, of the head. */
export function groupTag(spec: GcpClusterSpec, pool: string | undefined): string {
  return resourceName(spec, pool === undefined ? "head" : `pool-${pool}`);
}

/** Changes with what a node does only on its first boot, and with the user who owns Ray's processes and files. */
function revisionOf({ initCommand, disks, defaults }: NodeSpec, rayUser: string | undefined): string | undefined {
  const mounts = sortedEntries(disks).map(([name, disk]) => diskMountPath(name, disk));
  if (defaults > FIRST_EDITION) return shortHash(JSON.stringify([initCommand, mounts, rayUser, defaults]));
  const isPlain = !initCommand && mounts.length === 0 && rayUser === undefined;
  return isPlain ? undefined : shortHash(JSON.stringify([initCommand, mounts, rayUser]));
}

export function machineOf(node: NodeSpec, networkTags: string[], rayUser?: string): GcpMachine {
  const revision = revisionOf(node, rayUser);
  const localSsds = attachedSsds(node, node.size);
  return { ...node, ...node.gcp, localSsds, networkTags: [...networkTags, ...node.gcp.networkTags], revision };
}

/** For a resource: what a Pulumi input gave is tied to that input. */
export function boundMachine(machine: GcpMachine, { image, initCommand }: NodeSpec, inputs: SpecInputs): GcpMachine {
  const { revision } = machine;
  return {
    ...machine,
    image: inputs.bind(image),
    revision: revision && (inputs.derive(initCommand, revision) as pulumi.Input<string>),
  };
}

export function boundLabels(tags: Tags, inputs: SpecInputs): InputTags {
  return Object.fromEntries(
    Object.entries(tags).map(([key, value]) => [cleanLabelKey(key), inputs.derive(value, cleanLabelValue(value))]),
  );
}

export function ownerLabels(spec: GcpClusterSpec, pool: string | undefined): Tags {
  return pool === undefined ? clusterTags(spec) : poolTags(spec, pool);
}

export function labelsOf(spec: GcpClusterSpec, node: NodeSpec, pool: string | undefined): Tags {
  return { ...cleanLabels({ ...spec.tags, ...node.tags }), ...ownerLabels(spec, pool) };
}
