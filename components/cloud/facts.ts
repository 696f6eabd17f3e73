// What the checks need to know of a cloud, in one vocabulary for both.
import type { NodeSpec } from "../spec";
import type { Architecture } from "../spec/cloud-traits";
import type { ImageNeeds, Misfit } from "../spec/fit";
import type { NodeGroup } from "../spec/node-groups";
import type { Tags } from "../spec/tags";
import { hasStatus, messageOf } from "./errors";
import type { Stock } from "./stock";

/** Stands for a fact that the cloud would not give. */
export class Unavailable {
  constructor(
    readonly reason: string,
    /** Whether the cloud said no, so that asking again would not help. */
    readonly isRefused = false,
  ) {}
}

export type Fact<T> = T | Unavailable;

export function isKnown<T>(fact: Fact<T>): fact is T {
  return !(fact instanceof Unavailable);
}

/** `permission` is named to the user when the cloud answers 403. */
export async function lookUp<T>(permission: string, request: () => Promise<T>): Promise<Fact<T>> {
  try {
    return await request();
  } catch (error) {
    const isRefused = hasStatus(error, 403);
    return new Unavailable(`${isRefused ? `it needs ${permission}. ` : ""}${messageOf(error)}`, isRefused);
  }
}

/** What decides how much quota a machine takes. */
export interface Shape {
  size: string;
  spot: boolean;
  /** It draws on the quota of spot machines. */
  flexStart?: boolean;
  /** A machine on a dedicated host or in a named reservation takes no quota of its own: the host or reservation does. */
  reserved: boolean;
  accelerators: { type: string; count: number }[];
}

export interface Quota {
  /** As a message names it: `standardDSv5Family in westus2`. */
  label: string;
  limit: number;
  used: number;
  /** What takes less of it, where that is not another size: `use smaller disks`. */
  saving?: string;
}

export type Quotas = Map<string, Quota>;

/** Amounts by the key of a quota. */
export type Amounts = Map<string, number>;

/** What a size has built in. GPUs that a node attaches are not among them. */
export interface SizeResources {
  cpus: number;
  gpus: number;
  memoryGiB: number;
}

export interface Catalog {
  /** Why the node cannot have this size, as the rest of a sentence that starts with the size. */
  objection(node: NodeSpec, size: string): string | undefined;
  /** What one machine takes of each quota. */
  cost(shape: Shape, quotas: Quotas): Amounts;
  /** Undefined for a size that the region lacks. */
  resources(size: string): SizeResources | undefined;
  /** The zones in which this account may use the size, in order. */
  openZones(size: string): string[];
  /** Whether the size is listed in further zones, which Ray's autoscaler would try. */
  hasClosedZones?(size: string): boolean;
  /** Where Ray's autoscaler launches all its workers, on a cloud where it sees one zone. */
  rayZone?: string;
}

/** The quota that disks and addresses take, which a size does not tell. */
export interface Attachments {
  /** For one machine, which is Pulumi's if `isFixed` and otherwise an autoscaler's. */
  cost(node: NodeSpec, size: string, isFixed: boolean, quotas: Quotas): Amounts;
  held(quotas: Quotas): { amounts: Amounts; isRays: boolean }[];
}

/** A machine that the cluster has now, or a group of like ones. */
export interface DeployedMachine extends Shape {
  /** A `group` is the model of a scale set, and a `member` is one of its machines. */
  kind: "group" | "machine" | "member" | "ray";
  /** How many machines it stands for. A group whose members are listed stands for none. */
  nodes: number;
  /** What it was made from, in a form that the cloud's `Fit.wasMadeFrom` reads. */
  image?: string;
  tags: Tags;
}

export interface DeployedDisk {
  /** The value of the pool's tag. Absent for the head. */
  pool?: string;
  /** The data disk's name in the spec. Absent for the OS disk. */
  disk?: string;
  sizeGiB: number;
  /** Whether it is a line in a scale set's model, which only new nodes follow. */
  inModel: boolean;
  /** The running machine that has it. */
  machine?: string;
  /** Of a data disk that is not in a model. */
  tags?: Tags;
}

export interface Deployed {
  machines: DeployedMachine[];
  /** Those that an update would resize in place or in a model. */
  disks: DeployedDisk[];
}

export interface OwnImage {
  name: string;
  /** Short enough for a tag, and enough for `imageId`. */
  reference: string;
}

/** An image that a node names, as the cloud describes it. */
export interface BootImage extends ImageNeeds {
  /** New nodes can still boot a `deprecated` one. */
  state: "active" | "deprecated" | "missing";
  /** What is the matter with one that is not active, as the rest of a sentence that starts with the image. */
  problem?: string;
  /** What to use instead, as the spec would name it. */
  successor?: string;
}

/** Whether sizes, images and disks go together. Each node that it is given has its size and image settled. */
export interface Fit {
  /** Undefined for one that was not looked up, such as a value that the preview does not know. */
  image(name: string): Fact<BootImage> | undefined;
  architecture(size: string): Architecture | undefined;
  wasMadeFrom(machine: DeployedMachine, image: string): boolean;
  /** The cloud's own objections. `hasImage` says that the group's nodes were made from this image already. */
  misfits(group: NodeGroup, hasImage: boolean): Misfit[];
  /** Why the cloud cannot give a machine this size in place, as a clause, if it cannot. */
  resizeObstacle?(machine: DeployedMachine, size: string): string | undefined;
}

export interface CloudFacts {
  catalog: Fact<Catalog>;
  quotas: Fact<Quotas>;
  deployed: Fact<Deployed>;
  /** The images that the region can boot, by `imageSource`. */
  images: Map<string | undefined, Fact<OwnImage[]>>;
  imageId(reference: string, source: string | undefined): string;
  /** Where the images of a source are, as a message names it: `the project lab`. */
  imageLocation(source: string | undefined): string;
  fit?: Fit;
  /** Absent where Muster does not place the nodes. */
  stock?: Stock;
  attachments?: Attachments;
  /** If the disk can grow to this size only while its machine is stopped, who stops it and how, as a clause. */
  stopToGrow?(disk: DeployedDisk, sizeGiB: number): string | undefined;
  /** Whether the cloud keeps a pool at its count or above. Otherwise an outside autoscaler only starts from it. */
  countIsMinimum?: boolean;
}

/** Lists each source once, however many pools search it. */
export async function imagesBySource(
  nodes: NodeSpec[],
  list: (source: string | undefined) => Promise<Fact<OwnImage[]>>,
): Promise<CloudFacts["images"]> {
  const sources = new Set(nodes.filter((node) => node.imageGlob !== undefined).map((node) => node.imageSource));
  return new Map(await Promise.all([...sources].map(async (source) => [source, await list(source)] as const)));
}
