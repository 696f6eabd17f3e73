// Filestore shares and Cloud Storage buckets.
import type * as pulumi from "@pulumi/pulumi";
import { lastSegment } from "../cloud/ids";
import { stackDescription } from "../cloud/ownership";
import type { BuildContext } from "../pulumi/builder";
import { declareStorage, type DeclaredStorage, type MountedStorage } from "../pulumi/storage";
import type { GcpClusterSpec } from "../spec";
import { canonicalRange } from "../spec/addresses";
import { resourceName, shortHash } from "../spec/names";
import type { StorageSpec } from "../spec/storage";
import type { NodeGrant } from "./accounts";
import { GcpGrants } from "./grants";
import type { GcpSubnet } from "./network";
import { boundLabels, nodeTag } from "./node-settings";
import { compute } from "./sdk";
import { gcpSignIn } from "./sign-in";
import { broughtAccounts, bucketRoles } from "./storage-survey";
import type { GcpSurvey } from "./survey";

/** Where the port mapper listens, and where the kernel puts the daemons of NFS 3's locks. */
const LOCK_PORTS = ["111", "32768-65535"];

function shareBody({ sizeGiB, readOnly }: StorageSpec, subnet: GcpSubnet, isSharedVpc: boolean): pulumi.Inputs {
  const exported = {
    // The range of a subnet that is yet to be made is unknown.
    ipRanges: [subnet.subnetId.apply(() => subnet.addressRange)],
    accessMode: readOnly ? "READ_ONLY" : "READ_WRITE",
    squashMode: "NO_ROOT_SQUASH",
  };
  const network = isSharedVpc
    ? { network: subnet.networkId, connectMode: "PRIVATE_SERVICE_ACCESS" }
    : { network: subnet.networkId.apply(lastSegment), connectMode: "DIRECT_PEERING" };
  return {
    tier: "BASIC_HDD",
    fileShares: [{ name: "data", capacityGb: String(sizeGiB), nfsExportOptions: [exported] }],
    networks: [{ ...network, modes: ["MODE_IPV4"] }],
  };
}

function bucketBody(spec: GcpClusterSpec): pulumi.Inputs {
  const iamConfiguration = { uniformBucketLevelAccess: { enabled: true }, publicAccessPrevention: "enforced" };
  return { location: spec.region, iamConfiguration };
}

/** The server calls a node back when a lock that it waits for is free, from the /29 that holds the share's address. */
function admitLockCalls(
  context: BuildContext,
  { spec }: GcpSurvey,
  share: MountedStorage,
  subnet: GcpSubnet,
  project: string,
): pulumi.Resource {
  const rule = {
    ...{ name: resourceName(spec, `${share.name}-locks`), project, description: stackDescription(spec) },
    ...{ network: subnet.networkId, direction: "INGRESS", targetTags: [nodeTag(spec)] },
    sourceRanges: [share.source.apply((source) => canonicalRange(`${source.split(":")[0]}/29`))],
    allows: [{ protocol: "tcp", ports: LOCK_PORTS }],
  };
  const { name, parent, dependsOn } = context;
  const options = { parent, dependsOn, replaceOnChanges: ["network"], deleteBeforeReplace: true };
  return new (compute().Firewall)(`${name}-storage-${share.name}-locks`, rule, options);
}

function grantsOn(bucket: MountedStorage, holders: NodeGrant["holders"]): NodeGrant[] {
  const { kind, id = "", resource } = bucket;
  if (kind !== "bucket") return [];
  return bucketRoles(bucket).map((role) => ({ role, kind, resource: id, holders, dependsOn: resource && [resource] }));
}

export function declareGcpStorage(
  context: BuildContext,
  survey: GcpSurvey,
  subnet: GcpSubnet,
): DeclaredStorage<NodeGrant> {
  const { name, parent, inputs, dependsOn } = context;
  const { spec, project, storage = [] } = survey;
  const hostProject = survey.existing?.hostProject ?? project;
  const mounts = declareStorage(context, spec, storage, (entry) => ({
    signIn: gcpSignIn(parent),
    project,
    tags: boundLabels(spec.tags, inputs),
    body: entry.kind === "files" ? shareBody(entry, subnet, hostProject !== project) : bucketBody(spec),
  }));
  const own = mounts.filter(({ resource }) => resource);
  const resources = own.flatMap(({ resource }) => resource ?? []);
  const access: pulumi.Resource[] = [];
  if (spec.gcp.firewall ?? hostProject === project) {
    const shares = own.filter(({ kind }) => kind === "files");
    access.push(...shares.map((share) => admitLockCalls(context, survey, share, subnet, hostProject)));
  }
  const grants = mounts.flatMap((mount, at) => grantsOn(mount, storage[at]?.holders));
  // Nobody else could have granted a role on a bucket that is only now made.
  const resourceRoles = spec.identity.grants ? grants.filter((grant) => grant.dependsOn) : [];
  for (const email of resourceRoles.length > 0 ? broughtAccounts(spec, project) : []) {
    const member = inputs.derive(email, `serviceAccount:${email}`);
    access.push(new GcpGrants(`${name}-storage-${shortHash(email)}`, { member, resourceRoles }, { parent, dependsOn }));
  }
  return { mounts, grants, resources, access };
}
