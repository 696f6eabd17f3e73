import { type CommonState, known } from "../../../cloud/cleanup-state";
import { hasCode, hasStatus, unlessMissing } from "../../../cloud/errors";
import { backoffMs, type ClientOptions, type Clock, type Query } from "../../../cloud/http";
import { isWithin, sameId, segmentAfter } from "../../../cloud/ids";
import {
  type ClusterMarks,
  type Inventory,
  type InventoryContents,
  type ListedDisk,
  lowerKeys,
  type Verdict,
} from "../../../cloud/inventory";
import { findRayUpHead } from "../../../cloud/ownership";
import { regionName } from "../../../spec/region-names";
import type { Dated, Disk, NetworkInterface, PublicAddress, Vm } from "../bodies";
import { ARM_API, ArmClient, type ArmResource } from "../client";
import { isCopy, readAzureListing } from "./listing";
import { type Obstacle, obstaclesIn, outermost, withoutNodes } from "./resource-group";
import { decideRoleAssignments, type RoleAssignment, UNPROVEN } from "./role-assignments";
import type { AzureCleanupState } from "./state";

type Identity = ArmResource<{ principalId?: string }>;

const TYPES = {
  machine: { type: "Microsoft.Compute/virtualMachines", version: ARM_API.compute },
  networkInterface: { type: "Microsoft.Network/networkInterfaces", version: ARM_API.network },
  publicAddress: { type: "Microsoft.Network/publicIPAddresses", version: ARM_API.network },
  disk: { type: "Microsoft.Compute/disks", version: ARM_API.disks },
  identity: { type: "Microsoft.ManagedIdentity/userAssignedIdentities", version: ARM_API.identity },
};

const REVOCATION_TIMEOUT_MS = 120_000;
/** Azure holds the network interface of a machine that failed to start for three minutes. */
const RESERVATION = { code: "NicReservedForAnotherVm", waitMs: 20_000, attempts: 11 };

/** The subscription is the cluster's own, which also makes the Azure CLI choose the right tenant. */
export function armClientFor(
  { scope, signIn = "{}" }: Pick<CommonState, "scope" | "signIn">,
  options: ClientOptions,
): ArmClient {
  return new ArmClient({ ...JSON.parse(signIn), subscriptionId: segmentAfter(scope, "subscriptions") }, options);
}

/** A group that does not exist holds nothing. Any other 404, such as a wrong subscription's, is an error. */
async function listInGroup<T>(arm: ArmClient, path: string, version: string, query?: Query): Promise<T[]> {
  try {
    return await arm.list<T>(path, version, query);
  } catch (error) {
    if (hasCode(error, "ResourceGroupNotFound")) return [];
    throw error;
  }
}

function versionFor(id: string): string | undefined {
  return Object.values(TYPES).find(({ type }) => new RegExp(`/providers/${type}/[^/]+$`, "i").test(id))?.version;
}

type Identified = Dated & { identity?: { principalId?: string } };

function principalsOf(identities: Identity[]): string[] {
  return identities.flatMap(({ properties }) => properties?.principalId ?? []);
}

export class AzureInventory implements Inventory {
  readonly clock: Clock;

  constructor(
    private readonly arm: ArmClient,
    private readonly state: AzureCleanupState,
  ) {
    this.clock = arm.clock;
  }

  async read(destroying: boolean): Promise<InventoryContents> {
    const { scope, cluster } = this.state;
    // Candidates are listed before their owners, so that an owner made in between is seen.
    const [networkInterfaces, publicAddresses, disks, all, assignments] = await Promise.all([
      this.list<NetworkInterface>("networkInterface"),
      this.list<PublicAddress>("publicAddress"),
      this.list<Disk>("disk"),
      listInGroup<Identified>(this.arm, `${scope}/resources`, ARM_API.resources, { $expand: "createdTime" }),
      this.roleAssignments(),
    ]);
    const [machines, identities] = await Promise.all([this.list<Vm>("machine"), this.list<Identity>("identity")]);
    const listing = readAzureListing({ machines, networkInterfaces, publicAddresses, disks, all }, cluster);

    const decide = (liveInSubscription: string[] | undefined): Verdict[] =>
      decideRoleAssignments(assignments, {
        cluster,
        resourceGroupId: scope,
        grantScopes: known(this.state.grantScopes),
        // On `destroy` Pulumi has deleted its own grants, so there is no state left to contradict.
        declared: [...(destroying ? [] : known(this.state.principals)), ...known(this.state.sharedPrincipals)],
        remembered: this.state.remembered ?? [],
        liveInGroup: [...principalsOf(identities), ...all.flatMap(({ identity }) => identity?.principalId ?? [])],
        liveInSubscription,
        rayUpHead: findRayUpHead(listing, cluster)?.name,
      });
    // The subscription is read only when a decision depends on it.
    const grants = decide(undefined);
    const needsProof = grants.some(({ reason }) => reason === UNPROVEN);
    return { listing, grants: needsProof ? decide(await this.principalsInSubscription()) : grants };
  }

