import { CloudError, DroppedConnection } from "../../cloud/errors";
import { noteWrite } from "../../cloud/failed-writes";
import type { Store } from "../../cloud/store";
import type { World } from "../../cloud/world";
import { OperationError } from "../model";
import { checkService } from "../resources";

/** The provider retries a transient failure until its time is up. The stand-in does so a few times, with no waits. */
const RETRIES = 5;
const TRANSIENT_STATUSES = [429, 500, 502, 503];

/** The calls that the gcp plugin makes to one of Google's services. */
export class PluginClient {
  constructor(private readonly world: World) {}

  /** `path` is the resource's, even where it is being made, so that a fault can pick it by name. */
  async send<Result>(
    service: string,
    method: string,
    path: string,
    work: (store: Store, failure?: CloudError) => Result,
  ): Promise<Result> {
    const { store } = this.world;
    for (let attempt = 0; ; attempt++) {
      let lateFailure: CloudError | undefined;
      try {
        return await this.world.call({ via: "plugin", method, path }, (failure) => {
          checkService(store, service, path);
          if (method === "POST") noteWrite(store, path);
          return work(store, (lateFailure = failure));
        });
      } catch (error) {
        if (error instanceof DroppedConnection && attempt < RETRIES) continue;
        if (!(error instanceof CloudError)) throw error;
        if (error instanceof OperationError || error === lateFailure) {
          if (method === "POST") store.transact(() => noteWrite(store, path, error));
          throw new Error(`Error waiting for the operation on ${path}: ${error.message} (${error.code})`);
        }
        const isTransient = TRANSIENT_STATUSES.includes(error.status) || error.code === "ABORTED";
        if (!isTransient || attempt === RETRIES)
          throw new Error(`googleapi: Error ${error.status}: ${error.message}, ${error.code}`);
      }
    }
  }
}
