// The entry point `pulumi-muster/providers`. Stacks hold a stub that loads it by that name (see pulumi/stub.ts), so the names
// exported here must never change.
import { createGuardProvider } from "./azure/api/cleanup/guard-provider";
import { createOsDiskProvider } from "./azure/api/os-disk-provider";
import { createDiskGuardProvider } from "./cleanup/disk-guard";
import { createIntentProvider } from "./cleanup/intent-provider";
import { createEditGuardProvider } from "./cleanup/harmful-edits";
import { createCleanupProvider } from "./cleanup/provider";
import { StackRecord } from "./cleanup/stack-record";
import { createStorageProvider } from "./cleanup/storage-provider";
import { stackIdProvider } from "./cloud/stack-id-provider";
import { cloudApi } from "./clouds";
import { createCostProvider } from "./cost/provider";
import { createFlexStartProvider } from "./gcp/api/flex-start-provider";
import { createGrantClaimProvider } from "./gcp/api/grant-claim-provider";
import { createDiskLabelsProvider, createMachineLabelsProvider } from "./gcp/api/labels-provider";
import { createBootWatchProvider } from "./operations/boot-watch";

const record = new StackRecord();

export const bootWatch = createBootWatchProvider(cloudApi);
export const cost = createCostProvider(cloudApi);
export const cleanup = createCleanupProvider(cloudApi, { onLeft: cost.noteLeft });
export const editGuard = createEditGuardProvider(cloudApi, { record });
export const flexStart = createFlexStartProvider();
export const guard = createGuardProvider();
export const grantClaim = createGrantClaimProvider();
export const intent = createIntentProvider(cloudApi, { record });
export const diskGuard = createDiskGuardProvider(intent.finderFor);
export const diskLabels = createDiskLabelsProvider();
export const machineLabels = createMachineLabelsProvider();
export const osDisk = createOsDiskProvider();
export const stackId = stackIdProvider;
export const storage = createStorageProvider(cloudApi);
