import * as pulumi from "@pulumi/pulumi";
import { stackDescription } from "../../cloud/ownership";
import type { BuildContext, CloudBuilder, CloudCluster } from "../../pulumi/builder";
import type { GkeClusterSpec } from "../../spec";
import { gkeLocation, gkeZones } from "../../spec/gke/cluster";
import { GKE_ACCOUNTS, gkeAccountEmail, gkeGrants, isGkeAccount } from "../../spec/gke/iam";
import { canHaveNodes, sortedEntries } from "../../spec/node-groups";
import { clusterTags } from "../../spec/tags";
import { declareCleanup } from "../cleanup";
import { gcpBuilder } from "../cluster";
import { GcpNetwork, ownNetworkArgs } from "../network";
import { boundLabels } from "../node-settings";
import { withProject } from "../project";
import { compute } from "../sdk";
import { gcpSession } from "../sign-in";
import { type GcpSurvey, surveyProject } from "../survey";
import { GkeAccounts } from "./accounts";
import { GkeControlPlane } from "./control-plane";
import { declareGrants, declareWorkloadIdentities, needsWorkloadPool } from "./grants";
import { GkeNodePool } from "./node-pool";
import { withFittingDisks } from "./pool-disks";
import { poolSettings } from "./pool-settings";

/**
 * The cluster's own protection stops a destroy only at the cluster, once its pools and grants are gone. This depends on them
 * all, so Pulumi comes to it first. It is there even when protection is off, since only an update can lift it.
 */
class GkeDeletionLock extends pulumi.ComponentResource {
  constructor(name: string, opts: pulumi.ComponentResourceOptions) {
    super("muster:index:GkeDeletionLock", name, {}, opts);
    this.registerOutputs();
  }
}

function declareCluster(survey: GcpSurvey<GkeClusterSpec>, context: BuildContext): CloudCluster {
  const { name, parent, inputs } = context;
  const { spec, project, existing } = survey;
  const behind = (...dependsOn: pulumi.Resource[]): pulumi.ResourceOptions => ({ parent, dependsOn });
  const labels = { ...boundLabels(spec.tags, inputs), ...clusterTags(spec) };

  const [description, options] = [stackDescription(spec), { parent, dependsOn: context.dependsOn }];
  const subnet = existing ?? new GcpNetwork(`${name}-network`, ownNetworkArgs(spec, project), options);
  const { networkId, subnetId } = subnet;
  const address = spec.gke.reserveIp
    ? new (compute().GlobalAddress)(
        `${name}-address`,
        { name: spec.gke.ipName, project, labels, description },
        { ...options, ignoreChanges: ["description"] },
      )
    : undefined;

  const grants = gkeGrants(spec, project);
  const accounts = new GkeAccounts(
    `${name}-accounts`,
    { name: spec.name, project, grants, stackId: spec.stackId },
    options,
  );
  const emails = GKE_ACCOUNTS.map((account) => gkeAccountEmail(spec, project, account));
  const ownGrants = grants.filter(({ member }) => isGkeAccount(spec, project, member));
  const prerequisites = [accounts, ...(subnet instanceof GcpNetwork ? [subnet] : [])];
  const cleanupArgs = { subnetId, owned: [], hasTpus: false, accounts: emails, grants: ownGrants };
  const cleanup = declareCleanup(context, survey, cleanupArgs, prerequisites);
  const early = declareGrants(
    { name, spec, project, options: behind(cleanup, accounts) },
    grants.filter((grant) => !needsWorkloadPool(grant)),
  );

  const place = { project, location: gkeLocation(spec), zones: gkeZones(spec), networkId, subnetId };
  const controlPlane = new GkeControlPlane(
    `${name}-gke`,
    { ...spec.gke, ...place, name: spec.name, serviceAccount: accounts.emails.vm, labels },
    behind(...prerequisites, cleanup, ...early),
  );
  const onceClusterExists = { name, spec, project, options: behind(controlPlane, accounts) };
  const late = [
    ...declareGrants(onceClusterExists, grants.filter(needsWorkloadPool)),
    ...declareWorkloadIdentities(onceClusterExists),
  ];
  const pools = sortedEntries(spec.pools)
    .filter(([, pool]) => canHaveNodes(pool))
    .map((entry): [string, GkeNodePool] => {
      const args = { ...poolSettings(spec, project, entry, inputs), clusterName: controlPlane.clusterName };
      return [entry[0], new GkeNodePool(`${name}-pool-${entry[0]}`, args, behind(accounts, ...early))];
    });
  const everything = [controlPlane, ...late, ...pools.map(([, pool]) => pool), ...(address ? [address] : [])];
  new GkeDeletionLock(`${name}-lock`, { ...behind(...everything), protect: spec.gke.deletionProtection });

  const { clusterId: gkeClusterId, endpoint, kubeconfig } = controlPlane;
  const { admin: adminAccount, user: userAccount, vm: vmAccount } = accounts.emails;
  return {
    outputs: {
      ...{ project, networkId, subnetId, gkeClusterId, endpoint, kubeconfig, adminAccount, userAccount, vmAccount },
      address: address?.address,
      workerPrincipal: pulumi.interpolate`serviceAccount:${vmAccount}`,
    },
    pools: Object.fromEntries(pools.map(([pool, { poolId }]) => [pool, { groupId: poolId }])),
  };
}

export const gkeBuilder: CloudBuilder<GcpSurvey<GkeClusterSpec>> = {
  ...gcpBuilder,
  async survey(spec, context) {
    const survey = await surveyProject(await withProject(spec, context.parent), context);
    const { client } = await gcpSession(context.parent);
    return { ...survey, spec: await withFittingDisks(client, survey.spec, survey.project) };
  },
  declare: declareCluster,
};
