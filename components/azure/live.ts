// What Azure holds now, for the decisions that Pulumi's state cannot inform.
import * as pulumi from "@pulumi/pulumi";
import { peek } from "../pulumi/peek";
import type { InputTags } from "../pulumi/spec-inputs";
import { shortHash } from "../spec/names";
import { isReservedTag, type Tags } from "../spec/tags";

/** Holds a hash of each key that the spec set, which tells a tag that we have dropped from one that others added. */
const OWN_KEYS_TAG = "muster-tags";

export async function unlessAbsent<T>(lookUp: Promise<T>): Promise<T | undefined> {
  try {
    return await lookUp;
  } catch (error) {
    if (error instanceof Error && /Resource(Group)?NotFound|\bNotFound\b|(Status=|RESPONSE )404/.test(error.message)) {
      return undefined;
    }
    throw error;
  }
}

/** In a preview that cannot know a provider's settings, the engine answers each of its look-ups with nothing. */
export function isUnanswered(result: object | undefined): boolean {
  return result !== undefined && Object.keys(result).length === 0;
}

/**
 * An output that lasts as long as its resource. While the provider previews an update, it calls all such outputs
 * unknown, and whatever is made from them would preview as replaced. So such a preview asks Azure instead.
 */
export function lasting<T>(
  resource: pulumi.CustomResource,
  output: pulumi.Output<T>,
  current: () => pulumi.Input<T | undefined>,
): pulumi.Output<T> {
  if (!pulumi.runtime.isDryRun()) return output;
  // The id is known unless the resource is being made or replaced.
  const isWhole = resource.id.apply(async () => [(await peek(output)).value].flat().every(Boolean));
  const asked = (): pulumi.Output<unknown> => pulumi.output(current()).apply((value) => value ?? output);
  return isWhole.apply((whole) => (whole ? output : asked())) as pulumi.Output<T>;
}

/** Our tags, with those that others have added. Azure replaces all tags on each write, so theirs must be sent too. */
export function withForeignTags(ours: InputTags, live: Tags = {}): InputTags {
  const isMusters = (key: string): boolean => key.startsWith("muster-");
  const hashOf = (key: string): string => shortHash(key.toLowerCase());
  const ownKeys = Object.keys(ours).filter((key) => !isReservedTag(key));
  const known = new Set([...Object.keys(ours).map(hashOf), ...(live[OWN_KEYS_TAG]?.match(/.{6}/g) ?? [])]);
  const foreign = Object.entries(live).filter(([key]) => !isMusters(key) && !known.has(hashOf(key)));
  const record = ownKeys.length > 0 ? { [OWN_KEYS_TAG]: ownKeys.map(hashOf).sort().join("") } : undefined;
  return { ...Object.fromEntries(foreign), ...ours, ...record };
}
