import * as fs from "node:fs";
import { canonicalRange, prefixLength, toCidr } from "../addresses";
import { CLOUDS } from "../clouds";
import { type Path, type Report, show } from "../findings";
import { keyPairFault, publicKeyOf } from "../key-files";
import { canHaveNodes, nodeGroups } from "../node-groups";
import type { ClusterSpec } from "../types";
import { checkPeople } from "./people";

/** Returns the admin's public key, if the spec names a valid key file. */
function checkKeyFiles({ access, cloud }: ClusterSpec, report: Report): string | undefined {
  const { privateKeyFile, publicKeyFile } = access;
  const lacksPublic = privateKeyFile !== undefined && publicKeyFile === undefined && !CLOUDS[cloud].derivesPublicKey;
  if (lacksPublic || (privateKeyFile === undefined && publicKeyFile !== undefined)) {
    report.error(
      ["access", lacksPublic ? "privateKeyFile" : "publicKeyFile"],
      `the ${lacksPublic ? "public" : "private"} key is not named; give both paths, or neither to have a pair generated`,
    );
    return;
  }
  if (privateKeyFile === undefined) return;
  if (!fs.existsSync(privateKeyFile) || (publicKeyFile !== undefined && !fs.existsSync(publicKeyFile))) return;
  const fault = keyPairFault(privateKeyFile, publicKeyFile, cloud);
  if (fault) report.error(["access", fault.key], fault.message);
  return fault ? undefined : publicKeyOf(privateKeyFile);
}

function checkPreviousKey({ access: { previousKeyFile }, cloud, ray }: ClusterSpec, report: Report): void {
  const at = ["access", "previousKeyFile"];
  if (previousKeyFile === undefined || !fs.existsSync(previousKeyFile)) return;
  const fault = keyPairFault(previousKeyFile, undefined, cloud);
  if (fault) report.error(at, fault.message);
  else if (!ray) report.warn(at, "has no effect, since Muster never logs in to a cluster without Ray");
}

export function checkRanges(path: Path, ranges: string[], report: Report): void {
  ranges.forEach((range, index) => {
    if (range.includes(":") || canonicalRange(range) === toCidr(range)) return;
    const remedy = `use ${canonicalRange(range)} for the whole range, or /32 for one address`;
    report.error([...path, index], `got ${show(range)}; ${remedy}`);
  });
}

/** Whether `pulumi up` must reach the head at its private address. */
export function headNeedsRoute({ ray, head, access, cloud }: ClusterSpec): boolean {
  const hasProxy = access.proxyCommand !== undefined || (access.iap && CLOUDS[cloud].hasIap);
  return ray !== undefined && head !== undefined && !head.publicIp && !hasProxy;
}

export const canTunnelToHead = ({ cloud, head }: ClusterSpec): boolean => CLOUDS[cloud].hasIap && !head?.gcp.tpu;

function checkRouteToHead(spec: ClusterSpec, report: Report): void {
  if (!headNeedsRoute(spec) || spec.network.subnet !== undefined) return;
  report.warn(
    ["head", "publicIp"],
    "is off, but `pulumi up` sets up the head over SSH, and fails unless you have added a route to the network that " +
      `Muster makes; turn this on, or set ${canTunnelToHead(spec) ? "access.iap, " : ""}access.proxyCommand or network.subnet`,
  );
}

export function checkAccess(spec: ClusterSpec, report: Report): void {
  const { sshFrom, iap, proxyCommand, inbound } = spec.access;
  const groups = nodeGroups(spec);
  const isPublic = groups.some(({ node }) => canHaveNodes(node) && node.publicIp);
  if (isPublic && sshFrom === undefined && !iap && spec.network.securityGroup === undefined) {
    report.need(
      ["access", "sshFrom"],
      "a node has a public address, so say who may reach SSH: " +
        "pulumi config set --path 'muster:cluster.access.sshFrom[0]' YOUR_ADDRESS/32",
    );
  }
  if (spec.ray && spec.head?.publicIp && sshFrom?.length === 0 && !iap && proxyCommand === undefined) {
    report.warn(
      ["access", "sshFrom"],
      "is empty, but `pulumi up` sets up the head over SSH; add this machine's address",
    );
  }
  checkRouteToHead(spec, report);
  if (sshFrom?.some((range) => prefixLength(range) === 0)) {
    report.warn(
      ["access", "sshFrom"],
      "opens SSH to the whole internet, which the policy pack refuses; name your ranges",
    );
  }
  checkRanges(["access", "sshFrom"], sshFrom ?? [], report);
  for (const { path, node } of [{ path: ["access"], node: { inbound } }, ...groups]) {
    for (const [name, rule] of Object.entries(node.inbound))
      checkRanges([...path, "inbound", name, "from"], rule.from, report);
  }
  checkPeople(spec, checkKeyFiles(spec, report), report);
  checkPreviousKey(spec, report);
}
