// Decides, before anything is declared, whether the cluster may build in its resource group.
import * as pulumi from "@pulumi/pulumi";
import { carriesClusterTags } from "../cloud/ownership";
import { LOST_STATE } from "../preflight/namesakes";
import type { AzureClusterSpec } from "../spec";
import { isRegion } from "../spec/region-names";
import { clusterTags, STACK_ID_TAG, type Tags } from "../spec/tags";
import { isUnanswered, unlessAbsent } from "./live";
import { azure } from "./sdk";

const STACK_TAG = "muster-stack";

function thisStack(): string {
  return `${pulumi.getProject()}/${pulumi.getStack()}`;
}

export function groupTags(spec: AzureClusterSpec): Tags {
  return { ...spec.tags, ...spec.azure.resourceGroupTags, ...clusterTags(spec), [STACK_TAG]: thisStack() };
}

export async function checkResourceGroup(spec: AzureClusterSpec, options: pulumi.InvokeOptions): Promise<void> {
  const { resourceGroup: name, existingResourceGroup } = spec.azure;
  const live = await unlessAbsent(azure.resources.getResourceGroup({ resourceGroupName: name }, options));
  if (isUnanswered(live)) return;
  const madeByStack = live?.tags?.[STACK_TAG];
  const maker = live?.tags?.[STACK_ID_TAG];
  // Muster 0.1 tagged a group with the stack's name, and not with its id.
  const isThisStacks = maker === undefined ? madeByStack === thisStack() : maker === spec.stackId;
  const refuse = (message: string): never => {
    throw new pulumi.RunError(`azure.resourceGroup: ${name} ${message}`);
  };

  if (existingResourceGroup) {
    if (!live)
      return refuse("does not exist. Create it, or remove azure.existingResourceGroup to have Muster make it.");
    // Pulumi deletes a resource that leaves the program, and a group takes all that it holds with it.
    if (isThisStacks) {
      refuse(
        "was made by this stack, and calling it existing would delete it. Remove azure.existingResourceGroup; or " +
          `take the group out of the stack's state, and remove its ${STACK_TAG} and ${STACK_ID_TAG} tags.`,
      );
    }
    if (!isRegion(live.location, spec.region) && spec.ray) {
      await pulumi.log.warn(
        `azure.resourceGroup: ${name} is in ${live.location}, where Ray's autoscaler will try to launch its workers. ` +
          `For an elastic pool, use a group in ${spec.region}.`,
      );
    }
  } else if (live && !isThisStacks) {
    const remedy = "Set azure.existingResourceGroup to true to build in it, or name another group.";
    if (!carriesClusterTags(spec, live.tags)) refuse(`exists and is not this cluster's. ${remedy}`);
    if (maker !== undefined) {
      refuse(
        `was made by another stack, ${madeByStack} (${maker}). Give this cluster a name and a group of its own, or ` +
          `destroy that stack first. ${LOST_STATE}`,
      );
    }
    // This may be a renamed stack of Muster 0.1. If it is another stack, the provider will refuse to create the group.
    await pulumi.log.warn(
      `azure.resourceGroup: ${name} was made by the stack ${madeByStack ?? "(unknown)"}. Unless this is that stack ` +
        `under a new name, give this cluster a name of its own. ${remedy}`,
    );
  }
}
