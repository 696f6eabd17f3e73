import * as pulumi from "@pulumi/pulumi";
import { azureFabricAdditions } from "../boot/fabric";
import { adminKeyRecord, peopleInBootData } from "../boot/logins";
import { secretAdditions } from "../boot/secrets";
import { storageAdditions } from "../boot/storage";
import { isWithin } from "../cloud/ids";
import { stackDescription } from "../cloud/ownership";
import { forRayWorkers } from "../preflight/namesakes";
import type { BuildContext, CloudBuilder, CloudCluster, NodeBoot } from "../pulumi/builder";
import { Cleanup } from "../pulumi/cleanup";
import { guardEdits } from "../pulumi/edit-guard";
import type { AzureClusterSpec } from "../spec";
import { groupId, identityName } from "../spec/azure/names";
import { sortedEntries } from "../spec/node-groups";
import { clusterTags, poolTags } from "../spec/tags";
import { grantDescription } from "./api/cleanup/role-assignments";
import type { AzureCleanupState } from "./api/cleanup/state";
import { azureSettingsFrom, resolveAzureSettings } from "./api/settings";
import { autoscalerSettings } from "./autoscaler";
import { declareNetwork } from "./cluster-network";
import { AzureGrants } from "./grants";
import { groupTags } from "./group-ownership";
import { AzureIdentity, type AzureIdentityRef } from "./identity";
import { azureIds } from "./intents";
import { keptDisksGroup } from "./kept-disks";
import { azureNodeIdentity, clientIdOf } from "./node-identity";
import { declareNodes } from "./nodes";
import { AzureResourceGroup } from "./resource-group";
import { type AzureRole, clusterGrants, type Grant, type NodeGrant } from "./roles";
import { azureSignIn } from "./sign-in";
import { partsOfVms, singleVms } from "./single-vms";
import { declareAzureStorage } from "./storage";
import { type AzureSurvey, surveyAzure } from "./survey";
import { diskName } from "./vm";

function keptDiskNames({ spec, rescuedDisks }: AzureSurvey): string[] {
  const bySpec = singleVms(spec).flatMap(({ name, node }) =>
    Object.entries(node.disks).flatMap(([disk, { keep }]) => (keep ? [diskName(name, disk)] : [])),
  );
  return [...bySpec, ...rescuedDisks.names];
}

function diskGroups(spec: AzureClusterSpec): Record<string, string> {
  const entries = singleVms(spec).flatMap(({ name, node, resourceGroup }) =>
    Object.entries(node.disks).flatMap(([disk, { keep }]) => (keep ? [] : [[diskName(name, disk), resourceGroup]])),
  );
  return Object.fromEntries(entries);
}

function declareNodeGroups(
  { name, inputs }: BuildContext,
  spec: AzureClusterSpec,
  options: pulumi.ComponentResourceOptions,
): [string, pulumi.Output<string>][] {
  return singleVms(spec).flatMap(({ pool, index, node, resourceGroup }) => {
    if (pool === undefined || !node.azure.resourceGroupPerNode) return [];
    const group = {
      name: resourceGroup,
      location: spec.region,
      tags: inputs.bindTags({ ...groupTags(spec), ...poolTags(spec, pool) }),
    };
    return [
      [resourceGroup, new AzureResourceGroup(`${name}-${pool}-${index}`, { ...group, guardFor: spec }, options).name],
    ];
  });
}

