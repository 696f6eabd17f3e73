// What the cluster's release of Ray cannot do.
import { FIRST_EDITION } from "../editions";
import type { Path, Report } from "../findings";
import { elasticPools } from "../node-groups";
import { IDLE_TIMEOUT_SINCE, isBefore, OLDEST_RAY, rayRelease } from "../ray-release";
import type { ClusterSpec } from "../types";

const TOKEN_AUTH_SINCE = "2.52";

/** An error, but not for a stack of the first edition, which an earlier release accepted and which may be running. */
export function refuseRelease({ head }: ClusterSpec, path: Path, message: string, report: Report): void {
  if (head?.defaults === FIRST_EDITION) report.warn(path, message);
  else report.error(path, `${message}. A stack that runs already can stay as it is with defaults: ${FIRST_EDITION}`);
}

export function checkRayRelease(spec: ClusterSpec, report: Report): void {
  const release = rayRelease(spec.ray);
  if (!release) return;
  const { version, path } = release;
  const elastic = elasticPools(spec);
  if (isBefore(version, OLDEST_RAY)) {
    const message = `gives the head Ray ${version}, and the oldest that Muster supports is ${OLDEST_RAY}; use a later one`;
    // A cluster of fixed size never has Ray read Muster's config, and the user's own older Ray is untested, not broken.
    if (elastic.length > 0 && path.at(-1) === "version") refuseRelease(spec, path, message, report);
    else report.warn(path, message);
  }
  if (spec.ray?.tokenAuth && isBefore(version, TOKEN_AUTH_SINCE)) {
    const message = `Ray ${version} has no token authentication, and would let everyone in; use ${TOKEN_AUTH_SINCE} or later`;
    refuseRelease(spec, ["ray", "tokenAuth"], message, report);
  }
  for (const [name, pool] of elastic) {
    if (pool.ray.idleTimeoutSeconds === undefined || !isBefore(version, IDLE_TIMEOUT_SINCE)) continue;
    report.warn(
      ["pools", name, "ray", "idleTimeoutSeconds"],
      `has no effect with Ray ${version}, which has one idle timeout for all pools; use ${IDLE_TIMEOUT_SINCE} or later`,
    );
  }
}
