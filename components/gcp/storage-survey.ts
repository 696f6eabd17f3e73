// What GCP holds of a cluster's shares and buckets, and of the network that its shares are tied to.
import * as pulumi from "@pulumi/pulumi";
import { hasStatus } from "../cloud/errors";
import { lastSegment, sameId } from "../cloud/ids";
import { carriesClusterTags, carriesStackId, isMarkedToKeep, stackIdIn } from "../cloud/ownership";
import type { LiveStorage } from "../cloud/storage";
import type { BuildContext } from "../pulumi/builder";
import { peek } from "../pulumi/peek";
import { AccessReview } from "../pulumi/read-access";
import { refuseStorage, type SurveyedStorage, surveyStorage, warnOfMissingRole } from "../pulumi/storage";
import type { GcpClusterSpec } from "../spec";
import { gcpMainZone, type GcpRole } from "../spec/gcp/names";
import { canHaveNodes, nodeGroups } from "../spec/node-groups";
import { isOwnShare, storageOf, type StorageSpec } from "../spec/storage";
import { bucketName, filestoreName } from "../spec/gcp/storage";
import { chooseAccounts } from "./accounts";
import type { GcpSession } from "./api";
import { isServiceDisabled } from "./api/disabled-services";
import { bucketId, networkOf } from "./api/storage";
import type { ExistingSubnet } from "./existing-subnet";
import { type GcpNetworkArgs, networkPath, ownNetworkArgs } from "./network";
import { GcpReadAccess } from "./read-access";

export interface GcpStorage extends SurveyedStorage {
  /** Of somebody's bucket: the accounts whose roles on it are the stack's to grant. Default: both. */
  holders?: GcpRole[];
}

export interface GcpStorageSurvey {
  storage: GcpStorage[];
  keptNetwork: Pick<GcpNetworkArgs, "keep" | "takeBack">;
}

interface Network {
  description?: string;
  peerings?: { name?: string }[];
}

/** The second role reads the bucket itself, as Arrow does before Ray Train writes to a `gs://` path. */
export function bucketRoles({ readOnly }: StorageSpec): [main: string, ...string[]] {
  return readOnly ? ["roles/storage.objectViewer"] : ["roles/storage.objectUser", "roles/storage.legacyBucketReader"];
}

/** The nodes' accounts that Muster does not make. */
export function broughtAccounts(spec: GcpClusterSpec, project: string): string[] {
  const { own, emailOf } = chooseAccounts(spec, project);
  const emails = new Set(nodeGroups(spec).flatMap(({ node }) => emailOf(node) ?? []));
  return [...emails].filter((email) => !own.some((account) => account.email === email));
}

function checkBucket(spec: GcpClusterSpec, project: string, bucket: SurveyedStorage, context: BuildContext): void {
  const { emailOf } = chooseAccounts(spec, project);
  const nobody = nodeGroups(spec).find(({ node }) => canHaveNodes(node) && emailOf(node) === undefined);
  if (nobody) {
    const remedy = "name one in its gcp.serviceAccount, or in identity.existing";
    refuseStorage(bucket, undefined, `the pool ${nobody.pool} runs as no account, and so cannot sign in; ${remedy}`);
  }
  if (bucket.existing === undefined && !spec.identity.grants)
    warnOfMissingRole(bucket, bucketRoles(bucket).join(" and "), context);
}

/** Peering does not reach through another network, and Filestore cannot change an instance's. */
function checkNetwork(share: SurveyedStorage, networkId: string | undefined): void {
  const tiedTo = share.live && networkOf(share.live);
  // A Shared VPC may be named by its project's number.
  if (!tiedTo || !networkId || lastSegment(tiedTo) === lastSegment(networkId)) return;
  const remedy = isOwnShare(share)
    ? "Undo the edit of network, or give the share another name and copy the data."
    : "Set network.subnet to a subnet there or, if you have a route to it, give the share as <address>:/<name>.";
  refuseStorage(
    share,
    undefined,
    `${share.id} can be reached only from ${tiedTo}, which is not the cluster's. ${remedy}`,
  );
}

