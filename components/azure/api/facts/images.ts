// Azure's record of an image: of the marketplace, managed, or of a gallery that is owned, shared or public.
import { unlessMissing } from "../../../cloud/errors";
import { type BootImage, type Fact, lookUp } from "../../../cloud/facts";
import {
  type AzureImage,
  azureImageFacts,
  type PurchasePlan,
  successorOfImage,
  ubuntu,
} from "../../../spec/azure/images";
import { isRegion } from "../../../spec/region-names";
import { ARM_API, type ArmClient, type ArmResource } from "../client";
import { architectureOf, listOf } from "./catalog";

export interface ImageRecord extends BootImage, AzureImage {
  /** For an image with a plan. */
  areTermsAccepted?: Fact<boolean>;
}

export interface Place {
  arm: ArmClient;
  /** Its resource id. */
  subscription: string;
  region: string;
}

/** What a marketplace image and a gallery's definition have in common. */
interface Described {
  architecture?: string;
  hyperVGeneration?: string;
  features?: { name?: string; value?: string }[] | null;
}

interface MarketplaceImage extends Described {
  plan?: PurchasePlan | null;
  osDiskImage?: { operatingSystem?: string; sizeInGb?: number };
  imageDeprecationStatus?: {
    imageState?: string;
    scheduledDeprecationTime?: string | null;
    alternativeOption?: { type?: string; value?: string } | null;
  };
}

interface GalleryDefinition extends Described {
  osType?: string;
  osState?: string;
  endOfLifeDate?: string;
  purchasePlan?: PurchasePlan | null;
  disallowed?: { diskTypes?: string[] };
}

interface Publication {
  excludeFromLatest?: boolean;
  endOfLifeDate?: string;
  targetRegions?: { name: string }[];
}

/** A shared or community gallery has no `publishingProfile`, and another name for the disk's size. */
type GalleryVersion = ArmResource<
  Publication & {
    provisioningState?: string;
    publishingProfile?: Publication;
    storageProfile?: { osDiskImage?: { sizeInGB?: number; diskSizeGB?: number } };
  }
>;

export type ManagedImage = ArmResource<{
  provisioningState?: string;
  hyperVGeneration?: string;
  storageProfile?: { osDisk?: { osType?: string; osState?: string; diskSizeGB?: number } };
}>;

const GALLERY_IMAGE = /^(.*galleries\/[^/]+\/images\/[^/]+)(?:\/versions\/([^/]+))?$/i;

const isLatest = (version: string): boolean => version.toLowerCase() === "latest";
const missing = (problem: string, successor?: string): ImageRecord => ({ state: "missing", problem, successor });

function newest<Version extends { name: string }>(versions: Version[]): Version | undefined {
  return versions.toSorted((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })).at(-1);
}

function described({ architecture, hyperVGeneration, features }: Described, plan?: PurchasePlan | null): AzureImage {
  const feature = (wanted: string): string | undefined =>
    features?.find(({ name }) => name?.toLowerCase() === wanted)?.value;
  return {
    architecture: architectureOf(architecture),
    generation: hyperVGeneration?.toUpperCase(),
    diskControllers: listOf(feature("diskcontrollertypes") ?? "SCSI"),
    security: feature("securitytype")?.toLowerCase() ?? "standard",
    plan: plan?.name ? { publisher: plan.publisher, product: plan.product, name: plan.name } : undefined,
  };
}

async function readMarketplace({ arm, subscription, region }: Place, urn: string): Promise<ImageRecord> {
  const [publisher, offer, sku, version = ""] = urn.split(":");
  const path =
    `${subscription}/providers/Microsoft.Compute/locations/${region}/publishers/${publisher}` +
    `/artifacttypes/vmimage/offers/${offer}/skus/${sku}/versions`;
  // This listing is a bare array, with no pages.
  const latest = async (): Promise<string | undefined> =>
    newest((await arm.find<ArmResource[]>(path, ARM_API.compute)) ?? [])?.name;
  const name = isLatest(version) ? await latest() : version;
  const found = name && (await arm.find<ArmResource<MarketplaceImage>>(`${path}/${name}`, ARM_API.compute));
  const byName = azureImageFacts(urn);
  const unpinned = isLatest(version) ? undefined : `${publisher}:${offer}:${sku}:latest`;
  if (!found) {
    const standIn = successorOfImage(urn) ?? ubuntu(byName.architecture === "arm64" ? "server-arm64" : "server");
    return missing(`is not in the marketplace of ${region}`, unpinned && (await latest()) ? unpinned : standIn);
  }

  const { osDiskImage, imageDeprecationStatus, plan, ...rest } = found.properties ?? {};
  const { imageState = "Active", scheduledDeprecationTime: time, alternativeOption } = imageDeprecationStatus ?? {};
  const alternatives: Record<string, string> = {
    Offer: `an image of the offer ${publisher}:${alternativeOption?.value}`,
    Plan: `${publisher}:${offer}:${alternativeOption?.value}:latest`,
  };
  const successor = alternatives[alternativeOption?.type ?? ""] ?? successorOfImage(urn) ?? unpinned;
  // Azure's `Deprecated` means that no VM can be made from it.
  if (imageState === "Deprecated") return missing("is deprecated and withdrawn", successor);
  const image = described(rest, plan);
  return {
    ...image,
    architecture: image.architecture ?? byName.architecture,
    leastDiskGiB: osDiskImage?.sizeInGb ?? byName.leastDiskGiB,
    isWindows: osDiskImage?.operatingSystem === "Windows",
    state: imageState === "Active" ? "active" : "deprecated",
    problem: `is to be deprecated${time ? ` on ${time.slice(0, 10)}` : ""}, and will then boot no new node`,
    successor,
  };
}

