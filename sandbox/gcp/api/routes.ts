import { CloudError } from "../../cloud/errors";
import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import { imageAt } from "../images";
import { kindOf } from "../kinds";
import { secretVersion } from "../kinds/secrets";
import { checkPlace, checkService, getResource } from "../resources";
import { authorize } from "./access";
import { getOffer, getProject, getProjectRecord, getRegion, listOffers } from "./offer";
import { ofExisting, readPolicy, testPermissions, writeBucketPolicy, writePolicy } from "./policies";
import { listSkus, SKUS_PATH } from "./prices";
import { list, listAggregated, listErrors, listManagedInstances, listOperations } from "./reads";
import { type Handler, ok, pollOperation } from "./replies";
import { getSerialPortOutput } from "./serial-port";
import { BUCKET, STORAGE_ROUTES } from "./storage";
import { deleteInstances, insert, patch, remove, resizeGroup, setGroupPower, setLabels, setPower } from "./writes";

const ROOTS =
  /^\/(compute(?=\/compute\/v1\/)|cloudresourcemanager(?=\/v[13]\/)|(?:iam|container|file|secretmanager|artifactregistry|storage)(?=\/v1\/)|tpu(?=\/v2\/))\/(?:compute\/)?v\d\/(projects\/.+)$/;
const PROJECT = "projects/[^/]+";
const GROUP = `${PROJECT}/(?:zones|regions)/[^/]+/instanceGroupManagers/[^/]+`;
const SECRET_OR_REPOSITORY = `${PROJECT}/(?:secrets|locations/[^/]+/repositories)/[^/]+`;
const OFFERS = `${PROJECT}/zones/[^/]+/(?:machineTypes|acceleratorTypes)`;

const getImage: Handler = (store, _, link) => ok(imageAt(store, link, link));

/** Each pattern matches `<service> <method> <path>`. */
const SPECIAL_ROUTES = (
  [
    ["\\w+ GET (.+/operations/[^/]+)", (_store, _request, path) => pollOperation(path)],
    [`cloudresourcemanager GET (${PROJECT})`, getProjectRecord],
    [`cloudresourcemanager POST (${PROJECT}):getIamPolicy`, readPolicy],
    [`cloudresourcemanager POST (${PROJECT}):setIamPolicy`, writePolicy],
    [`iam POST (${PROJECT}/serviceAccounts/[^/]+):getIamPolicy`, readPolicy],
    [`iam POST (${PROJECT}/serviceAccounts/[^/]+):setIamPolicy`, writePolicy],
    [`\\w+ GET (${SECRET_OR_REPOSITORY}):getIamPolicy`, ofExisting(readPolicy)],
    [`\\w+ POST (${SECRET_OR_REPOSITORY}):setIamPolicy`, ofExisting(writePolicy)],
    ["\\w+ POST (.+):testIamPermissions", testPermissions],
    [`storage GET (${BUCKET})/iam`, ofExisting(readPolicy)],
    [`storage PUT (${BUCKET})/iam`, ofExisting(writeBucketPolicy)],
    ...STORAGE_ROUTES,
    ["secretmanager GET (.+/versions/[^/:]+)", (store, _, path) => ok(secretVersion(store, path))],
    [`compute GET (${PROJECT})`, getProject],
    [`compute GET (${PROJECT}/regions/[^/]+)`, getRegion],
    [`compute GET (${PROJECT})/aggregated/operations`, listOperations],
    [`compute GET (${PROJECT})/aggregated/(\\w+)`, listAggregated],
    [`compute GET (${PROJECT}/global/images/.+)`, getImage],
    [`compute GET (${OFFERS})`, listOffers],
    [`compute GET (${OFFERS}/[^/]+)`, getOffer],
    ["compute GET (.+/instances/[^/]+)/serialPort", getSerialPortOutput],
    [`compute GET (${GROUP})/listErrors`, listErrors],
    [`compute POST (${GROUP})/listManagedInstances`, listManagedInstances],
    [`compute POST (${GROUP})/resize`, resizeGroup],
    [`compute POST (${GROUP})/deleteInstances`, deleteInstances],
    [`compute POST (${GROUP})/(start|stop)Instances`, setGroupPower],
    ["compute POST (.+/instances/[^/]+)/(start|stop)", setPower],
    ["compute POST (.+/(?:instances|disks|addresses)/[^/]+)/setLabels", setLabels],
  ] satisfies [string, Handler][]
).map(([pattern, handler]) => [new RegExp(`^${pattern}$`), handler] as const);

const ON_RESOURCES: Record<string, Handler> = {
  GET: (store, _, path) => ok(getResource(store, path)),
  PATCH: patch,
  DELETE: remove,
};
const ON_COLLECTIONS: Record<string, Handler> = { GET: list, POST: insert };

/** Google's REST APIs, each under its service's name: `/compute/compute/v1/projects/…`, `/tpu/v2/projects/…`. */
export function serve(store: Store, request: RestRequest): RestResponse {
  const target = decodeURIComponent(request.url.pathname);
  const [, catalog] = SKUS_PATH.exec(target) ?? [];
  if (catalog) return listSkus(store, request, catalog);
  const unknown = new CloudError(400, "notSimulated", `The sandbox does not simulate ${request.method} ${target}.`);
  const [, service, path] = ROOTS.exec(target.replace(/\/storage\/v1\/b\b/, "/v1/projects/_/buckets")) ?? [];
  if (!service || !path) throw unknown;
  checkPlace(path.replace(/:\w+Iam\w+$/, ""));
  checkService(store, service, path);
  authorize(store, request, service, path);

  for (const [pattern, handler] of SPECIAL_ROUTES) {
    const match = pattern.exec(`${service} ${request.method} ${path}`);
    if (match) return handler(store, request, match[1] ?? "", match[2] ?? "");
  }
  const isCollection = path.replace("/global/", "/").split("/").length % 2 === 1;
  const handler = (isCollection ? ON_COLLECTIONS : ON_RESOURCES)[request.method];
  // Compute Engine's other collections can be written by hand, and are then served as they stand.
  const home =
    kindOf(isCollection ? `${path}/-` : path)?.service ??
    (/\/(zones|regions|global)\/[^/]+(\/[^/]+){0,2}$/.test(path) && "compute");
  if (!handler || home !== service) throw unknown;
  return handler(store, request, path, "");
}
