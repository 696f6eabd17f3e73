import * as pulumi from "@pulumi/pulumi";
import { isKnown, lookUp } from "../cloud/facts";
import { withWorkersSpared } from "../preflight/namesakes";
import type { BuildContext, CloudSurvey } from "../pulumi/builder";
import { inBackground } from "../pulumi/look-ups";
import { refuseNamesakes } from "../pulumi/namesakes";
import { preflight } from "../pulumi/preflight";
import { AccessReview } from "../pulumi/read-access";
import type { GcpClusterSpec } from "../spec";
import { withTpuResources } from "../spec/gcp/tpus";
import type { NodeGrant } from "./accounts";
import { isServiceDisabled } from "./api/disabled-services";
import { readOccupants } from "./api/facts/occupants";
import { withDefaultAccount } from "./default-account";
import { type ExistingSubnet, findSubnet } from "./existing-subnet";
import { surveyInterconnect } from "./interconnect-survey";
import { checkKeptDisks } from "./kept-disks";
import { declaredDiskNames } from "./placement";
import { type InProject, withProject } from "./project";
import { settleRayName } from "./ray-name";
import { GcpReadAccess } from "./read-access";
import { checkResizedDisks } from "./resized-disks";
import { checkServices } from "./services";
import { gcpSession } from "./sign-in";
import { type GcpStorageSurvey, readOwnNetwork, surveyGcpStorage } from "./storage-survey";
import { findStoppedPools } from "./stopped-groups";

/** What is settled, and known of GCP, before anything is declared. */
export interface GcpSurvey<Spec extends GcpClusterSpec = GcpClusterSpec>
  extends CloudSurvey, Partial<GcpStorageSurvey> {
  spec: Spec;
  project: string;
  existing?: ExistingSubnet;
  /** The names of the declared disks that stay when they leave the stack. */
  keptDisks?: string[];
  /** The pools whose group has stopped members. */
  stoppedPools?: string[];
  /** On the secrets and the repositories. */
  readGrants?: NodeGrant[];
}

/** The part of the survey that GKE shares. */
export async function surveyProject<Spec extends GcpClusterSpec>(
  wanted: InProject<Spec>,
  context: BuildContext,
): Promise<GcpSurvey<Spec>> {
  const { project } = wanted.gcp;
  const session = await gcpSession(context.parent);

  context.onLocated?.(wanted, session);
  const factsOfWanted = inBackground(session.facts(wanted));
  const subnet = inBackground(findSubnet(session.client, wanted, project, context.inputs));
  const listed = inBackground(
    lookUp("roles/compute.viewer", () =>
      readOccupants(wanted, project, session).catch((error: unknown) =>
        isServiceDisabled(error) ? [] : Promise.reject(error),
      ),
    ),
  );
  await checkServices(session.client, wanted, project, context);
  const occupants = await listed;
  const named = settleRayName(wanted, occupants);
  const arrival = await refuseNamesakes(named, occupants, declaredDiskNames(wanted), context);
  const existing = await subnet;
  const { spec: settled, facts } = await preflight(wanted, factsOfWanted, session, context);
  checkResizedDisks(settled, facts.deployed);
  const spec = { ...(isKnown(occupants) ? withWorkersSpared(settled, occupants) : settled), rayName: named.rayName };
  return { spec, project, existing, arrival };
}

export async function surveyGcp(given: GcpClusterSpec, context: BuildContext): Promise<GcpSurvey> {
  const { parent, inputs } = context;
  const [wanted, session] = await Promise.all([withProject(given, parent), gcpSession(parent)]);
  const [{ project }, { client, listings }] = [wanted.gcp, session];
  const review = new AccessReview();

  const grantsToRead = inBackground(
    withDefaultAccount(client, wanted, project).then((named) =>
      new GcpReadAccess(named, project, client, inputs, review).grants(),
    ),
  );
  // The session keeps the answer for the survey of storage.
  if (wanted.network.subnet === undefined) void inBackground(readOwnNetwork(wanted, project, session));
  const { spec, existing, arrival } = await surveyProject(wanted, context);

  // A disk's default type follows from the size that was chosen.
  const keptDisks = await checkKeptDisks(listings, spec, project, parent);
  const settled = withTpuResources(await withDefaultAccount(client, spec, project));
  const storage = inBackground(surveyGcpStorage(settled, project, existing, session, context));
  await surveyInterconnect({ spec, project, existing }, context);
  for (const warning of existing?.warnings ?? []) await pulumi.log.warn(inputs.conceal(warning), parent);
  const readGrants = await grantsToRead;
  await review.conclude(spec, context);
  return {
    ...(await storage),
    spec: settled,
    readGrants,
    project,
    existing,
    arrival,
    keptDisks,
    stoppedPools: await findStoppedPools(listings, spec, project),
  };
}