  async deleteResource({ id }: Verdict, destroying: boolean): Promise<void> {
    const version = versionFor(id);
    if (!version || !isWithin(id, this.state.scope)) throw new Error(`${id} is not a part of a node in this group.`);
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.arm.delete(id, version);
      } catch (error) {
        if (!destroying || attempt >= RESERVATION.attempts || !hasCode(error, RESERVATION.code)) throw error;
        await this.clock.sleep(RESERVATION.waitMs);
      }
    }
  }

  revoke(grants: Verdict[]): Promise<void>[] {
    return grants.map(async ({ id }) => {
      await this.arm.delete(id, ARM_API.authorization);
      // A deleted assignment lingers, and until it is gone its name cannot be used again.
      const deadline = this.clock.now() + REVOCATION_TIMEOUT_MS;
      for (let attempt = 0; await this.arm.find(id, ARM_API.authorization); attempt++) {
        if (this.clock.now() >= deadline) throw new Error("Azure still lists it two minutes after its deletion.");
        await this.clock.sleep(backoffMs(attempt));
      }
    });
  }

  private list<T>(kind: keyof typeof TYPES): Promise<T[]> {
    return listInGroup(this.arm, `${this.state.scope}/providers/${TYPES[kind].type}`, TYPES[kind].version);
  }

  private async roleAssignments(): Promise<RoleAssignment[]> {
    const { scope, grantScopes, managesGrants } = this.state;
    if (!managesGrants) return [];
    const scopes = new Set([scope, ...known(grantScopes).filter((other) => !isWithin(other, scope))]);
    const listings = [...scopes].map((each) =>
      unlessMissing(
        this.arm.list<RoleAssignment>(
          `${each}/providers/Microsoft.Authorization/roleAssignments`,
          ARM_API.authorization,
        ),
      ),
    );
    return (await Promise.all(listings)).flatMap((listing) => listing ?? []);
  }

  private async principalsInSubscription(): Promise<string[] | undefined> {
    const path = `/subscriptions/${segmentAfter(this.state.scope, "subscriptions")}/providers/${TYPES.identity.type}`;
    try {
      const identities = await this.arm.list<Identity>(path, TYPES.identity.version);
      const principals = principalsOf(identities);
      // Any assignment could belong to an identity whose principal is not shown.
      return principals.length === identities.length ? principals : undefined;
    } catch (error) {
      if (hasStatus(error, 403)) return undefined;
      throw error;
    }
  }
}

/** Those of the subscription, or of the one group where the subscription may not be read. */
export async function listDisks(arm: ArmClient, groupId: string): Promise<ListedDisk[]> {
  const within = (scope: string): Promise<Disk[]> =>
    listInGroup(arm, `${scope}/providers/${TYPES.disk.type}`, TYPES.disk.version);
  const disks = await within(`/subscriptions/${segmentAfter(groupId, "subscriptions")}`).catch((error: unknown) =>
    hasStatus(error, 403) ? within(groupId) : Promise.reject(error),
  );
  return disks.map(({ id, name, tags, location }) => ({
    id,
    name,
    tags: lowerKeys(tags),
    region: location && regionName(location),
  }));
}

/** What stands in the way of deleting a resource group, or with `hasNodes`, would once the cluster's nodes had gone. */
export async function findObstacles(
  arm: ArmClient,
  groupId: string,
  cluster: ClusterMarks,
  hasNodes = false,
): Promise<Obstacle[]> {
  const [all, disks] = await Promise.all([
    listInGroup<ArmResource>(arm, `${groupId}/resources`, ARM_API.resources),
    listInGroup<Disk>(arm, `${groupId}/providers/${TYPES.disk.type}`, TYPES.disk.version),
  ]);
  const contents = [
    ...all.filter(({ type }) => !sameId(type, TYPES.disk.type)),
    ...disks.map((disk) => ({
      ...disk,
      type: TYPES.disk.type,
      isCopy: isCopy(disk),
      boots: disk.properties?.osType ? disk.managedBy : undefined,
    })),
  ];
  // The generic listing is a cache, and may still show the nodes, parts and extensions that have just been deleted.
  const confirmed = obstaclesIn(hasNodes ? withoutNodes(contents, cluster) : contents, cluster).map(
    async (obstacle) => {
      const id = outermost(obstacle.id);
      const version = versionFor(id);
      return !version || (await arm.find(id, version)) ? [obstacle] : [];
    },
  );
  return (await Promise.all(confirmed)).flat();
}
