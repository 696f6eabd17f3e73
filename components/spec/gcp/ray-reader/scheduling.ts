// `scheduling` of an instance, and `schedulingConfig` of a TPU VM.
import type { Draft } from "../../read/draft";
import type { Field, Sourced } from "../../read/field";
import { ignoreUnlessEqual, ignoreRest } from "../../read/ray/leftovers";
import type { NodeType } from "../../read/ray/ray-cloud";
import { PROVISIONING_MODELS } from "../capacity";

export interface Scheduling {
  /** Keys of the node. */
  node: Draft;
  /** Keys of its `gcp` section. */
  gcp: Draft;
  /** Whether it asks for what a managed instance group cannot give. */
  needsSingleVms?: boolean;
}

const END_ACTIONS = { DELETE: "delete", STOP: "stop" };

/** Preemptible is the older kind of spot, and gives way when both are asked for. */
function readSpot(spot: Sourced<boolean>, preemptible: Sourced<boolean>): Scheduling {
  return {
    node: { spot: spot.value ? spot : preemptible },
    gcp: { preemptible: preemptible.map((is) => is && !spot.value) },
  };
}

function readDuration(duration: Field): Sourced<number> {
  const seconds = duration.get("seconds");
  if (duration.node?.kind === "map" && seconds.isNull) seconds.error("is missing; give the limit in seconds");
  ignoreUnlessEqual(duration, { nanos: "0" });
  ignoreRest(duration);
  return seconds.number();
}

/** Flex-start or reservation-bound. */
function readScarceModel(section: Field, maxRunSeconds: Sourced<number>): Scheduling {
  const provisioningModel = section.get("provisioningModel").text();
  const onEviction = section.get("instanceTerminationAction").choice(END_ACTIONS);
  const preemptible = section.get("preemptible");
  if (preemptible.flag().value) preemptible.ignore(`these nodes are ${provisioningModel.value}`);
  const isLimitedTwice = provisioningModel.value === "RESERVATION_BOUND" && maxRunSeconds.value !== undefined;
  const needsSingleVms = onEviction.value === "stop" || isLimitedTwice;
  return { node: { onEviction }, gcp: { provisioningModel, maxRunSeconds }, needsSingleVms };
}

/** A key that is not read here is passed on to Ray's autoscaler, so `unread` looks at one without reading it. */
function readModel(section: Field, { isHead, min }: NodeType, isFirstEdition: boolean): Scheduling {
  const unread = (key: string): Field | undefined => section.rest().find(({ name }) => name === key);
  const maxRunSeconds = isFirstEdition ? undefined : readDuration(section.get("maxRunDuration"));
  const named = unread("provisioningModel");
  if (named && PROVISIONING_MODELS.some((model) => model === named.verbatim().value)) {
    if (maxRunSeconds) return readScarceModel(section, maxRunSeconds);
    if (isHead || min.value) {
      named.refuse(
        "under defaults: 1, only the workers that Ray's autoscaler adds can have it; set defaults to 2, or min_workers to 0",
      );
    }
    return { node: {}, gcp: {} };
  }
  const [model, older] = [section.get("provisioningModel"), section.get("preemptible")];
  const [isSpot, isPreemptible] = [model.choice({ STANDARD: false, SPOT: true }), older.flag()];
  const { node, gcp } = readSpot(isSpot, isPreemptible);
  const [isEvicted, isLimited] = [isSpot.value || isPreemptible.value, maxRunSeconds?.value !== undefined];
  if (!isEvicted && !isLimited && (unread("maxRunDuration") ?? unread("terminationTime"))) return { node, gcp };

  const action = section.get("instanceTerminationAction");
  const onEviction = action.choice(END_ACTIONS);
  if (!isEvicted && !isLimited) action.ignore("these nodes are not spot, and have no time limit");
  else if (isSpot.value && isPreemptible.value === false) older.ignore("a spot node is preemptible");
  else if (!isLimited && !isSpot.value && onEviction.value === "stop") action.ignore("a preemptible node stops anyway");
  else if (isEvicted && isSpot.value === false) {
    model.ignore("preemptible nodes are made as SPOT, which can delete an evicted one");
  }
  const needsSingleVms = isLimited && (isEvicted || onEviction.value === "stop");
  return { node: { ...node, onEviction }, gcp: { ...gcp, maxRunSeconds }, needsSingleVms };
}

export function readScheduling(section: Field, type: NodeType, isFirstEdition: boolean): Scheduling {
  const { gcp, ...rest } = readModel(section, type, isFirstEdition);
  const onHostMaintenance = section.get("onHostMaintenance").choice({ MIGRATE: "MIGRATE", TERMINATE: "TERMINATE" });
  return { ...rest, gcp: { ...gcp, onHostMaintenance, automaticRestart: section.get("automaticRestart").flag() } };
}

export function readTpuScheduling(section: Field): Scheduling & { reserved: Sourced<boolean> } {
  const [spot, preemptible, reserved] = [section.get("spot"), section.get("preemptible"), section.get("reserved")];
  const [chosen, ...others] = [spot, preemptible, reserved].filter((field) => field.flag().value);
  for (const other of others) other.ignore(`a TPU has one kind of capacity, and ${chosen?.name} is set too`);
  return { ...readSpot(spot.flag(), preemptible.flag()), reserved: reserved.flag() };
}
