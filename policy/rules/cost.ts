// A budget for the whole stack. The pack looks up no price: each cluster states its own, in its resource `Cost`.
import { machinesOf } from "../read/machines";
import { isInCluster, PLAN_TYPE } from "../read/plan";
import { type Resource, type Rule, Verdict } from "../rule";
import { textsOf } from "../text";

const COST_TYPE = "pulumi-nodejs:dynamic/muster:Cost";

const dollars = (amount: number): string => amount.toLocaleString("en-US", { style: "currency", currency: "USD" });

const perMonthOf = ({ type, inputs }: Resource): number | undefined =>
  type === COST_TYPE ? inputs.at("perMonthAtMax").number() : undefined;

function judgeTotal(costs: Resource[], verdict: Verdict, budget: number): void {
  const [first] = costs;
  const total = costs.reduce((sum, cost) => sum + (perMonthOf(cost) ?? 0), 0);
  if (!first || Number(total.toFixed(2)) <= budget) return;
  const who = costs.length === 1 ? "the cluster" : `the stack's ${costs.length} clusters`;
  const atLeast = costs.some(({ inputs }) => inputs.each("unpriced").length > 0) ? "at least " : "";
  const basis = first.inputs.at("note").text() ?? "list prices";
  verdict.report(first, {
    problem: `${who} can cost ${atLeast}${dollars(total)} a month at ${basis}, and the budget is ${dollars(budget)}`,
    remedy: "Set a lower limit, or use a cheaper size or spot; `muster cost` lists the parts",
    specKey: "pools.<name>.max",
  });
}

function reportUnknown(resource: Resource, verdict: Verdict, why: string, remedy: string, specKey: string): void {
  verdict.report(resource, { problem: `its cost is unknown, so it may be over the budget. ${why}`, remedy, specKey });
}

const judgeCluster: Rule["judge"] = (resource, verdict, config) => {
  const budget = config.at("perMonth").number();
  if (budget === undefined || perMonthOf(resource) === undefined) return;
  judgeTotal([resource], verdict, budget);
  const unpriced = textsOf(resource.inputs.each("unpriced")).join(" ").replace(/\.$/, "");
  if (unpriced) reportUnknown(resource, verdict, unpriced, "See `muster cost`", "prices");
};

export const maxCost: Rule = {
  name: "max-cost",
  description: "A month of the stack, with every pool at its limit, stays within the budget at list prices.",
  level: "mandatory",
  settings: { perMonth: { type: "number", minimum: 0 } },
  // All of a cluster waits for its `Cost`, so nothing is built even in an update that skipped its preview.
  judge: judgeCluster,
  judgeStack(resources, verdict, config) {
    const budget = config.at("perMonth").number();
    if (budget === undefined) return;
    const costs = resources.filter((resource) => perMonthOf(resource) !== undefined);
    // A cluster that is over the budget by itself has been reported already.
    const alone = new Verdict();
    for (const cost of costs) judgeTotal([cost], alone, budget);
    if (alone.findings.length === 0) judgeTotal(costs, verdict, budget);

    for (const resource of resources) {
      if (resource.type === PLAN_TYPE && !costs.some(({ parent }) => parent === resource.parent)) {
        reportUnknown(resource, verdict, "The cluster states none", "Upgrade Muster", "none");
      } else if (!isInCluster(resource) && machinesOf(resource).some(({ most }) => most)) {
        reportUnknown(resource, verdict, "Only a Cluster is priced", "Make it a pool, or move it out", "pools");
      }
    }
  },
};
