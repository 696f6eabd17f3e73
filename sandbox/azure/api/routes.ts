import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import { GUID, parsePath, subscriptionOf } from "../ids";
import { refuse } from "../model";
import { authorize } from "./access";
import { listActivity } from "./activity-log";
import { listAssignments, listPermissions } from "./authorization";
import { getConsoleBlob, isConsoleBlob, retrieveBootDiagnostics } from "./boot-diagnostics";
import { deploy } from "./deployments";
import {
  getAgreement,
  getGalleryImage,
  getGalleryVersion,
  getManagedImage,
  getMarketplaceImage,
  listGalleryVersions,
  listMarketplaceVersions,
} from "./images";
import { listSkus, listUsages } from "./offer";
import { isPriceList, listPrices } from "./prices";
import { getInstanceView, getOne, listByType, listResources, listSetParts } from "./reads";
import { pollOperation } from "./replies";
import { patch, put, remove, removeInstances, setInstancesPower, setPower } from "./writes";

/** Gets the pattern's two groups. */
type Handler = (store: Store, request: RestRequest, first: string, second: string) => RestResponse;

const SUBSCRIPTION = "/subscriptions/[^/]+";
const COMPUTE = "/providers/Microsoft\\.Compute";
const AUTHORIZATION = "/providers/Microsoft\\.Authorization";
const SCALE_SET = `.+${COMPUTE}/virtualMachineScaleSets/[^/]+`;
const MACHINE = `.+/virtualMachines/[^/]+`;

const MARKETPLACE = `${SUBSCRIPTION}${COMPUTE}/locations/[^/]+/publishers/[^/]+/artifacttypes/vmimage/offers/[^/]+/skus/[^/]+`;
const GALLERY_IMAGE = `.+/(?:community|shared)?galleries/[^/]+/images/[^/]+`;

const route = (method: string, pattern: string, handler: Handler): [string, RegExp, Handler] => [
  method,
  new RegExp(`^${pattern}$`, "i"),
  handler,
];

const SPECIAL_ROUTES = [
  route("GET", `${SUBSCRIPTION}/operations/([^/]+)`, (_, request, name) => pollOperation(request, name)),
  route("GET", `(${SUBSCRIPTION}(?:/resourceGroups/[^/]+)?)/resources`, listResources),
  route("GET", `(.+)${AUTHORIZATION}/roleAssignments`, listAssignments),
  route("GET", `.+${AUTHORIZATION}/permissions`, listPermissions),
  route("GET", `(${SUBSCRIPTION})/providers/Microsoft\\.Insights/eventtypes/management/values`, listActivity),
  route("GET", `(${SUBSCRIPTION})${COMPUTE}/skus`, listSkus),
  route("GET", `(${SUBSCRIPTION})${COMPUTE}/locations/([^/]+)/usages`, listUsages),
  route("GET", `(${MARKETPLACE})/versions`, listMarketplaceVersions),
  route("GET", `(${MARKETPLACE})/versions/([^/]+)`, getMarketplaceImage),
  route("GET", `(${SUBSCRIPTION}/providers/Microsoft\\.MarketplaceOrdering/.+/agreements/current)`, getAgreement),
  route("GET", `(${GALLERY_IMAGE})`, getGalleryImage),
  route("GET", `(${GALLERY_IMAGE})/versions`, listGalleryVersions),
  route("GET", `(${GALLERY_IMAGE})/versions/([^/]+)`, getGalleryVersion),
  route("GET", `(.+${COMPUTE}/images/[^/]+)`, getManagedImage),
  route("GET", `(${MACHINE}|${SCALE_SET})/instanceView`, (store, _, id) => getInstanceView(store, id)),
  route("GET", `(${SCALE_SET})/(networkInterfaces|publicIPAddresses)`, listSetParts),
  route("POST", `(${MACHINE})/retrieveBootDiagnosticsData`, retrieveBootDiagnostics),
  route("PUT", `(.+)/providers/Microsoft\\.Resources/deployments/([^/]+)`, deploy),
  route("POST", `(${MACHINE})/(start|powerOff|deallocate)`, setPower),
  route("POST", `(${SCALE_SET})/(start|powerOff|deallocate)`, setInstancesPower),
  route("POST", `(${SCALE_SET})/delete`, (store, request, id) =>
    removeInstances(store, request, id, request.body?.instanceIds),
  ),
  route("DELETE", `(${SCALE_SET})/virtualMachines/([^/]+)`, (store, request, id, n) =>
    removeInstances(store, request, id, [n]),
  ),
];

const ROUTES_BY_ID: Record<string, Handler> = { GET: getOne, PUT: put, PATCH: patch, DELETE: remove };

/** Disks have versions of their own, and refuse those of the rest of Compute. */
const DISK_VERSIONS = /^(20(1\d|2[01])-|2022-0[37]-02|2023-(01|04|10)-02|2024-03-02|2025-01-02|202[6-9]-)/;

function checkVersion({ searchParams }: URL, type: string): void {
  const version = searchParams.get("api-version");
  if (!version) refuse("MissingApiVersionParameter", "The api-version query parameter is required for all requests.");
  if (!/^20\d\d-\d\d-\d\d(-preview)?$/.test(version)) {
    refuse("InvalidApiVersionParameter", `The api-version '${version}' is invalid.`);
  }
  if (/^Microsoft\.Compute\/disks$/i.test(type) && !DISK_VERSIONS.test(version)) {
    refuse(
      "NoRegisteredProviderFound",
      `No registered resource provider found for API version '${version}' and type 'disks'.`,
    );
  }
}

/** Azure Resource Manager's REST API. */
export function serve(store: Store, request: RestRequest): RestResponse {
  if (isPriceList(request.url)) return listPrices(store, request);
  if (isConsoleBlob(request.url)) return getConsoleBlob(store, request);
  const path = decodeURIComponent(request.url.pathname).replace(/\/$/, "");
  const { type, isCollection } = parsePath(path);
  checkVersion(request.url, type);
  const [, root, subscription = ""] = subscriptionOf(path).split("/");
  if (root?.toLowerCase() !== "subscriptions")
    refuse("MissingSubscription", "The request did not have a subscription.", 404);
  if (!GUID.test(subscription)) refuse("InvalidSubscriptionId", `The subscription '${subscription}' is malformed.`);
  authorize(store, request, path);

  for (const [method, pattern, handler] of SPECIAL_ROUTES) {
    const match = method === request.method && pattern.exec(path);
    if (match) return handler(store, request, match[1] ?? "", match[2] ?? "");
  }
  const handler = isCollection ? request.method === "GET" && listByType : ROUTES_BY_ID[request.method];
  if (!type || !handler) refuse("NotSimulated", `The sandbox does not simulate ${request.method} ${path}.`);
  return handler(store, request, path, "");
}
