import type { SimulatedCloud } from "../cloud/world";
import { isConsoleBlob } from "./api/boot-diagnostics";
import { isPriceList } from "./api/prices";
import { serve } from "./api/routes";
import { followEdits } from "./edits";
import { SUBSCRIPTION_ID, TENANT_ID } from "./ids";
import { azureNativePlugin } from "./plugin/provider";
import { machinesAt } from "./ssh";

export const azure: SimulatedCloud = {
  endpointVariable: "MUSTER_AZURE_ENDPOINT",
  tokenVariable: "MUSTER_AZURE_ACCESS_TOKEN",
  environment: { ARM_SUBSCRIPTION_ID: SUBSCRIPTION_ID, ARM_TENANT_ID: TENANT_ID },
  plugins: [azureNativePlugin],
  isPublic: (url) => isPriceList(url) || isConsoleBlob(url),
  serve,
  errorBody: ({ code, message }) => ({ error: { code, message } }),
  machinesAt,
  afterLoad: followEdits,
};
