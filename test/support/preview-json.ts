// Writes previews in the two forms that `pulumi preview --json` has.
import { type Declared, typesOf } from "./policy";

export interface Edit {
  op: string;
  urn: string;
  before?: object;
  after?: object;
  outputs?: object;
  /** The property paths that differ. */
  paths?: string[];
}

export function step(op: string, before?: Declared, after = before, paths: string[] = []): Edit {
  const declared = (after ?? before)!;
  return {
    ...{ op, paths, urn: `urn:pulumi:prod::muster::${typesOf(declared)}::${declared.name ?? "thing"}` },
    before: op === "create" ? undefined : before?.props,
    after: op === "delete" ? undefined : after?.props,
  };
}

const diffOf = ({ op, paths = [] }: Edit, key: string) =>
  Object.fromEntries(paths.map((path) => [path, { [key]: op.includes("replace") ? "update-replace" : "update" }]));

export function document(edits: Edit[], more: object = {}) {
  const steps = edits.map((edit) => ({
    ...{ op: edit.op, urn: edit.urn, detailedDiff: diffOf(edit, "kind") },
    oldState: edit.before && { inputs: edit.before, outputs: edit.outputs },
    newState: edit.after && { inputs: edit.after },
  }));
  return JSON.stringify({ steps, changeSummary: {}, ...more }, undefined, 2);
}

export function stream(edits: Edit[], ...more: object[]) {
  const events = edits.map((edit) => ({
    resourcePreEvent: {
      metadata: {
        ...{ op: edit.op, urn: edit.urn, detailedDiff: diffOf(edit, "diffKind") },
        old: edit.before ? { inputs: edit.before, outputs: edit.outputs } : null,
        new: edit.after ? { inputs: edit.after } : null,
      },
    },
  }));
  return [...events, ...more, { summaryEvent: {} }].map((event) => JSON.stringify(event)).join("\n");
}
