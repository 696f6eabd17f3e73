// A share or a container, with the account that holds it alone.
import { lastSegment, segmentAfter } from "../../cloud/ids";
import { includesSettings, type LiveStorage, type StorageApi, type StorageState } from "../../cloud/storage";
import { regionName } from "../../spec/region-names";
import { CLUSTER_TAG, ID_TAG } from "../../spec/tags";
import { ARM_API, type ArmClient, type ArmResource } from "./client";

type Account = ArmResource<{
  creationTime?: string;
  primaryEndpoints?: { blob?: string; file?: string };
  networkAcls?: { virtualNetworkRules?: { id: string; state?: string }[] };
}>;
type Part = ArmResource<{ shareQuota?: number; enabledProtocols?: string; publicAccess?: string }>;

const PART = /\/(fileServices\/default\/shares|blobServices\/default\/containers)\/[^/]+$/i;

export const isStorageId = (id: string): boolean => PART.test(id);
export const accountOf = (id: string): string => id.replace(PART, "");
const groupOf = (id: string): string => id.split("/", 5).join("/");

/** An account's own endpoints say which of Azure's clouds it is in. Without them it is the public one. */
export function azureSource(id: string, endpoints: { blob?: string; file?: string } = {}): string {
  const [account, name] = [lastSegment(accountOf(id)).toLowerCase(), lastSegment(id).toLowerCase()];
  const hostOf = (service: "blob" | "file"): string =>
    new URL(endpoints[service] ?? `https://${account}.${service}.core.windows.net`).host;
  return /\/shares\/[^/]+$/i.test(id) ? `${hostOf("file")}:/${account}/${name}` : `https://${hostOf("blob")}/${name}`;
}

export class AzureStorageApi implements StorageApi {
  constructor(private readonly clientIn: (subscriptionId: string | undefined) => ArmClient) {}

  /** The body is the account's, with that of the share or the container under `part`. */
  async read(id: string): Promise<LiveStorage | undefined> {
    const arm = this.clientFor(id);
    const account = await arm.find<Account>(accountOf(id), ARM_API.storage);
    if (!account) return undefined;
    const part = await arm.find<Part>(id, ARM_API.storage);
    const { primaryEndpoints, networkAcls, creationTime } = account.properties ?? {};
    // The rule of a deleted subnet admits no successor of the same name.
    const virtualNetworkRules = networkAcls?.virtualNetworkRules?.filter(({ state }) => !/deleted/i.test(state ?? ""));
    const properties = { ...account.properties, networkAcls: { ...networkAcls, virtualNetworkRules } };
    return {
      id,
      source: part && azureSource(id, primaryEndpoints),
      isEmpty: !part,
      createdAt: creationTime,
      region: regionName(account.location ?? ""),
      tags: account.tags ?? {},
      sizeGiB: part?.properties?.shareQuota,
      body: { ...account, properties, part: part?.properties },
    };
  }

  async write(state: StorageState, live: LiveStorage | undefined): Promise<void> {
    const { resourceId: id, region: location, tags, sizeGiB } = state;
    const { part, ...account } = state.body;
    const arm = this.clientFor(id);
    if (state.ownsGroup && !(await arm.find(groupOf(id), ARM_API.resources))) {
      await arm.put(groupOf(id), ARM_API.resources, { location, tags });
    }
    try {
      await arm.put(accountOf(id), ARM_API.storage, { ...account, location, tags });
    } catch (error) {
      await this.deleteEmptyGroup(state).catch(() => undefined);
      throw error;
    }
    if (live?.sizeGiB === sizeGiB && includesSettings(live?.body.part, part)) return;
    await arm.put(id, ARM_API.storage, { properties: { ...(part as object), shareQuota: sizeGiB } });
  }

  async delete(state: StorageState): Promise<void> {
    const [arm, id] = [this.clientFor(state.resourceId), state.resourceId];
    const siblings = (await arm.find(accountOf(id), ARM_API.storage))
      ? await arm.list<Part>(id.slice(0, id.lastIndexOf("/")), ARM_API.storage)
      : [];
    const foreign = siblings.find(({ name }) => name !== lastSegment(id) && !name.startsWith("$"));
    if (foreign)
      throw new Error(`Its account also holds ${foreign.name}, which Muster did not make. Move or delete that.`);
    await arm.delete(accountOf(id), ARM_API.storage);
    await this.deleteEmptyGroup(state);
  }

  deleteCommand({ resourceId }: StorageState): string {
    return `az storage account delete --ids '${accountOf(resourceId)}'`;
  }

  private async deleteEmptyGroup({ resourceId, ownsGroup, tags }: StorageState): Promise<void> {
    const [arm, id] = [this.clientFor(resourceId), groupOf(resourceId)];
    const group = ownsGroup ? await arm.find<ArmResource>(id, ARM_API.resources) : undefined;
    if (![CLUSTER_TAG, ID_TAG].every((tag) => group?.tags?.[tag] === tags[tag])) return;
    // The listing lags, and may still show the account.
    const contents = await arm.list<ArmResource>(`${id}/resources`, ARM_API.resources);
    const isGone = async ({ name }: ArmResource): Promise<boolean> =>
      name === lastSegment(accountOf(resourceId)) && !(await arm.find(accountOf(resourceId), ARM_API.storage));
    if ((await Promise.all(contents.map(isGone))).every(Boolean)) await arm.delete(id, ARM_API.resources);
  }

  private clientFor(id: string): ArmClient {
    return this.clientIn(segmentAfter(id, "subscriptions"));
  }
}
