import { execFileSync } from "node:child_process";

const isBefore = (version: string, other: string): boolean => version.localeCompare(other, "en", { numeric: true }) < 0;

/**
 * An old engine tests each plugin with a request that has no path. Newer Node drops the connection over that, and the
 * engine tries again for 10 seconds. All of the sandbox's plugins run on Node, so a run would seem to hang.
 */
export function slowStartWarning(engine: string, nghttp2 = process.versions.nghttp2 ?? ""): string | undefined {
  if (isBefore(nghttp2, "1.67")) return undefined;
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  const version = execFileSync(engine, ["version"], { encoding: "utf8", env }).trim();
  if (!isBefore(version, "v3.170")) return undefined;
  return (
    `Pulumi ${version} waits 10 seconds for each plugin under this release of Node, about a minute a run. ` +
    "Put Pulumi 3.170 or later on your PATH to avoid that: https://www.pulumi.com/docs/install/"
  );
}
