// Finds the APIs that a cluster needs and that are off, so that one command can enable them all.
import * as pulumi from "@pulumi/pulumi";
import type { BuildContext } from "../pulumi/builder";
import type { GcpClusterSpec } from "../spec";
import type { GcpClient } from "./api/client";
import { DisabledForCaller, isServiceDisabled } from "./api/disabled-services";
import { probesFor } from "./service-probes";

/** What is off and how to enable it, or undefined. Any other failure is left to the look-ups that follow. */
export async function disabledServices(
  gcp: GcpClient,
  spec: GcpClusterSpec,
  project: string,
): Promise<string | undefined> {
  const probes = probesFor(spec, project).map(([service, path]) =>
    gcp.get(service, path).then(
      () => [],
      (error: unknown) => {
        const offIn = error instanceof DisabledForCaller ? error.project : isServiceDisabled(error) && project;
        return offIn ? [{ offIn, host: `${service}.googleapis.com` }] : [];
      },
    ),
  );
  const found = (await Promise.all(probes)).flat();
  const lines = [...new Set(found.map(({ offIn }) => offIn))].map((each) => {
    const hosts = found.filter(({ offIn }) => offIn === each).map(({ host }) => host);
    const place = each === project ? project : `${each}, the quota project or the home of your service account`;
    return `APIs that the cluster needs are off in the project ${place}. Run: gcloud services enable ${hosts.join(" ")} --project ${each}`;
  });
  return lines.join("\n") || undefined;
}

export async function checkServices(
  gcp: GcpClient,
  spec: GcpClusterSpec,
  project: string,
  { parent, hasPrerequisites }: BuildContext,
): Promise<void> {
  const message = await disabledServices(gcp, spec, project);
  if (message === undefined) return;
  if (hasPrerequisites) return pulumi.log.warn(`Unless this program enables them first: ${message}`, parent);
  if (spec.preflight === "enforce") throw new pulumi.RunError(message);
  await pulumi.log.warn(message, parent);
}
