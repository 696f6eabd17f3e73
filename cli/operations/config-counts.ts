// Keeps a pool's count in `muster:cluster`, which lies over the cluster file, so the file is never edited.
import { isDeepStrictEqual } from "node:util";
import type { StackConfig } from "../../components/cloud/settings";
import { type ClusterRecord, type CountKeeper, OperationRefused } from "../../components/operations";
import { type ClusterSpec, formatFinding, type LoadedSpec, loadSpec, type SpecSources } from "../../components/spec";
import { formatPath } from "../../components/spec/findings";
import { SPEC_KEY } from "../../components/spec/read/stack-file";
import { valueAt } from "../../components/spec/tree";
import { pulumi, stackConfig, type StackOptions } from "../stack";
import { describes, specSources } from "./configured";

const BY_HAND = "Change the count where the cluster is declared, and run `pulumi up`.";

type Sizes = { count: number; max?: number };

function configPath(pool: string, key: string): string {
  return `${SPEC_KEY}.${formatPath(["pools", pool, key])}`;
}

function refuse(summary: string, { errors }: Pick<LoadedSpec, "errors"> = { errors: [] }): never {
  throw new OperationRefused([summary, ...errors.map((error) => formatFinding(error))].join("\n  "));
}

export class ConfigCounts implements CountKeeper {
  /** What has been written and not undone. */
  written?: Sizes;
  private readonly sources: SpecSources;

  constructor(
    private readonly config: StackConfig,
    private readonly deployed: ClusterRecord,
    private readonly stack: StackOptions,
  ) {
    this.sources = specSources(config);
  }

  async check(pool: string, count: number): Promise<void> {
    const { max } = this.poolIn(this.spec(), pool);
    if (count > max) {
      const raise = `pulumi config set --path '${configPath(pool, "max")}' ${count}`;
      refuse(`${count} is over the max of the pool ${pool}, which is ${max}. To raise it: ${raise}`);
    }
    const changed = this.load(pool, this.sizesFor(pool, count));
    if (!changed.cluster) refuse(`With ${count} nodes in the pool ${pool}, the next preview would fail:`, changed);
  }

  async write(pool: string, count: number): Promise<void> {
    const sizes = { ...this.written, ...this.sizesFor(pool, count) };
    const pairs = Object.entries(sizes).flatMap(([key, value]) => ["--plaintext", `${configPath(pool, key)}=${value}`]);
    const edit = (await this.isText())
      ? ["set", "--plaintext", SPEC_KEY, JSON.stringify(this.overlayWith(pool, sizes))]
      : ["set-all", "--path", ...pairs];
    await pulumi(["config", ...edit], this.stack).catch((error: Error) =>
      refuse(`The pool's count cannot be written to the stack's config, so nothing was changed. ${error.message}`),
    );
    this.written = sizes;
    const now = specSources(await stackConfig(this.stack)).overlay;
    if (!isDeepStrictEqual(now, this.overlayWith(pool, sizes))) await this.undoUnexpected(pool, now);
  }

  async restore(pool: string): Promise<void> {
    const edit = (...args: string[]): Promise<string> => pulumi(["config", ...args], this.stack);
    const text = this.config[SPEC_KEY];
    if (text === undefined) await edit("rm", SPEC_KEY);
    else if (await this.isText()) await edit("set", "--plaintext", SPEC_KEY, text);
    else {
      for (const key of Object.keys(this.written ?? {})) {
        const earlier = valueAt(this.sources.overlay, ["pools", pool, key]);
        if (earlier === undefined) await edit("rm", "--path", configPath(pool, key));
        else await edit("set", "--plaintext", "--path", configPath(pool, key), String(earlier));
      }
    }
    this.written = undefined;
  }

  /** `pulumi config set muster:cluster '{…}'` stores JSON text, which a write to a path in it would wipe out. */
  private async isText(): Promise<boolean> {
    type Entries = Record<string, { objectValue?: unknown; secret?: boolean } | undefined>;
    const entry = (JSON.parse(await pulumi(["config", "--json", "--show-secrets"], this.stack)) as Entries)[SPEC_KEY];
    if (entry === undefined || entry.objectValue !== undefined) return false;
    return entry.secret ? refuse(`${SPEC_KEY} is one secret text, which Muster does not rewrite. ${BY_HAND}`) : true;
  }

  /** A `muster:cluster` in the stack's file hides one in Pulumi.yaml whole, so the write may have hidden the spec. */
  private async undoUnexpected(pool: string, now: unknown): Promise<never> {
    if (isDeepStrictEqual(now, { pools: { [pool]: this.written } })) {
      await pulumi(["config", "rm", SPEC_KEY], this.stack);
      this.written = undefined;
    } else await this.restore(pool);
    return refuse(`${SPEC_KEY} is not kept in the stack's own file. ${BY_HAND}`);
  }

  /**
   * `max` defaults to `count`, so a lower count would lower it too, and the pool could not be scaled up again. It is
   * written down to prevent that, except with Ray, whose autoscaler would then fill the gap.
   */
  private sizesFor(pool: string, count: number): Sizes {
    const spec = this.spec();
    const { max } = this.poolIn(spec, pool);
    const wouldDrop = (this.load(pool, { count }).cluster?.pools[pool]?.max ?? max) < max;
    return wouldDrop && !spec.ray ? { count, max } : { count };
  }

  private overlayWith(pool: string, sizes: Sizes): object {
    const earlier = (this.sources.overlay ?? {}) as { pools?: Record<string, object> };
    return { ...earlier, pools: { ...earlier.pools, [pool]: { ...earlier.pools?.[pool], ...sizes } } };
  }

  private load(pool: string, sizes: Sizes): LoadedSpec {
    return loadSpec({ ...this.sources, overlay: this.overlayWith(pool, sizes) });
  }

  private spec(): ClusterSpec {
    const { file, overlay: given } = this.sources;
    if (file === undefined && given === undefined) refuse(`The stack's config holds no cluster. ${BY_HAND}`);
    const loaded = loadSpec(this.sources);
    if (!loaded.cluster) refuse("The stack's config must follow the change, but it is not a valid spec:", loaded);
    if (!describes(loaded.cluster, this.deployed)) {
      refuse(`The stack's config is not that of the running cluster, ${this.deployed.clusterName}. ${BY_HAND}`);
    }
    return loaded.cluster;
  }

  private poolIn(spec: ClusterSpec, name: string): ClusterSpec["pools"][string] {
    const pool = spec.pools[name];
    if (pool?.kind === "scaleSet" && pool.sizedBy === "pulumi") return pool;
    return refuse(`The stack's config has removed the pool ${name}, or changed its kind. Run \`pulumi up\` first.`);
  }
}
