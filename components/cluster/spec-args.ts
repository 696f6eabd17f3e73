import type * as pulumi from "@pulumi/pulumi";
import type { ClusterSpecInput } from "../spec";

/** The keys that the schema marks with `takesInput`, which a type cannot read from there. A test compares the two. */
export const INPUT_KEYS = [
  "env",
  "existing",
  "headImage",
  "headSetupCommands",
  "headStartCommands",
  "image",
  "initCommand",
  "initializationCommands",
  "resourceGroupTags",
  "scope",
  "secrets",
  "securityGroup",
  "serviceAccount",
  "setupCommands",
  "subnet",
  "tags",
  "workerImage",
  "workerSetupCommands",
  "workerStartCommands",
] as const;

type InputKey = (typeof INPUT_KEYS)[number];

/** A list or a map takes an input for each of its values. */
type Inputs<T> = T extends string ? pulumi.Input<string> : { [Key in keyof T]: Inputs<T[Key]> };

type WithInputs<T> = T extends object
  ? { [Key in keyof T]: Key extends InputKey ? Inputs<T[Key]> : WithInputs<T[Key]> }
  : T;

/** A spec in which references and free text may be outputs of other resources. Names and counts are plain. */
export type ClusterSpecArgs = WithInputs<ClusterSpecInput>;
