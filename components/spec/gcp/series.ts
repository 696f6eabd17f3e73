// What each machine series takes. Where Google's pages, GKE's autoscaler and the disk driver disagree, the table takes
// the wider view, since a wrong refusal would stop a cluster that works.

export const DISK_TYPES = {
  standard: "pd-standard",
  balanced: "pd-balanced",
  ssd: "pd-ssd",
  extreme: "pd-extreme",
  hyperdisk: "hyperdisk-balanced",
  hyperdiskExtreme: "hyperdisk-extreme",
  hyperdiskThroughput: "hyperdisk-throughput",
  hyperdiskMl: "hyperdisk-ml",
} as const;

const { standard, balanced, ssd, extreme, hyperdisk, hyperdiskExtreme, hyperdiskThroughput, hyperdiskMl } = DISK_TYPES;

const PERSISTENT = [balanced, ssd, standard, extreme];
const DATA_HYPERDISKS = [hyperdiskExtreme, hyperdiskThroughput, hyperdiskMl];

/** A table by the number in a size's name, in rising order. The first row whose `upTo` is not exceeded applies. */
export type Steps<T> = [upTo: number, value: T][];

export interface Series {
  generation: 1 | 2 | 3 | 4;
  isArm?: true;
  /** The types of disk that it boots from. Each also serves for data. */
  boot: string[];
  dataOnly?: string[];
  /** The numbers of local SSDs that can be attached, by the number in the size's name. */
  localSsds?: Steps<number[]>;
  /** The GPU that comes with each size. */
  gpu?: string;
  /** How many, by the number in the size's name. Default: that number. */
  gpuCount?: Steps<number>;
}

const ONE_TO_EIGHT = [1, 2, 3, 4, 5, 6, 7, 8];

/** Sizes up to the first limit take any of `counts`, and with each further step the smallest drops out. */
function rising(counts: number[], limits: number[]): Steps<number[]> {
  return [...limits, Infinity].map((upTo, step) => [upTo, counts.slice(step)]);
}

const HYPERDISK_ONLY: Series = { generation: 4, boot: [hyperdisk], dataOnly: DATA_HYPERDISKS };
const A2: Series = { generation: 2, boot: [...PERSISTENT, hyperdisk], dataOnly: [hyperdiskMl] };
const A3: Series = { generation: 3, boot: [balanced, ssd, hyperdisk], dataOnly: DATA_HYPERDISKS };
const MEMORY = { boot: [...PERSISTENT, hyperdisk], dataOnly: [hyperdiskExtreme] };
const N4: Series = { ...HYPERDISK_ONLY, dataOnly: [hyperdiskThroughput, hyperdiskMl] };

/** A key of two words is for the sizes that start with both. */
// prettier-ignore
export const SERIES: Record<string, Series> = {
  f1: { generation: 1, boot: PERSISTENT },
  g1: { generation: 1, boot: PERSISTENT },
  n1: { generation: 1, boot: PERSISTENT, localSsds: [[Infinity, [...ONE_TO_EIGHT, 16, 24]]] },
  m1: { generation: 1, ...MEMORY, localSsds: [[Infinity, ONE_TO_EIGHT]] },

  e2: { generation: 2, boot: PERSISTENT },
  n2: { generation: 2, boot: [...PERSISTENT, hyperdisk], dataOnly: [hyperdiskExtreme, hyperdiskThroughput],
        localSsds: rising([1, 2, 4, 8, 16, 24], [10, 20, 40, 80]) },
  n2d: { generation: 2, boot: PERSISTENT, dataOnly: [hyperdiskThroughput],
         localSsds: rising([1, 2, 4, 8, 16, 24], [16, 48, 80]) },
  c2: { generation: 2, boot: PERSISTENT, localSsds: rising([1, 2, 4, 8], [8, 16, 30]) },
  c2d: { generation: 2, boot: PERSISTENT, localSsds: rising([1, 2, 4, 8], [16, 32, 56]) },
  t2d: { generation: 2, boot: [balanced, ssd, standard], dataOnly: [hyperdiskThroughput] },
  t2a: { generation: 2, isArm: true, boot: PERSISTENT },
  m2: { generation: 2, ...MEMORY },
  a2: { ...A2, gpu: "nvidia-tesla-a100", localSsds: rising([1, 2, 4, 8], [1, 2, 4]) },
  "a2-ultragpu": { ...A2, gpu: "nvidia-a100-80gb" },
  g2: { generation: 2, boot: [balanced, ssd], dataOnly: [standard, hyperdiskThroughput, hyperdiskMl],
        gpu: "nvidia-l4", gpuCount: [[16, 1], [24, 2], [32, 1], [48, 4], [96, 8]],
        localSsds: [[16, [1]], [24, [2]], [32, [1]], [48, [4]], [96, [8]]] },

  c3: { generation: 3, boot: [balanced, ssd, hyperdisk], dataOnly: [extreme, ...DATA_HYPERDISKS] },
  c3d: { generation: 3, boot: [balanced, ssd, hyperdisk], dataOnly: DATA_HYPERDISKS },
  h3: { generation: 3, boot: [balanced, hyperdisk], dataOnly: [hyperdiskThroughput] },
  m3: { generation: 3, ...MEMORY, dataOnly: [hyperdiskExtreme, hyperdiskThroughput], localSsds: rising([4, 8], [64]) },
  z3: { generation: 3, boot: [balanced, ssd, hyperdisk], dataOnly: [hyperdiskExtreme, hyperdiskThroughput] },
  a3: { ...A3, gpu: "nvidia-h100-80gb" },
  "a3-megagpu": { ...A3, gpu: "nvidia-h100-mega-80gb" },
  "a3-ultragpu": { ...A3, boot: [hyperdisk], gpu: "nvidia-h200-141gb" },

  n4: N4,
  n4d: N4,
  n4a: { ...N4, isArm: true },
  c4: HYPERDISK_ONLY,
  c4d: HYPERDISK_ONLY,
  c4n: HYPERDISK_ONLY,
  c4a: { ...HYPERDISK_ONLY, isArm: true },
  h4d: { ...HYPERDISK_ONLY, dataOnly: [] },
  m4: { ...HYPERDISK_ONLY, dataOnly: [hyperdiskExtreme] },
  x4: { ...HYPERDISK_ONLY, dataOnly: [hyperdiskExtreme] },
  z4d: HYPERDISK_ONLY,
  a4: { ...HYPERDISK_ONLY, gpu: "nvidia-b200" },
  a4x: { ...HYPERDISK_ONLY, isArm: true, gpu: "nvidia-gb200" },
  "a4x-maxgpu": { ...HYPERDISK_ONLY, isArm: true, gpu: "nvidia-gb300" },
  g4: { ...HYPERDISK_ONLY, gpu: "nvidia-rtx-pro-6000", gpuCount: [[48, 1], [96, 2], [192, 4], [384, 8]],
        localSsds: [[12, [1]], [24, [2]], [48, [4]], [96, [8]], [192, [16]], [384, [32]]] },
};

/** The GPUs that N1 takes, and no other series: for each number of them, the most vCPUs that their machine may have. */
export const ATTACHED_GPUS: Record<string, Record<number, number>> = {
  "nvidia-tesla-t4": { 1: 48, 2: 48, 4: 96 },
  "nvidia-tesla-p4": { 1: 24, 2: 48, 4: 96 },
  "nvidia-tesla-p100": { 1: 16, 2: 32, 4: 96 },
  "nvidia-tesla-v100": { 1: 12, 2: 24, 4: 48, 8: 96 },
};
