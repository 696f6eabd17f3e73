import type { Call } from "../../sandbox/cloud/faults";

/** The most delayed calls of which each began after the one before had ended. No chain of calls is longer. */
export function roundTripsIn(calls: (Call & { at?: number; seconds?: number })[]): number {
  let [trips, busyUntil] = [0, 0];
  for (const { at, seconds = 0 } of calls) {
    if (at === undefined || at < busyUntil) continue;
    trips++;
    // A timer may fire a millisecond early.
    busyUntil = at + seconds * 1000 - 1;
  }
  return trips;
}
