import { z } from "zod";
import { type Call, isPattern, selects } from "./faults";
import { checkSection } from "./sections";
import type { Store } from "./store";

const MOST_SECONDS = 3600;

const delay = z.strictObject({
  path: z.string().refine(isPattern, "must be a regular expression").optional(),
  method: z.string().optional(),
  via: z.enum(["plugin", "http"]).optional(),
  seconds: z.number().min(0).max(MOST_SECONDS),
});

/** An item of the `delays` list in cloud.json. It picks its calls as a fault does. */
export type Delay = z.infer<typeof delay>;

export function checkDelays(store: Store): void {
  checkSection(store, "delays", z.array(delay));
}

/** The sum of the delays that pick this call. */
export function secondsFor(delays: Delay[], call: Call): number {
  return delays.reduce((sum, each) => sum + (selects(each, call) ? each.seconds : 0), 0);
}
