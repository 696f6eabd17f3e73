import type { Amounts, Catalog, CloudFacts, DeployedMachine, Quota, Quotas, Shape } from "../cloud/facts";
import type { ClusterSpec, NodeSpec } from "../spec";
import { fixedCount, fixedWorkers, isPool, type NodeGroup, rayRange } from "../spec/node-groups";
import { machinesOf } from "./memory";

export interface Shortfall {
  quota: Quota;
  /** What the cluster would hold. */
  needed: number;
  /** What the cluster holds now, and what is free. */
  available: number;
  /** The groups that would hold it. */
  groups: NodeGroup[];
}

interface Entry {
  group: NodeGroup;
  cost: Amounts;
  /** Of each node that an autoscaler adds. */
  growthCost: Amounts;
  nodes: number;
}

function sum(amounts: number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

/** Sets what the cluster is to have against each quota. What it holds already is in use, and is its to use again. */
export class QuotaLedger {
  private readonly entries: Entry[] = [];
  private readonly usedByPulumi: Amounts = new Map();
  private readonly usedByAll: Amounts = new Map();

  constructor(
    private readonly spec: ClusterSpec,
    private readonly catalog: Catalog,
    private readonly quotas: Quotas,
    private readonly machines: DeployedMachine[],
    private readonly facts: Pick<CloudFacts, "countIsMinimum" | "attachments">,
  ) {
    const held = [
      ...machines.map((each) => ({
        amounts: catalog.cost(each, quotas),
        isRays: each.kind === "ray",
        nodes: each.nodes,
      })),
      ...(facts.attachments?.held(quotas) ?? []).map((each) => ({ ...each, nodes: 1 })),
    ];
    for (const { amounts, isRays, nodes } of held) {
      for (const [key, amount] of amounts) {
        // An update leaves Ray's workers where they are, so their share is not free for Pulumi's nodes.
        for (const used of isRays ? [this.usedByAll] : [this.usedByAll, this.usedByPulumi]) {
          used.set(key, (used.get(key) ?? 0) + amount * nodes);
        }
      }
    }
  }

  enter(group: NodeGroup, size: string): void {
    this.entries.push(this.entry(group, size));
  }

  /** The first quota that the group would overrun with this size. A pool that starts empty must fit one node. */
  obstacle(group: NodeGroup, size: string): Shortfall | undefined {
    const entry = this.entry(group, size);
    const others = this.entries.filter((each) => each.group.pool !== group.pool);
    const entries = [...others, { ...entry, nodes: Math.max(1, entry.nodes) }];
    const used = entry.nodes === 0 ? this.usedByAll : this.usedByPulumi;
    return this.shortfalls(entries, [...entry.cost.keys()], used, (key) => this.atCount(entries, key))[0];
  }

  shortAtCount(): Shortfall[] {
    const entries = this.entries.filter(({ nodes }) => nodes > 0);
    return this.shortfalls(entries, [...this.quotas.keys()], this.usedByPulumi, (key) => this.atCount(entries, key));
  }

  shortAtMax(): Shortfall[] {
    const growing = this.entries
      .filter((entry) => this.growth(entry) > 0)
      .map((entry) => ({ ...entry, cost: new Map([...entry.cost, ...entry.growthCost]) }));
    return this.shortfalls(growing, [...this.quotas.keys()], this.usedByAll, (key) => this.atMax(key));
  }

  private entry(group: NodeGroup, size: string): Entry {
    const { spot, dedicatedHost, azure, gcp } = group.node;
    const reserved = dedicatedHost !== undefined || gcp.reservation?.use === "specific";
    // Ray's workers cannot use a reservation on Azure.
    const shapeOf = (isFixed: boolean): Shape => ({
      ...{ size, spot, flexStart: gcp.provisioningModel === "FLEX_START", accelerators: gcp.accelerators },
      reserved: reserved || (isFixed && azure.capacityReservation !== undefined),
    });
    const costOf = (isFixed: boolean): Amounts =>
      new Map([
        ...this.catalog.cost(shapeOf(isFixed), this.quotas),
        ...(this.facts.attachments?.cost(group.node, size, isFixed, this.quotas) ?? []),
      ]);
    return { group, cost: costOf(true), growthCost: costOf(false), nodes: this.nodesAfterUpdate(group) };
  }

  private nodesAfterUpdate(group: NodeGroup): number {
    const { node } = group;
    if (!isPool(node)) return 1;
    if (node.sizedBy !== "external") return fixedCount(node);
    const counts = machinesOf(this.spec, group, this.machines).map(({ nodes }) => nodes);
    return Math.max(counts.length === 0 || this.facts.countIsMinimum ? node.count : 0, sum(counts));
  }

  private isRays(node: NodeSpec): boolean {
    return this.spec.ray !== undefined && "sizedBy" in node && node.sizedBy !== "external";
  }

  private growth({ group: { node }, nodes }: Entry): number {
    if (!isPool(node)) return 0;
    return this.isRays(node) ? rayRange(this.spec, node).max : Math.max(0, node.max - nodes);
  }

  private atCount(entries: Entry[], key: string): number {
    return sum(entries.map(({ cost, nodes }) => nodes * (cost.get(key) ?? 0)));
  }

  /** Ray's pools share `maxWorkers`, so the worst case gives it to the dearest nodes first. */
  private atMax(key: string): number {
    const price = ({ growthCost }: Entry): number => growthCost.get(key) ?? 0;
    let room = Math.max(0, (this.spec.ray?.maxWorkers ?? 0) - fixedWorkers(this.spec));
    let total = this.atCount(this.entries, key);
    for (const entry of this.entries.filter(price).sort((a, b) => price(b) - price(a))) {
      const isRays = this.isRays(entry.group.node);
      const added = Math.min(this.growth(entry), isRays ? room : Infinity);
      if (isRays) room -= added;
      total += added * price(entry);
    }
    return total;
  }

  private shortfalls(entries: Entry[], keys: string[], used: Amounts, need: (key: string) => number): Shortfall[] {
    return keys.flatMap((key) => {
      const quota = this.quotas.get(key);
      const groups = entries.filter(({ cost }) => cost.has(key)).map(({ group }) => group);
      if (!quota || groups.length === 0) return [];
      const needed = need(key);
      const available = (used.get(key) ?? 0) + Math.max(0, quota.limit - quota.used);
      return needed > available ? [{ quota, needed, available, groups }] : [];
    });
  }
}
