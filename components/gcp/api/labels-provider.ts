// The GCP provider writes labels with the fingerprint in the state. GCP refuses that write once anyone else has
// labelled the resource, until a refresh. These providers read the labels just before they write them.
import { isDeepStrictEqual } from "node:util";
import type { dynamic } from "@pulumi/pulumi";
import { hasStatus } from "../../cloud/errors";
import { backoffMs, type ClientOptions } from "../../cloud/http";
import type { Tags } from "../../spec/tags";
import { GcpClient } from "./client";

interface LabelsState {
  labels: Tags;
  /** As in cleanup's state. */
  signIn?: string;
}

export interface MachineLabelsState extends LabelsState {
  /** The machine's path. */
  machineId: string;
  /** GCP's number for the machine, so that its replacement is labelled too. */
  instanceId: string;
}

export interface DiskLabelsState extends LabelsState {
  path: string;
  /** As a machine's `instanceId`. */
  diskId: string;
}

export type LabelsProvider<State> = Required<
  Pick<dynamic.ResourceProvider<State, State>, "diff" | "create" | "read" | "update" | "delete">
>;

interface Labelled {
  labels?: Tags;
  labelFingerprint?: string;
}

const MOST_ATTEMPTS = 5;

const whereKey = (labels: Tags, isWanted: (key: string) => boolean): Tags =>
  Object.fromEntries(Object.entries(labels).filter(([key]) => isWanted(key)));

function createLabelsProvider<State extends LabelsState>(
  pathOf: (state: State) => string,
  options: ClientOptions,
): LabelsProvider<State> {
  const clients = new Map<string, GcpClient>();

  function clientFor({ signIn = "{}" }: State): GcpClient {
    const client = clients.get(signIn) ?? new GcpClient(JSON.parse(signIn), options);
    clients.set(signIn, client);
    return client;
  }

  /** Puts the labels of `state` in place of `previous`, and leaves all others. An evicted machine needs none. */
  async function write(state: State, previous: Tags = {}): Promise<State> {
    const gcp = clientFor(state);
    for (let attempt = 1; ; attempt++) {
      const live = await gcp.find<Labelled>("compute", pathOf(state));
      const { labels: current = {}, labelFingerprint } = live ?? {};
      const labels = { ...whereKey(current, (key) => !Object.hasOwn(previous, key)), ...state.labels };
      if (!live || isDeepStrictEqual(labels, current)) return state;
      try {
        await gcp.post("compute", `${pathOf(state)}/setLabels`, { labels, labelFingerprint });
        return state;
      } catch (error) {
        if (!hasStatus(error, 412) || attempt === MOST_ATTEMPTS) throw error;
        await gcp.clock.sleep(backoffMs(attempt));
      }
    }
  }

  return {
    diff: async (_id, olds, news) => ({ changes: !isDeepStrictEqual(olds, news) }),
    create: async (state) => ({ id: pathOf(state), outs: await write(state) }),

    async read(id, state) {
      const live = state && (await clientFor(state).find<Labelled>("compute", pathOf(state)));
      if (!state || !live) return { id, props: state };
      const labels = whereKey(live.labels ?? {}, (key) => Object.hasOwn(state.labels, key));
      return { id, props: { ...state, labels } };
    },

    update: async (_id, olds, news) => ({ outs: await write(news, olds.labels) }),

    async delete(_id, state) {
      await write({ ...state, labels: {} }, state.labels);
    },
  };
}

export function createMachineLabelsProvider(options: ClientOptions = {}): LabelsProvider<MachineLabelsState> {
  return createLabelsProvider(({ machineId }) => machineId, options);
}

/** It has no `delete`: a disk may outlive the stack, and its labels say whose it is and whether to keep it. */
export function createDiskLabelsProvider(options: ClientOptions = {}): Omit<LabelsProvider<DiskLabelsState>, "delete"> {
  const { delete: unlabel, ...provider } = createLabelsProvider<DiskLabelsState>(({ path }) => path, options);
  return provider;
}
