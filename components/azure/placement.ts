import * as pulumi from "@pulumi/pulumi";
import type { AzurePlace } from "./place";
import { azure } from "./sdk";

export interface AzurePlacementGroupsArgs extends AzurePlace {
  name: string;
  /** A size of the nodes, by which Azure picks a data centre in `pinnedZone`. */
  size: string;
  hasAvailabilitySet: boolean;
  hasProximityGroup: boolean;
  /** The zone of the proximity group. Default: that of its first node. */
  pinnedZone?: string;
}

/** A proximity placement group, an availability set, or the one inside the other. Neither costs anything. */
export class AzurePlacementGroups extends pulumi.ComponentResource {
  readonly proximityGroupId?: pulumi.Output<string>;
  readonly availabilitySetId?: pulumi.Output<string>;

  constructor(name: string, args: AzurePlacementGroupsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:AzurePlacementGroups", name, {}, opts);
    const { resourceGroupName, location, tags, pinnedZone } = args;
    const place = { resourceGroupName, location, tags };
    const options = { parent: this, dependsOn: opts?.dependsOn, deleteBeforeReplace: true };

    if (args.hasProximityGroup) {
      const group = {
        ...place,
        proximityPlacementGroupName: args.name,
        proximityPlacementGroupType: "Standard",
        // Azure accepts a zone only together with `intent`, a list of sizes, and changes that only while no node runs.
        ...(pinnedZone !== undefined && { zones: [pinnedZone], intent: { vmSizes: [args.size] } }),
      };
      const fixed = { ...options, ignoreChanges: ["intent"], replaceOnChanges: ["location"] };
      this.proximityGroupId = new azure.compute.ProximityPlacementGroup(name, group, fixed).id;
    }
    if (args.hasAvailabilitySet) {
      const set = {
        ...place,
        availabilitySetName: args.name,
        sku: { name: "Aligned" },
        // A job stops with any of its nodes, so spreading them over racks would only make capacity harder to find.
        platformFaultDomainCount: 1,
        platformUpdateDomainCount: 1,
        proximityPlacementGroup: this.proximityGroupId && { id: this.proximityGroupId },
      };
      const fixed = { ...options, replaceOnChanges: ["location"] };
      this.availabilitySetId = new azure.compute.AvailabilitySet(name, set, fixed).id;
    }
    this.registerOutputs();
  }
}
