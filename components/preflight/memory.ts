// A choice of size or image is kept in the tags of the nodes that were made with it, with a hash of the settings
// that it was chosen for. So it outlives the stack's state, and is made again when those settings change.
import type { DeployedMachine } from "../cloud/facts";
import type { ClusterSpec, NodeSpec } from "../spec";
import { shortHash } from "../spec/names";
import type { NodeGroup } from "../spec/node-groups";
import { POOL_TAG, type Tags, tagValue } from "../spec/tags";

const SIZE_CHOICE_TAG = "muster-size-choice";
const IMAGE_CHOICE_TAG = "muster-image-choice";
const IMAGE_TAG = "muster-image";

/** Pulumi updates a scale set's model first, and Ray's workers follow last. */
const MOST_RECENT_FIRST: DeployedMachine["kind"][] = ["group", "machine", "member", "ray"];

export function poolTagOf(spec: ClusterSpec, { pool }: Pick<NodeGroup, "pool">): string | undefined {
  return pool === undefined ? undefined : tagValue(spec, pool);
}

export function machinesOf(
  spec: ClusterSpec,
  group: Pick<NodeGroup, "pool">,
  all: DeployedMachine[],
): DeployedMachine[] {
  const pool = poolTagOf(spec, group);
  const rank = ({ kind }: DeployedMachine): number => MOST_RECENT_FIRST.indexOf(kind);
  return all.filter(({ tags }) => tags[POOL_TAG] === pool).sort((a, b) => rank(a) - rank(b));
}

export function candidateSizes(node: NodeSpec): string[] {
  return [node.size, ...node.fallbackSizes];
}

export function sizeChoiceTags(node: NodeSpec, size: string): Tags {
  const sizes = candidateSizes(node);
  if (sizes.length === 1) return {};
  return { [SIZE_CHOICE_TAG]: `${shortHash(JSON.stringify(sizes))}-${sizes.indexOf(size)}` };
}

export function rememberedSize(node: NodeSpec, machines: DeployedMachine[]): string | undefined {
  if (node.fallbackSizes.length === 0) return node.size;
  const byTag = new Map(candidateSizes(node).map((size) => [sizeChoiceTags(node, size)[SIZE_CHOICE_TAG], size]));
  return machines.map(({ tags }) => byTag.get(tags[SIZE_CHOICE_TAG])).find(Boolean);
}

function imageSettingsHash({ imageGlob, imageSource, imageRevision }: NodeSpec): string {
  return shortHash(JSON.stringify([imageGlob, imageSource, imageRevision]));
}

export function imageChoiceTags(node: NodeSpec, reference: string): Tags {
  return { [IMAGE_CHOICE_TAG]: imageSettingsHash(node), [IMAGE_TAG]: reference };
}

export function rememberedImage(node: NodeSpec, machines: DeployedMachine[]): string | undefined {
  const hash = imageSettingsHash(node);
  return machines.find(({ tags }) => tags[IMAGE_CHOICE_TAG] === hash && tags[IMAGE_TAG])?.tags[IMAGE_TAG];
}
