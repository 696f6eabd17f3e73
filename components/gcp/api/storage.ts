// A Filestore instance, or a bucket, whose id is `projects/_/buckets/<name>`.
import { lastSegment, segmentAfter } from "../../cloud/ids";
import { includesSettings, type LiveStorage, type StorageApi, type StorageState } from "../../cloud/storage";
import type { Tags } from "../../spec/tags";
import type { GcpClient } from "./client";
import { isServiceDisabled } from "./disabled-services";

type Bucket = { location?: string; labels?: Tags; timeCreated?: string };
type Filestore = {
  name: string;
  state?: string;
  statusMessage?: string;
  createTime?: string;
  labels?: Tags;
  fileShares?: { name?: string; capacityGb?: string }[];
  networks?: { network?: string; ipAddresses?: string[] }[];
};

const MOST_WAITS = 180;
const WAIT_MS = 10_000;

const isBucket = (id: string): boolean => /^projects\/_\/buckets\/[^/]+$/.test(id);
export const isStorageId = (id: string): boolean => isBucket(id) || /\/locations\/[^/]+\/instances\/[^/]+$/.test(id);
export const bucketId = (name: string): string => `projects/_/buckets/${name}`;

/** The path of the network that a Filestore instance is tied to. Its body may give the bare name. */
export function networkOf({ id, body }: Pick<LiveStorage, "id" | "body">): string {
  const named = (body as Filestore).networks?.[0]?.network ?? "";
  return named.includes("/") ? named : `projects/${segmentAfter(id, "projects")}/global/networks/${named}`;
}

function liveShare(id: string, body: Filestore): LiveStorage {
  const [share, address] = [body.fileShares?.[0], body.networks?.[0]?.ipAddresses?.[0]];
  return {
    id,
    source: address && !/^(CREATING|DELETING|ERROR)$/.test(body.state ?? "") ? `${address}:/${share?.name}` : undefined,
    createdAt: body.createTime,
    region: segmentAfter(id, "locations")?.split("-", 2).join("-") ?? "",
    tags: body.labels ?? {},
    sizeGiB: Number(share?.capacityGb),
    body,
  };
}

/** A service that is off holds nothing. */
const unlessOff = <T>(request: Promise<T>): Promise<T | undefined> =>
  request.catch((error: unknown) => (isServiceDisabled(error) ? undefined : Promise.reject(error)));

export class GcpStorageApi implements StorageApi {
  constructor(private readonly gcp: GcpClient) {}

  async read(id: string): Promise<LiveStorage | undefined> {
    if (!isBucket(id)) {
      const share = await unlessOff(this.gcp.find<Filestore>("file", id));
      return share && liveShare(id, share);
    }
    const body = await this.gcp.find<Bucket>("storage", `b/${lastSegment(id)}`);
    if (!body) return undefined;
    const { location = "", labels: tags = {}, timeCreated: createdAt } = body;
    return { id, source: `gs://${lastSegment(id)}`, createdAt, region: location.toLowerCase(), tags, body };
  }

  /** In all zones. */
  async shares(project: string): Promise<LiveStorage[]> {
    const all = await unlessOff(
      this.gcp.list<Filestore>("file", `projects/${project}/locations/-/instances`, "instances"),
    );
    const idOf = ({ name }: Filestore): string => name.replace(/^projects\/[^/]+/, `projects/${project}`);
    return (all ?? []).map((body) => liveShare(idOf(body), body));
  }

  write(state: StorageState, live: LiveStorage | undefined): Promise<void> {
    return state.kind === "bucket" ? this.writeBucket(state, live) : this.writeShare(state, live);
  }

  async delete({ kind, resourceId }: StorageState): Promise<void> {
    if (kind === "files") return this.gcp.delete("file", resourceId);
    // Only an empty bucket can go. A page at a time, since it may hold millions.
    const bucket = `b/${lastSegment(resourceId)}`;
    for (;;) {
      type Page = { items?: { name: string; generation?: string }[] };
      const { items = [] } = (await this.gcp.find<Page>("storage", `${bucket}/o`, { versions: true })) ?? {};
      if (items.length === 0) return this.gcp.delete("storage", bucket);
      await Promise.all(
        items.map(({ name, generation }) =>
          this.gcp.delete("storage", `${bucket}/o/${encodeURIComponent(name)}`, { generation }),
        ),
      );
    }
  }

  deleteCommand({ kind, resourceId: id, body }: StorageState): string {
    if (kind === "bucket") return `gcloud storage rm --recursive gs://${lastSegment(id)}`;
    const network = lastSegment(networkOf({ id, body }));
    return `gcloud filestore instances delete ${id}\n  It can be reached only from the network ${network}, which stays too.`;
  }

  private writeBucket({ resourceId, tags, body, project }: StorageState, live?: LiveStorage): Promise<void> {
    const name = lastSegment(resourceId);
    if (!live) return this.gcp.post("storage", "b", { ...body, name, labels: tags }, { project });
    // A patch keeps the labels that it does not name.
    const dropped = Object.fromEntries(Object.keys(live.tags).map((key) => [key, null]));
    return this.gcp.patch("storage", `b/${name}`, { ...body, labels: { ...dropped, ...tags } });
  }

  private async writeShare({ resourceId: id, tags, body }: StorageState, live?: LiveStorage): Promise<void> {
    if (!live) {
      const collection = id.slice(0, id.lastIndexOf("/"));
      return this.gcp.post("file", collection, { ...body, labels: tags }, { instanceId: lastSegment(id) });
    }
    await this.awaitCreation(id);
    const { fileShares } = body;
    const changesShare = !includesSettings(live.body, { fileShares });
    const updateMask = changesShare ? "labels,file_shares" : "labels";
    await this.gcp.patch("file", id, { labels: tags, ...(changesShare && { fileShares }) }, { updateMask });
  }

  /** A run that was killed may have left it half made. */
  private async awaitCreation(id: string): Promise<void> {
    for (let waits = 0; waits < MOST_WAITS; waits++) {
      const { state, statusMessage = "" } = await this.gcp.get<Filestore>("file", id);
      if (state === "ERROR") throw new Error(`${id} has failed. Ask Google to mend it, or delete it. ${statusMessage}`);
      if (state !== "CREATING") return;
      await this.gcp.clock.sleep(WAIT_MS);
    }
  }
}
