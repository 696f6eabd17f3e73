// The part of `storage` that is the same on both clouds.
import * as pulumi from "@pulumi/pulumi";
import { STATE_FORMAT, UNKNOWN } from "../cloud/cleanup-state";
import { hasStatus, messageOf } from "../cloud/errors";
import { carriesClusterTags, carriesStackId, isMarkedToKeep } from "../cloud/ownership";
import { type LiveStorage, STORAGE_TYPE, type StorageApi } from "../cloud/storage";
import type { ClusterSpec } from "../spec";
import { NFS_SOURCE, storageOf, type StorageSpec } from "../spec/storage";
import { clusterTags, KEEP_TAG } from "../spec/tags";
import type { BuildContext } from "./builder";
import { idFrom, type IdRules } from "./intent";
import { after } from "./ordering";
import { unknownText } from "./peek";
import { type SignIn, withSecretSignIn } from "./sign-in";
import type { InputTags } from "./spec-inputs";
import { stubFor } from "./stub";

export interface SurveyedStorage extends StorageSpec {
  /** Absent for an NFS server that is only known by its address. */
  id?: string;
  live?: LiveStorage;
  /** Absent where only the update can learn it. */
  source?: string;
}

/** What the nodes and the stack outputs need of a share or a bucket. */
export interface MountedStorage extends StorageSpec {
  id?: pulumi.Input<string>;
  source: pulumi.Output<string>;
  /** Only where Muster makes it. */
  resource?: pulumi.Resource;
}

export interface DeclaredStorage<Grant> {
  mounts: MountedStorage[];
  /** The roles that the cluster's own identities need. */
  grants: Grant[];
  /** The shares and buckets. Cleanup depends on them, so that they outlast Ray's workers. */
  resources: pulumi.Resource[];
  /** The firewall rules, and the grants to identities that the user brought. */
  access: pulumi.Resource[];
}

export interface StorageLookUps {
  api: StorageApi;
  /** The id of one that Muster makes, or of an existing one from the spec's text. */
  idOf(entry: StorageSpec): string;
  /** Where the id alone tells it. */
  sourceOf(id: string): string | undefined;
}

export function refuseStorage({ name }: StorageSpec, key: string | undefined, message: string): never {
  throw new pulumi.RunError(`${["storage", name, key].filter(Boolean).join(".")}: ${message}`);
}

async function surveyOwn(
  spec: ClusterSpec,
  entry: StorageSpec,
  { api, idOf }: StorageLookUps,
): Promise<SurveyedStorage> {
  const id = idOf(entry);
  const live = await api.read(id).catch((error: unknown) => refuseStorage(entry, undefined, messageOf(error)));
  if (!live) return { ...entry, id };
  if (!carriesClusterTags(spec, live.tags)) {
    refuseStorage(entry, undefined, `${id} exists and is not this cluster's; give yours another name`);
  }
  if (live.region !== spec.region) {
    const remedy = "Keep the cluster there, or give the storage another name and copy the data.";
    refuseStorage(entry, undefined, `${id} is in ${live.region}, and cannot move to ${spec.region}. ${remedy}`);
  }
  const asked = spec.storage?.[entry.name]?.sizeGiB;
  if (asked !== undefined && asked < (live.sizeGiB ?? 0)) {
    refuseStorage(
      entry,
      "sizeGiB",
      `got ${asked}; the share has ${live.sizeGiB} GiB and cannot shrink, so use that or more`,
    );
  }
  const sizeGiB = entry.sizeGiB && Math.max(entry.sizeGiB, live.sizeGiB ?? 0);
  return { ...entry, id, live, source: live.source, sizeGiB };
}

