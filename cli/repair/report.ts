import type { Stray } from "../../components/cleanup/strays";

export interface RepairedItem extends Omit<Stray, "isOurs" | "isKept" | "createdAt"> {
  /** Pulumi's type. */
  type: string;
  /** With `--yes`, for each item to delete or import. */
  result?: "deleted" | "imported" | "failed";
  error?: string;
}

export interface RepairReport {
  ok: boolean;
  dryRun: boolean;
  items: RepairedItem[];
  pendingOperations: { urn: string; operation: string }[];
}

const SPARED =
  "Spared, and in the way of `pulumi up`. Delete or import each yourself, or give the cluster another name or id:";

export function formatRepair({ dryRun, items, pendingOperations }: RepairReport): string {
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? [[heading, ...lines].join("\n  ")] : [];
  const listed = (action: Stray["action"] | "failed"): string[] =>
    items
      .filter((item) => action === (item.result === "failed" ? "failed" : item.action))
      .map(({ id, reason, error }) => `${id}: ${error ?? reason}`);
  const sections = [
    ...section(dryRun ? "To take into the state:" : "Taken into the state:", listed("import")),
    ...section(dryRun ? "To delete, a machine with its boot disk:" : "Deleted:", listed("delete")),
    ...section(
      dryRun ? "Pending operations to clear, unless their run is still under way:" : "Pending operations cleared:",
      pendingOperations.map(({ operation, urn }) => `${operation} ${urn}`),
    ),
    ...section("Left for `pulumi up` to take in:", listed("reclaim")),
    ...section(SPARED, listed("spare")),
    ...section("Could not delete:", listed("failed")),
  ];
  const next = dryRun
    ? "Nothing was changed. With --yes it also refreshes the state, and frees the lock of a run that has died."
    : "The state is refreshed. Run `pulumi up` or `pulumi destroy`.";
  return [...(sections.length > 0 ? sections : ["No stray and no pending operation."]), next].join("\n\n");
}
