import type * as pulumi from "@pulumi/pulumi";
import { isKnown, lookUp } from "../cloud/facts";
import { withWorkersSpared } from "../preflight/namesakes";
import type { BuildContext, CloudSurvey } from "../pulumi/builder";
import { inBackground, SURVEY_OPTIONS } from "../pulumi/look-ups";
import { refuseNamesakes } from "../pulumi/namesakes";
import { preflight } from "../pulumi/preflight";
import { AccessReview } from "../pulumi/read-access";
import type { AzureClusterSpec } from "../spec";
import { groupId } from "../spec/azure/names";
import { AzureSession } from "./api";
import type { AzureFit } from "./api/facts/fit";
import { readOccupants } from "./api/facts/occupants";
import { checkNetworkRegion } from "./cluster-network";
import { existingIdentity, type ExistingSubnet, existingSubnet } from "./existing";
import { checkResourceGroup } from "./group-ownership";
import type { AzureIdentityRef } from "./identity";
import { findKeptDisks, type KeptDisks } from "./kept-disks";
import { AzureReadAccess } from "./read-access";
import { findRescuedDisks, type RescuedDisks } from "./rescued-disks";
import type { NodeGrant } from "./roles";
import { azureSignIn } from "./sign-in";
import { partsOfVms } from "./single-vms";
import { type AzureStorage, surveyAzureStorage } from "./storage";
import { chooseSubscription } from "./subscription";

/** What is settled, and known of Azure, before anything is declared. */
export interface AzureSurvey extends CloudSurvey {
  spec: AzureClusterSpec;
  fit: AzureFit;
  subscriptionId: string;
  /** Muster's own, for a subscription that the spec names. */
  provider?: pulumi.ProviderResource;
  subnet?: ExistingSubnet;
  sharedIdentity?: AzureIdentityRef;
  kept: KeptDisks;
  storage: AzureStorage[];
  /** The declared disks that a person has tagged to keep. */
  rescuedDisks: RescuedDisks;
  /** On the secrets and the registries. */
  readGrants: NodeGrant[];
}

export async function surveyAzure(given: AzureClusterSpec, context: BuildContext): Promise<AzureSurvey> {
  const { name, parent, inputs } = context;
  const { id: subscriptionId, provider } = await chooseSubscription(name, given.azure.subscriptionId, parent);
  const session = new AzureSession(await azureSignIn(parent).settings, SURVEY_OPTIONS);
  const wanted = { ...given, azure: { ...given.azure, subscriptionId } };
  const options = { parent, provider };
  const arm = session.client(subscriptionId);
  const review = new AccessReview();

  context.onLocated?.(wanted, session);
  const factsOfWanted = inBackground(session.facts(wanted));
  const grantsToRead = inBackground(new AzureReadAccess(wanted, arm, inputs, review).grants());
  const existing = inBackground(
    Promise.all([
      existingSubnet(wanted, subscriptionId, inputs, options),
      existingIdentity(wanted, subscriptionId, inputs, options),
      checkResourceGroup(wanted, options),
      checkNetworkRegion(wanted, options),
    ]),
  );
  const home = groupId(subscriptionId, wanted.azure.resourceGroup);
  const occupants = await lookUp("Reader on the group", () => readOccupants(arm, home));
  // First, since it names the cause of what the other checks would find.
  const arrival = await refuseNamesakes(wanted, occupants, partsOfVms(wanted), context);
  const [subnet, sharedIdentity] = await existing;
  const { spec: settled, facts } = await preflight(wanted, factsOfWanted, session, context);
  const spec = isKnown(occupants) ? withWorkersSpared(settled, occupants) : settled;

  // A disk's default type may follow from the size that was chosen, and its zone from a stock-out.
  const rescued = inBackground(findRescuedDisks(spec, isKnown(occupants) ? occupants : [], options));
  const stored = inBackground(surveyAzureStorage(spec, subscriptionId, session, context));
  const kept = await findKeptDisks(spec, options);
  const [rescuedDisks, storage, readGrants] = [await rescued, await stored, await grantsToRead];
  await review.conclude(spec, context);
  return {
    spec,
    fit: facts.fit,
    readGrants,
    storage,
    rescuedDisks,
    arrival,
    subscriptionId,
    provider,
    subnet,
    sharedIdentity,
    kept,
  };
}
