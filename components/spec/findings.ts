/** Keys and list positions, from the top of a spec or a file. */
export type Path = readonly (string | number)[];

export interface Finding {
  path: string;
  message: string;
  /** Present where the finding comes from a file. */
  line?: number;
}

export interface Findings {
  errors: Finding[];
  warnings: Finding[];
  /** What a file leaves to the stack or the machine. A need fails a preview, and does not fail `muster check`. */
  needs: Finding[];
}

/** Where checks report, by path in the spec. A message gives the value and the remedy. */
export interface Report {
  error(path: Path, message: string): void;
  warn(path: Path, message: string): void;
  need(path: Path, message: string): void;
}

/** The names and list positions in a key such as `pools["a.b"].gcp.accelerators[0].type`. */
export const KEY_PART = /"(?:[^"\\]|\\.)*"|[^.[\]]+/g;

/** A path in the syntax of `pulumi config set --path`. */
export function formatPath(path: Path): string {
  return path
    .map((key, position) => {
      if (typeof key === "number") return `[${key}]`;
      if (!/^[\w-]+$/.test(key)) return `[${JSON.stringify(key)}]`;
      return position === 0 ? key : `.${key}`;
    })
    .join("");
}

export function formatFinding({ path, message, line }: Finding, file?: string): string {
  const place = line === undefined ? "" : `${file ?? "line"}${file ? ":" : " "}${line}: `;
  return `${place}${path ? `${path}: ` : ""}${message}`;
}

/** `a, b or c`. */
export function anyOf(items: (string | number)[]): string {
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(items.map(String));
}

/** A value as a message shows it: short, and on one line. */
export function show(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (value !== null && typeof value === "object") return "a map";
  const shown = typeof value === "string" ? JSON.stringify(value) : String(value);
  return shown.length > 80 ? `${shown.slice(0, 77)}…"` : shown;
}
