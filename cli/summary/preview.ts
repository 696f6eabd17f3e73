// Reads either form of `pulumi preview --json`: one document, or one engine event a line.
import { DISK_GUARD_TYPE, INTENT_TYPE } from "../../components/cloud/intents";
import { isTree, type Tree, treeAt, valueAt } from "../../components/spec/tree";
import { unversioned } from "../../policy/rule";
import { parseJson } from "../../policy/text";
import { withoutSecrets } from "./secrets";

export type Change = "same" | "create" | "update" | "replace" | "delete";

export interface Step {
  change: Change;
  urn: string;
  /** Without the API version that azure-native's tokens may carry. */
  type: string;
  name: string;
  /** The inputs. `before` is absent for a new resource, and `after` for one that goes. */
  before?: Tree;
  after?: Tree;
  outputsBefore?: Tree;
  /** The properties that differ; for a replacement, those that force it. */
  properties: string[];
}

export interface PolicyFinding {
  level: string;
  policy: string;
  message: string;
}

export interface Preview {
  stack?: string;
  steps: Step[];
  /** As they are before the change. */
  stackOutputs: Tree;
  errors: string[];
  warnings: string[];
  /** Absent in the one-document form, from which Pulumi leaves them out. */
  findings?: PolicyFinding[];
  /** False where it is known that no policy pack ran. */
  policiesRan: boolean;
  /** Whether the engine got to the end. */
  isComplete: boolean;
  /** The stack's config, with secret values blanked by the engine. */
  config: Tree;
  /** Values that the input marks as secret and shows all the same. */
  secrets: string[];
}

/** The last word of its type, such as `VirtualMachine`. */
export const kindOf = ({ type }: Step): string => type.slice(type.lastIndexOf(":") + 1);

const CHANGES: Record<string, Change | undefined> = {
  same: "same",
  create: "create",
  import: "create",
  update: "update",
  delete: "delete",
  replace: "replace",
  "create-replacement": "replace",
  "delete-replaced": "replace",
  "import-replacement": "replace",
};

const listAt = (root: unknown, ...path: string[]): unknown[] => [valueAt(root, path) ?? []].flat();
const textAt = (root: unknown, ...path: string[]): string => String(valueAt(root, path) ?? "");

function propertiesOf(raw: unknown, change: Change): string[] {
  const detailed = Object.entries(treeAt(raw, ["detailedDiff"]) ?? {})
    .filter(
      ([, diff]) => change !== "replace" || `${textAt(diff, "kind")}${textAt(diff, "diffKind")}`.endsWith("replace"),
    )
    .map(([path]) => path);
  const keys = change === "replace" ? ["replaceReasons", "keys"] : ["diffReasons", "diffs"];
  return detailed.length > 0 ? detailed.sort() : keys.flatMap((key) => listAt(raw, key)).map(String);
}

function stepOf(raw: unknown): Step | undefined {
  const change = CHANGES[textAt(raw, "op")];
  if (typeof change !== "string") return undefined;
  const urn = textAt(raw, "urn");
  const [, , types = "", ...name] = urn.split("::");
  // These change with the resource that they stand for, and would repeat it.
  if (types.endsWith(INTENT_TYPE) || types.endsWith(DISK_GUARD_TYPE)) return undefined;
  const [before, after] = ["old", "new"].map((age) => treeAt(raw, [`${age}State`]) ?? treeAt(raw, [age]));
  return {
    change,
    urn,
    type: unversioned(types.slice(types.lastIndexOf("$") + 1)),
    name: name.join("::"),
    before: before && (treeAt(before, ["inputs"]) ?? {}),
    after: after && change !== "delete" ? (treeAt(after, ["inputs"]) ?? {}) : undefined,
    outputsBefore: treeAt(before, ["outputs"]),
    properties: propertiesOf(raw, change),
  };
}

