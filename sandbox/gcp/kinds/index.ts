import type { Kind } from "../model";
import { account } from "./account";
import { address } from "./address";
import { bucket } from "./bucket";
import { disk, image } from "./disk";
import { filestore } from "./filestore";
import { firewall } from "./firewall";
import { gkeCluster } from "./gke-cluster";
import { gkePool } from "./gke-pool";
import { group, template } from "./group";
import { instance } from "./instance";
import { network, router, subnetwork } from "./network";
import { repository, secret } from "./secrets";
import { resizeRequest } from "./resize-request";
import { resourcePolicy } from "./resource-policy";
import { tpuNode } from "./tpu";

let byShape: Map<string, Kind> | undefined;

/** Kinds write other resources and so import this file in turn, which is why the table is made on first use. */
function table(): Map<string, Kind> {
  const kinds = [
    account,
    address,
    bucket,
    disk,
    filestore,
    firewall,
    gkeCluster,
    gkePool,
    group,
    image,
    instance,
    network,
    repository,
    resizeRequest,
    resourcePolicy,
    router,
    secret,
    subnetwork,
    template,
    tpuNode,
  ] as Kind[];
  return new Map(kinds.flatMap((kind) => kind.paths.map((path) => [path, kind])));
}

export function kindOf(path: string): Kind | undefined {
  const [, global = "", rest = ""] = /^projects\/[^/]+\/(global\/)?(.*)$/s.exec(path) ?? [];
  return (byShape ??= table()).get(global + rest.replace(/([^/]+)\/[^/]*/g, "$1/*"));
}
