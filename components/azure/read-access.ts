// Finds the cluster's secrets and registries, refuses those that its nodes cannot read, and works out their grants.
import { lastSegment, sameId } from "../cloud/ids";
import type { AccessReview, Reader, Standing } from "../pulumi/read-access";
import type { SpecInputs } from "../pulumi/spec-inputs";
import type { AzureClusterSpec } from "../spec";
import { groupId, identityName } from "../spec/azure/names";
import { BUILT_IN_ROLES } from "../spec/azure/roles";
import type { Path } from "../spec/findings";
import { sortedEntries } from "../spec/node-groups";
import { containerRegistryOf, parseVaultSecret } from "../spec/azure/secrets";
import { loginFor, type PulledImage, pulledImages } from "../spec/secrets/images";
import type { ArmClient } from "./api/client";
import * as lookUps from "./api/secrets";
import { assignmentName } from "./grants";
import { type AzureRole, identityId, type NodeGrant } from "./roles";

type RoleName = keyof typeof BUILT_IN_ROLES;

export const SECRET_ROLE = "Key Vault Secrets User";
const REPOSITORY_ROLE = "Container Registry Repository Reader";
export const REGISTRY_ROLES = `AcrPull, or ${REPOSITORY_ROLE} on a registry with ABAC`;

const REPOSITORIES = "Microsoft.ContainerRegistry/registries/repositories";

function onlyRepositories(images: PulledImage[]): string {
  const otherActions = ["content", "metadata"].map((part) => `!(ActionMatches{'${REPOSITORIES}/${part}/read'})`);
  const names = [...new Set(images.map(({ repository }) => repository))].sort();
  const tests = names.map((name) => `@Request[${REPOSITORIES}:name] StringEqualsIgnoreCase '${name}'`);
  return `((${otherActions.join(" AND ")}) OR (${tests.join(" OR ")}))`;
}

const roleOf = ({ group }: PulledImage): AzureRole => (group.pool === undefined ? "head" : "workers");

export class AzureReadAccess {
  private readonly home: string;
  private readonly isGranting: boolean;

  constructor(
    private readonly spec: AzureClusterSpec,
    private readonly arm: ArmClient,
    private readonly inputs: SpecInputs,
    private readonly review: AccessReview,
  ) {
    this.home = groupId(spec.azure.subscriptionId ?? "", spec.azure.resourceGroup);
    this.isGranting = spec.identity.grants && spec.identity.existing === undefined;
  }

  async grants(): Promise<NodeGrant[]> {
    const images = pulledImages(this.spec).filter((image) => containerRegistryOf(image) && !loginFor(this.spec, image));
    const byHost = new Map(images.map((image) => [image.host, images.filter(({ host }) => host === image.host)]));
    const found = await Promise.all([
      ...sortedEntries(this.spec.secrets ?? {}).map(([name, reference]) =>
        this.forSecret(["secrets", name], reference),
      ),
      ...[...byHost.values()].map((inOne) => this.forRegistry(inOne as [PulledImage, ...PulledImage[]])),
    ]);
    return found.flat();
  }

  private async forSecret(path: Path, source: string): Promise<NodeGrant[]> {
    const secret = parseVaultSecret(source, this.spec.region);
    // The checks have refused any other reference that does not parse, so this one is unknown until the update.
    if (!secret) return [{ role: SECRET_ROLE, scope: source }];
    const vault = await lookUps.findVault(this.arm, secret);
    const vaultId = vault === lookUps.HIDDEN || !vault ? secret.vaultId : vault.id;
    const scope = vaultId && `${vaultId}/secrets/${secret.name}`;
    const record = scope && vault ? await lookUps.findSecret(this.arm, scope) : undefined;
    if (!record && this.inputs.mayNotExistYet(source)) return scope ? [{ role: SECRET_ROLE, scope, source }] : [];

    if (!scope) {
      const remedy = this.isGranting ? "give the secret's resource id" : `its nodes need ${SECRET_ROLE} on the secret`;
      const message = `the cluster's subscription has no vault named ${secret.vault} that you may see; if it is elsewhere, ${remedy}`;
      this.review[this.isGranting ? "error" : "warn"](path, message);
    } else if (!vault) this.review.error(path, `the vault ${vaultId} does not exist; check its group and its name`);
    else if (!record)
      this.review.error(
        path,
        `the vault ${secret.vault} has no secret named ${secret.name}; add it, or check its name`,
      );
    if (!scope || !vault || !record) return [];

    if (record === lookUps.HIDDEN) this.review.warn(path, "cannot be checked without Reader on its vault");
    else if (record.properties?.attributes?.enabled === false && !secret.version)
      this.review.error(path, `the secret ${secret.name} is disabled; enable it, or name a version that is enabled`);
    if (vault !== lookUps.HIDDEN) {
      this.checkNetwork(path, `the vault ${secret.vault}`, vault);
      if (!vault.properties?.enableRbacAuthorization) return this.withAccessPolicies(path, secret.vault);
    }
    const holders = await this.holdersOf(path, SECRET_ROLE, scope, this.spec.head ? ["head", "workers"] : ["workers"]);
    return [{ role: SECRET_ROLE, scope, source, holders }];
  }

