import { UNKNOWN } from "../../../cloud/cleanup-state";
import {
  type CloudFacts,
  type Fact,
  imagesBySource,
  isKnown,
  lookUp,
  type OwnImage,
  type Quotas,
} from "../../../cloud/facts";
import { idKey, segmentAfter } from "../../../cloud/ids";
import { candidateSizes } from "../../../preflight/memory";
import type { AzureClusterSpec, NodeSpec } from "../../../spec";
import { groupId } from "../../../spec/azure/names";
import { imageOnSize } from "../../../spec/default-image";
import { nodeGroups } from "../../../spec/node-groups";
import { isRegion } from "../../../spec/region-names";
import { ARM_API, type ArmClient } from "../client";
import { type AzureCatalog, quotaKey, readCatalog } from "./catalog";
import { readDeployed } from "./deployed";
import { stopToGrow } from "./disk-growth";
import { AzureFit } from "./fit";
import { type ImageRecord, type ManagedImage, managedRecord, type Place, readImage } from "./images";
import { Reservations } from "./reservations";
import { azureStock } from "./stock";

export interface AzureFacts extends CloudFacts {
  fit: AzureFit;
}

const COMPUTE = "providers/Microsoft.Compute";

interface Usage {
  name: { value: string };
  currentValue: number;
  limit: number;
}

const QUOTA_NAMES: Record<string, string> = { cores: "for regional vCPUs", lowPriorityCores: "for spot vCPUs" };

async function readQuotas(arm: ArmClient, subscription: string, region: string): Promise<Quotas> {
  const usages = await arm.list<Usage>(`${subscription}/${COMPUTE}/locations/${region}/usages`, ARM_API.compute);
  if (usages.length === 0) throw new Error("Azure lists no quota. Is the provider Microsoft.Compute registered?");
  return new Map(
    usages.map(({ name: { value: name }, limit, currentValue }) => {
      const label = `${QUOTA_NAMES[name] ? `${QUOTA_NAMES[name]} (${name})` : name} in ${region}`;
      return [quotaKey(name), { label, limit: Number(limit), used: Number(currentValue) }];
    }),
  );
}

/** The managed images that the region can boot. */
async function listImages({ arm, region }: Place, scope: string): Promise<ManagedImage[]> {
  const images = await arm.list<ManagedImage>(`${scope}/${COMPUTE}/images`, ARM_API.compute);
  return images
    .filter(({ location }) => isRegion(location, region))
    .filter(({ properties }) => (properties?.provisioningState ?? "Succeeded") === "Succeeded");
}

/** The images that the nodes name, on any of their sizes. */
function namedImages(spec: AzureClusterSpec, nodes: NodeSpec[]): string[] {
  const names = nodes
    .filter(({ imageGlob }) => imageGlob === undefined)
    .flatMap((node) => candidateSizes(node).flatMap((size) => imageOnSize(spec, node, size) ?? []));
  return [...new Set(names)].filter((name) => name !== UNKNOWN);
}

export async function azureFacts(spec: AzureClusterSpec, arm: ArmClient): Promise<AzureFacts> {
  const subscriptionId = spec.azure.subscriptionId ?? (await arm.subscriptionId());
  const subscription = `/subscriptions/${subscriptionId}`;
  const scopeOf = (group?: string): string => (group ? groupId(subscriptionId, group) : subscription);
  const { region } = spec;
  const place = { arm, subscription, region };
  const nodes = nodeGroups(spec).map(({ node }) => node);
  const records = new Map<string, Fact<ImageRecord>>();
  const ownImages = async (source: string | undefined): Promise<OwnImage[]> => {
    const listed = await listImages(place, scopeOf(source));
    for (const image of listed) records.set(idKey(image.id), managedRecord(image, region));
    return listed.map(({ id, name }) => ({ name, reference: `${segmentAfter(id, "resourceGroups")}/${name}` }));
  };
  const machines = lookUp("read access to VMs, scale sets and disks", () => readDeployed(spec, arm, subscriptionId));
  const [offered, quotas, deployed, stock, images, reservations] = await Promise.all([
    lookUp("Microsoft.Compute/skus/read", () => readCatalog(arm, subscription, region)),
    lookUp("Microsoft.Compute/locations/usages/read", () => readQuotas(arm, subscription, region)),
    machines,
    machines.then((found) => azureStock(spec, arm, subscriptionId, found)),
    imagesBySource(nodes, (source) => lookUp("Microsoft.Compute/images/read", () => ownImages(source))),
    Reservations.read(arm, nodes, region),
    ...namedImages(spec, nodes).map(async (name) => records.set(idKey(name), await readImage(place, name))),
  ]);
  const catalog: Fact<AzureCatalog> = isKnown(offered)
    ? { ...offered, objection: (node, size) => offered.objection(node, size) ?? reservations.objection(node, size) }
    : offered;
  const imageId = (reference: string): string => {
    const [group, name] = reference.split("/");
    return `${scopeOf(group)}/${COMPUTE}/images/${name}`;
  };
  const imageLocation = (group?: string): string => `${group ? `the group ${group}` : "the subscription"} in ${region}`;
  const fit = new AzureFit(spec, subscriptionId, catalog, deployed, records, reservations, stock);
  return { catalog, quotas, deployed, images, imageId, imageLocation, fit, stock, stopToGrow };
}
