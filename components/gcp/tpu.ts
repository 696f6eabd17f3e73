import * as pulumi from "@pulumi/pulumi";
import { labelPaths } from "./instance";
import { type GcpMachine, type GcpNodeArgs, metadataOf, scopesOf } from "./machine";
import { tpu } from "./sdk";

export interface GcpTpuSettings {
  runtimeVersion: string;
  /** A chip layout, such as `2x2x1`. With it, the machine's `size` is the generation, such as `V4`. */
  topology?: string;
  /** Use reserved capacity. Default: false. */
  reserved?: boolean;
}

/** Of `machine`, a TPU VM takes its size, spot settings, shielding, public address, network tags, metadata and scopes. */
export interface GcpTpuArgs extends Omit<GcpNodeArgs, "madeFor"> {
  zone: string;
  tpu: GcpTpuSettings;
  networkId: pulumi.Input<string>;
  /** Keys of labels that others may rewrite once the machine exists. */
  rewrittenLabels?: string[];
}

export interface TpuHardware {
  runtimeVersion: string;
  acceleratorType?: string;
  acceleratorConfig?: { type: string; topology: string };
  schedulingConfig?: { preemptible?: boolean; spot?: boolean; reserved?: boolean };
  shieldedInstanceConfig?: { enableSecureBoot: boolean };
}

/** The provider and the TPU API spell these alike. */
export function tpuHardware(machine: GcpMachine, { runtimeVersion, topology, reserved }: GcpTpuSettings): TpuHardware {
  const { size, spot, preemptible, shielded } = machine;
  const capacity = spot ? { [preemptible ? "preemptible" : "spot"]: true } : reserved && { reserved };
  return {
    runtimeVersion,
    ...(topology === undefined ? { acceleratorType: size } : { acceleratorConfig: { type: size, topology } }),
    ...(capacity && { schedulingConfig: capacity }),
    ...(shielded?.enableSecureBoot && { shieldedInstanceConfig: { enableSecureBoot: true } }),
  };
}

/** A TPU VM. Its addresses are those of its first host, and GCP cannot reserve them. */
export class GcpTpu extends pulumi.ComponentResource {
  /** The node's path, which Ray takes as its instance id. */
  readonly path: string;
  readonly privateIp: pulumi.Output<string>;
  readonly publicIp?: pulumi.Output<string>;

  constructor(name: string, args: GcpTpuArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:GcpTpu", name, {}, opts);
    const { project, zone, machine, serviceAccount: email } = args;
    const node = new (tpu().V2Vm)(
      name,
      {
        ...tpuHardware(machine, args.tpu),
        name: args.name,
        project,
        zone,
        labels: args.labels,
        metadata: metadataOf(args),
        tags: machine.networkTags,
        networkConfig: {
          network: args.networkId,
          subnetwork: args.subnetId,
          enableExternalIps: machine.publicIp ?? false,
        },
        serviceAccount: email === undefined ? undefined : { email, scopes: scopesOf(machine) },
      },
      {
        ...pulumi.mergeOptions({ parent: this, dependsOn: opts?.dependsOn }, { dependsOn: args.bootsAfter }),
        deleteBeforeReplace: true,
        ignoreChanges: labelPaths(args.rewrittenLabels),
      },
    );
    const firstHost = node.networkEndpoints.apply(([first]) => first);
    this.path = `projects/${project}/locations/${zone}/nodes/${args.name}`;
    this.privateIp = firstHost.apply((host) => host?.ipAddress ?? "");
    if (machine.publicIp) this.publicIp = firstHost.apply((host) => host?.accessConfigs[0]?.externalIp ?? "");
    this.registerOutputs({ privateIp: this.privateIp, publicIp: this.publicIp });
  }
}
