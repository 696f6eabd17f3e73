// Azure's Retail Prices API. It takes no token and no subscription.
import type { Json } from "../../cloud/json";
import { pricePage, SPOT_SHARE } from "../../cloud/prices";
import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import { overrides, sizeNamed } from "../catalog";
import { same } from "../ids";
import { refuse } from "../model";

export const isPriceList = (url: URL): boolean => url.pathname === "/api/retail/prices";

const PER_CPU = 0.05;
const PER_GPU = 2;
const DISKS = [
  ["Standard HDD", "S", 0.05],
  ["Standard SSD", "E", 0.1],
  ["Premium SSD", "P", 0.2],
] as const;
const DISK_GIB = {
  1: 4,
  2: 8,
  3: 16,
  4: 32,
  6: 64,
  10: 128,
  15: 256,
  20: 512,
  30: 1024,
  40: 2048,
  50: 4096,
  60: 8192,
  70: 16384,
  80: 32767,
};

/** Of the filter's grammar, only `eq` and `and`. */
function parseFilter(text: string | null): Record<string, string> {
  const terms = [...(text ?? "").matchAll(/(\w+) eq '((?:[^']|'')*)'(?: and |$)/gy)];
  if (terms.map(([term]) => term).join("") !== (text ?? "")) refuse("BadRequest", "Invalid OData parameters supplied");
  const fieldOf = (name = ""): string => (name === "priceType" ? "type" : name);
  return Object.fromEntries(terms.map(([, name, value = ""]) => [fieldOf(name), value.replaceAll("''", "'")]));
}

function machineRows(store: Store, name: string): Json[] {
  const size = sizeNamed(store, name);
  if (!size) return [];
  const linux = size.vCPUs * PER_CPU + Number(size.capabilities.GPUs ?? 0) * PER_GPU;
  const systems = { "": linux, " Windows": 2 * linux };
  const shares = { "": 1, " Spot": SPOT_SHARE, " Low Priority": 0.2 };
  return Object.entries(systems).flatMap(([system, price]) =>
    Object.entries(shares).map(([term, share]) => ({
      ...{ serviceName: "Virtual Machines", productName: `Virtual Machines ${size.family} Series${system}` },
      ...{ armSkuName: name, skuName: name + term, meterName: name + term, retailPrice: price * share },
    })),
  );
}

/** Any size and any region exist here, so rows are made up for those that the request's filter names. */
function inventedRows(store: Store, { armRegionName, armSkuName = "" }: Record<string, string>): Json[] {
  const disks = DISKS.flatMap(([family, letter, perGiB]) =>
    Object.entries(DISK_GIB).flatMap(([tier, sizeGiB]) =>
      ["LRS", "ZRS"].map((redundancy) => ({
        ...{ serviceName: "Storage", productName: `${family} Managed Disks`, unitOfMeasure: "1/Month" },
        ...{ meterName: `${letter}${tier} ${redundancy} Disk`, retailPrice: sizeGiB * perGiB },
      })),
    ),
  );
  const share = { productName: "Premium Files", meterName: "Premium LRS Provisioned", unitOfMeasure: "1 GB/Month" };
  const rows: Json[] = [
    ...machineRows(store, armSkuName),
    ...disks,
    { serviceName: "Storage", ...share, retailPrice: 0.2 },
    { serviceName: "Virtual Network", meterName: "Standard IPv4 Static Public IP", retailPrice: 0.01 },
    { serviceName: "NAT Gateway", meterName: "Standard Gateway", armRegionName: "Global", retailPrice: 0.05 },
  ];
  return rows.map((row) => ({
    currencyCode: "USD",
    type: "Consumption",
    unitOfMeasure: "1 Hour",
    armRegionName,
    ...row,
  }));
}

export function listPrices(store: Store, { url }: RestRequest): RestResponse {
  const filter = parseFilter(url.searchParams.get("$filter"));
  const rows = {
    given: overrides(store).prices,
    invent: () => inventedRows(store, filter),
    isWanted: (row: Json) => Object.entries(filter).every(([field, value]) => same(String(row[field]), value)),
  };
  const linkTo = (skip: number): string => {
    const next = new URL(url);
    next.searchParams.set("$skip", String(skip));
    return next.href;
  };
  return pricePage(store, rows, { start: Number(url.searchParams.get("$skip")), usualSize: 1000 }, (Items, next) => ({
    BillingCurrency: "USD",
    Items,
    NextPageLink: next === undefined ? null : linkTo(next),
    Count: Items.length,
  }));
}
