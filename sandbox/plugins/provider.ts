import type { Json } from "../cloud/json";
import type { World } from "../cloud/world";

/** A stand-in for one of Pulumi's provider plugins. */
export interface Plugin {
  /** The package's name, such as `azure-native`. */
  name: string;
  /** Unless set, the engine unwraps secret inputs, and marks the outputs of the same names as secret. */
  acceptsSecrets?: boolean;
  /** Called for each provider instance, with its settings by their bare names (`subscriptionId`, `project`). */
  configure(settings: Json, world: World): Provider;
}

export interface Provider {
  /** By type token. */
  resources: Record<string, ResourceType>;
  /** By function token. */
  functions?: Record<string, (args: Json) => Json | Promise<Json>>;
}

/** A resource as the stack's state holds it. */
export interface Stored {
  id: string;
  inputs: Json;
  outputs: Json;
}

export interface Change {
  /** A property path, such as `osProfile.customData` or `zones[0]`. */
  path: string;
  kind: "add" | "update" | "delete";
  replaces?: boolean;
}

export interface Diff {
  changes: Change[];
  deleteBeforeReplace?: boolean;
}

/** Shows a line beside the resource while its step runs. */
export type ShowStatus = (line: string) => Promise<void>;

/** In `check`, `diff` and `preview`, any value may be unknown: see `isUnknown`. An error fails the step. */
export interface ResourceType {
  /** Returns the inputs with defaults and generated names. `suffix` is hex, the same in a preview and its update. */
  check?(inputs: Json, context: { name: string; oldInputs: Json; suffix: string }): Json;
  /** The engine has already put the old inputs back at the `ignored` paths. */
  diff(old: Stored, inputs: Json, ignored: string[]): Diff;
  /** The outputs that are known before a create, or before an update of `old`. Those left out are unknown. */
  preview(inputs: Json, old?: Stored): Json;
  create(inputs: Json, name: string, show?: ShowStatus): Promise<Omit<Stored, "inputs">>;
  /** Undefined if the resource is gone. For `get` and import, `old` has little but the id. Left out, nothing drifts. */
  read?(old: Stored): Promise<Stored | undefined>;
  /** Returns the outputs. Left out where every change is a replacement. */
  update?(old: Stored, inputs: Json, ignored: string[], show?: ShowStatus): Promise<Json>;
  delete?(old: Stored): Promise<void>;
}

/** Thrown by `check` for inputs that the real plugin refuses before it calls its cloud. */
export class InvalidInputs extends Error {
  constructor(readonly failures: { property: string; reason: string }[]) {
    super(failures.map(({ reason }) => reason).join("; "));
  }
}

/** Thrown when a create or update failed but left a resource, which the state must then record. */
export class PartialFailure extends Error {
  constructor(
    message: string,
    readonly left: Omit<Stored, "inputs">,
  ) {
    super(message);
  }
}
