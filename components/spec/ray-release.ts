// Which Ray the head runs, as far as the spec shows it. The autoscaler runs there, and knows only that release's keys.
import { callsIn } from "./commands/node-commands";
import type { Call } from "./commands/shell";
import type { Path } from "./findings";
import { installsRay } from "./ray-defaults";
import { rayContainer } from "./software/images";
import type { RaySpec } from "./types";

export const OLDEST_RAY = "2.37";

/** Before it the head runs the autoscaler's first version, which has one idle timeout for all types. */
export const IDLE_TIMEOUT_SINCE = "2.50";

export interface RayRelease {
  /** Such as `2.44.1`, or `2.44`. */
  version: string;
  /** The spec key that shows it. */
  path: Path;
}

const PACKAGE = /^ray(?:-(?:core|default|all|data|train|tune|serve|rllib))?(?:\[.*\])?(?=$|[\s<>=~])/;
/** `~=2.9` allows any later 2.x, and so bounds nothing. */
const UPPER_BOUND = /(?:^|[\s,])(==?|<=?|~=(?=\d+\.\d+\.))\s*(\d+)\.(\d+)(\.\d+)?/;
const WHEEL = /(?:^|\/)ray-(\d+\.\d+\.\d+)[^/]*\.whl/;

/** A release that nothing shows is taken to be recent. */
export function isBefore(version: string | undefined, other: string): boolean {
  return version !== undefined && version.localeCompare(other, "en", { numeric: true }) < 0;
}

/** The releases that a call installs. Undefined stands for the newest. */
function installedBy({ args }: Call): (string | undefined)[] {
  if (!args.some((arg) => /^(install|add|create)$/.test(arg))) return [];
  return args.flatMap((arg) => {
    const wheel = WHEEL.exec(arg)?.[1];
    if (wheel !== undefined) return [wheel];
    if (!PACKAGE.test(arg)) return [];
    const [, bound, major, minor, patch = ""] = UPPER_BOUND.exec(arg.replace(PACKAGE, "")) ?? [];
    if (bound === undefined) return args.includes("-U") || args.includes("--upgrade") ? [undefined] : [];
    if (bound !== "<" || Number(patch) > 0) return [`${major}.${minor}${patch}`];
    return [minor === "0" ? undefined : `${major}.${Number(minor) - 1}`];
  });
}

/** That of the last install, or else of one of Ray's own images. A conditional install counts only if nothing came before. */
export function rayRelease(ray: RaySpec | undefined): RayRelease | undefined {
  if (!ray) return undefined;
  const imageKey = ray.docker?.headImage === undefined ? "image" : "headImage";
  const container = rayContainer(ray.docker?.[imageKey]);
  let found = container && { version: container.ray, path: ["ray", "docker", imageKey] as Path };
  for (const key of ["setupCommands", "headSetupCommands"] as const) {
    for (const [index, text] of ray[key].entries()) {
      const path = installsRay(text) ? ["ray", "version"] : ["ray", key, index];
      for (const call of callsIn([{ text, path }])) {
        for (const version of found && call.isConditional ? [] : installedBy(call)) found = { version, path };
      }
    }
  }
  return found?.version === undefined ? undefined : { version: found.version, path: found.path };
}