async function surveyExisting(
  spec: ClusterSpec,
  entry: StorageSpec,
  named: string,
  { api, idOf, sourceOf }: StorageLookUps,
  { inputs }: BuildContext,
): Promise<SurveyedStorage> {
  if (named === UNKNOWN) return { ...entry, id: named };
  if (NFS_SOURCE.test(named)) return { ...entry, source: named };
  const id = idOf(entry);
  let live: LiveStorage | undefined;
  try {
    live = await api.read(id);
  } catch (error) {
    // The nodes may be let in where the deployer is not.
    if (hasStatus(error, 403) && sourceOf(id)) return { ...entry, id, source: sourceOf(id) };
    refuseStorage(
      entry,
      "existing",
      `cannot read it; for a share, you can give its <host>:/<path>. ${messageOf(error)}`,
    );
  }
  if (live && carriesStackId(live.tags, spec) && !isMarkedToKeep(live.tags)) {
    const remedy = "set keep to true and run `pulumi up` first";
    refuseStorage(
      entry,
      "existing",
      `this stack made ${id}, and would delete it once it is called existing; ${remedy}`,
    );
  }
  if (live?.source || inputs.mayNotExistYet(named)) return { ...entry, id, live, source: live?.source };
  return refuseStorage(entry, "existing", `${named} does not exist; correct it, or remove the key to have one made`);
}

export function surveyStorage(
  spec: ClusterSpec,
  cloud: StorageLookUps,
  context: BuildContext,
): Promise<SurveyedStorage[]> {
  const survey = (entry: StorageSpec): Promise<SurveyedStorage> =>
    entry.existing === undefined
      ? surveyOwn(spec, entry, cloud)
      : surveyExisting(spec, entry, entry.existing, cloud, context);
  return Promise.all(storageOf(spec).map(survey));
}

export function warnOfMissingRole({ name, id }: SurveyedStorage, role: string, { parent }: BuildContext): void {
  const cause = "Muster does not grant that, since identity.grants is off";
  void pulumi.log.warn(`storage.${name}: the nodes need ${role} on ${id}. ${cause}.`, parent);
}

/** The cloud's part of a `StorageState`. */
export interface StorageArgs {
  signIn: SignIn;
  tags: InputTags;
  body: pulumi.Inputs;
  ownsGroup?: boolean;
  project?: string;
}

export const STORAGE_IDS: IdRules = { [STORAGE_TYPE]: ({ resourceId }) => idFrom`${resourceId}` };

const STUB = stubFor("storage", ["check", "diff", "create", "update", "delete"]);

/**
 * A share or a bucket. A new cluster must take a kept one back and change it in the same run, if only to let its subnet
 * in, and Pulumi's `import` changes nothing. Nor can any difference in a setting replace this, with its data.
 */
class Storage extends pulumi.dynamic.Resource {
  declare readonly source: pulumi.Output<string>;

  constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    super(STUB, name, { ...inputs, source: undefined }, withSecretSignIn(opts), "muster", "Storage");
  }
}

/** `argsOf` is asked about those that Muster makes. */
export function declareStorage(
  { name, parent, inputs, dependsOn }: BuildContext,
  spec: ClusterSpec,
  surveyed: SurveyedStorage[],
  argsOf: (entry: SurveyedStorage) => StorageArgs,
): MountedStorage[] {
  return surveyed.map((found) => {
    const { id, live, source, ...entry } = found;
    const { existing, kind, keep, sizeGiB } = entry;
    if (existing !== undefined) {
      const known = pulumi.output(inputs.derive(existing, source ?? unknownText()));
      return { ...entry, id: id && inputs.derive(existing, id), source: known };
    }
    const { signIn, tags, ...settings } = argsOf(found);
    const state = {
      ...{ format: STATE_FORMAT, cloud: spec.cloud, region: spec.region, signIn: signIn.stored },
      ...{ key: `storage.${entry.name}`, resourceId: id, kind, keep, sizeGiB, ...settings },
      tags: { ...tags, ...clusterTags(spec), ...(keep && { [KEEP_TAG]: "true" }) },
    };
    const resource = new Storage(`${name}-storage-${entry.name}`, state, { parent, dependsOn });
    // Its own output is unknown in any preview that updates it, which would read as a restart of Ray.
    return { ...entry, id, resource, source: source === undefined ? resource.source : after([resource], source) };
  });
}
