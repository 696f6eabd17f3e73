// The one switch between the clouds. Each part is loaded on first use, so an API comes without Pulumi.
import type * as AzureApi from "./azure/api";
import type * as AzureFirstSteps from "./azure/first-steps";
import type { FirstSteps } from "./cloud/first-steps";
import type { CloudApi, CloudSession, SessionOptions } from "./cloud/session";
import type * as GcpApi from "./gcp/api";
import type * as AzureCluster from "./azure/cluster";
import type * as GcpCluster from "./gcp/cluster";
import type * as GcpFirstSteps from "./gcp/first-steps";
import type * as GkeCluster from "./gcp/gke/cluster";
import type { CloudBuilder } from "./pulumi/builder";
import { isGke } from "./spec/gke/cluster";
import type { Cloud, ClusterSpec } from "./spec/types";

export { type CloudConfig, readCloudConfig } from "./azure/api/cloud-config";
export type { AzureSettings } from "./azure/api/settings";
export type { GcpSettings } from "./gcp/api/settings";

const APIS: Record<Cloud, () => CloudApi> = {
  azure: () => (require("./azure/api") as typeof AzureApi).azureApi,
  gcp: () => (require("./gcp/api") as typeof GcpApi).gcpApi,
};

export const CLOUDS = Object.keys(APIS) as Cloud[];

export function cloudApi(cloud: Cloud): CloudApi {
  return APIS[cloud]();
}

export function openSession(cloud: Cloud, options: SessionOptions = {}): CloudSession {
  return cloudApi(cloud).open(options[cloud], options);
}

const BUILDERS = {
  azure: () => (require("./azure/cluster") as typeof AzureCluster).azureBuilder,
  gcp: () => (require("./gcp/cluster") as typeof GcpCluster).gcpBuilder,
  gke: () => (require("./gcp/gke/cluster") as typeof GkeCluster).gkeBuilder,
};

export function builderFor(spec: ClusterSpec): CloudBuilder {
  return BUILDERS[isGke(spec) ? "gke" : spec.cloud]();
}

export function allBuilders(): CloudBuilder[] {
  return Object.values(BUILDERS).map((load) => load());
}

const FIRST_STEPS: Record<Cloud, () => FirstSteps> = {
  azure: () => (require("./azure/first-steps") as typeof AzureFirstSteps).azureFirstSteps,
  gcp: () => (require("./gcp/first-steps") as typeof GcpFirstSteps).gcpFirstSteps,
};

export function firstStepsOn(cloud: Cloud): FirstSteps {
  return FIRST_STEPS[cloud]();
}
