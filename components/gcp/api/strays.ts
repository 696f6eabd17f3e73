import { unlessMissing } from "../../cloud/errors";
import { lastSegment, resourcePath, segmentAfter } from "../../cloud/ids";
import type { FoundResource, StrayFinder } from "../../cloud/intents";
import { lowerKeys } from "../../cloud/inventory";
import { isMarkedToKeep, stackIdIn } from "../../cloud/ownership";
import { findStrayStorage } from "../../cloud/storage";
import { STACK_ID_TAG, type Tags } from "../../spec/tags";
import type { AttachedDisk, InstanceGroupManager, InstanceTemplate } from "./bodies";
import type { GcpClient, GcpService } from "./client";
import { isServiceDisabled } from "./disabled-services";
import { holds, withoutGrant } from "./grant-claims";
import { editBindings, readPolicy } from "./iam";
import { GcpStorageApi, isStorageId } from "./storage";

interface Body extends Pick<InstanceGroupManager, "allInstancesConfig"> {
  labels?: Tags;
  resourceLabels?: Tags;
  properties?: { labels?: Tags };
  description?: string;
  displayName?: string;
  labelFingerprint?: string;
  creationTimestamp?: string;
  createTime?: string;
  disks?: (AttachedDisk & { autoDelete?: boolean })[];
  nats?: { name: string }[];
  peerings?: { name: string }[];
}

const GRANT =
  /^(?<holder>projects\/[^/]+(\/(serviceAccounts|buckets|secrets|locations\/[^/]+\/repositories)\/[^/]+)?)\/(?<role>(\w+\/[^/]+\/)?roles\/[^/]+)\/(?<member>.+)$/;
const NAT = /\/nats\/[^/]+$/;
const NODE_POOL = /\/nodePools\/[^/]+$/;

function serviceOf(id: string): GcpService {
  if (segmentAfter(id, "serviceAccounts")) return "iam";
  if (segmentAfter(id, "clusters")) return "container";
  return segmentAfter(id, "nodes") ? "tpu" : "compute";
}

/** Each type has the mark in one of these fields. */
function marksOn(body: Body | undefined): Pick<FoundResource, "tags" | "stackId"> {
  const { labels, resourceLabels, properties, allInstancesConfig, description, displayName } = body ?? {};
  const tags = lowerKeys(labels ?? resourceLabels ?? (properties ?? allInstancesConfig?.properties)?.labels);
  return { tags, stackId: tags[STACK_ID_TAG] ?? stackIdIn(description) ?? stackIdIn(displayName) };
}

export class GcpStrayFinder implements StrayFinder {
  constructor(private readonly gcp: GcpClient) {}

  async find(id: string): Promise<FoundResource[]> {
    try {
      if (isStorageId(id)) return await findStrayStorage(new GcpStorageApi(this.gcp), id);
      if (GRANT.test(id)) return await this.findGrant(id);
      return await (id.includes("/instanceTemplates/") ? this.findTemplates(id) : this.findResource(id));
    } catch (error) {
      if (isServiceDisabled(error)) return [];
      throw error;
    }
  }

  async delete(id: string): Promise<void> {
    const { holder, role = "", member = "" } = GRANT.exec(id)?.groups ?? {};
    if (holder) return editBindings(this.gcp, holder, (bindings) => withoutGrant(bindings, { role, member }));
    if (!NAT.test(id)) return this.gcp.delete(serviceOf(id), id);
    const router = id.replace(NAT, "");
    const { nats = [] } = (await this.read(router)) ?? {};
    await this.gcp.patch("compute", router, { nats: nats.filter(({ name }) => name !== lastSegment(id)) });
  }

  private async findResource(id: string): Promise<FoundResource[]> {
    // A NAT is only an entry in its router.
    const body = await this.read(id.replace(NAT, ""));
    if (!body || (NAT.test(id) && !body.nats?.some(({ name }) => name === lastSegment(id)))) return [];
    const marks = marksOn(NODE_POOL.test(id) ? await this.read(id.replace(NODE_POOL, "")) : body);
    const [peering] = body.peerings ?? [];
    const holds = peering ? `it is peered with another network, by ${peering.name}` : await this.disksToSave(body);
    const createdAt = NAT.test(id) ? undefined : (body.creationTimestamp ?? body.createTime);
    const { labelFingerprint } = body;
    return [{ id, ...marks, createdAt, labelFingerprint, isDisk: /\/disks\/[^/]+$/.test(id), holds }];
  }

  private async disksToSave({ disks = [] }: Body): Promise<string | undefined> {
    for (const { source, boot, autoDelete } of disks) {
      if (!source || !autoDelete) continue;
      if (!boot) return `the disk ${lastSegment(source)} would be deleted with it`;
      if (isMarkedToKeep(marksOn(await this.read(source)).tags)) return "its boot disk is marked to keep";
    }
    return undefined;
  }

  /** The provider ends a template's name with the time and a counter. */
  private async findTemplates(prefix: string): Promise<FoundResource[]> {
    const templates = await this.gcp.list<InstanceTemplate & Body>("compute", prefix.replace(/\/[^/]+$/, ""));
    return templates
      .map((body) => ({ id: resourcePath(body.selfLink), createdAt: body.creationTimestamp, ...marksOn(body) }))
      .filter(({ id }) => id.startsWith(prefix) && /^[0-9a-f]{9,}$/.test(id.slice(prefix.length)));
  }

  /** A grant takes no mark. It is the stack's where the account that holds it is, so a person's never is. */
  private async findGrant(id: string): Promise<FoundResource[]> {
    const { holder = "", role = "", member = "" } = GRANT.exec(id)?.groups ?? {};
    const [, email, project = ""] = /^serviceAccount:([^@]+@(.+)\.iam\.gserviceaccount\.com)$/.exec(member) ?? [];
    const policy = await unlessMissing(readPolicy(this.gcp, holder));
    if (!holds(policy?.bindings ?? [], { role, member })) return [];
    if (!email) return [{ id, tags: {}, isReclaimable: true }];
    const account = `projects/${project.replace(/^([^.]+)\.(.+)$/, "$2:$1")}/serviceAccounts/${email}`;
    return [{ id, ...marksOn(await this.read(account)) }];
  }

  private read(id: string): Promise<Body | undefined> {
    return this.gcp.find(serviceOf(id), id);
  }
}
