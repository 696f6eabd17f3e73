// Markdown in which whatever comes from the preview can only ever be text.
import { plural } from "../../components/cloud/wording";

/** Our own words, with users' values between them. */
export interface Line {
  words: readonly string[];
  values: (string | number | Line)[];
}

/** A template tag. Each string in it is shown as code, so it makes no link, mention, markup or table cell. */
export function line(words: TemplateStringsArray, ...values: Line["values"]): Line {
  return { words, values };
}

/** For text that this program wrote. */
export function words(text: string): Line {
  return { words: [text], values: [] };
}

export function joined(values: Line["values"], separator = ", ", most = 8): Line {
  const shown = values.slice(0, most);
  const rest = values.length > most ? ` and ${values.length - most} more` : "";
  return { words: [...shown.map((_, index) => (index === 0 ? "" : separator)), rest], values: shown };
}

export function counted(amount: number, noun: string): Line {
  return words(plural(amount, noun));
}

export interface Section {
  title?: string;
  /** Stands before the rows, and is never left out. */
  lead?: Line;
  /** With columns the rows are a table's, and else a list's. */
  columns?: string[];
  rows: Line[];
}

interface Style {
  redact(text: string): string;
  rows: number;
  valueLength: number;
}

function code(value: string, { redact, valueLength }: Style): string {
  const characters = [
    ...redact(value)
      .replace(/[\s\p{C}]+/gu, " ")
      .trim(),
  ];
  const text = characters.length > valueLength ? `${characters.slice(0, valueLength).join("")}…` : characters.join("");
  if (!/^$|[`|<>&\\]|\]\(|(^|\s)@/.test(text)) return `\`${text}\``;
  // These could end a code span or a table cell. As entities they mean nothing to Markdown.
  return `<code>${text.replace(/[`|<>&\\*_~[\]@#$:]|(?<=www)\./gi, (mark) => `&#${mark.charCodeAt(0)};`)}</code>`;
}

function renderLine({ words: parts, values }: Line, style: Style): string {
  const render = (value: Line["values"][number] | undefined): string => {
    if (typeof value === "object") return renderLine(value, style);
    return typeof value === "string" ? code(value, style) : String(value ?? "");
  };
  return parts.map((part, index) => part + render(values[index])).join("");
}

function renderSection({ title, lead, columns, rows }: Section, style: Style): string[] {
  if (!lead && rows.length === 0) return [];
  const shown = rows.slice(0, style.rows).map((row) => renderLine(row, style));
  const table = (cells: string[]): string[] => [cells.join(" | "), cells.map(() => "---").join(" | "), ...shown];
  const body = columns ? table(columns).map((row) => `| ${row} |`) : shown.map((row) => `- ${row}`);
  return [
    ...(title ? [`### ${title}`] : []),
    ...(lead ? [renderLine(lead, style)] : []),
    ...(shown.length > 0 ? [body.join("\n")] : []),
    ...(rows.length > shown.length ? [`…and ${rows.length - shown.length} more.`] : []),
  ];
}

/** The fullest rendering that fits. Lists shorten first, then values; only then do the last sections go. */
export function render(sections: Section[], maxBytes: number, redact: Style["redact"]): string {
  const fits = (blocks: string[]): boolean => Buffer.byteLength(blocks.join("\n\n")) < maxBytes;
  const styles = [
    ...[100, 40, 15, 5].map((rows) => ({ rows, valueLength: 600 })),
    ...[5, 2, 1].map((rows) => ({ rows, valueLength: 80 })),
  ];
  let rendered: string[][] = [];
  for (const style of styles) {
    rendered = sections.map((section) => renderSection(section, { ...style, redact }));
    if (fits(rendered.flat())) return `${rendered.flat().join("\n\n")}\n`;
  }
  const cut = "The rest does not fit here: see the preview itself.";
  while (!fits([...rendered.flat(), cut])) rendered.pop();
  return `${[...rendered.flat(), cut].join("\n\n")}\n`;
}
