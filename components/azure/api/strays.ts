import { lastSegment, sameId, segmentAfter } from "../../cloud/ids";
import type { FoundResource, StrayFinder } from "../../cloud/intents";
import { lowerKeys } from "../../cloud/inventory";
import { isMarkedToKeep, stackIdIn } from "../../cloud/ownership";
import { findStrayStorage } from "../../cloud/storage";
import { STACK_ID_TAG } from "../../spec/tags";
import type { AttachedDisk, Dated } from "./bodies";
import { ARM_API, type ArmClient, type ArmResource } from "./client";
import { AzureStorageApi, isStorageId } from "./storage";

type Body = ArmResource<{
  description?: string | null;
  timeCreated?: string;
  createdOn?: string;
  storageProfile?: { osDisk?: AttachedDisk; dataDisks?: (AttachedDisk & { deleteOption?: string })[] };
}>;

const GROUP = /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+$/i;
const DISK = /\/Microsoft\.Compute\/disks\/[^/]+$/i;
const SUBNET = /\/subnets\/[^/]+$/i;

/** The first that matches counts: a role assignment's id starts with that of its scope. */
const VERSIONS: [RegExp, string][] = [
  [/\/Microsoft\.Authorization\//i, ARM_API.authorization],
  [DISK, ARM_API.disks],
  [/\/Microsoft\.Compute\//i, ARM_API.compute],
  [/\/Microsoft\.ManagedIdentity\//i, ARM_API.identity],
  [/\/Microsoft\.Network\//i, ARM_API.network],
];

const versionFor = (id: string): string => VERSIONS.find(([type]) => type.test(id))?.[1] ?? ARM_API.resources;

export class AzureStrayFinder implements StrayFinder {
  constructor(private readonly clientIn: (subscriptionId: string | undefined) => ArmClient) {}

  async find(id: string): Promise<FoundResource[]> {
    if (isStorageId(id)) return findStrayStorage(new AzureStorageApi(this.clientIn), id);
    const body = await this.read(id);
    if (!body) return [];
    const tags = lowerKeys((SUBNET.test(id) ? await this.read(id.replace(SUBNET, "")) : body)?.tags);
    const stackId = tags[STACK_ID_TAG] ?? stackIdIn(body.properties?.description);
    const [createdAt, holds] = await Promise.all([this.createdAt(id, body), this.contentsToSave(id, body)]);
    return [{ id, stackId, tags, createdAt, isDisk: DISK.test(id), holds }];
  }

  delete(id: string): Promise<void> {
    return this.clientFor(id).delete(id, versionFor(id));
  }

  /** Most types give the time only in their group's listing. A group and a subnet give none. */
  private async createdAt(id: string, { properties }: Body): Promise<string | undefined> {
    const own = properties?.timeCreated ?? properties?.createdOn;
    if (own || GROUP.test(id) || SUBNET.test(id)) return own;
    const contents = `${id.split("/", 5).join("/")}/resources`;
    const listed = await this.clientFor(id).list<Dated>(contents, ARM_API.resources, { $expand: "createdTime" });
    return listed.find((each) => sameId(each.id, id))?.createdTime;
  }

  private async contentsToSave(id: string, { properties }: Body): Promise<string | undefined> {
    if (GROUP.test(id)) {
      const [first] = await this.clientFor(id).list<ArmResource>(`${id}/resources`, ARM_API.resources);
      return first && `it holds ${first.name}`;
    }
    const { osDisk, dataDisks = [] } = properties?.storageProfile ?? {};
    const attached = dataDisks.find(({ deleteOption }) => deleteOption?.toLowerCase() === "delete");
    if (attached) return `the disk ${lastSegment(attached.managedDisk?.id ?? "")} would be deleted with it`;
    const boot = osDisk?.managedDisk?.id ? await this.read(osDisk.managedDisk.id) : undefined;
    return isMarkedToKeep(lowerKeys(boot?.tags)) ? "its OS disk is marked to keep" : undefined;
  }

  private read(id: string): Promise<Body | undefined> {
    return this.clientFor(id).find(id, versionFor(id));
  }

  private clientFor(id: string): ArmClient {
    return this.clientIn(segmentAfter(id, "subscriptions"));
  }
}
