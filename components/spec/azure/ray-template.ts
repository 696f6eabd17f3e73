// Ray launches a worker from its own VM template, and Azure refuses a parameter that the template does not have.
import { refuseRelease } from "../checks/ray-release";
import type { Path, Report } from "../findings";
import { elasticPools } from "../node-groups";
import { isBefore, rayRelease } from "../ray-release";
import { isReservedTag } from "../tags";
import { isTree, type Tree } from "../tree";
import type { AzureClusterSpec, NodeSpec, PoolSpec } from "../types";

/** Parameters that the oldest Ray lacks, each with the first release that is sure to have it. */
export const PARAMETER_SINCE = {
  imageId: "2.48",
  osDiskSize: "2.48",
  enableAcceleratedNetworking: "2.51",
  availability_zone: "2.52",
} as const;

/** Earlier templates ask for a Basic address, which Azure has retired. */
const STANDARD_ADDRESS_SINCE = "2.51";

/** What `ray.nodeConfig` cannot set, with the spec key that does. */
const OWN_PARAMETERS: Record<string, string> = {
  vmSize: "size",
  ...{ imagePublisher: "image", imageOffer: "image", imageSku: "image", imageVersion: "image" },
  adminUsername: "access.user",
  publicKey: "access.publicKeyFile",
};

const FREE_PARAMETERS = [...Object.keys(PARAMETER_SINCE), "priority", "evictionPolicy", "billingProfile"];

const isLate = (name: string): name is keyof typeof PARAMETER_SINCE => Object.hasOwn(PARAMETER_SINCE, name);
const treeOf = (value: unknown): Tree => (isTree(value) ? value : {});

export function passedOnParameters({ ray }: NodeSpec): Tree {
  const parameters = Object.entries(treeOf(ray.nodeConfig.azure_arm_parameters));
  return Object.fromEntries(parameters.filter(([name]) => !Object.hasOwn(OWN_PARAMETERS, name)));
}

/** Whether a release of Ray is sent the parameter. A worker can do without all but its image. */
export function isSentTo(version: string | undefined, name: string): boolean {
  return !isLate(name) || name === "imageId" || !isBefore(version, PARAMETER_SINCE[name]);
}

/** The parameters of `PARAMETER_SINCE` that a pool needs, each with the key that asks for it. */
function lateParameters(spec: AzureClusterSpec, at: Path, pool: PoolSpec): [keyof typeof PARAMETER_SINCE, Path][] {
  const imageKey = pool.imageGlob !== undefined ? "imageGlob" : pool.image?.startsWith("/") && "image";
  const keys = {
    imageId: imageKey && [...at, imageKey],
    osDiskSize: pool.diskSizeGiB !== undefined && [...at, "diskSizeGiB"],
    enableAcceleratedNetworking: pool.azure.acceleratedNetworking && [...at, "azure", "acceleratedNetworking"],
    availability_zone: Array.isArray(pool.zones) && (pool.zones === spec.zones ? ["zones"] : [...at, "zones"]),
  };
  const passedOn = passedOnParameters(pool);
  return Object.keys(keys)
    .filter(isLate)
    .flatMap((name) => {
      const key = name in passedOn ? [...at, "ray", "nodeConfig", "azure_arm_parameters", name] : keys[name];
      return key ? [[name, key]] : [];
    });
}

function checkRelease(spec: AzureClusterSpec, at: Path, pool: PoolSpec, version: string, report: Report): void {
  const demand = (path: Path, since: string, what: string): void => {
    const message = `launch workers ${what}; use Ray ${since} or later, change this, or give the pool a fixed size`;
    // The release just before may have it already.
    const previous = since.replace(/\d+$/, (minor) => String(Number(minor) - 1));
    if (isBefore(version, previous)) refuseRelease(spec, path, `Ray ${version} cannot ${message}`, report);
    else if (isBefore(version, since)) report.warn(path, `Ray ${version} may be unable to ${message}`);
  };
  for (const [name, path] of lateParameters(spec, at, pool)) {
    const since = PARAMETER_SINCE[name];
    if (name === "imageId") demand(path, since, "from an image's id");
    if (isSentTo(version, name)) continue;
    const loss = name === "osDiskSize" ? "get the disk size of their image, which may be too small" : "do not get this";
    report.warn(path, `the workers that Ray ${version} launches ${loss}; only ${since} or later is sent ${name}`);
  }
  if (!pool.publicIp) return;
  demand(
    [...at, "publicIp"],
    STANDARD_ADDRESS_SINCE,
    "with public addresses, as it asks for Azure's retired Basic kind",
  );
}

function checkNodeConfig(spec: AzureClusterSpec, at: Path, pool: PoolSpec, report: Report): void {
  const warn = (key: Path, message: string): void => report.warn([...at, "ray", "nodeConfig", ...key], message);
  const { azure_arm_parameters: parameters, tags, ...rest } = pool.ray.nodeConfig;
  for (const key of Object.keys(rest)) warn([key], "has no effect: on Azure, Ray reads azure_arm_parameters and tags");
  for (const name of Object.keys(treeOf(parameters)).filter((each) => !FREE_PARAMETERS.includes(each))) {
    const message = Object.hasOwn(OWN_PARAMETERS, name)
      ? `is ignored; set ${OWN_PARAMETERS[name]}`
      : "is passed on unchecked; Ray may overwrite it, and launches no worker if its VM template lacks it";
    warn(["azure_arm_parameters", name], message);
  }
  const isTaken = (key: string): boolean => isReservedTag(key) || Object.hasOwn({ ...spec.tags, ...pool.tags }, key);
  for (const key of Object.keys(treeOf(tags)).filter(isTaken)) warn(["tags", key], "gives way to the node's own tag");
}

export function checkRayTemplate(spec: AzureClusterSpec, report: Report): void {
  const version = rayRelease(spec.ray)?.version;
  for (const [name, pool] of elasticPools(spec)) {
    if (version !== undefined) checkRelease(spec, ["pools", name], pool, version, report);
    checkNodeConfig(spec, ["pools", name], pool, report);
  }
}
