import * as pulumi from "@pulumi/pulumi";
import { gcpFabricAdditions } from "../boot/fabric";
import { secretAdditions } from "../boot/secrets";
import { storageAdditions } from "../boot/storage";
import { stackDescription } from "../cloud/ownership";
import { forRayWorkers } from "../preflight/namesakes";
import type { BuildContext, CloudBuilder, CloudCluster, NodeBoot } from "../pulumi/builder";
import { guardEdits } from "../pulumi/edit-guard";
import { after } from "../pulumi/ordering";
import type { GcpClusterSpec, NodeSpec } from "../spec";
import { interconnectOf } from "../spec/gcp/interconnect";
import { gcpAccountId, gcpMainZone, gcpTpuZone } from "../spec/gcp/names";
import { resourceName } from "../spec/names";
import { nodeGroups } from "../spec/node-groups";
import { chooseAccounts, hasTpus, type NodeGrant, resourceRolesOf } from "./accounts";
import { autoscalerSettings } from "./autoscaler";
import { declareCleanup } from "./cleanup";
import { GcpFirewall, type GcpFirewallArgs, type GcpInboundRule } from "./firewall";
import { GcpGrants } from "./grants";
import { GcpIdentity } from "./identity";
import { GCP_IDS } from "./intents";
import { declareInterconnect } from "./interconnect";
import { GcpNetwork, type GcpSubnet, ownNetworkArgs } from "./network";
import { gcpNodeIdentity } from "./node-identity";
import { groupTag, nodeTag } from "./node-settings";
import { declareNodes, type NodeContext } from "./nodes";
import { declaredDiskNames } from "./placement";
import { ambientProject } from "./project";
import { gcpSignIn } from "./sign-in";
import { declareGcpStorage } from "./storage";
import { type GcpSurvey, surveyGcp } from "./survey";

function firewallArgs({ spec, project, existing }: GcpSurvey, subnet: GcpSubnet): GcpFirewallArgs {
  const inbound: Record<string, GcpInboundRule> = {};
  const add = (prefix: string, rules: GcpClusterSpec["access"]["inbound"], targetTag: string): void => {
    for (const [key, rule] of Object.entries(rules)) {
      inbound[`${prefix}/${key}`] = { ...rule, ports: rule.ports.map(String), targetTag };
    }
  };
  const groups = nodeGroups(spec);
  add("all", spec.access.inbound, nodeTag(spec));
  for (const { pool, node } of groups)
    add(pool === undefined ? "head" : `pool/${pool}`, node.inbound, groupTag(spec, pool));
  const hasPods = groups.some(({ node }) => node.podAddresses > 0);
  return {
    name: resourceName(spec, "allow"),
    project: existing?.hostProject ?? project,
    networkId: subnet.networkId,
    nodeTag: nodeTag(spec),
    // Others may live in an existing subnet, so its range is trusted only where pods leave no choice.
    ownRanges: existing && !hasPods ? [] : [subnet.addressRange],
    sshFrom: spec.access.sshFrom,
    iap: spec.access.iap,
    inbound,
    description: stackDescription(spec),
  };
}

interface ClusterNetwork {
  subnet: GcpSubnet;
  nat: pulumi.Resource[];
  firewall: pulumi.Resource[];
}

function declareNetwork({ name, parent, dependsOn }: BuildContext, survey: GcpSurvey): ClusterNetwork {
  const { spec, project, existing, keptNetwork } = survey;
  const options = { parent, dependsOn };
  const subnet =
    existing ?? new GcpNetwork(`${name}-network`, { ...ownNetworkArgs(spec, project), ...keptNetwork }, options);
  const hasFirewall = spec.gcp.firewall ?? (existing?.hostProject ?? project) === project;
  return {
    subnet,
    nat: subnet instanceof GcpNetwork && subnet.nat ? [subnet.nat] : [],
    firewall: hasFirewall ? [new GcpFirewall(`${name}-firewall`, firewallArgs(survey, subnet), options)] : [],
  };
}

const memberOf = (email: string): string => `serviceAccount:${email}`;

