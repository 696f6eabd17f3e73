// Ray's autoscaler launches a type only for the resources that its config names, and then imposes those on the node.
// So what is filled in here is what the node would find for itself.
import { type Catalog, type Fact, isKnown } from "../cloud/facts";
import type { ClusterSpec, PoolSpec, RayOffer, RaySpec } from "../spec/types";
import { CLOUDS } from "../spec/clouds";
import { FIRST_EDITION } from "../spec/editions";
import type { Report } from "../spec/findings";
import { rayRange } from "../spec/node-groups";

type Amounts = Record<string, number | undefined>;

/** The last value of a flag. `$(nproc)` says nothing that the size does not. */
function flagValue(flag: string, texts: string[]): string | undefined {
  const value = [...texts.join(" ").matchAll(new RegExp(`${flag}[= ]+["']?([^\\s"';&|]+)`, "g"))].at(-1)?.[1];
  return value === "$(nproc)" ? undefined : value;
}

/** A container's CPU limit is rounded down, and a flag of `ray start` wins. A value that the shell computes is unknown. */
function withCommands(ofSize: Amounts, { workerStartCommands, docker }: RaySpec, pool: PoolSpec): Amounts {
  const amounts = { ...ofSize };
  const options = docker ? [...docker.runOptions, ...(pool.ray.docker?.runOptions ?? docker.workerRunOptions)] : [];
  const limit = Number(flagValue("--cpus", options));
  if (limit > 0) amounts.CPU = Math.min(ofSize.CPU ?? Infinity, Math.max(1, Math.floor(limit)));
  for (const [key, flag] of Object.entries({ CPU: "--num-cpus", GPU: "--num-gpus" })) {
    const value = flagValue(flag, workerStartCommands);
    if (value !== undefined) amounts[key] = /^\d+$/.test(value) ? Number(value) : undefined;
  }
  return amounts;
}

/** A pool's own zones have been judged with its size. */
function checkRayZone({ head }: ClusterSpec, [name, pool]: [string, PoolSpec], catalog: Catalog, report: Report): void {
  // A stock-out may have moved the head since the catalog was read.
  const rayZone = catalog.rayZone && (Array.isArray(head?.zones) ? head.zones[0] : catalog.rayZone);
  if (rayZone === undefined || pool.gcp.tpu || catalog.objection(pool, pool.size) !== undefined) return;
  const objection = catalog.objection({ ...pool, zones: [rayZone] }, pool.size);
  if (objection === undefined) return;
  const remedy = "Ray's autoscaler launches workers in the head's zone alone, so move the head, or set max to count";
  const severity = pool.defaults === FIRST_EDITION ? "warn" : "error";
  report[severity](["pools", name, "zones"], `${pool.size} ${objection}; ${remedy}`);
}

/** For a pool whose size is settled. Undefined where there is no Ray. */
export function rayOffer(
  spec: ClusterSpec,
  [name, pool]: [string, PoolSpec],
  catalog: Fact<Catalog>,
  report: Report,
): RayOffer | undefined {
  if (!spec.ray) return undefined;
  const known = isKnown(catalog) ? catalog : undefined;
  const isElastic = rayRange(spec, pool).max > 0;
  if (known && isElastic) checkRayZone(spec, [name, pool], known, report);
  const ofSize = CLOUDS[spec.cloud].rayResources(pool, (size) => known?.resources(size));
  const amounts = withCommands(ofSize, spec.ray, pool);
  const lacking = Object.keys(amounts).filter((key) => (pool.ray.resources[key] ?? amounts[key]) === undefined);
  // A size that the catalog does not list has been reported.
  const isUnlisted = known !== undefined && !pool.gcp.tpu && known.resources(pool.size) === undefined;
  if (lacking.length > 0 && !isUnlisted && isElastic) {
    const message =
      `Muster cannot tell how many ${lacking.map((key) => `${key}s`).join(" and ")} Ray will find on ${pool.size}, and it ` +
      `launches a node only for the resources that its pool names; set ${lacking.join(" and ")} here`;
    const mayStand = Object.keys(pool.ray.resources).length > 0 || pool.defaults === FIRST_EDITION;
    report[mayStand ? "warn" : "error"](["pools", name, "ray", "resources"], message);
  }
  // A node has no GPU unless it says so, but its CPUs count even where they are none.
  const filled = Object.entries(amounts).flatMap(([key, amount]) =>
    amount === undefined || (amount === 0 && key !== "CPU") ? [] : [[key, amount] as const],
  );
  const hasClosedZones = known?.hasClosedZones?.(pool.size);
  return { resources: Object.fromEntries(filled), ...(hasClosedZones && { openZones: known?.openZones(pool.size) }) };
}
