import type { Report } from "../findings";
import type { ClusterSpec } from "../types";

/** What the cloud-neutral checks need to know of a cloud's secrets. */
export interface SecretStore {
  /** Undefined for text that is no reference to a secret. */
  parse(reference: string, region: string): object | undefined;
  /** The forms of a reference, as a message names them. */
  forms: string;
  /** With these, the cloud's Python client signs in as somebody other than the node. */
  signInVariables: RegExp;
  /** Reports the nodes that could not read a secret. */
  checkNodes?(spec: ClusterSpec, report: Report): void;
}
