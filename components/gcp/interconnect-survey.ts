// What would stop a fabric, a placement policy or a further interface halfway through `up`.
import * as pulumi from "@pulumi/pulumi";
import { CloudError } from "../cloud/errors";
import { lastSegment, resourcePath } from "../cloud/ids";
import { carriesClusterTags, isRayWorker, stackIdIn } from "../cloud/ownership";
import type { BuildContext } from "../pulumi/builder";
import { refuseIfAny } from "../pulumi/preflight";
import type { GcpClusterSpec } from "../spec";
import { formatPath } from "../spec/findings";
import { type Interconnect, interconnectOf } from "../spec/gcp/interconnect";
import { canHaveNodes, type NodeGroup, nodeGroups } from "../spec/node-groups";
import { clusterTags } from "../spec/tags";
import type { GcpSession } from "./api";
import { ownNetworkArgs } from "./network";
import { gcpSession } from "./sign-in";

const WORKERS_SHOWN = 5;

interface Scope {
  session: GcpSession;
  project: string;
  interconnect: Interconnect;
}

/** Where the cloud does not answer a look-up, it still refuses the write. */
const unlessUnanswered = (error: unknown): Promise<never[]> =>
  error instanceof CloudError ? Promise.resolve([]) : Promise.reject(error);

function partsOf({ gcp: { extraInterfaces = [], resourcePolicy } }: NodeGroup["node"]): string[] {
  return [...extraInterfaces.map(({ subnet }) => subnet), ...(resourcePolicy ? [resourcePolicy] : [])];
}

/** The subnets and policies that the spec names, and that do not exist. */
async function missingParts(asked: GcpClusterSpec, { session, interconnect }: Scope): Promise<string[]> {
  const connected = nodeGroups(interconnect.spec);
  const named = nodeGroups(asked).flatMap(({ path, node }, index) => {
    const { extraInterfaces = [], resourcePolicy } = connected[index]?.node.gcp ?? {};
    const parts = [
      ...(node.gcp.extraInterfaces
        ? extraInterfaces.map(({ subnet }, nic) => ({ key: ["extraInterfaces", nic, "subnet"], id: subnet }))
        : []),
      ...(node.gcp.resourcePolicy && resourcePolicy ? [{ key: ["resourcePolicy"], id: resourcePolicy }] : []),
    ];
    return canHaveNodes(node) ? parts.map(({ key, id }) => ({ at: formatPath([...path, "gcp", ...key]), id })) : [];
  });
  const found = await Promise.all(named.map(({ id }) => session.client.find("compute", id).catch(unlessUnanswered)));
  return named.flatMap(({ at, id }, index) =>
    found[index] ? [] : `${at}: ${id} does not exist; make it first, or remove this`,
  );
}

/** A project may have as few as five networks, and A3 Mega takes eight beside the cluster's own. */
async function lackingQuota({ session: { client }, project, interconnect }: Scope): Promise<string[]> {
  const { networks, spec } = interconnect;
  if (networks.length === 0) return [];
  const [{ quotas = [] }, existing] = await Promise.all([
    client.get<{ quotas?: { metric: string; limit: number; usage: number }[] }>("compute", `projects/${project}`),
    client.list<{ name: string }>("compute", `projects/${project}/global/networks`),
  ]);
  const exists = (isIt: (name: string) => boolean): boolean => existing.some(({ name }) => isIt(name));
  const toMake = networks.filter((network) => !exists((name) => name === network.name));
  if (toMake.length === 0) return [];
  const ownPrefix = ownNetworkArgs(spec, project).name;
  const own = Number(spec.network.subnet === undefined && !exists((name) => name.startsWith(ownPrefix)));
  const needs: Record<string, number> = {
    NETWORKS: own + toMake.length,
    SUBNETWORKS: own + toMake.flatMap(({ subnets }) => subnets).length,
  };
  return quotas.flatMap(({ metric, limit, usage }) => {
    const need = needs[metric];
    if (need === undefined || limit < 0 || usage + need <= limit) return [];
    return `pools: with its fabric the cluster needs ${need} more of the project's quota ${metric}, and ${limit - usage} of ${limit} are free; ask Google for ${usage + need}`;
  });
}

/** Pulumi cannot delete a subnet or a policy that one of Ray's workers still uses, and only `destroy` deletes those. */
async function heldParts({ session: { client, listings }, project, interconnect: { spec } }: Scope): Promise<string[]> {
  const wanted = new Set(nodeGroups(spec).flatMap(({ node }) => partsOf(node)));
  const workers = (await listings.instances(project, spec.region, clusterTags(spec)))
    .filter(({ labels = {} }) => carriesClusterTags(spec, labels) && isRayWorker(labels))
    .map(({ name, networkInterfaces = [], resourcePolicies = [] }) => {
      const subnets = networkInterfaces.slice(1).flatMap(({ subnetwork }) => subnetwork ?? []);
      return { name, dropped: [...subnets, ...resourcePolicies].map(resourcePath).filter((id) => !wanted.has(id)) };
    });
  for (const id of new Set(workers.flatMap(({ dropped }) => dropped))) {
    const part = await client.find<{ description?: string }>("compute", id);
    if (spec.stackId === undefined || stackIdIn(part?.description) !== spec.stackId) continue;
    const names = workers.filter(({ dropped }) => dropped.includes(id)).map(({ name }) => name);
    const shown = [...names.slice(0, WORKERS_SHOWN), ...(names.length > WORKERS_SHOWN ? ["others"] : [])].join(", ");
    const remedy =
      "lower their pool's max to its count, run `pulumi up`, `muster remove` any that stay, and then make this edit";
    return [`pools: this edit deletes ${lastSegment(id)}, which Ray's workers still use (${shown}); ${remedy}`];
  }
  return [];
}

export async function surveyInterconnect(
  { spec: asked, project, existing }: { spec: GcpClusterSpec; project: string; existing?: { addressRange: string } },
  { parent, hasPrerequisites }: BuildContext,
): Promise<void> {
  const interconnect = interconnectOf(asked, project, (existing ?? asked.network).addressRange);
  const scope = { session: await gcpSession(parent), project, interconnect };
  const [missing = [], lacking = [], held = []] = await Promise.all(
    [missingParts(asked, scope), lackingQuota(scope), heldParts(scope)].map((found) => found.catch(unlessUnanswered)),
  );
  // The program may be about to make what is missing.
  const doubtful = [...(hasPrerequisites ? missing : []), ...(asked.preflight === "enforce" ? [] : lacking)];
  for (const warning of doubtful) await pulumi.log.warn(warning, parent);
  refuseIfAny([...missing, ...lacking, ...held].filter((line) => !doubtful.includes(line)));
}
