// The APIs without which a cluster cannot be built.
import type { GcpClusterSpec } from "../spec";
import { gcpTpuZone } from "../spec/gcp/names";
import { gkeLocation, isGke } from "../spec/gke/cluster";
import { isOwnShare, storageOf } from "../spec/storage";
import { chooseAccounts } from "./accounts";
import type { GcpService } from "./api/client";

/** A cheap read of each service. Google looks at a service's state before the caller's rights, so it needs no role. */
export function probesFor(spec: GcpClusterSpec, project: string): [GcpService, path: string][] {
  const root = `projects/${project}`;
  const accounts = chooseAccounts(spec, project).own;
  const tpuZone = gcpTpuZone(spec);
  const probes: [GcpService, string | false][] = [
    ["compute", root],
    ["iam", (isGke(spec) || accounts.length > 0) && `${root}/serviceAccounts`],
    ["cloudresourcemanager", (isGke(spec) || accounts.length > 0) && spec.identity.grants && root],
    ["container", isGke(spec) && `${root}/locations/${gkeLocation(spec)}/clusters`],
    ["file", storageOf(spec).some(isOwnShare) && `${root}/locations/-/instances`],
    ["tpu", tpuZone !== undefined && `${root}/locations/${tpuZone}/nodes`],
  ];
  return probes.flatMap(([service, path]) => (path ? [[service, path]] : []));
}
