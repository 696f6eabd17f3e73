// What all commands print, and exit with, in the same way.

export const WRONG_USAGE = 2;

export const asJson = (value: unknown): string => JSON.stringify(value, undefined, 2);

/** Ends a command that only said what it would change. */
export function askForYes(): void {
  console.error("muster: nothing was changed; add --yes.");
  process.exitCode = WRONG_USAGE;
}

/** Lines, with a blank one between each two paragraphs that have any. */
export function paragraphs(...blocks: string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