function declareCluster(survey: AzureSurvey, unguarded: BuildContext, declareBoot: () => NodeBoot): CloudCluster {
  const { spec, subscriptionId, provider, subnet, sharedIdentity, kept } = survey;
  const { name, parent, inputs } = unguarded;
  const home = groupId(subscriptionId, spec.azure.resourceGroup);
  const placement = { spec, signIn: azureSignIn(parent), subscriptionId, keptDisks: keptDiskNames(survey) };
  const context = guardEdits(unguarded, {
    ...placement,
    scope: home,
    owned: partsOfVms(spec),
    diskGroups: diskGroups(spec),
    adminKey: adminKeyRecord(spec),
  });
  const boot = declareBoot();
  boot.add(azureFabricAdditions);
  boot.add(peopleInBootData(spec));
  const options = { parent, providers: provider && [provider], dependsOn: context.dependsOn };
  const { resourceGroup, existingResourceGroup: existing } = spec.azure;
  const groupArgs = {
    name: resourceGroup,
    location: spec.region,
    tags: inputs.bindTags(groupTags(spec)),
    existing,
    guardFor: spec,
  };
  const group = new AzureResourceGroup(name, groupArgs, options);
  const place = {
    resourceGroupName: group.name,
    location: spec.region,
    tags: { ...inputs.bindTags(spec.tags), ...clusterTags(spec) },
  };
  const network = declareNetwork(context, spec, place, subnet, options);
  const storage = declareAzureStorage(context, survey, network.subnetId, options);

  const identityFor = (role: AzureRole): AzureIdentityRef =>
    sharedIdentity ?? new AzureIdentity(`${name}-${role}`, { ...place, name: identityName(spec, role) }, options);
  const workerIdentity = identityFor("workers");
  const headIdentity = spec.head && identityFor("head");
  const ownIdentities = [headIdentity, workerIdentity].filter((identity) => identity instanceof AzureIdentity);

  boot.add((nodes) => storageAdditions(storage.mounts, clientIdOf(nodes, headIdentity, workerIdentity)));
  boot.add(secretAdditions(spec, inputs, azureNodeIdentity(spec, inputs, headIdentity, workerIdentity)));
  const nodeGrants: NodeGrant[] = [...survey.readGrants, ...storage.grants];
  const grants = clusterGrants(spec, subscriptionId, nodeGrants);
  const scopeOf = ({ scope, source = scope }: Grant): pulumi.Input<string> => inputs.derive(source, scope);
  const outside = [...grants.head, ...grants.workers].filter(({ scope }) => !isWithin(scope, home));
  const cleanup = new Cleanup<AzureCleanupState>(
    name,
    {
      ...placement,
      arrival: survey.arrival,
      scope: group.groupId,
      subnetId: network.subnetId,
      owned: [...network.addressNames, ...partsOfVms(spec)],
      principals: ownIdentities.map(({ principalId }) => principalId),
      sharedPrincipals: sharedIdentity ? [sharedIdentity.principalId] : [],
      grantScopes: sortedEntries(Object.fromEntries(outside.map((each) => [each.scope, each]))).map(([, each]) =>
        scopeOf(each),
      ),
    },
    { parent, dependsOn: [group, ...network.resources, ...storage.resources, ...ownIdentities] },
  );

  const afterCleanup = { ...options, dependsOn: [cleanup] };
  const grant = (role: AzureRole, { principalId }: AzureIdentityRef): AzureGrants =>
    new AzureGrants(
      `${name}-${role}`,
      {
        principalId,
        grants: grants[role].map((each) => ({ ...each, scope: scopeOf(each) })),
        description: stackDescription(spec, grantDescription(spec, home)),
      },
      afterCleanup,
    );
  const workerGrants = grant("workers", workerIdentity);
  const headGrants = headIdentity && grant("head", headIdentity);

  const { head, headVm, pools, workers } = declareNodes({
    ...{ name, inputs, spec, boot, network },
    fit: survey.fit,
    groups: new Map([[resourceGroup, group.name], ...declareNodeGroups(context, spec, options)]),
    keptDisksGroup: keptDisksGroup(context, spec, kept, { parent, provider, dependsOn: context.dependsOn }),
    adoptIds: new Map([...kept.adoptIds, ...survey.rescuedDisks.adoptIds]),
    rescuedDisks: survey.rescuedDisks.names,
    disksDeletedWith: spec.cleanup.enabled ? parent : undefined,
    headIdentityId: headIdentity?.identityId,
    workerIdentityId: workerIdentity.identityId,
    options: afterCleanup,
  });

  const { networkId, subnetId, securityGroupId } = network;
  const autoscaler = autoscalerSettings(forRayWorkers(spec), {
    ...{ subscriptionId, subnetId, securityGroupId },
    workerIdentityId: workerIdentity.identityId,
    headClientId: (headIdentity ?? workerIdentity).clientId,
    publicKey: boot.publicKey,
  });
  const principals = { headPrincipal: headGrants?.principalId, workerPrincipal: workerGrants.principalId };
  const beforeSetup = [headVm, headGrants, ...network.resources, ...storage.access].filter(
    (resource) => resource !== undefined,
  );
  return {
    outputs: { subscriptionId, resourceGroup, networkId, subnetId, ...principals },
    head,
    pools,
    storage: storage.mounts,
    raySetup: { subnetRanges: pulumi.output(network.subnetRanges), autoscaler, beforeSetup, workers },
  };
}

export const azureBuilder: CloudBuilder<AzureSurvey> = {
  scopeKey: "azure.subscriptionId",
  hasAmbientScope: () =>
    Boolean(resolveAzureSettings(azureSettingsFrom(pulumi.runtime.allConfig()), process.env).subscriptionId),
  survey: surveyAzure,
  intents: ({ subscriptionId }, { parent }) => ({ ids: azureIds(subscriptionId), signIn: azureSignIn(parent) }),
  declare: declareCluster,
};
