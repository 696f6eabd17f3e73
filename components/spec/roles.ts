import type { RoleSpec } from "./types";

/** An entry of `identity.headRoles` or `identity.workerRoles`, which may be a role's name alone. */
export function roleAndScope(entry: RoleSpec): { role: string; scope?: string } {
  return typeof entry === "string" ? { role: entry } : entry;
}
