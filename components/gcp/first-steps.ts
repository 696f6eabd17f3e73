import { quote } from "shlex";
import type { FirstSteps } from "../cloud/first-steps";
import type { GcpClusterSpec } from "../spec";
import { artifactRepositoryOf } from "../spec/gcp/secrets";
import { pulledImages } from "../spec/secrets/images";
import { storageOf } from "../spec/storage";
import { probesFor } from "./service-probes";

/** The APIs without which a preview stops, and then those that only one feature calls. */
function servicesUsedBy(spec: GcpClusterSpec): string[] {
  const isUsed = {
    storage: storageOf(spec).some(({ kind }) => kind === "bucket"),
    secretmanager: Object.keys(spec.secrets ?? {}).length > 0,
    artifactregistry: pulledImages(spec).some(artifactRepositoryOf),
    iap: spec.access.iap,
    cloudbilling: spec.prices !== false,
  };
  return [
    ...probesFor(spec, spec.gcp.project ?? "").map(([service]) => service),
    ...Object.entries(isUsed).flatMap(([service, used]) => (used ? [service] : [])),
  ];
}

function enableCommand({ gcp: { project } }: GcpClusterSpec, services: string[]): string {
  const hosts = services.map((service) => `${service}.googleapis.com`);
  const choice = project === undefined ? '"$(pulumi config get gcp:project)"' : quote(project);
  return `gcloud services enable ${hosts.join(" ")} --project ${choice}`;
}

export const gcpFirstSteps: FirstSteps<GcpClusterSpec> = {
  starter: { region: "us-west1", size: "n2-standard-2" },
  scopeKey: "gcp.project",
  signIn: {
    purpose: "Sign in to GCP, once for its CLI (https://cloud.google.com/sdk/docs/install) and once for Pulumi",
    commands: ["gcloud auth login", "gcloud auth application-default login"],
  },
  openTunnel: (spec) => ({
    purpose: "Tunnel through Identity-Aware Proxy",
    commands: [enableCommand(spec, ["iap"]), "pulumi config set --path muster:cluster.access.iap true"],
  }),
  prepareAccount(spec) {
    const { project } = spec.gcp;
    const name = {
      purpose: "Name the project to build in. Pulumi asks for a value: type the project's id",
      commands: ["pulumi config set gcp:project"],
    };
    const enable = {
      purpose: "Enable the APIs that this cluster uses",
      commands: [enableCommand(spec, servicesUsedBy(spec))],
    };
    return project === undefined ? [name, enable] : [enable];
  },
};
