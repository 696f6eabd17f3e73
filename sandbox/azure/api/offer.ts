import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import {
  coresHeld,
  machinesIn,
  overrides,
  quotaLimit,
  REGIONAL_QUOTA,
  type Size,
  sizeNamed,
  sizeNameOf,
  SPOT_QUOTA,
} from "../catalog";
import { normalLocation, same } from "../ids";
import { under } from "../model";
import { filterValue, paged } from "./replies";

const COMMON_SIZES = ["D2s_v3", "D4s_v3", "D2s_v5", "D4s_v5", "D8s_v5", "E4s_v5", "F4s_v2", "NC4as_T4_v3", "NC6s_v3"];

/** Any well-formed size exists here, and a list cannot hold all. So it has those that the project or cloud.json names. */
function sizesFor(store: Store, request: RestRequest, subscription: string, location: string): Size[] {
  const names = [
    ...(request.projectText?.().match(/(?:Standard|Basic)_[\w-]+/gi) ?? []),
    ...COMMON_SIZES.map((size) => `Standard_${size}`),
    ...machinesIn(store, subscription, location).map(sizeNameOf),
    ...Object.keys(overrides(store).sizes ?? {}),
  ];
  const distinct = new Map(names.map((name) => [name.toLowerCase(), name]));
  return [...distinct.values()].flatMap((name) => sizeNamed(store, name) ?? []).filter(({ offered }) => offered);
}

function skuBody({ name, family, zones, restricted, restrictedZones, capabilities }: Size, location: string): object {
  const restriction = (type: string, where?: object): object => ({
    type,
    values: [location],
    restrictionInfo: { locations: [location], ...where },
    reasonCode: "NotAvailableForSubscription",
  });
  return {
    resourceType: "virtualMachines",
    name,
    family,
    locations: [location],
    locationInfo: [{ location, zones }],
    capabilities: Object.entries(capabilities).map(([key, value]) => ({ name: key, value })),
    restrictions: [
      ...(restricted ? [restriction("Location")] : []),
      ...(restrictedZones.length > 0 ? [restriction("Zone", { zones: restrictedZones })] : []),
    ],
  };
}

export function listSkus(store: Store, request: RestRequest, subscription: string): RestResponse {
  const wanted = filterValue(request, "location");
  // With no filter, the regions in use stand for all.
  const regions = wanted ? [wanted] : under(store, subscription).flatMap(({ location }) => location ?? []);
  const offers = [...new Set(regions.map(normalLocation))].flatMap((location) =>
    sizesFor(store, request, subscription, location).map((size) => ({ size, location })),
  );
  return paged(
    store,
    request,
    offers,
    ({ size, location }) => `${size.name} ${location}`,
    ({ size, location }) => skuBody(size, location),
  );
}

export function listUsages(store: Store, request: RestRequest, subscription: string, region: string): RestResponse {
  const location = normalLocation(region);
  const machines = machinesIn(store, subscription, location);
  const held = coresHeld(store, machines);
  held.set(
    "virtualMachines",
    machines.reduce((count, { sku }) => count + (sku?.capacity ?? 1), 0),
  );
  const families = sizesFor(store, request, subscription, location).map(({ family }) => family);
  const known = [...new Set([REGIONAL_QUOTA, SPOT_QUOTA, ...held.keys(), ...families])];
  const stated = Object.keys(overrides(store).quota ?? {}).filter((name) => !known.some((each) => same(each, name)));
  return paged(store, request, [...known, ...stated], String, (name) => ({
    name: { value: name, localizedValue: name },
    unit: "Count",
    currentValue: held.get(name) ?? 0,
    limit: quotaLimit(store, name),
  }));
}
