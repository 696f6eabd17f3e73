import * as pulumi from "@pulumi/pulumi";
import { NO_PROJECT, projectFault } from "../spec/gcp/checks";
import type { GcpClusterSpec } from "../spec/types";
import { gcpSettingsFrom, resolveGcpSettings } from "./api/settings";
import { gcpSignIn } from "./sign-in";

export function ambientProject(): string | undefined {
  return resolveGcpSettings(gcpSettingsFrom(pulumi.runtime.allConfig()), process.env).project;
}

function refuse(message: string): never {
  throw new pulumi.RunError(`gcp.project: ${message}`);
}

export type InProject<Spec> = Spec & { gcp: { project: string } };

/** The spec with its own project, else with the provider's. The two may differ, since each resource names its project. */
export async function withProject<Spec extends GcpClusterSpec>(
  spec: Spec,
  parent: pulumi.Resource,
): Promise<InProject<Spec>> {
  const { gcp } = spec;
  const { provider, settings } = gcpSignIn(parent);
  const ofProvider = provider ? (await settings).project : ambientProject();
  if (provider && ofProvider !== undefined && (gcp.project ?? ofProvider) !== ofProvider) {
    const remedy = "make them agree, unless the provider is there only to sign in";
    await pulumi.log.warn(
      `gcp.project: the cluster is built in ${gcp.project}, and its provider names ${ofProvider}; ${remedy}`,
      parent,
    );
  }
  const unnamed = "the cluster's provider names no project, or one that is not known until the update; set this key";
  const project = gcp.project ?? ofProvider ?? refuse(provider ? unnamed : NO_PROJECT);
  const fault = projectFault(project);
  return fault ? refuse(fault) : { ...spec, gcp: { ...gcp, project } };
}
