// Kubeflow's cluster-kubeflow.yaml: a Deployment Manager config that gives properties to the template cluster.jinja.
import { show } from "../../findings";
import type { ClusterFile, FileFinding } from "../../read/cluster-file";
import { type Draft, finishDraft } from "../../read/draft";
import type { Field, Sourced } from "../../read/field";
import { ignoreRest } from "../../read/ray/leftovers";
import { isRetiredVersion, regionOfZone } from "../cluster";
import { filled, filledKey } from "./blanks";
import { readAutoProvisioning, readPools } from "./pools";

export const KUBEFLOW_KEYS = ["imports", "resources"];

/** The Kubernetes accounts that Kubeflow's manifests run as. They take the place of its key files. */
const WORKLOAD_IDENTITY = { admin: ["kubeflow/kf-admin", "istio-system/kf-admin"], user: ["kubeflow/kf-user"] };

function findCluster(root: Field): Field | undefined {
  const resources = root.get("resources").items();
  const typeOf = (resource: Field): string => resource.get("type").verbatim().value ?? "";
  const [cluster, ...more] = resources.filter((resource) => /(^|\/)cluster\.jinja$/.test(typeOf(resource)));
  if (!cluster) {
    root.get("resources").error("has no resource of type cluster.jinja; give Kubeflow's cluster-kubeflow.yaml");
    return undefined;
  }
  for (const other of more) other.error("is a second cluster; give each cluster a file and a stack of its own");
  for (const other of resources.filter((resource) => resource !== cluster && !more.includes(resource))) {
    other.warn(`Muster does not build ${show(typeOf(other))}; declare it in a Pulumi program of your own`);
  }
  return cluster;
}

function readVersion(field: Field, warnings: FileFinding[]): Sourced<string> {
  return field.text().map((version) => {
    if (version === "latest" || version === "-") return undefined;
    if (!isRetiredVersion(version)) return version;
    const message =
      `GKE has retired version ${version}, so the cluster takes its release channel's default; ` +
      "to choose one, write a current version here or set gke.version";
    warnings.push({ ...field.place, message, metBy: ["gke", "version"] });
    return undefined;
  });
}

function readSecurity(section: Field): Draft {
  const isPrivate = filledKey(section, "privatecluster").flag().or(false);
  const isRestricted = filledKey(section, "masterAuthorizedNetworksConfigEnabled").flag().value;
  const [range, networks] = [section.get("masterIpv4CidrBlock"), section.get("masterAuthorizedNetworksConfigCidr")];
  const blockOf = (item: Field): Sourced<string> => {
    const block = filledKey(item, "cidrBlock");
    if (!block.isWritten) block.error("is missing; give it a range");
    return block.text();
  };
  if (filledKey(section, "podSecurityPolicy").flag().value) {
    section
      .get("podSecurityPolicy")
      .warn("Kubernetes has removed pod security policies, so none is built; use Pod Security Admission instead");
  }
  // Workload Identity hides a node's metadata from its pods in any case.
  filledKey(section, "secureNodeMetadata").flag();
  const draft = {
    privateNodes: isPrivate,
    controlPlaneRange: isPrivate.value ? filled(range).text() : undefined,
    authorizedNetworks: isRestricted ? networks.as(networks.items().map(blockOf)) : undefined,
  };
  ignoreRest(section);
  return draft;
}

function warnOfWhatIsNotBuilt(properties: Field): void {
  const warnIfOn = (key: string, message: string): void => {
    if (filledKey(properties, key).flag().value) properties.get(key).warn(message);
  };
  warnIfOn(
    "enable_cloudsql",
    "Muster does not build Cloud SQL; make the instance in a Pulumi program of your own, or set this to false",
  );
  // These only describe that instance.
  for (const key of ["database", "dbUser"]) properties.get(key);
  warnIfOn("enable_tpu", "Muster does not build Cloud TPU nodes; add a TPU node pool yourself, or set this to false");
  if (filledKey(properties, "enable-workload-identity").flag().value === false) {
    properties.get("enable-workload-identity").ignore("Workload Identity is always on, in place of key files");
  }
  const poolVersion = properties.get("pool-version");
  if ((poolVersion.verbatim().value ?? "v1") !== "v1") {
    poolVersion.ignore("Muster replaces a pool by itself when a change calls for it");
  }
}

export function readKubeflowFile(root: Field): ClusterFile {
  root.get("imports");
  const cluster = findCluster(root);
  if (!cluster) return { ...finishDraft({}, root), spec: undefined };
  const warnings: FileFinding[] = [];
  const properties = cluster.get("properties");
  const name = filledKey(cluster, "name").text();
  const place = filledKey(properties, "zone", "write a zone here or in gke.zone").text();
  const isZone = !/\d$/.test(place.value ?? "0");
  if (isZone && regionOfZone(place.value ?? "") === undefined) {
    properties.get("zone").refuse("use a zone such as us-central1-a, or a region");
  }
  const workloadPool = filledKey(properties, "identity-namespace", "write PROJECT.svc.id.goog");
  const project = workloadPool.text().map((pool) => /^(.+)\.svc\.id\.goog$/.exec(pool)?.[1]);
  const users = properties.get("users");
  const draft = {
    name,
    cloud: "gcp",
    region: place.map((text) => (isZone ? regionOfZone(text) : text)),
    gcp: workloadPool.isWritten ? { project } : undefined,
    pools: readPools(properties),
    gke: {
      zone: isZone ? place.map((zone) => regionOfZone(zone) && zone) : undefined,
      version: readVersion(filledKey(properties, "cluster-version"), warnings),
      // Left to the default, it follows the name, so two stacks can share the file.
      ipName: filledKey(properties, "ipName")
        .text()
        .map((ipName) => (ipName === `${name.value}-ip` ? undefined : ipName)),
      ...readSecurity(properties.get("securityConfig")),
      autoProvisioning: readAutoProvisioning(properties, warnings),
      workloadIdentity: WORKLOAD_IDENTITY,
      users: users.as(users.items().map((user) => filled(user).text())),
    },
  };
  warnOfWhatIsNotBuilt(properties);
  for (const section of [properties, cluster, root]) ignoreRest(section);
  const file = finishDraft(draft, root);
  return { ...file, warnings: [...file.warnings, ...warnings] };
}
