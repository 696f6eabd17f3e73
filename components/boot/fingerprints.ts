// Which spec keys restart Ray when they change. The nodes go by these hashes, and so does the summary of a preview.
import { formatPath, type Path } from "../spec/findings";
import { sortedEntries } from "../spec/node-groups";
import { settingAt } from "../spec/schema/lookup";
import { restartsRay } from "../spec/schema/setting";
import { clusterPython, keepsContainersPython, overridesAllImages } from "../spec/software/python";
import { digest } from "./digest";
import { type Mounts, restartingContent } from "./mounts";
import type { RayClusterSpec } from "./ray-config";
import { headSetup, textsOf } from "./roles";

/** A hash by spec key. */
export type Hashes = Record<string, string>;

export interface Fingerprints {
  /** A change here restarts Ray on every node. */
  cluster: Hashes;
  /** By pool. A change here restarts Ray on that pool's fixed workers. */
  pools: Record<string, Hashes>;
}

/** Hashes the section's keys that restart Ray. Unset keys are left out, so a new one does not restart old stacks. */
function hashes(path: Path, section: object): Hashes {
  const hashed = Object.entries(section).filter(([key, value]) => {
    const setting = settingAt([...path, key]);
    return value !== undefined && setting && restartsRay(setting) && setting.through === undefined;
  });
  return Object.fromEntries(hashed.map(([key, value]) => [formatPath([...path, key]), digest(value)]));
}

/** The Python that Muster chooses is part of the setup. One that the spec names has a key of its own. */
function setupOf(spec: RayClusterSpec): unknown {
  const { python, setupCommands } = spec.ray;
  const chosen = python === undefined && clusterPython(spec);
  if (!chosen) return setupCommands;
  return [setupCommands, chosen, overridesAllImages(spec), ...(keepsContainersPython(spec) ? ["container"] : [])];
}

export function fingerprints(spec: RayClusterSpec, mounts: Mounts): Fingerprints {
  const { ray, head, pools, access } = spec;
  const applied = {
    ...ray,
    setupCommands: setupOf(spec),
    headSetupCommands: textsOf(headSetup(ray).own),
    fileMounts: [mounts.list, restartingContent(ray, mounts)],
  };
  const cluster = {
    ...hashes(["ray"], applied),
    // A new user replaces the nodes, and Ray's processes are that user's.
    "access.user": digest(access.user),
    ...hashes(["head", "ray"], head.ray),
  };
  const byPool = sortedEntries(pools).map(([name, pool]) => [name, hashes(["pools", name, "ray"], pool.ray)]);
  return { cluster, pools: Object.fromEntries(byPool) };
}