async function readGallery(place: Place, id: string, version = "latest"): Promise<ImageRecord> {
  const { arm, subscription, region } = place;
  const isOwned = /^\/subscriptions\//i.test(id);
  const path = isOwned ? id : `${subscription}/providers/Microsoft.Compute/locations/${region}${id}`;
  const definition = await arm.find<ArmResource<GalleryDefinition>>(path, ARM_API.galleries);
  if (!definition) return missing(isOwned ? "does not exist" : `is not offered in ${region}`);

  const publication = ({ properties }: GalleryVersion): Publication =>
    properties?.publishingProfile ?? properties ?? {};
  const isHere = (each: GalleryVersion): boolean =>
    each.properties?.provisioningState !== "Failed" &&
    (publication(each).targetRegions?.some(({ name }) => isRegion(name, region)) ?? true);
  const latest = async (): Promise<GalleryVersion | undefined> => {
    const versions = (await unlessMissing(arm.list<GalleryVersion>(`${path}/versions`, ARM_API.galleries))) ?? [];
    return newest(versions.filter((each) => isHere(each) && !publication(each).excludeFromLatest));
  };
  const found = await (isLatest(version)
    ? latest()
    : arm.find<GalleryVersion>(`${path}/versions/${version}`, ARM_API.galleries));
  if (!found || !isHere(found)) {
    const other = isLatest(version) ? undefined : await latest();
    const absence = isLatest(version) ? `has no version in ${region}` : "does not exist";
    return missing(found ? `is not replicated to ${region}` : absence, other && `${id}/versions/${other.name}`);
  }

  const { purchasePlan, osType, osState, disallowed, endOfLifeDate, ...rest } = definition.properties ?? {};
  const disk = found.properties?.storageProfile?.osDiskImage;
  const end = [publication(found).endOfLifeDate, endOfLifeDate].find((date) => date && new Date(date) < new Date());
  return {
    ...described(rest, purchasePlan),
    leastDiskGiB: disk?.sizeInGB ?? disk?.diskSizeGB,
    isWindows: osType === "Windows",
    isSpecialized: osState === "Specialized",
    refusedDiskTypes: disallowed?.diskTypes,
    state: end ? "deprecated" : "active",
    problem: end && `reached its end of life on ${end.slice(0, 10)}`,
  };
}

export function managedRecord({ id, location, properties }: ManagedImage, region: string): ImageRecord {
  if (location && !isRegion(location, region)) return missing(`is in ${location}, and boots no node in ${region}`);
  const { osType, osState, diskSizeGB } = properties?.storageProfile?.osDisk ?? {};
  return {
    ...azureImageFacts(id),
    state: "active",
    generation: properties?.hyperVGeneration?.toUpperCase(),
    leastDiskGiB: diskSizeGB,
    isWindows: osType === "Windows",
    isSpecialized: osState === "Specialized",
  };
}

async function readRecord(place: Place, image: string): Promise<ImageRecord> {
  if (!image.startsWith("/")) return readMarketplace(place, image);
  const [, definition, version] = GALLERY_IMAGE.exec(image) ?? [];
  if (definition) return readGallery(place, definition, version);
  const found = await place.arm.find<ManagedImage>(image, ARM_API.compute);
  return found ? managedRecord({ ...found, id: image }, place.region) : missing("does not exist");
}

async function areTermsAccepted({ arm, subscription }: Place, plan: PurchasePlan): Promise<boolean> {
  const path =
    `${subscription}/providers/Microsoft.MarketplaceOrdering/offerTypes/virtualmachine` +
    `/publishers/${plan.publisher}/offers/${plan.product}/plans/${plan.name}/agreements/current`;
  const { properties } = await arm.get<ArmResource<{ accepted?: boolean }>>(path, ARM_API.agreements);
  return properties?.accepted === true;
}

export function readImage(place: Place, image: string): Promise<Fact<ImageRecord>> {
  return lookUp("read access to the image", async () => {
    const record = await readRecord(place, image);
    const { plan } = record;
    if (!plan) return record;
    const permission = "read access to Microsoft.MarketplaceOrdering";
    return { ...record, areTermsAccepted: await lookUp(permission, () => areTermsAccepted(place, plan)) };
  });
}
