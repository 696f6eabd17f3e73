import * as pulumi from "@pulumi/pulumi";
import type { CloudFacts } from "../cloud/facts";
import { isSettled, judgeEditions, rememberedSettings } from "../preflight/editions";
import { valueAt } from "../spec/tree";
import { review } from "../preflight/review";
import { type ClusterSpec, formatFinding } from "../spec";
import type { BuildContext } from "./builder";

export function refuseIfAny(faults: string[]): void {
  if (faults.length === 0) return;
  throw new pulumi.RunError(["The cloud cannot give the cluster as it is:", ...faults].join("\n  "));
}

/**
 * Checks a spec against the cloud before anything is declared, and returns it with each node's `size` and `image`
 * settled, and with what the cloud said. The tags that it adds to a node must reach the cloud, since they are how it
 * remembers its choices.
 */
export async function preflight<Spec extends ClusterSpec, Facts extends CloudFacts>(
  asked: Spec,
  factsOfAsked: Promise<Facts>,
  session: { facts(spec: NoInfer<Spec>): Promise<Facts> },
  { parent, inputs, reload }: BuildContext,
): Promise<{ spec: Spec; facts: Facts }> {
  const first = await factsOfAsked;
  const remembered = rememberedSettings(asked, first.deployed);
  // The builder has settled the cloud's own section, which holds the subscription or the project.
  const ownSection = { [asked.cloud]: valueAt(asked, [asked.cloud]) };
  const spec = isSettled(asked, remembered) ? asked : ({ ...reload(remembered), ...ownSection } as Spec);
  const editions = judgeEditions(asked, spec, first.deployed);
  const facts = spec === asked ? first : await session.facts(spec);
  const { spec: settled, ...found } = review(spec, facts, (text) => inputs.mayNotExistYet(text));
  const [errors, warnings] = [
    [...editions.errors, ...found.errors],
    [...editions.warnings, ...found.warnings],
  ];
  for (const warning of inputs.tellable(warnings)) await pulumi.log.warn(formatFinding(warning), parent);
  refuseIfAny(inputs.tellable(errors).map((error) => formatFinding(error)));
  if (found.outlook.length > 0 && !pulumi.runtime.isDryRun()) {
    const lead = "If there is no capacity for these first nodes, the next `up` tries:";
    await pulumi.log.info(inputs.conceal([lead, ...found.outlook].join("\n  ")), parent);
  }
  return { spec: settled, facts };
}
