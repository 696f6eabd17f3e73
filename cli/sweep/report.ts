import { listFailures, listItems } from "../../components/cleanup/report";
import type { CleanupItem, Verdict } from "../../components/cloud/inventory";
import { type OrphanCost, orphansTotal, withCostInReason } from "../cost/orphans";

export interface SweptItem extends CleanupItem, OrphanCost {
  action: Verdict["action"];
  /** With `--yes`, for each thing that was due. */
  result?: "deleted" | "failed";
  error?: string;
}

export interface SweepReport {
  ok: boolean;
  dryRun: boolean;
  things: SweptItem[];
}

export function formatSweep({ things: listed, dryRun }: SweepReport): string {
  const things = listed.map(withCostInReason);
  const spared = things.filter(({ action }) => action === "spare");
  const going = things.filter(({ action, result }) => action === "delete" && result !== "failed");
  const failed = things.flatMap(({ error, ...thing }) => (error === undefined ? [] : [{ ...thing, error }]));
  const hint = dryRun && going.length > 0 ? " Nothing was changed: add --yes to delete." : "";
  const counts = [`${going.length} ${dryRun ? "due" : "deleted"}`, `${spared.length} spared`];
  if (failed.length > 0) counts.push(`${failed.length} failed`);
  return [
    spared.length > 0 && listItems("Spared:", spared),
    going.length > 0 && listItems(dryRun ? "Due for deletion:" : "Deleted:", going),
    failed.length > 0 && listFailures(failed),
    orphansTotal(things, going),
    `${counts.join(", ")}.${hint}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
