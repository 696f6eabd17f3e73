import {
  type CloudFacts,
  type Fact,
  imagesBySource,
  isKnown,
  lookUp,
  type Quotas,
  Unavailable,
} from "../../../cloud/facts";
import { lastSegment } from "../../../cloud/ids";
import { candidateSizes } from "../../../preflight/memory";
import type { GcpClusterSpec } from "../../../spec";
import { imageOnSize } from "../../../spec/default-image";
import { isGke } from "../../../spec/gke/cluster";
import { nodeGroups } from "../../../spec/node-groups";
import type { GcpClient } from "../client";
import { isServiceDisabled } from "../disabled-services";
import { GcpListings } from "../listings";
import { readAttachments, SAVINGS } from "./attachments";
import { gcpCatalog } from "./catalog";
import { readDeployed } from "./deployed";
import { gcpFit } from "./fit";
import { GcpImages } from "./images";
import { gcpStock } from "./stock";

/** A project or a region. */
interface Scope {
  zones?: string[];
  quotas?: { metric: string; limit: number; usage: number }[];
}

/** Only some projects have limits over all regions, so the check goes on without them. */
function quotasOf(name: string, region: Fact<Scope>, project: Fact<Scope>): Fact<Quotas> {
  if (!isKnown(region)) return region;
  if (!region.quotas?.length) return new Unavailable(`Compute Engine reports none for ${name} at present.`);
  const global = isKnown(project) ? project.quotas?.filter(({ metric }) => metric.endsWith("_ALL_REGIONS")) : [];
  const all = [
    ...region.quotas.map((quota) => ({ ...quota, label: `${quota.metric} in ${name}` })),
    ...(global ?? []).map((quota) => ({ ...quota, label: quota.metric })),
  ];
  // A limit of -1 is no limit.
  const limited = all.filter(({ limit }) => limit >= 0);
  return new Map(
    limited.map(({ metric, label, limit, usage }) => [metric, { label, limit, used: usage, saving: SAVINGS[metric] }]),
  );
}

export async function gcpFacts(
  spec: GcpClusterSpec,
  gcp: GcpClient,
  listings = new GcpListings(gcp),
): Promise<CloudFacts> {
  const project = spec.gcp.project ?? gcp.project ?? "";
  const nodes = nodeGroups(spec).map(({ node }) => node);
  const machines = nodes.filter((node) => !node.gcp.tpu);
  const named = machines.flatMap((node) => candidateSizes(node).flatMap((size) => imageOnSize(spec, node, size) ?? []));
  const records = new GcpImages(gcp, project);
  const regionRecord = gcp.get<Scope>("compute", `projects/${project}/regions/${spec.region}`);
  const [isOff, region, global, deployed, attachments, images] = await Promise.all([
    regionRecord.then(() => false, isServiceDisabled),
    lookUp("compute.regions.get", () => regionRecord),
    lookUp("compute.projects.get", () => gcp.get<Scope>("compute", `projects/${project}`)),
    lookUp("the role compute.viewer", () => readDeployed(spec, listings, project)),
    lookUp("the role compute.viewer", () => readAttachments(spec, listings, project, records)),
    imagesBySource(nodes, (source) => lookUp("compute.images.list", () => records.list(source))),
    // GKE's nodes boot its own images.
    records.read(isGke(spec) ? [] : named),
  ]);
  const common = {
    images,
    imageId: (name: string, source?: string) => `projects/${source ?? project}/global/images/${name}`,
    imageLocation: (source?: string) => `the project ${source ?? project}`,
    countIsMinimum: isGke(spec),
  };
  if (isOff) {
    // Such a project has no machines, and no role is to blame.
    const off = new Unavailable("the Compute Engine API is off.");
    for (const [source, listed] of images) if (!isKnown(listed)) images.set(source, off);
    return { ...common, catalog: off, quotas: off, deployed: { machines: [], disks: [] } };
  }

  const running = isKnown(deployed) ? deployed.machines : [];
  const wanted = {
    sizes: [...machines.flatMap(candidateSizes), ...running.map(({ size }) => size)].filter(Boolean),
    gpus: machines.flatMap((node) => node.gcp.accelerators.map(({ type }) => type)),
  };
  const [catalog, stock] = await Promise.all([
    isKnown(region)
      ? lookUp("compute.machineTypes.list and compute.acceleratorTypes.list", () =>
          gcpCatalog(gcp, spec, { project, zones: (region.zones ?? []).map(lastSegment) }, wanted),
        )
      : region,
    isGke(spec) ? undefined : gcpStock(spec, gcp, listings, project, deployed),
  ]);
  return {
    ...common,
    catalog,
    quotas: quotasOf(spec.region, region, global),
    deployed,
    stock,
    fit: gcpFit(spec, records, running),
    attachments: isKnown(attachments) ? attachments : undefined,
  };
}
