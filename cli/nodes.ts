import type { Command } from "commander";
import type { ClusterNode } from "../components/operations";
import { type OperationFlags, withOperationFlags } from "./operations/flags";
import { asJson } from "./output";
import { formatTable } from "./table";

const POD_ADDRESSES_SHOWN = 2;

function formatNodes(nodes: ClusterNode[]): string {
  const pods = ({ podIps }: ClusterNode): string =>
    podIps.length > POD_ADDRESSES_SHOWN ? `${podIps[0]},+${podIps.length - 1}` : podIps.join(",");
  return formatTable(
    ["NAME", "POOL", "OWNER", "STATE", "SIZE", "ZONE", "PRIVATE", "PUBLIC", "PODS"],
    nodes.map((node) => {
      const { name, pool, owner, state, size, zone, privateIp, publicIp } = node;
      return [name, pool ?? "(head)", owner, state, size, zone, privateIp, publicIp, pods(node)];
    }),
  );
}

export function addNodesCommand(program: Command): void {
  withOperationFlags(program.command("nodes"))
    .description("List the cluster's nodes, or find the named ones and their pools.")
    .argument("[name_or_id...]", "a node's name, host name or id, or a Kubernetes azure:// or gce:// provider id")
    .addHelpText(
      "after",
      "\nExamples:\n  muster nodes\n  muster nodes gce://lab/us-west1-b/muster-demo-1a2b-cpu-x7kq --json",
    )
    .action(async (references: string[], flags: OperationFlags) => {
      const { openCluster } = await import("./operations/open.js");
      const nodes = await (await openCluster(flags)).nodes(references.length > 0 ? references : undefined);
      console.log(flags.json ? asJson(nodes) : formatNodes(nodes));
    });
}
