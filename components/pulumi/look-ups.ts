// A survey starts its look-ups together, since each costs a round trip, and judges their answers in a fixed order.
import type { ClientOptions } from "../cloud/http";

/** For a survey's session, which reads before anything changes. There is room for all of its first calls at once. */
export const SURVEY_OPTIONS: ClientOptions = { reuseReads: true, concurrency: 32 };

/** A look-up that is awaited later. Its failure comes out there, or never if an earlier check refuses first. */
export function inBackground<T>(lookUp: Promise<T>): Promise<T> {
  lookUp.catch(() => undefined);
  return lookUp;
}
