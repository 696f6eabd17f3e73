import type { CloudError } from "../../cloud/errors";
import type { Json } from "../../cloud/json";
import type { Store } from "../../cloud/store";
import type { Resource } from "../model";

/**
 * How one class of the gcp SDK maps onto Google's REST API, after the Terraform resource that it wraps. Input paths
 * are dotted, with `[]` for each item of a list.
 */
export interface BridgedType<Inputs = Json, Body = Json> {
  /** The resource's path, with inputs in braces. The last is its name, which is made up if it is left out. */
  path: string;
  required?: string[];
  /** The defaults of the provider's schema. */
  defaults?: Json;
  /** Inputs that Google chooses when they are left out. Leaving one out later changes nothing. */
  computed?: string[];
  /** Inputs that Google may fill although they are not computed, which shows as a change on every run. */
  filledUnasked?: string[];
  /** Inputs outside the path whose change is a replacement. `list.#` is a list's length, and `*` every input. */
  forceNew?: string[];
  /** For an input whose change is a replacement only for some values. */
  forcesNew?(path: string, state: Inputs, inputs: Inputs): boolean;
  /** Where the body keeps its labels, if it has any. */
  labelsAt?: string;
  /** Makes a name that is left out, in place of the logical name and a random suffix. */
  nameOnCreate?(inputs: Inputs): string | undefined;
  /** The provider's own objections. A value may be unknown. */
  validate?(inputs: Inputs): string[];
  /** Outputs that the provider knows before the resource exists. */
  foresee?(inputs: Inputs): Json;
  toRest(inputs: Inputs, path: string): Body;
  /** The inputs that would give this body. `prior` has those that were given, for what the body does not tell. */
  fromRest(body: Body & Resource, context: { store: Store; path: string; prior: Partial<Inputs> }): Json;
  /** Outputs that are not inputs, beside the self link and the time of creation. */
  outputs?(body: Body & Resource, path: string): Json;
  /** For a resource that is part of another's body. Writing undefined removes it. */
  part?: {
    find(store: Store, path: string): (Body & Resource) | undefined;
    write(store: Store, path: string, body: Body | undefined, failure?: CloudError): void;
  };
  /** Stands in for a plain update, where the provider makes several calls. */
  update?(store: Store, path: string, body: Body, change: { inputs: Inputs; before: Body; after: Body }): void;
  /** What the provider does first, or refuses, when it deletes. */
  beforeDelete?(store: Store, path: string, inputs: Inputs): void;
}

/** Lets types of different shapes share a table. */
export const bridged = <Inputs, Body>(type: BridgedType<Inputs, Body>): BridgedType => type as unknown as BridgedType;

const PARAMETER = /\{(\w+)\}/g;

export const parametersOf = ({ path }: BridgedType): string[] => [
  ...new Set([...path.matchAll(PARAMETER)].map(([, name = ""]) => name)),
];

/** A zone or a region may be given as a link. */
export const pathFrom = ({ path }: BridgedType, inputs: Json): string =>
  path.replace(PARAMETER, (_, name: string) =>
    String(inputs[name])
      .replace(/^.*\/(zones|regions)\//, "")
      .replaceAll("/", "%2F"),
  );

export function parametersIn(type: BridgedType, path: string): Json {
  const names = [...type.path.matchAll(PARAMETER)].map(([, name = ""]) => name);
  const values = new RegExp(`^${type.path.replace(PARAMETER, "([^/]+)")}$`).exec(path);
  if (!values) throw new Error(`Import id "${path}" doesn't match the accepted format: ${type.path}`);
  return Object.fromEntries(names.map((name, index) => [name, values[index + 1]]));
}