export function readOwnNetwork(
  spec: GcpClusterSpec,
  project: string,
  session: GcpSession,
): Promise<Network | undefined> {
  return session.client.get<Network>("compute", networkPath(ownNetworkArgs(spec, project))).catch((error: unknown) => {
    if (hasStatus(error, 403, 404) || isServiceDisabled(error)) return undefined;
    throw error;
  });
}

/** A network that has a share to keep stays with it, and the next cluster takes both back. */
async function surveyOwnNetwork(
  spec: GcpClusterSpec,
  id: string,
  live: Network | undefined,
  shares: () => Promise<LiveStorage[]>,
): Promise<GcpStorageSurvey["keptNetwork"]> {
  const wantsKept = storageOf(spec).some((entry) => isOwnShare(entry) && entry.keep);
  const isPeered = live?.peerings?.some(({ name }) => name?.startsWith("filestore-peer-"));
  const ours = (isPeered ? await shares() : []).filter(
    (share) => sameId(networkOf(share), id) && carriesClusterTags(spec, share.tags),
  );
  const isLetGo = (share: LiveStorage): boolean =>
    storageOf(spec).some(
      (entry) => isOwnShare(entry) && !entry.keep && filestoreName(spec, entry.name) === lastSegment(share.id),
    ) ||
    (carriesStackId(share.tags, spec) && !isMarkedToKeep(share.tags));
  return {
    keep: wantsKept || !ours.every(isLetGo),
    takeBack: ours.length > 0 || (wantsKept && stackIdIn(live?.description) !== undefined),
  };
}

export async function surveyGcpStorage(
  spec: GcpClusterSpec,
  project: string,
  existing: ExistingSubnet | undefined,
  session: GcpSession,
  context: BuildContext,
): Promise<GcpStorageSurvey> {
  const api = session.storage();
  // A share stays in its zone when the nodes move to another.
  const shares = storageOf(spec).some(isOwnShare) ? await api.shares(project) : [];
  const idOf = ({ name, kind, existing: named }: StorageSpec): string => {
    if (kind === "bucket") return bucketId(named?.replace(/^gs:\/\/|\/$/g, "") ?? bucketName(spec, project, name));
    const own = filestoreName(spec, name);
    const home = `projects/${project}/locations/${gcpMainZone(spec)}/instances/${own}`;
    return named ?? shares.find(({ id }) => lastSegment(id) === own)?.id ?? home;
  };
  const sourceOf = (id: string): string | undefined =>
    id === bucketId(lastSegment(id)) ? `gs://${lastSegment(id)}` : undefined;
  const storage: GcpStorage[] = await surveyStorage(spec, { api, idOf, sourceOf }, context);

  const ownNetwork = networkPath(ownNetworkArgs(spec, project));
  const networkId = existing ? (await peek(existing.networkId)).value : ownNetwork;
  for (const entry of storage) {
    if (entry.kind === "bucket") checkBucket(spec, project, entry, context);
    else checkNetwork(entry, networkId);
    if (isOwnShare(entry) && !entry.live && existing && existing.hostProject !== project) {
      const need = `the Shared VPC of ${existing.hostProject} needs private services access`;
      await pulumi.log.warn(`storage.${entry.name}: to take a Filestore share, ${need}.`, context.parent);
    }
  }
  const review = new AccessReview();
  const access = new GcpReadAccess(spec, project, session.client, context.inputs, review);
  for (const bucket of storage) {
    const { name: key, kind, id, existing: named, source } = bucket;
    if (kind !== "bucket" || !named || !id || !source) continue;
    bucket.holders = await access.holdersOnBucket(["storage", key, "existing"], named, id, bucketRoles(bucket)[0]);
  }
  await review.conclude(spec, context);
  if (existing) return { storage, keptNetwork: {} };
  const live = await readOwnNetwork(spec, project, session);
  return { storage, keptNetwork: await surveyOwnNetwork(spec, ownNetwork, live, () => api.shares(project)) };
}