function declareCluster(survey: GcpSurvey, unguarded: BuildContext, declareBoot: () => NodeBoot): CloudCluster {
  const { spec, project, keptDisks } = survey;
  const owned = declaredDiskNames(spec);
  const build = guardEdits(unguarded, { spec, signIn: gcpSignIn(unguarded.parent), scope: project, owned, keptDisks });
  const { name, parent, inputs, dependsOn } = build;
  const boot = declareBoot();
  boot.add(gcpFabricAdditions);
  const { subnet, nat, firewall } = declareNetwork(build, survey);
  const storage = declareGcpStorage(build, survey, subnet);
  boot.add(() => storageAdditions(storage.mounts));
  const interconnect = interconnectOf(spec, project, subnet.addressRange);
  const fabrics = declareInterconnect(build, project, interconnect);

  const accounts = chooseAccounts(spec, project);
  const identities = accounts.own.map(({ role }) => {
    const account = { accountId: gcpAccountId(spec, role), project, displayName: resourceName(spec, role) };
    const description = stackDescription(spec);
    return new GcpIdentity(`${name}-${role}-identity`, { ...account, description }, { parent, dependsOn });
  });
  const cleanup = declareCleanup(
    build,
    survey,
    {
      networkId: subnet.networkId,
      subnetId: subnet.subnetId,
      owned,
      rayZone: spec.ray && gcpMainZone(spec),
      hasTpus: hasTpus(spec),
      // With grants off, the roles that these accounts hold are someone else's doing.
      accounts: spec.identity.grants ? accounts.own.map(({ email }) => email) : [],
      grants: accounts.own.flatMap(({ email, roles }) =>
        roles.filter((grant) => grant.project === project).map(({ role }) => ({ role, member: memberOf(email) })),
      ),
    },
    // What Ray's workers use, and so must outlast them. The network and the subnet come with their ids.
    [...fabrics, ...identities, ...storage.resources],
  );
  const afterCleanup = [cleanup, ...identities];
  boot.add(secretAdditions(spec, inputs, gcpNodeIdentity(inputs, accounts)));
  const nodeGrants: NodeGrant[] = [...(survey.readGrants ?? []), ...storage.grants];
  const grants = accounts.own.map(({ role, email, roles, actAs }) => {
    const options = { parent, dependsOn: afterCleanup };
    const bound = {
      roles: roles.map((grant) => ({ role: grant.role, project: inputs.derive(grant.scope, grant.project) })),
      resourceRoles: resourceRolesOf(spec, role, nodeGrants),
      actAs: actAs.map((account) => inputs.bind(account)),
    };
    return new GcpGrants(`${name}-${role}-grants`, { member: memberOf(email), ...bound }, options);
  });

  const accessOf = (node: NodeSpec): pulumi.Resource[] => [
    ...firewall,
    ...(node.publicIp ? [] : nat),
    ...storage.access,
    ...grants.filter((_, at) => accounts.own[at]?.email === accounts.emailOf(node)),
  ];
  const options = { parent, dependsOn: [...afterCleanup, ...fabrics] };
  const context: NodeContext = { ...survey, name, inputs, subnet, accounts, boot, accessOf, options };
  const { head, headResources, pools, workers } = declareNodes(context, interconnect.spec);
  const headEmail = spec.head && accounts.emailOf(spec.head);
  const login = { user: spec.access.user, publicKey: boot.publicKey };
  const { networkId, subnetId } = subnet;
  const principalOf = (email: string): pulumi.Output<string> => after(grants, inputs.derive(email, memberOf(email)));
  return {
    outputs: {
      ...{ project, tpuZone: gcpTpuZone(spec), networkId, subnetId },
      headPrincipal: headEmail && principalOf(headEmail),
      workerPrincipal: accounts.worker === undefined ? after(grants, "") : principalOf(accounts.worker),
    },
    head,
    pools,
    storage: storage.mounts,
    raySetup: {
      subnetRanges: pulumi.output([subnet.addressRange]),
      autoscaler: autoscalerSettings({
        spec: forRayWorkers(interconnect.spec),
        project,
        networkId,
        subnetId,
        accounts,
        login,
      }),
      beforeSetup: [...firewall, ...nat, ...storage.access, ...grants, ...headResources],
      workers,
    },
  };
}

export const gcpBuilder: CloudBuilder<GcpSurvey> = {
  scopeKey: "gcp.project",
  hasAmbientScope: () => ambientProject() !== undefined,
  survey: surveyGcp,
  intents: ({ keptNetwork }, { name, parent }) => ({
    ids: GCP_IDS,
    signIn: gcpSignIn(parent),
    retainsWhileUsed: (type, resource) =>
      keptNetwork?.keep === true && type.endsWith(":Network") && resource === `${name}-network`,
  }),
  declare: declareCluster,
};
