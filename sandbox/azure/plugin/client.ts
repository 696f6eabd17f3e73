import { CloudError, DroppedConnection } from "../../cloud/errors";
import { noteWrite } from "../../cloud/failed-writes";
import type { Json } from "../../cloud/json";
import type { World } from "../../cloud/world";
import { putAndAllocate, putOrFailLate } from "../failure";
import { find, type Resource } from "../model";
import { deleteResource, getResource, view } from "../resources";

/** Azure's Go SDK retries a transient failure three times. The stand-in does so without the waits. */
const RETRIES = 3;
const TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504];

export const describe = ({ status, code, message }: CloudError): string =>
  `Status=${status} Code="${code}" Message="${message}"`;

/** The calls that the azure-native plugin makes to ARM. */
export class PluginClient {
  constructor(private readonly world: World) {}

  get(id: string): Promise<Resource> {
    return this.send("GET", id, () => getResource(this.world.store, id));
  }

  find(id: string): Promise<Resource | undefined> {
    return this.send("GET", id, () => {
      const resource = find(this.world.store, id);
      return resource && view(this.world.store, resource);
    });
  }

  put(id: string, body: Json): Promise<{ resource: Resource; failure?: CloudError }> {
    return this.send("PUT", id, (failure) => {
      const { store } = this.world;
      const result = failure
        ? { resource: putOrFailLate(store, id, body, failure), failure }
        : putAndAllocate(store, id, body);
      noteWrite(store, id, result.failure);
      return result;
    });
  }

  async delete(id: string): Promise<void> {
    const failure = await this.send("DELETE", id, (late) => late ?? deleteResource(this.world.store, id));
    if (failure instanceof CloudError) throw new Error(describe(failure));
  }

  private async send<Result>(method: string, path: string, work: (failure?: CloudError) => Result): Promise<Result> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.world.call({ via: "plugin", method, path }, work);
      } catch (error) {
        const isTransient =
          error instanceof CloudError ? TRANSIENT_STATUSES.includes(error.status) : error instanceof DroppedConnection;
        if (isTransient && attempt < RETRIES) continue;
        if (!(error instanceof CloudError)) throw error;
        if (method === "PUT") this.world.store.transact(() => noteWrite(this.world.store, path, error));
        throw new Error(describe(error));
      }
    }
  }
}
