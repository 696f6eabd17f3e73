// The ways to get a machine other than on demand: flex-start and reservations.
import type { NodeSpec } from "../types";

export const PROVISIONING_MODELS = ["FLEX_START", "RESERVATION_BOUND"] as const;
export type ProvisioningModel = (typeof PROVISIONING_MODELS)[number];

export const isFlexStart = ({ gcp }: NodeSpec): boolean => gcp.provisioningModel === "FLEX_START";

const SPOT = "spot: true";
const FLEX_START = "gcp.provisioningModel: FLEX_START";
const RESERVED = "a gcp.reservation with gcp.provisioningModel: RESERVATION_BOUND";

const NOT_ON_DEMAND: [sizes: RegExp, ways: string[]][] = [
  [/^a3-highgpu-[124]g$/, [SPOT, FLEX_START]],
  [/^(a3-ultragpu|a4)-/, [SPOT, FLEX_START, RESERVED]],
  [/^a4x-/, [RESERVED]],
];

/** The settings that get a size which Google does not sell on demand. */
export const waysToGet = (size: string): string[] | undefined => NOT_ON_DEMAND.find(([sizes]) => sizes.test(size))?.[1];
