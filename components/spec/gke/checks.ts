// What GKE and IAM would refuse halfway through `pulumi up`, and the keys that mean nothing to GKE.
import { canonicalRange, contains, isAddressRange, isIpv6, prefixLength, rangesOverlap } from "../addresses";
import { checkRanges } from "../checks/access";
import { type Path, type Report, show } from "../findings";
import { GCP_NAME } from "../gcp/names";
import { canHaveNodes } from "../node-groups";
import type { GkeClusterSpec, Settings } from "../types";
import { hasLeftChannel, isRetiredGpu, isRetiredVersion, regionOfZone, RETIRED_GPU_REMEDY } from "./cluster";
import { gkeGrants, principalFault } from "./iam";
import { checkGkePool } from "./pool-checks";

const MOST_AUTHORIZED_NETWORKS = 100;
const MOST_POLICY_MEMBERS = 1500;
/** What Google counts as private addresses. */
const PRIVATE_RANGES = [
  ...["10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15", "240.0.0.0/4"],
  ...["192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.51.100.0/24", "203.0.113.0/24"],
];

export function refuseFaulty(
  path: Path,
  names: string[],
  faultOf: (name: string) => string | undefined,
  report: Report,
): void {
  names.forEach((name, index) => {
    const fault = faultOf(name);
    if (fault) report.error([...path, index], `got ${show(name)}; ${fault}`);
  });
}

function checkCluster({ name, region, gke, pools }: GkeClusterSpec, report: Report): void {
  const fault = (key: string, value: unknown, remedy: string): void =>
    report.error(["gke", key], `got ${show(value)}; ${remedy}`);
  // A service account's id has 6 to 30 characters.
  if (!GCP_NAME.test(name) || name.length < 3 || name.length > 24) {
    const rule = "use 3 to 24 lower-case letters, digits and inner dashes, a letter first";
    report.error(["name"], `got ${show(name)}; ${rule}, since it names the accounts <name>-admin, -user and -vm`);
  } else if (!GCP_NAME.test(gke.ipName)) {
    fault("ipName", gke.ipName, "use up to 63 lower-case letters, digits and inner dashes, a letter first");
  }
  if (gke.zone !== undefined && regionOfZone(gke.zone) !== region) {
    fault("zone", gke.zone, `use a zone of the cluster's region, such as ${region || "us-central1"}-b`);
  }
  if (gke.version !== undefined && isRetiredVersion(gke.version)) {
    fault("version", gke.version, "GKE has retired it, so give a current version, in quotes, or remove this");
  } else if (gke.version !== undefined && hasLeftChannel(gke.version, gke.releaseChannel)) {
    const cause = `GKE has retired ${gke.version} from the ${gke.releaseChannel} channel, and may make no new cluster of it`;
    report.warn(["gke", "version"], `${cause}; give a current version, or remove this`);
  }
  if (Object.keys(pools).length > 0 && !Object.values(pools).some(canHaveNodes) && !gke.autoProvisioning?.enabled) {
    report.warn(["pools"], "no pool can have a node, so no pod can run; raise a pool's count or max");
  }
}

function checkAutoProvisioning({ gke: { autoProvisioning } }: GkeClusterSpec, report: Report): void {
  if (!autoProvisioning?.enabled) return;
  const path = ["gke", "autoProvisioning"];
  for (const key of ["maxCpus", "maxMemoryGiB"] as const) {
    if (autoProvisioning[key] === undefined) report.error([...path, key], "is missing; auto-provisioning needs it");
  }
  for (const type of Object.keys(autoProvisioning.maxGpus)) {
    const at = [...path, "maxGpus", type];
    if (isRetiredGpu(type)) report.error(at, `Google has retired ${type}; ${RETIRED_GPU_REMEDY}`);
    else if (!/^[a-z0-9]+(-[a-z0-9]+)+$/.test(type)) report.error(at, "name a type of GPU, such as nvidia-l4");
  }
}

function checkOwnRanges({ gke, network }: GkeClusterSpec, report: Report): void {
  const taken = network.subnet === undefined ? new Map([["network.addressRange", network.addressRange]]) : new Map();
  const masks = { controlPlaneRange: [28, 28], podRange: [9, 24], serviceRange: [16, 28] } as const;
  for (const key of ["controlPlaneRange", "podRange", "serviceRange"] as const) {
    const [range, [widest, narrowest]] = [gke[key], masks[key]];
    const fault = (remedy: string): void => report.error(["gke", key], `got ${show(range)}; ${remedy}`);
    if (range === undefined) continue;
    if (network.subnet !== undefined && key !== "controlPlaneRange") {
      if (!GCP_NAME.test(range)) fault("Muster never changes an existing subnet, so name one of its secondary ranges");
    } else if (
      !isAddressRange(range) ||
      isIpv6(range) ||
      prefixLength(range) < widest ||
      prefixLength(range) > narrowest
    ) {
      fault(`use an IPv4 range of /${widest}${widest === narrowest ? "" : ` to /${narrowest}`}`);
    } else if (canonicalRange(range) !== range) {
      fault(`use ${canonicalRange(range)}`);
    } else {
      const clash = [...taken].find(([, other]) => rangesOverlap(other, range));
      if (clash) fault(`use a range that does not overlap ${clash[0]}, ${clash[1]}`);
      taken.set(`gke.${key}`, range);
    }
  }
  if (network.subnet !== undefined && gke.podRange === undefined) {
    report.error(["gke", "podRange"], "is missing; name a secondary range of network.subnet for the pods");
  }
}

