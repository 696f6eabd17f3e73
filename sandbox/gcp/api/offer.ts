import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import { isAccelerator, isOffered, overrides, sizeNamed } from "../catalog";
import { notFound } from "../model";
import { defaultAccountOf, linkTo, nameOf, parentOf, projectNumber, regionOf, zoneOf, zonesIn } from "../paths";
import { isGlobalMetric, quotaLimit, usageAt } from "../quota";
import { filterOf, passes } from "./filter";
import { listReply, ok, pageFor } from "./replies";

const COMMON_TYPES = [
  "e2-standard-4",
  "n1-standard-4",
  "n2-standard-4",
  "g2-standard-4",
  "a2-highgpu-1g",
  "nvidia-tesla-t4",
  "nvidia-l4",
];
const COMMON_METRICS = [
  ...[
    "CPUS",
    "N2_CPUS",
    "N2D_CPUS",
    "C2_CPUS",
    "C2D_CPUS",
    "C3_CPUS",
    "T2D_CPUS",
    "M1_CPUS",
    "PREEMPTIBLE_CPUS",
    "INSTANCES",
  ],
  ...["T4", "L4", "P4", "P100", "V100", "A100", "A100_80GB"].map((model) => `NVIDIA_${model}_GPUS`),
  ...["DISKS_TOTAL_GB", "SSD_TOTAL_GB", "LOCAL_SSD_TOTAL_GB", "IN_USE_ADDRESSES", "STATIC_ADDRESSES"],
  ...["CPUS_ALL_REGIONS", "GPUS_ALL_REGIONS"],
];

/** The body of a machine type or an accelerator type, if the zone has it. */
function offerAt(store: Store, path: string): { name: string } | undefined {
  const [name, zone] = [nameOf(path), zoneOf(path)];
  if (!isOffered(store, name, zone)) return undefined;
  const common = { name, zone, selfLink: linkTo(path) };
  if (path.includes("/acceleratorTypes/")) return isAccelerator(name) ? common : undefined;
  const size = sizeNamed(store, name);
  const accelerators = size?.gpus && [{ guestAcceleratorType: size.gpus.type, guestAcceleratorCount: size.gpus.count }];
  return size && Object.assign(common, { guestCpus: size.vCPUs, memoryMb: 4096 * size.vCPUs, accelerators });
}

export const getOffer = (store: Store, _: RestRequest, path: string): RestResponse =>
  ok(offerAt(store, path) ?? notFound(path));

/** Any well-formed size exists here, so the list has a few common ones and those that its filter names. Custom sizes are never listed. */
export function listOffers(store: Store, request: RestRequest, path: string): RestResponse {
  const filter = filterOf(request);
  const names = new Set([
    ...filter.flat().map(({ value }) => value),
    ...COMMON_TYPES,
    ...Object.keys(overrides(store).sizes ?? {}),
  ]);
  const offers = [...names]
    .flatMap((name) => (name.includes("custom-") ? [] : (offerAt(store, `${path}/${name}`) ?? [])))
    .filter((offer) => passes(filter, offer));
  const { items, nextToken } = pageFor(store, request, offers, ({ name }) => name);
  return listReply("items", items, nextToken);
}

function quotas(store: Store, place: string, global: boolean): object[] {
  const usage = usageAt(store, place);
  return [...new Set([...COMMON_METRICS, ...usage.keys(), ...Object.keys(overrides(store).quota ?? {})])]
    .filter((metric) => isGlobalMetric(metric) === global)
    .map((metric) => ({ metric, limit: quotaLimit(store, metric), usage: usage.get(metric) ?? 0 }));
}

export function getRegion(store: Store, _: RestRequest, path: string): RestResponse {
  const zones = zonesIn(regionOf(path)).map((zone) => linkTo(`${parentOf(path)}/zones/${zone}`));
  return ok({
    name: nameOf(path),
    selfLink: linkTo(path),
    status: "UP",
    zones,
    quotas: quotas(store, path, false),
    ...store.get(path),
  });
}

/** Resource Manager names a project by its number. */
export const getProjectRecord = (_: Store, _request: RestRequest, path: string): RestResponse =>
  ok({ name: `projects/${projectNumber(nameOf(path))}`, projectId: nameOf(path), state: "ACTIVE" });

export function getProject(store: Store, _: RestRequest, path: string): RestResponse {
  const defaultServiceAccount = defaultAccountOf(nameOf(path));
  return ok({
    name: nameOf(path),
    selfLink: linkTo(path),
    defaultServiceAccount,
    quotas: quotas(store, path, true),
    ...store.get(path),
  });
}
