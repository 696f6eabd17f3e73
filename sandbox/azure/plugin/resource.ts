import { isObject, type Json, omit, pick } from "../../cloud/json";
import { carryOver } from "../../plugins/drift";
import { InvalidInputs, PartialFailure, type ResourceType, type Stored } from "../../plugins/provider";
import { changesBetween, isWithin } from "../../plugins/values";
import { GROUP_TYPE, normalLocation } from "../ids";
import type { Resource } from "../model";
import { describe, type PluginClient } from "./client";
import { asInputs } from "./drift";
import { toArm, toSdk } from "./shapes";
import { idFrom, parametersIn, parametersOf, type SdkType } from "./types";

/** The real provider keeps this among the inputs of a resource that it named at random. */
const RANDOMLY_NAMED = "__createBeforeDelete";

export interface Account {
  client: PluginClient;
  subscriptionId: string;
  /** The location for a resource that gives none: the provider's, else its group's. */
  defaultLocation(groupName: unknown): unknown;
}

export function outputsOf(type: SdkType, resource: Resource): Json {
  const kept = resource.type === GROUP_TYPE ? { ...resource } : toSdk(resource);
  return { ...kept, azureApiVersion: type.apiVersion };
}

function comparable(inputs: Json): Json {
  const { location, resourceGroupName } = inputs;
  return {
    ...omit(inputs, [RANDOMLY_NAMED]),
    ...(typeof location === "string" && { location: normalLocation(location) }),
    ...(typeof resourceGroupName === "string" && { resourceGroupName: resourceGroupName.toLowerCase() }),
  };
}

/** One class of the SDK, handled as the real provider handles them all. */
export class AzureResourceType implements ResourceType {
  private readonly parameters: string[];

  constructor(
    private readonly type: SdkType,
    private readonly account: Account,
  ) {
    this.parameters = parametersOf(type);
  }

  check(given: Json, { name, oldInputs, suffix }: { name: string; oldInputs: Json; suffix: string }): Json {
    const inputs = { ...given };
    const nameKey = this.parameters.at(-1) ?? "";
    if (inputs[nameKey] === undefined) {
      const uuid = suffix.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
      const made = { copy: name, uuid, random: name + suffix.slice(0, 8) }[this.type.autoName ?? "random"];
      inputs[nameKey] = oldInputs[nameKey] ?? made;
      if (oldInputs[nameKey] ? oldInputs[RANDOMLY_NAMED] : made !== name) inputs[RANDOMLY_NAMED] = true;
    }
    if (!this.type.unlocated)
      inputs.location ??= oldInputs.location ?? this.account.defaultLocation(inputs.resourceGroupName);
    const missing = this.parameters.filter((key) => inputs[key] === undefined);
    if (missing.length === 0) return inputs;
    throw new InvalidInputs(
      missing.map((property) => ({ property, reason: `missing required property '${property}'` })),
    );
  }

  diff(old: Stored, inputs: Json): ReturnType<ResourceType["diff"]> {
    const replacing = [...this.parameters, ...(this.type.replaces ?? [])];
    // A new input that only repeats the value which Azure had chosen replaces nothing.
    const statesDefault = (path: string): boolean =>
      !(path in old.inputs) && path in inputs && inputs[path] === old.outputs[path];
    const changes = changesBetween(
      comparable(old.inputs),
      comparable(inputs),
      (path) => isWithin(path, replacing) && !statesDefault(path),
    );
    return { changes, deleteBeforeReplace: changes.some(({ replaces }) => replaces) && !old.inputs[RANDOMLY_NAMED] };
  }

  /** Azure adds to nested objects, so those are unknown until it answers. */
  preview(inputs: Json, old?: Stored): Json {
    const isFlat = (value: unknown): boolean => (Array.isArray(value) ? !value.some(isObject) : !isObject(value));
    const known = Object.entries(this.bodyInputs(inputs)).filter(([key, value]) => key === "tags" || isFlat(value));
    return { ...Object.fromEntries(known), ...pick(old?.outputs ?? {}, ["name", "location"]) };
  }

  async create(inputs: Json): Promise<Omit<Stored, "inputs">> {
    const id = idFrom(this.type, { ...inputs, subscriptionId: this.account.subscriptionId });
    if (await this.account.client.find(id)) throw new Error(`cannot create already existing resource '${id}'`);
    return this.put(id, inputs, toArm(this.bodyInputs(inputs)));
  }

  async read(old: Stored): Promise<Stored | undefined> {
    const parameters = parametersIn(this.type, old.id);
    const resource = await this.account.client.find(old.id);
    if (!resource) return undefined;
    if (Object.keys(old.inputs).length === 0) {
      const outputs = outputsOf(this.type, resource);
      return { id: old.id, outputs, inputs: { ...asInputs(this.type, outputs), ...parameters } };
    }
    const outputs = this.outputs(resource, old.inputs);
    const inputs = carryOver(old.inputs, asInputs(this.type, old.outputs), asInputs(this.type, outputs)) as Json;
    return { id: old.id, outputs, inputs };
  }

  async update(old: Stored, inputs: Json): Promise<Json> {
    const { children } = this.type;
    const current = children && inputs[children] === undefined ? await this.account.client.find(old.id) : undefined;
    const body = toArm(this.bodyInputs(inputs));
    if (current && children)
      body.properties = { ...(body.properties as Json), ...pick(current.properties, [children]) };
    return (await this.put(old.id, inputs, body)).outputs;
  }

  delete({ id }: Stored): Promise<void> {
    return this.account.client.delete(id);
  }

  private bodyInputs(inputs: Json): Json {
    return omit(inputs, [...this.parameters, RANDOMLY_NAMED]);
  }

  /** Sub-resources that the inputs do not list belong to others, and stay out of the state. */
  private outputs(resource: Resource, inputs: Json): Json {
    const { children } = this.type;
    return { ...outputsOf(this.type, resource), ...(children && inputs[children] === undefined && { [children]: [] }) };
  }

  private async put(id: string, inputs: Json, body: Json): Promise<Omit<Stored, "inputs">> {
    const { resource, failure } = await this.account.client.put(id, body);
    const result = { id: resource.id, outputs: this.outputs(resource, inputs) };
    if (failure) throw new PartialFailure(describe(failure), result);
    return result;
  }
}
