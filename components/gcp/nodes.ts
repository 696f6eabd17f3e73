// Declares a cluster's head and its pools.
import * as pulumi from "@pulumi/pulumi";
import { peopleLines } from "../boot/logins";
import type { BuildContext, CloudCluster, HeadMachine, NodeBoot, PoolMachines, RaySetup } from "../pulumi/builder";
import type { InputTags } from "../pulumi/spec-inputs";
import type { GcpClusterSpec, HeadSpec, NodeSpec, PoolSpec } from "../spec";
import { gcpGroupName, gcpHeadName, gcpMainZone, gcpZones } from "../spec/gcp/names";
import { sortedEntries } from "../spec/node-groups";
import {
  DEFAULTS_TAG,
  editionTags,
  kubernetesAutoscalerTags,
  rayFixedWorkerTags,
  rayHeadTags,
  stackTags,
  UNMARKED_WORKERS_TAG,
} from "../spec/tags";
import type { NodeAccounts } from "./accounts";
import { GcpInstance, type GcpInstanceArgs } from "./instance";
import { GcpInstanceGroup } from "./instance-group";
import type { GcpNodeArgs } from "./machine";
import type { GcpSubnet } from "./network";
import { boundLabels, boundMachine, groupTag, machineOf, nodeTag, ownerLabels } from "./node-settings";
import { isGroup, singleMachines } from "./placement";
import { GcpTpu } from "./tpu";

export interface NodeContext extends Pick<BuildContext, "name" | "inputs"> {
  spec: GcpClusterSpec;
  project: string;
  subnet: GcpSubnet;
  accounts: NodeAccounts;
  boot: NodeBoot;
  stoppedPools?: string[];
  /** The firewall rules, the NAT and the grants that a node of this kind uses. */
  accessOf(node: NodeSpec): pulumi.Resource[];
  options: pulumi.ComponentResourceOptions;
}

interface Declared<Machines> {
  machines: Machines;
  resources: pulumi.Resource[];
}

/**
 * A node of Ray's does nothing until the head is set up, and the set-up waits for all access. So the machine itself
 * waits only where it may run something of the user's at first boot, which would not be tried again.
 */
function neededAtFirstBoot({ spec, accessOf }: NodeContext, node: NodeSpec): pulumi.Resource[] {
  const runsUsersCode = !spec.ray || Boolean(node.initCommand) || Object.keys(node.gcp.metadata ?? {}).length > 0;
  return runsUsersCode ? accessOf(node) : [];
}

const userLabels = ({ spec, inputs }: NodeContext, node: NodeSpec): InputTags =>
  boundLabels({ ...spec.tags, ...node.tags }, inputs);

function commonArgs(
  context: NodeContext,
  node: NodeSpec,
  pool?: string,
): Omit<GcpNodeArgs, "name"> & Pick<GcpInstanceArgs, "disksDeletedWith"> {
  const { spec, project, subnet, accounts, boot, inputs } = context;
  const machine = machineOf(node, [nodeTag(spec), groupTag(spec, pool)], spec.ray && spec.access.user);
  const bound = boundMachine(machine, node, inputs);
  return {
    project,
    machine: { ...bound, revision: boot.revised(pool, bound.revision) },
    subnetId: subnet.subnetId,
    bootsAfter: neededAtFirstBoot(context, node),
    disksDeletedWith: spec.cleanup.enabled ? context.options.parent : undefined,
    login: { user: spec.access.user, publicKey: boot.publicKey, otherKeys: spec.ray ? [] : peopleLines(spec, false) },
    serviceAccount: inputs.bind(accounts.emailOf(node)),
    labels: { ...userLabels(context, node), ...ownerLabels(spec, pool), ...editionTags(node) },
  };
}

/**
 * Pulumi deletes in rounds, from the end of the longest chain of dependencies, and each round waits for the last. A
 * single machine that waits for the groups' templates, which take seconds, is deleted in the same round as the groups.
 */
function besideGroups(
  context: NodeContext,
  node: NodeSpec,
  templates: Promise<pulumi.Resource[]>,
): Promise<pulumi.Resource[]> {
  return templates.then((all) => [...neededAtFirstBoot(context, node), ...all]);
}

