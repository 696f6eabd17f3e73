import * as pulumi from "@pulumi/pulumi";
import { stackDescription } from "../cloud/ownership";
import { after } from "../pulumi/ordering";
import type { GcpClusterSpec } from "../spec";
import { fitName, resourceName, shortHash } from "../spec/names";
import { compute } from "./sdk";

/** Where nodes go: a `GcpNetwork`, or a subnet that exists. */
export interface GcpSubnet {
  networkId: pulumi.Output<string>;
  subnetId: pulumi.Output<string>;
  addressRange: string;
}

export interface GcpNetworkArgs {
  /** Starts the names of the network, the subnet and the router. */
  name: string;
  project: string;
  region: string;
  addressRange: string;
  /** Give nodes with no public address a way out, through Cloud NAT. Default: false. */
  nat?: boolean;
  /** A network or a subnet keeps the one that it was made with, since another would replace it. Default: none. */
  description?: string;
  /** Leave the network, though not its subnet, when it goes out of the stack. Default: false. */
  keep?: boolean;
  /** Take in the network that was left so. Default: false. */
  takeBack?: boolean;
}

export function ownNetworkArgs(spec: GcpClusterSpec, project: string): GcpNetworkArgs {
  const { addressRange, nat } = spec.network;
  const name = resourceName(spec, "net", 56);
  return { name, project, region: spec.region, addressRange, nat, description: stackDescription(spec) };
}

/**
 * A subnet in use cannot be deleted, and one that overlaps it cannot be made. So a new range means a new network under
 * a new name, and the old one goes once the nodes have moved.
 */
function networkName({ name, region, addressRange }: GcpNetworkArgs): string {
  return `${fitName(name, 56)}-${shortHash(`${region} ${addressRange}`)}`;
}

export function networkPath(args: GcpNetworkArgs): string {
  return `projects/${args.project}/global/networks/${networkName(args)}`;
}

/** A VPC with one subnet. It admits nothing until a `GcpFirewall` says so. */
export class GcpNetwork extends pulumi.ComponentResource implements GcpSubnet {
  readonly networkId: pulumi.Output<string>;
  readonly subnetId: pulumi.Output<string>;
  readonly addressRange: string;
  /** Present with `nat`. A node with no public address has no way out until this exists. */
  readonly nat?: pulumi.Resource;

  constructor(name: string, args: GcpNetworkArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:GcpNetwork", name, {}, opts);
    const { project, region, addressRange, description } = args;
    const physicalName = networkName(args);
    const path = networkPath(args);
    const sideBySide = { parent: this, deleteBeforeReplace: false };
    const describedOnce = { ...sideBySide, ignoreChanges: ["description"] };

    const network = new (compute().Network)(
      name,
      { name: physicalName, project, description, autoCreateSubnetworks: false },
      { ...describedOnce, retainOnDelete: args.keep, ...(args.takeBack && { import: path, ignoreChanges: ["*"] }) },
    );
    this.networkId = after([network], path);
    const place = { name: physicalName, project, region };
    const subnet = new (compute().Subnetwork)(
      name,
      { ...place, network: this.networkId, description, ipCidrRange: addressRange, privateIpGoogleAccess: true },
      describedOnce,
    );
    this.subnetId = after([subnet], `projects/${project}/regions/${region}/subnetworks/${physicalName}`);
    this.addressRange = addressRange;

    if (args.nat) {
      const router = new (compute().Router)(name, { ...place, description, network: this.networkId }, sideBySide);
      this.nat = new (compute().RouterNat)(
        name,
        {
          ...place,
          router: after([router], physicalName),
          natIpAllocateOption: "AUTO_ONLY",
          // A NAT for all subnets would shut out any other that people add to this network.
          sourceSubnetworkIpRangesToNat: "LIST_OF_SUBNETWORKS",
          subnetworks: [{ name: this.subnetId, sourceIpRangesToNats: ["ALL_IP_RANGES"] }],
          // The fixed default, 64 ports a node, is too few for parallel downloads from one host.
          enableDynamicPortAllocation: true,
          enableEndpointIndependentMapping: false,
        },
        sideBySide,
      );
    }
    this.registerOutputs({ networkId: this.networkId, subnetId: this.subnetId });
  }
}
