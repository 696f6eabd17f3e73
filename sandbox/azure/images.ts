// The images on offer. One that cloud.json does not describe exists, and is what its name suggests.
import type { Store } from "../cloud/store";
import { lookUp, overrides } from "./catalog";
import { groupOf, nameOf, normalLocation, parentOf, parsePath, same } from "./ids";
import { find, type Plan, type Resource, under } from "./model";

export interface ImageReference {
  id?: string;
  communityGalleryImageId?: string;
  sharedGalleryImageId?: string;
  publisher?: string;
  offer?: string;
  sku?: string;
  version?: string;
}

interface OsDisk {
  sizeInGb?: number;
  sizeInGB?: number;
  diskSizeGB?: number;
  osState?: string;
}

/** The properties of any kind of image, definition or version. */
export interface ImageProperties {
  architecture?: string;
  hyperVGeneration?: string;
  features?: { name: string; value: string }[];
  plan?: Plan;
  purchasePlan?: Plan;
  osState?: string;
  osDiskImage?: OsDisk & { operatingSystem?: string };
  storageProfile?: { osDisk?: OsDisk; osDiskImage?: OsDisk };
  imageDeprecationStatus?: { imageState?: string };
  publishingProfile?: { targetRegions?: { name: string }[] };
}

export type Image = Resource<ImageProperties>;

export const MARKETPLACE_VERSION = "1.0.0";
const ON_ANY_CONTROLLER = { name: "DiskControllerTypes", value: "SCSI, NVMe" };
/** Before 24.04, Ubuntu's SKUs were of generation 1 unless they said otherwise. */
const GENERATION_1 = /gen1$|^canonical:[^:]+:\d\d[._]\d\d-lts$|^microsoft-dsvm:ubuntu-\d+:\d+$/i;

const isListedMissing = (store: Store, ...names: string[]): boolean =>
  overrides(store).missingImages?.some((missing) => names.some((name) => same(missing, name))) ?? false;

const madeUp = (id: string, properties: ImageProperties): Image => ({
  ...{ id, name: nameOf(id), type: parsePath(id).type },
  properties: { ...properties, provisioningState: "Succeeded" },
});

/** `urn` is `publisher:offer:sku`. */
export function marketplaceImage(store: Store, urn: string, version: string): ImageProperties | undefined {
  if (isListedMissing(store, urn, `${urn}:${version}`)) return undefined;
  const [publisher, product, name] = urn.split(":");
  const security = /cvm$/i.test(urn) ? "ConfidentialVmSupported" : "TrustedLaunchSupported";
  const generation = GENERATION_1.test(urn)
    ? { hyperVGeneration: "V1" }
    : { hyperVGeneration: "V2", features: [{ name: "SecurityType", value: security }, ON_ANY_CONTROLLER] };
  return (
    lookUp(overrides(store).images, urn) ?? {
      ...generation,
      architecture: /arm64/i.test(urn) ? "Arm64" : "x64",
      osDiskImage: { operatingSystem: "Linux", sizeInGb: /^microsoft-dsvm:ubuntu-2204:/i.test(urn) ? 150 : 30 },
      imageDeprecationStatus: { imageState: "Active" },
      plan: same(publisher, "kinvolk") ? { publisher, product, name } : undefined,
    }
  );
}

/** A shared or community image goes by the id that a machine names, though it is read under a subscription's region. */
const keyOf = (path: string): string => path.replace(/^.*(?=\/(community|shared)Galleries\/)/i, "");

/** The image that cloud.json has at this path. If it has neither that nor any of its `siblings`, a plain one is made up. */
function imageAt(store: Store, path: string, siblings: string, plain: ImageProperties): Image | undefined {
  const id = keyOf(path);
  if (isListedMissing(store, id)) return undefined;
  const stated = find<ImageProperties>(store, id) ?? find<ImageProperties>(store, path);
  const isImplied = under(store, id).length > 0 || under(store, keyOf(siblings)).length === 0;
  return stated ?? (isImplied ? madeUp(id, plain) : undefined);
}

export const managedImage = (store: Store, id: string): Image | undefined =>
  imageAt(store, id, `${groupOf(id)}/providers/Microsoft.Compute/images`, {});

export const galleryImage = (store: Store, path: string): Image | undefined =>
  imageAt(store, path, `${parentOf(path)}/images`, { features: [ON_ANY_CONTROLLER] });

export const galleryVersion = (store: Store, path: string, version: string): Image | undefined =>
  galleryImage(store, path) && imageAt(store, `${path}/versions/${version}`, `${path}/versions`, {});

export function galleryVersions(store: Store, path: string): Image[] {
  const stated = under<ImageProperties>(store, `${keyOf(path)}/versions`).map(({ name }) => name);
  const names = stated.length > 0 || isListedMissing(store, `${keyOf(path)}/versions/latest`) ? stated : ["1.0.0"];
  return names.flatMap((name) => galleryVersion(store, path, name) ?? []);
}

/** Terms count as accepted, unless `resources` holds an agreement that says otherwise. */
export function agreement(store: Store, id: string): Resource<{ accepted?: boolean }> {
  const type = "Microsoft.MarketplaceOrdering/offertypes";
  return find(store, id) ?? { id, name: nameOf(parentOf(id)), type, properties: { accepted: true } };
}

/** The image that a machine in this region would boot, with a gallery's definition and version as one. */
export function imageFor(store: Store, reference: ImageReference, location: string): ImageProperties | undefined {
  const { publisher, offer, sku, version = "" } = reference;
  const id = reference.id ?? reference.communityGalleryImageId ?? reference.sharedGalleryImageId;
  if (id === undefined) return marketplaceImage(store, `${publisher}:${offer}:${sku}`, version);
  if (!/galleries\//i.test(id)) {
    const image = managedImage(store, id);
    return normalLocation(image?.location ?? location) === location ? image?.properties : undefined;
  }
  const [path = "", name = "latest"] = id.split(/\/versions\//i);
  const candidates = same(name, "latest") ? galleryVersions(store, path) : [galleryVersion(store, path, name)];
  const found = candidates.findLast(
    (each) =>
      each?.properties.publishingProfile?.targetRegions?.some((to) => normalLocation(to.name) === location) ?? true,
  );
  return found && { ...galleryImage(store, path)?.properties, ...found.properties };
}