function checkEndpoint({ gke }: GkeClusterSpec, report: Report): void {
  const path = ["gke", "authorizedNetworks"];
  const networks = gke.authorizedNetworks ?? [];
  const faultOf = (range: string): string | undefined => {
    if (isIpv6(range)) return "use an IPv4 range";
    if (!gke.privateEndpoint || PRIVATE_RANGES.some((each) => contains(each, range))) return undefined;
    return "a private endpoint admits only private ranges, so remove this, or gke.privateEndpoint";
  };
  refuseFaulty(path, networks, faultOf, report);
  checkRanges(path, networks, report);
  if (networks.length > MOST_AUTHORIZED_NETWORKS) {
    report.error(path, `got ${networks.length} ranges; use up to ${MOST_AUTHORIZED_NETWORKS}`);
  }
  if (gke.privateEndpoint && !gke.privateNodes) {
    report.error(["gke", "privateEndpoint"], "needs private nodes; set gke.privateNodes to true");
  }
}

function checkIdentity(spec: GkeClusterSpec, report: Report): void {
  const { identity, gke } = spec;
  const fault = gke.email === undefined ? undefined : principalFault(gke.email);
  if (fault) report.error(["gke", "email"], `got ${show(gke.email)}; ${fault}`);
  refuseFaulty(["gke", "users"], gke.users, principalFault, report);
  if (identity.existing !== undefined) {
    const remedy = "remove this, or name an account in each pool's gcp.serviceAccount";
    report.error(["identity", "existing"], `GKE nodes run as ${spec.name}-vm; ${remedy}`);
  }
  for (const key of (["headRoles", "workerRoles"] as const).filter((each) => identity[each].length > 0)) {
    report.warn(["identity", key], "has no effect on GKE; grant roles in gke.iamTemplate or gke.bindings");
  }
  if (!identity.grants && gke.iamTemplate !== undefined) {
    report.warn(["gke", "iamTemplate"], "has no effect, since identity.grants is off; grant these roles yourself");
  }
  const grants = gkeGrants(spec, spec.gcp.project ?? "").length;
  if (grants > MOST_POLICY_MEMBERS) {
    const remedy = `a project's policy holds ${MOST_POLICY_MEMBERS} in all, so grant to groups`;
    report.error(
      ["gke", gke.iamTemplate === undefined ? "bindings" : "iamTemplate"],
      `got ${grants} grants; ${remedy}`,
    );
  }
}

function checkOtherSections(spec: GkeClusterSpec, report: Report): void {
  for (const key of (["head", "ray"] as const).filter((each) => spec[each])) {
    report.error([key], "a GKE cluster has no head, and Muster starts no Ray on it; remove this, or the gke section");
  }
  const { user, ...access } = spec.access;
  const isSet = (value: unknown): boolean =>
    Boolean(typeof value === "object" ? Object.keys(value ?? {}).length : value);
  for (const [key] of Object.entries(access).filter(([, value]) => isSet(value))) {
    report.warn(["access", key], "has no effect on GKE; gke.authorizedNetworks says who reaches the cluster");
  }
  if (spec.gcp.firewall !== undefined) report.warn(["gcp", "firewall"], "has no effect, since GKE adds its own rules");
}

export function checkGke(spec: GkeClusterSpec, written: Settings, report: Report): void {
  checkCluster(spec, report);
  checkAutoProvisioning(spec, report);
  checkOwnRanges(spec, report);
  checkEndpoint(spec, report);
  checkIdentity(spec, report);
  checkOtherSections(spec, report);
  for (const [name, pool] of Object.entries(spec.pools)) checkGkePool(spec, name, pool, written, report);
}

/** For a cluster that is not on GKE. */
export function checkStrayGkeKeys(written: Settings, report: Report): void {
  if (written.gke?.enabled) report.error(["gke"], "GKE is part of GCP; set cloud to gcp, or remove this");
  for (const [name] of Object.entries(written.pools).filter(([, pool]) => pool.gke)) {
    report.warn(
      ["pools", name, "gke"],
      "has no effect, since this is no GKE cluster; add a gke section to make it one",
    );
  }
}
