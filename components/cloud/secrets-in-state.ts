/** The value by which Pulumi marks a secret, in a state or a preview. */
export const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

/** For `JSON.parse`. `pulumi stack export --show-secrets` leaves each secret wrapped, as JSON text. */
export function revealSecret(_key: string, value: unknown): unknown {
  const plaintext = (value as { plaintext?: unknown } | null)?.plaintext;
  return typeof plaintext === "string" ? JSON.parse(plaintext, revealSecret) : value;
}