/** One step for each resource, though a replacement comes as up to three. */
function stepsOf(raws: unknown[]): Step[] {
  const byUrn = new Map<string, Step>();
  for (const step of raws.flatMap((raw) => stepOf(raw) ?? [])) {
    const earlier = byUrn.get(step.urn);
    byUrn.set(step.urn, {
      ...step,
      change: earlier && earlier.change !== step.change ? "replace" : step.change,
      before: step.before ?? earlier?.before,
      after: step.after ?? earlier?.after,
      properties: step.properties.length > 0 ? step.properties : (earlier?.properties ?? []),
    });
  }
  // The engine's order varies from run to run, and a comment should not.
  return [...byUrn.values()].sort((a, b) => (a.urn < b.urn ? -1 : 1));
}

// Pulumi's own colour marks, and a terminal's.
const COLOURS = new RegExp(`<\\{%.*?%\\}>|${String.fromCharCode(27)}\\[[\\d;]*m`, "g");

const plain = (text: string): string => text.replace(COLOURS, "").trim();

function messagesOf(diagnostics: unknown[], severity: string): string[] {
  const matching = diagnostics.filter((each) => textAt(each, "severity") === severity);
  return [...new Set(matching.map((each) => plain(textAt(each, "message")).replace(/^(error|warning): /, "")))];
}

type Parts = Pick<Preview, "findings" | "policiesRan" | "isComplete"> & {
  steps: unknown[];
  diagnostics: unknown[];
  config?: Tree;
};

function fromDocument(document: Tree): Parts {
  return {
    steps: listAt(document, "steps"),
    diagnostics: listAt(document, "diagnostics"),
    config: treeAt(document, ["config"]),
    policiesRan: true,
    isComplete: true,
  };
}

function fromEvents(events: unknown[]): Parts {
  const all = (...path: string[]): unknown[] => events.flatMap((event) => listAt(event, ...path));
  const findings = all("policyEvent").map((event) => ({
    level: textAt(event, "enforcementLevel"),
    policy: textAt(event, "policyName"),
    message: plain(textAt(event, "message")),
  }));
  const packs = all("summaryEvent", "PolicyPacks").flatMap((each) => Object.keys(each ?? {}));
  return {
    steps: all("resourcePreEvent", "metadata"),
    diagnostics: all("diagnosticEvent"),
    config: all("preludeEvent", "config").find(isTree),
    findings,
    policiesRan: findings.length + packs.length + all("policyLoadEvent").length > 0,
    isComplete: all("summaryEvent").length > 0,
  };
}

function partsOf(input: string, parse: (text: string) => unknown): Parts {
  const document = parse(input);
  if (isTree(document) && ["steps", "diagnostics", "changeSummary"].some((key) => key in document)) {
    return fromDocument(document);
  }
  const events = input.split("\n").flatMap((line) => (line.startsWith("{") ? [parse(line)] : []));
  if (events.some((event) => isTree(event) && Object.keys(event).some((key) => key.endsWith("Event")))) {
    // An event that was cut short could be the one that replaces the head.
    const parts = fromEvents(events);
    return { ...parts, isComplete: parts.isComplete && events.every(isTree) };
  }
  const what = input === "" ? "is empty" : document === undefined ? "is not JSON, or was cut short" : "is no preview";
  throw new Error(`The input ${what}. Give the standard output of \`pulumi preview --json\`.`);
}

export function readPreview(input: string): Preview {
  const secrets: string[] = [];
  const {
    diagnostics,
    config = {},
    ...parts
  } = partsOf(input.trim(), (text) => withoutSecrets(parseJson(text), secrets));
  const steps = stepsOf(parts.steps);
  return {
    ...parts,
    stack: /^urn:pulumi:(.*?)::/.exec(steps[0]?.urn ?? "")?.[1],
    steps,
    stackOutputs: steps.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputsBefore ?? {},
    errors: messagesOf(diagnostics, "error"),
    warnings: messagesOf(diagnostics, "warning"),
    config,
    secrets,
  };
}
