// What a caller's IAM bindings allow.
import { CloudError } from "../../cloud/errors";
import type { Store } from "../../cloud/store";
import type { RestRequest } from "../../cloud/world";
import { getPolicy } from "../iam";
import type { Machine } from "../kinds/machine";
import type { TpuNode } from "../kinds/tpu";
import { all } from "../model";
import { defaultAccountOf, projectOf, resolve, subnetPath } from "../paths";

const on = (collection: string, verbs: string): string[] => verbs.split(" ").map((verb) => `${collection}.${verb}`);

const READ_MACHINES = [...on("compute.instances", "get list"), "compute.zoneOperations.get"];
const READ_TPUS = [...on("tpu.nodes", "get list"), "tpu.operations.get"];
const USE_SUBNETS = on("compute.subnetworks", "use useExternalIp");

/** The roles that an autoscaler gets, with their published permissions on machines. Other roles allow nothing. */
const PERMISSIONS: Record<string, string[]> = {
  "roles/compute.instanceAdmin.v1": [
    ...READ_MACHINES,
    ...USE_SUBNETS,
    ...on("compute.instances", "create delete start stop setLabels setMetadata setServiceAccount setTags"),
    ...on("compute.disks", "create setLabels"),
    "compute.images.useReadOnly",
  ],
  "roles/compute.viewer": READ_MACHINES,
  "roles/compute.imageUser": ["compute.images.useReadOnly"],
  "roles/compute.networkUser": USE_SUBNETS,
  "roles/iam.serviceAccountUser": ["iam.serviceAccounts.actAs"],
  "roles/tpu.admin": [...READ_TPUS, ...on("tpu.nodes", "create delete start stop update")],
  "roles/tpu.viewer": READ_TPUS,
};

type Need = [permission: string, resource: string];

function permissionFor(service: string, method: string, path: string): string {
  const [collection, name, customVerb] = path.split(/[/:]/).slice(4);
  const verbs: Record<string, string> = { GET: name ? "get" : "list", POST: "create", PATCH: "update" };
  const kind = service === "compute" && collection === "operations" ? "zoneOperations" : collection;
  return `${service}.${kind}.${customVerb ?? verbs[method] ?? "delete"}`;
}

function actingAs(email: string, path: string): Need {
  const account = email === "default" ? defaultAccountOf(projectOf(path)) : email;
  const project = /@([^.]+)\.iam\./.exec(account)?.[1] ?? projectOf(path);
  return ["iam.serviceAccounts.actAs", `projects/${project}/serviceAccounts/${account}`];
}

/** What `instances.insert` needs for the parts of its body. An image that cloud.json does not hold is a public one. */
function needsOfMachine(store: Store, machine: Machine, path: string): Need[] {
  const { labels, metadata, tags, serviceAccounts = [], networkInterfaces = [], disks = [] } = machine;
  const newDisks = disks.flatMap(({ initializeParams }) => initializeParams ?? []);
  const images = newDisks.flatMap(({ sourceImage }) =>
    sourceImage ? resolve(sourceImage, path, "global/images") : [],
  );
  const wanted = {
    "compute.instances.setLabels": labels,
    "compute.instances.setMetadata": metadata,
    "compute.instances.setTags": tags,
    "compute.instances.setServiceAccount": serviceAccounts[0],
    "compute.disks.create": newDisks[0],
    "compute.disks.setLabels": newDisks.some((disk) => disk.labels),
  };
  return [
    ...Object.entries(wanted).flatMap(([permission, isWanted]): Need[] => (isWanted ? [[permission, path]] : [])),
    ...serviceAccounts.map(({ email = "default" }) => actingAs(email, path)),
    ...networkInterfaces.flatMap(({ subnetwork = "default", accessConfigs }) =>
      USE_SUBNETS.slice(0, accessConfigs?.length ? 2 : 1).map((use): Need => [use, subnetPath(subnetwork, path)]),
    ),
    ...images
      .filter((image) => all(store, "images", `projects/${projectOf(image)}/`).length > 0)
      .map((image): Need => ["compute.images.useReadOnly", image]),
  ];
}

/** A binding counts on the resource or on its project. One with a condition allows nothing. */
function holds(store: Store, caller: string, [permission, resource]: Need): boolean {
  return [resource, `projects/${projectOf(resource)}`]
    .flatMap((holder) => getPolicy(store, holder).bindings ?? [])
    .filter(({ members, condition }) => !condition && members?.includes(caller))
    .some(({ role }) => PERMISSIONS[role]?.includes(permission));
}

export function authorize(
  store: Store,
  { caller, method, body = {} }: RestRequest,
  service: string,
  path: string,
): void {
  if (caller === undefined) return;
  const permission = permissionFor(service, method, path);
  const needs: Need[] = [[permission, path]];
  if (permission === "compute.instances.create") needs.push(...needsOfMachine(store, body, path));
  if (permission === "tpu.nodes.create")
    needs.push(actingAs((body as TpuNode).serviceAccount?.email ?? "default", path));
  const lacking = needs.find((need) => !holds(store, caller, need));
  if (lacking) throw new CloudError(403, "forbidden", `Required '${lacking[0]}' permission for '${lacking[1]}'`);
}
