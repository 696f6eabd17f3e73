/** Columns aligned with spaces. An absent value shows as a dash, so that `awk` finds every column. */
export function formatTable(headings: string[], rows: (string | number | undefined)[][]): string {
  const lines = [headings, ...rows.map((row) => row.map((cell) => String(cell ?? "") || "-"))];
  const widths = headings.map((_, column) =>
    lines.reduce((most, line) => Math.max(most, line[column]?.length ?? 0), 0),
  );
  const align = (line: string[]): string => line.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ");
  return lines.map((line) => align(line).trimEnd()).join("\n");
}