function declareHead(
  context: NodeContext,
  head: HeadSpec,
  templates: Promise<pulumi.Resource[]>,
): Declared<HeadMachine> {
  const { spec, subnet, options } = context;
  const name = gcpHeadName(spec);
  const rayLabels = spec.ray && rayHeadTags(spec, head.ray.typeName);
  // Muster adds and removes this label later, so it stays off the disks: one that others have labelled takes no change.
  const { [UNMARKED_WORKERS_TAG]: unmarked, ...tags } = head.tags;
  const machineLabels = { ...rayLabels, ...(unmarked && { [UNMARKED_WORKERS_TAG]: unmarked }) };
  const args = {
    ...commonArgs(context, { ...head, tags }),
    name,
    zone: gcpMainZone(spec),
    startupScript: context.boot.forHead(),
    rewrittenLabels: spec.ray && ["ray-node-status"],
  };
  if (head.gcp.tpu) {
    const tpuArgs = {
      ...args,
      tpu: head.gcp.tpu,
      networkId: subnet.networkId,
      labels: { ...args.labels, ...machineLabels },
    };
    const tpu = new GcpTpu(`${context.name}-head`, tpuArgs, options);
    const { path, privateIp, publicIp } = tpu;
    const instanceId = pulumi.interpolate`${path}@${privateIp}`;
    return { machines: { name: path, instanceId, privateIp, publicIp }, resources: [tpu] };
  }
  const fixedLabels = [DEFAULTS_TAG, ...Object.keys({ ...ownerLabels(spec, undefined), ...rayLabels })].filter(
    (key) => key !== "ray-user-node-type",
  );
  const instance = new GcpInstance(
    `${context.name}-head`,
    { ...args, staticPrivateIp: true, machineLabels, fixedLabels, bootsAfter: besideGroups(context, head, templates) },
    options,
  );
  const { instanceId, privateIp, publicIp } = instance;
  const isOpen = head.publicIp && spec.access.sshFrom?.length;
  const tunnel = `gcloud compute start-iap-tunnel ${name} 22 --listen-on-stdin --verbosity=warning`;
  const proxyCommand =
    spec.access.iap && !isOpen ? `${tunnel} --project=${context.project} --zone=${args.zone}` : undefined;
  return { machines: { name, instanceId, privateIp, publicIp, proxyCommand }, resources: [instance] };
}

function declarePool(
  context: NodeContext,
  pool: string,
  node: PoolSpec,
  head: HeadMachine | undefined,
  templates: Promise<pulumi.Resource[]>,
): Declared<PoolMachines> {
  if (node.gcp.tpu) return { machines: {}, resources: [] };
  const { spec, options } = context;
  const rayLabels = spec.ray && rayFixedWorkerTags(spec);
  const args = {
    ...commonArgs(context, node, pool),
    startupScript: context.boot.forWorker(pool, head?.privateIp),
    // Only a TPU head gets a new address when it is replaced, and its workers must then be replaced too.
    madeFor: spec.ray && spec.head?.gcp.tpu ? head?.privateIp : undefined,
  };

  if (isGroup(node)) {
    const sizedExternally = node.sizedBy === "external";
    const group = new GcpInstanceGroup(
      `${context.name}-pool-${pool}`,
      {
        ...args,
        name: gcpGroupName(spec, pool),
        zones: gcpZones(spec, node),
        count: node.count,
        sizedExternally,
        hasStoppedNodes: context.stoppedPools?.includes(pool),
        labels: { ...ownerLabels(spec, pool), ...editionTags(node) },
        machineLabels: {
          ...userLabels(context, node),
          ...stackTags(spec),
          ...rayLabels,
          ...(sizedExternally && kubernetesAutoscalerTags(spec, node.count, node.max)),
        },
      },
      options,
    );
    return { machines: { groupId: group.groupId, instanceIds: [group.instanceId] }, resources: [group] };
  }

  const fixedLabels = [DEFAULTS_TAG, ...Object.keys(ownerLabels(spec, pool))];
  const declared = singleMachines(spec, { path: [], pool, node }).map(({ name, zone }, index) => {
    const instance = new GcpInstance(
      `${context.name}-pool-${pool}-${index}`,
      {
        ...args,
        name,
        zone,
        machineLabels: rayLabels,
        fixedLabels,
        bootsAfter: besideGroups(context, node, templates),
      },
      options,
    );
    const { machineId: id, privateIp, publicIp, podIps } = instance;
    return { instance, output: { name, id, privateIp, publicIp, podIps } };
  });
  const resources = declared.map(({ instance }) => instance);
  const instanceIds = resources.map(({ instanceId }) => instanceId);
  return { machines: { nodes: declared.map(({ output }) => output), instanceIds }, resources };
}

export function declareNodes(
  context: NodeContext,
  spec: Pick<GcpClusterSpec, "head" | "pools">,
): Pick<CloudCluster, "head" | "pools"> & Pick<RaySetup, "workers"> & { headResources: pulumi.Resource[] } {
  // A template holds the head's address, so the groups are declared after the head, and this resolves after both.
  const templates: Promise<pulumi.Resource[]> = Promise.resolve().then(() =>
    pools.flatMap(([, { resources }]) =>
      resources.flatMap((each) => (each instanceof GcpInstanceGroup ? each.template : [])),
    ),
  );
  const head = spec.head && declareHead(context, spec.head, templates);
  const pools = sortedEntries(spec.pools).map(
    ([pool, node]) => [pool, declarePool(context, pool, node, head?.machines, templates)] as const,
  );
  return {
    head: head?.machines,
    headResources: head?.resources ?? [],
    pools: Object.fromEntries(pools.map(([pool, { machines }]) => [pool, machines])),
    workers: Object.fromEntries(pools.map(([pool, { resources }]) => [pool, resources])),
  };
}
