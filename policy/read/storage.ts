// Shares and buckets. Muster's own carry the cloud's REST body, and the providers' types have the same in their own words.
import { Field } from "../field";
import type { Resource } from "../rule";
import { parseJson, textsOf } from "../text";

export const STORAGE_TYPE = "pulumi-nodejs:dynamic/muster:Storage";

const EVERYONE = /^(allUsers|allAuthenticatedUsers|(publicRead|authenticatedRead)\w*|\w+:all(Authenticated)?Users)$/;

const isMusters = ({ type, inputs }: Resource, cloud: string, kind?: string): boolean =>
  type === STORAGE_TYPE && inputs.at("cloud").text() === cloud && [undefined, inputs.at("kind").text()].includes(kind);

export function storageKey({ type, inputs }: Resource): string {
  return type === STORAGE_TYPE ? (inputs.at("key").text() ?? "storage") : "storage";
}

function azurePublicSetting(account: Field, container: Field): string | undefined {
  const allows = ["allowBlobPublicAccess", "allowNestedItemsToBePublic"].find((key) => account.at(key).flag());
  const level = textsOf([container.at("publicAccess"), container.at("containerAccessType")]).find((each) =>
    /^(blob|container)$/i.test(each),
  );
  return level ? `its access level is ${level}` : allows && `${allows} is on`;
}

/** The setting that makes it public, or that lets someone make it so. */
export function publicSetting(resource: Resource): string | undefined {
  const { type, inputs } = resource;
  const body = inputs.at("body");
  if (isMusters(resource, "azure")) return azurePublicSetting(body.at("properties"), body.at("part"));
  if (/^azure(-native)?:storage\b/.test(type)) return azurePublicSetting(inputs, inputs);
  if (isMusters(resource, "gcp", "bucket")) {
    const isEnforced = body.at("iamConfiguration", "publicAccessPrevention").text() === "enforced";
    return isEnforced ? undefined : "public access prevention is off";
  }
  if (!type.startsWith("gcp:storage/")) return undefined;
  const inPolicy = Field.of(parseJson(inputs.at("policyData").text())).each("bindings", "members");
  const named = ["member", "members", "entity", "roleEntities", "predefinedAcl", "defaultAcl"].flatMap((key) =>
    inputs.each(key),
  );
  // A principal that only the update knows is an account.
  const everyone = textsOf([...named, ...inPolicy].filter((each) => each.isKnown)).find((each) => EVERYONE.test(each));
  return everyone && `it grants ${everyone}`;
}

/** The network rules of an Azure account for premium shares that can be reached at its public endpoint. */
export function shareRules(resource: Resource): Field | undefined {
  const { type, inputs } = resource;
  const isOwn = isMusters(resource, "azure", "files");
  if (!isOwn && (type !== "azure-native:storage:StorageAccount" || inputs.at("kind").text() !== "FileStorage"))
    return undefined;
  const settings = isOwn ? inputs.at("body", "properties") : inputs;
  if (settings.at("publicNetworkAccess").lowerCase() === "disabled") return undefined;
  return settings.at(isOwn ? "networkAcls" : "networkRuleSet");
}

/** The ranges that may mount a Filestore share. With none, all of its network may. */
export function exportedRanges(resource: Resource): Field[] | undefined {
  const { type, inputs } = resource;
  if (!isMusters(resource, "gcp", "files") && type !== "gcp:filestore/instance:Instance") return undefined;
  return (type === STORAGE_TYPE ? inputs.at("body") : inputs).each("fileShares", "nfsExportOptions", "ipRanges");
}
