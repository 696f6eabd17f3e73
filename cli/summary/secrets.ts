// The summary prints only values that it has chosen. This is the second line of defence, for those values.
import { SECRET_SIGNATURE } from "../../components/cloud/secrets-in-state";
import { formatPath, type Path } from "../../components/spec/findings";
import { isTree, type Tree } from "../../components/spec/tree";
import { parseJson } from "../../policy/text";

export const SECRET = "[secret]";

const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";

// To blank a shorter text everywhere would garble the summary, and hide nothing.
const SHORTEST_SECRET = 4;

const LOOKS_SECRET = [
  /()-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----[^]*?(?:-----END [A-Z0-9 ]*-----|$)/g,
  /(:\/\/)[^\s/@]+(?=@)/g,
  /(\bBearer )[\w.~+/=-]{8,}/g,
  /((?:password|passphrase|secret|token|api_?key|\bsig)(?:=|":\s*))(?:"[^"]*"|'[^']*'|[^\s&]+)/gi,
];

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Replaces each value that Pulumi marks as secret, and adds to `found` the text of any that came in clear. */
export function withoutSecrets(value: unknown, found: string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, found));
  if (!isTree(value)) return value;
  if (value[SIGNATURE_KEY] !== SECRET_SIGNATURE) {
    return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, withoutSecrets(child, found)]));
  }
  found.push(...textsIn([value.value, parseJson(String(value.plaintext)) ?? value.plaintext]));
  return SECRET;
}

function secretPaths(value: unknown, path: Path): string[] {
  if (value === SECRET) return [formatPath(path)];
  // The plan shows a list of text on one line, so one secret item hides the list.
  if (Array.isArray(value)) return textsIn(value).includes(SECRET) ? [formatPath(path)] : [];
  return isTree(value) ? Object.entries(value).flatMap(([key, child]) => secretPaths(child, [...path, key])) : [];
}

/** The values, before and after, of the settings that the stack's config holds as secrets. */
export function secretSettings(config: Tree, settings: Record<string, string>[]): string[] {
  const cluster = config["muster:cluster"];
  const paths = secretPaths(typeof cluster === "string" ? (parseJson(cluster) ?? cluster) : cluster, []);
  const isSecret = (key: string): boolean =>
    paths.some((path) => path === "" || key === path || key.startsWith(`${path}.`) || key.startsWith(`${path}[`));
  return settings.flatMap(Object.entries).flatMap(([key, value]) => (isSecret(key) ? value.split(", ") : []));
}

export function redactor(secrets: string[]): (text: string) => string {
  const known = [...new Set(secrets)]
    .filter((secret) => secret.length >= SHORTEST_SECRET && !SECRET.includes(secret) && !/^(true|false)$/.test(secret))
    .sort((a, b) => b.length - a.length);
  return (text) =>
    LOOKS_SECRET.reduce(
      (result, pattern) => result.replace(pattern, `$1${SECRET}`),
      known.reduce((result, secret) => result.replaceAll(secret, SECRET), text),
    );
}
