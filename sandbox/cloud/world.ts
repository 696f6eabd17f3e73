import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Plugin } from "../plugins/provider";
import { checkDelays, type Delay, secondsFor } from "./delays";
import { CloudError, DroppedConnection } from "./errors";
import { type Call, checkFaults, errorOf, takeFault } from "./faults";
import type { Json } from "./json";
import { Store } from "./store";

export interface RestRequest {
  method: string;
  /** Absolute, so that links to further pages and to operations can be made from it. */
  url: URL;
  body?: Json;
  /** The principal whose roles must allow the request. Left out, it is the signed-in user, who may do anything. */
  caller?: string;
  /** From a `failLate` fault: accept the request, leave what the cloud would leave, and fail its operation so. */
  lateFailure?: CloudError;
  /** The sources and config of the projects in use, for lists that must hold whatever a project may look for. */
  projectText?(): string;
}

export interface RestResponse {
  status: number;
  headers?: Record<string, string>;
  body?: object;
  /** In place of a JSON body. */
  text?: string;
}

/** A machine as an SSH client would find it. */
export interface SshTarget {
  id: string;
  running: boolean;
  /** Each key is a line of authorized_keys. */
  authorizedKeys: { user: string; key: string }[];
}

/** All that the sandbox needs of a cloud. sandbox/clouds.ts lists them. */
export interface SimulatedCloud {
  /** The variable that gives clients this cloud's endpoint. */
  endpointVariable: string;
  /** The variable that gives clients the bearer token which the endpoint demands. */
  tokenVariable: string;
  /** Further variables for the command. */
  environment: Record<string, string>;
  plugins: Plugin[];
  /** Whether the real cloud answers it with no token. */
  isPublic?(url: URL): boolean;
  /** Answers a request, inside a transaction. Throws `CloudError` to refuse it. */
  serve(store: Store, request: RestRequest): RestResponse;
  errorBody(error: CloudError): object;
  /** The machines that have this public or private address. */
  machinesAt(store: Store, address: string): SshTarget[];
  /** Follows up on edits made by hand, whenever cloud.json has been read. */
  afterLoad?(store: Store): void;
}

/** The simulated clouds of one sandbox folder. Plugins and endpoints both reach them through `call`. */
export class World {
  readonly store: Store;

  constructor(
    readonly folder: string,
    readonly clouds: readonly SimulatedCloud[],
  ) {
    this.store = new Store(path.join(folder, "cloud.json"), (store) => {
      checkFaults(store);
      checkDelays(store);
      for (const cloud of clouds) cloud.afterLoad?.(store);
    });
  }

  /** Logs a call and runs `work` as one transaction, after its delay and unless a fault says otherwise. */
  async call<Result>(call: Call, work: (lateFailure?: CloudError) => Result): Promise<Result> {
    const fault = this.store.transact(() => takeFault(this.store, call));
    const effect = fault && (fault.effect ?? "refuse");
    const seconds = secondsFor(this.store.section<Delay[]>("delays") ?? [], call);
    this.record("requests.jsonl", { ...call, fault: effect, ...(seconds > 0 && { at: Date.now(), seconds }) });
    // An interrupted command must not have to wait for the timer.
    if (seconds > 0) await sleep(seconds * 1000, undefined, { ref: false });
    if (fault && effect === "refuse") throw errorOf(fault);
    if (effect === "drop") throw new DroppedConnection();
    if (effect === "hang") return new Promise(() => {});
    const result = this.store.transact(() => work(fault && effect === "failLate" ? errorOf(fault) : undefined));
    if (effect === "dropReply") throw new DroppedConnection();
    return result;
  }

  /** Appends a line of JSON to a log in the sandbox's folder. */
  record(log: string, line: object): void {
    fs.appendFileSync(path.join(this.folder, log), `${JSON.stringify(line)}\n`);
  }
}
