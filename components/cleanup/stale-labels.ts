// GCP's provider writes labels with the fingerprint in the state. That is out of date once the reply to such a write is
// lost, or somebody else has labelled the resource, and every later write fails until a refresh.
import { isDeepStrictEqual } from "node:util";
import type { IntentState, StrayFinder } from "../cloud/intents";
import { isRecorded, type RecordedResource } from "./strays";

/** Whether this run changes the resource's labels, and GCP will refuse that. */
export async function hasStaleLabels(
  { resourceId, resourceType, labels }: IntentState,
  state: RecordedResource[],
  finder: StrayFinder,
): Promise<boolean> {
  const { inputs, outputs } = (labels && state.find((each) => isRecorded(resourceId, resourceType, [each]))) ?? {};
  if (!outputs?.labelFingerprint || isDeepStrictEqual(labels, inputs?.labels ?? inputs?.resourceLabels)) return false;
  const found = await finder.find(resourceId);
  return found.some(({ labelFingerprint }) => labelFingerprint !== outputs.labelFingerprint);
}
