import { COST_TYPE } from "../../components/cost/record";
import { accessSection } from "./access";
import { cleanupSection } from "./cleanup";
import { costChanges, costRefusal, costSections } from "./cost";
import { COMMENT_BYTES, type Gate } from "./gates";
import type { Disruption } from "./disruptions";
import { type Impact, impactOf, impactSection } from "./impact";
import { liveFilesSection } from "./live-files";
import { joined, line, render, type Section, words } from "./markdown";
import { planChanges, poolsSection, settingsSection } from "./plans";
import { isMandatory, policyFindings, policySection } from "./policies";
import { type Change, kindOf, type Preview, readPreview } from "./preview";
import { redactor, secretSettings } from "./secrets";
import { upgradeSection } from "./upgrade";

export interface SummaryOptions {
  failOn?: Gate[];
  /** The most dollars by which the month may rise. */
  mostCostRise?: number;
  maxBytes?: number;
  /** The text of a policy config file. */
  policyConfig?: string;
}

export interface Summary {
  markdown: string;
  /** Why the gates refuse the change. None where they let it through. */
  refusals: string[];
}

const WORST_FIRST: Change[] = ["replace", "delete", "update", "create"];

function resourcesSection({ steps }: Preview): Section {
  // Muster's components and `Cost` only group resources or describe them.
  const real = steps.filter(({ type }) => !/^(muster:index:|pulumi:pulumi:Stack$)/.test(type) && type !== COST_TYPE);
  const groups = WORST_FIRST.map((change) => ({ change, members: real.filter((step) => step.change === change) }));
  const totals = groups
    .filter(({ members }) => members.length > 0)
    .map(({ change, members }) => `${members.length} to ${change}`);
  return {
    title: "Resources",
    lead: words(totals.length > 0 ? `${totals.join(", ")}.` : "No changes."),
    rows: groups
      .filter(({ change }) => change !== "create")
      .flatMap(({ members }) => members)
      .map((step) => {
        const { change, name, properties } = step;
        const why = properties.length > 0 ? line`: ${joined(properties, ", ", 4)}` : words("");
        return line`${words(change)} ${name} (${kindOf(step)})${why}`;
      }),
  };
}

function failureSection({ isComplete, errors }: Preview, mandatory: number): Section {
  const causes = errors.filter((error) => !/^preview failed\.?$/.test(error));
  if (errors.length === 0 && isComplete) return { rows: [] };
  const what =
    errors.length > 0
      ? `failed${mandatory > 0 && causes.length === 0 ? " on a mandatory policy" : ""}`
      : "was cut short";
  return {
    lead: words(`**The preview ${what}**, so what follows may be incomplete.`),
    rows: causes.map((error) => line`${error}`),
  };
}

function allClear({ stackOutputs }: Preview): string {
  return stackOutputs.rayAddress ? "No node is replaced, and Ray keeps running." : "No node is replaced.";
}

function trippedGates(
  { nodes, restarts, disks, storage, others }: Impact,
  isViolated: boolean,
): Record<Gate, string | false> {
  const any = (...disruptions: Disruption[]): boolean =>
    nodes.some(({ disruption }) => disruptions.includes(disruption));
  const isRemade = [...disks, ...storage.lost, ...others].some(({ change }) => change === "replace");
  return {
    replace: (any("replaced") && "a node is replaced") || (isRemade && "a cloud resource is replaced"),
    delete:
      (storage.lost.length > 0 && "a share or a bucket is deleted") ||
      ((any("deleted") || disks.length > 0) && "a node or a disk is deleted"),
    restart: (any("replaced", "rebooted") || restarts.length > 0) && "Ray or a node restarts",
    policy: isViolated && "a mandatory policy is violated",
  };
}

export function summarise(
  input: string,
  { failOn = [], mostCostRise, maxBytes = COMMENT_BYTES, policyConfig }: SummaryOptions = {},
): Summary {
  const preview = readPreview(input);
  const { steps, stack } = preview;
  const plans = planChanges(preview);
  const impact = impactOf(preview, plans);
  const costs = costChanges(preview);
  const findings = policyFindings(preview, policyConfig);
  const isSure = preview.isComplete && preview.errors.length === 0;
  const sections = [
    { lead: stack === undefined ? words("## Preview") : line`## Preview of ${stack}`, rows: [] },
    failureSection(preview, findings.filter(isMandatory).length),
    impactSection(impact, isSure ? allClear(preview) : undefined),
    upgradeSection(steps),
    liveFilesSection(steps, impact),
    poolsSection(preview, plans),
    ...costSections(costs),
    ...(isSure || steps.length > 1
      ? [accessSection(steps, plans), cleanupSection(steps), policySection(preview, findings)]
      : []),
    { title: "Warnings", rows: preview.warnings.map((warning) => line`${warning}`) },
    settingsSection(plans),
    ...(isSure || steps.length > 1 ? [resourcesSection(preview)] : []),
  ];

  const tripped = trippedGates(impact, findings.some(isMandatory));
  const refusals = [...new Set(failOn)].flatMap((gate) =>
    tripped[gate] ? [`${tripped[gate]} (--fail-on ${gate})`] : [],
  );
  const overBudget = mostCostRise === undefined ? undefined : costRefusal(costs, mostCostRise);
  if (overBudget) refusals.push(`${overBudget} (--fail-on cost=${mostCostRise})`);
  if ((failOn.length > 0 || mostCostRise !== undefined) && !isSure)
    refusals.push("the preview did not succeed, so it cannot show that the change is safe");

  const settings = plans.flatMap(({ before, after }) => [before?.settings ?? {}, after?.settings ?? {}]);
  const redact = redactor([...preview.secrets, ...secretSettings(preview.config, settings)]);
  return { markdown: render(sections, maxBytes, redact), refusals };
}
