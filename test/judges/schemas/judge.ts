import assert from "node:assert/strict";
import type { Sandbox } from "../../support/sandbox";
import { needCloudClient } from "../../support/tools";
import { azureJudge } from "./azure-mappers";
import { googleJudge } from "./google-discovery";
import type { Request } from "./request";
import { azureResources, gcpResources } from "./sent";

let judges: Record<"azure" | "google", (request: Request) => string[]>;

/** Call it before `faultsIn`. */
export function needSchemas(context: Mocha.Context) {
  judges ??= { google: googleJudge(needCloudClient(context, "googleapiclient")), azure: azureJudge() };
}

export function faultsIn(requests: Request[]) {
  assert.ok(requests.length > 0);
  // Azure's answers name the address to poll and a console's blob, and its price list has no published schema.
  const own = requests.filter(
    ({ target }) =>
      !/^\/(subscriptions\/.*\/)?(operations|operationResults|bootdiagnostics|api\/retail)\//.test(target),
  );
  const faults = own.flatMap((request) => {
    const judge = /^\/(subscriptions|providers)\//i.test(request.target) ? judges.azure : judges.google;
    return judge(request).map((fault) => `${request.method} ${request.target}: ${fault}`);
  });
  return [...new Set(faults)];
}

/** Judges a stack that has just come up, and the look-ups that its `up` made. */
export function assertStackAccepted(sandbox: Sandbox, lookUps: Request[]) {
  assert.deepEqual(faultsIn(lookUps), []);
  assert.deepEqual(faultsIn([...azureResources(sandbox), ...gcpResources(sandbox)]), []);
}
