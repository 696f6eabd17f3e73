// Boot data cannot change on a machine, so every byte here is part of existing stacks. Only what a node uses is included.
import { CLOUDS } from "../spec/clouds";
import { FIRST_EDITION } from "../spec/editions";
import { diskMountPath } from "../spec/mounts";
import { sortedEntries } from "../spec/node-groups";
import type { ClusterSpec, NodeSpec } from "../spec/types";
import { type Addition, additionsScript } from "./additions";
import { heredoc, readScript } from "./shell";

/** What a fixed worker needs in order to fetch the rest from the head. */
export interface Joining {
  pool: string;
  headAddress: string;
  /** Private. It reads the workers' part of the bundle, and opens no shell. */
  pullKey: string;
  /** Public. By it the worker knows the head. */
  feedHostKey: string;
}

function put(name: string, text: string): string {
  return heredoc(`put ${name}`, text);
}

function diskList(spec: ClusterSpec, node: NodeSpec): string[] {
  const lines = sortedEntries(node.disks).map(([name, disk], lun) => {
    const devices = CLOUDS[spec.cloud].diskDevices(name, lun);
    return [diskMountPath(name, disk), ...devices].join(" ");
  });
  // Sorted by path, a disk is mounted before those that lie inside it.
  return lines.sort();
}

function diskSteps(spec: ClusterSpec, node: NodeSpec): string[] {
  const disks = diskList(spec, node);
  if (disks.length === 0) return [];
  const ordering = [put("order-disks", readScript("boot-data/order-disks.sh")), '"$PWD/order-disks" install\n'];
  return [
    put("disk-list", disks.join("\n")),
    put("disks", readScript("boot-data/disks.sh")),
    ...(node.defaults >= 2 ? ordering : []),
  ];
}

function preparation(spec: ClusterSpec, node: NodeSpec, additions: Addition[]): string[] {
  const hasAdditions = additions.length > 0;
  const steps = [
    ...diskSteps(spec, node),
    ...(hasAdditions ? [put("additions", additionsScript(spec.access.user, additions))] : []),
    ...(hasAdditions ? [put("report-additions", readScript("boot-data/report-additions.sh"))] : []),
    ...(node.initCommand ? [put("init", node.initCommand)] : []),
  ];
  const prepare = readScript("boot-data/prepare.sh");
  return [
    ...(steps.length > 0 ? [put("user", spec.access.user), ...steps] : []),
    put("prepare", hasAdditions ? prepare : prepare.replace(/^.*(additions|muster-env).*\n/gm, "")),
    "run_on_boot prepare RemainAfterExit=yes\n",
  ];
}

function joining({ pool, headAddress, pullKey, feedHostKey }: Joining): string[] {
  return [
    put("pool", pool),
    put("pull-key", pullKey),
    put("known_hosts", `head ${feedHostKey}`),
    put("ssh_config", `${readScript("boot-data/ssh_config")}HostName ${headAddress}`),
    put("join", readScript("boot-data/join.sh")),
    "run_on_boot join Restart=always\n",
  ];
}

/** Whether the workers that Ray launches get boot data too. */
export function preparesRayWorkers({ cloud }: ClusterSpec, node: NodeSpec): boolean {
  return CLOUDS[cloud].rayWorkersTakeBootData && (Boolean(node.initCommand) || Object.keys(node.disks).length > 0);
}

/** The script that root runs when a node boots. It carries additions only where there is no Ray, and so no bundle. */
export function bootData(spec: ClusterSpec, node: NodeSpec, join?: Joining, additions: Addition[] = []): string {
  // This line makes a new edition replace the nodes, even where nothing else differs.
  const edition = node.defaults > FIRST_EDITION ? [`# Defaults: ${node.defaults}\n`] : [];
  return [
    readScript("boot-data/install.sh"),
    ...edition,
    ...preparation(spec, node, additions),
    ...(join ? joining(join) : []),
  ].join("");
}