  private withAccessPolicies(path: Path, vault: string): NodeGrant[] {
    const fact = `the vault ${vault} uses access policies`;
    const remedy = "use a vault with Azure RBAC, or bring an identity that has a policy, as identity.existing";
    if (this.isGranting)
      this.review.error(path, `${fact}, which ignore roles and cannot open one secret alone; ${remedy}`);
    else this.review.warn(path, `${fact}, so the nodes' identities need one that lets them get secrets`);
    return [];
  }

  private async forRegistry(images: [PulledImage, ...PulledImage[]]): Promise<NodeGrant[]> {
    const [{ path, host, text: source }] = images;
    const registry = await lookUps.findRegistry(this.arm, host);
    if (!registry) {
      const { headRoles, workerRoles } = this.spec.identity;
      const isNamed = [...headRoles, ...workerRoles].some(
        (entry) => typeof entry !== "string" && sameId(lastSegment(entry.scope ?? ""), containerRegistryOf(images[0])),
      );
      const where = this.isGranting
        ? "; add that to identity.headRoles and identity.workerRoles, with the registry's id as its scope"
        : "";
      if (!isNamed && !this.inputs.mayNotExistYet(source))
        this.review.warn(
          path,
          `the cluster's subscription has no registry ${host} that you may see, so unless the image is public, the nodes need ${REGISTRY_ROLES}${where}`,
        );
      return [];
    }
    if (images.some(({ isAlwaysPulled }) => isAlwaysPulled)) this.checkNetwork(path, `the registry ${host}`, registry);
    const hasAbac = sameId(registry.properties?.roleAssignmentMode, "AbacRepositoryPermissions");
    const role = hasAbac ? REPOSITORY_ROLE : "AcrPull";
    const holders = await this.holdersOf(path, role, registry.id, [...new Set(images.map(roleOf))]);
    return holders.map((holder) => {
      const own = images.filter((image) => roleOf(image) === holder);
      const condition = hasAbac ? this.inputs.derive(own[0]?.text, onlyRepositories(own)) : undefined;
      return { role, scope: registry.id, source: own[0]?.text, holders: [holder], condition };
    });
  }

  private checkNetwork(path: Path, what: string, resource: lookUps.Vault | lookUps.Registry): void {
    const verdict = lookUps.admits(resource, this.spec.network.subnet ?? this.home);
    const closed = `${what} is closed to public networks`;
    const remedy = "open it, or set network.subnet to a subnet that it admits or that reaches a private endpoint of it";
    if (verdict === "no") this.review.error(path, `${closed}, and the nodes have no other way in; ${remedy}`);
    if (verdict === "maybe")
      this.review.warn(path, `${closed}, so the nodes need an address that it admits, or one of its private endpoints`);
  }

  private identityId(role: AzureRole): string {
    const named = this.spec.identity.existing ?? `${this.spec.azure.resourceGroup}/${identityName(this.spec, role)}`;
    const [group = "", name = ""] = named.split("/");
    return named.startsWith("/") ? named : identityId(groupId(this.spec.azure.subscriptionId ?? "", group), name);
  }

  async holdersOf(path: Path, role: RoleName, scope: string, roles: AzureRole[]): Promise<AzureRole[]> {
    const guid = BUILT_IN_ROLES[role];
    const [assignments, mayGrant] = await Promise.all([
      lookUps.assignmentsAt(this.arm, scope),
      lookUps.mayAssignRoles(this.arm, scope),
    ]);
    const standingOf = (principalId = ""): Standing => {
      const held = assignments.filter(
        ({ properties }) =>
          sameId(properties?.principalId, principalId) && sameId(lastSegment(properties?.roleDefinitionId ?? ""), guid),
      );
      const here = held.find(({ properties }) => sameId(properties?.scope, scope));
      if (here) return sameId(here.name, assignmentName(scope, principalId, guid)) ? "granted" : "given";
      return held.length > 0 ? "covered" : "lacking";
    };
    const readers = roles.map(async (each): Promise<Reader<AzureRole>> => {
      const id = this.identityId(each);
      const standing = standingOf(await lookUps.principalOf(this.arm, id));
      return { principal: `the identity ${lastSegment(id)}`, role: this.isGranting ? each : undefined, standing };
    });
    const grantorRole = "Role Based Access Control Administrator";
    const grant = `${role} on ${scope}`;
    return this.review.holdersOf({ path, grant, readers: await Promise.all(readers), mayGrant, grantorRole });
  }
}
