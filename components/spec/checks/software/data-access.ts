// Commands that use the cloud's storage or secrets. The identities that `ray up` makes have wide roles; Muster's have none.
import { allCommands, mentions, scriptOf } from "../../commands/node-commands";
import type { Report } from "../../findings";
import { groupsWithNodes } from "../../node-groups";
import { roleAndScope } from "../../roles";
import { SOFTWARE } from "../../software/images";
import type { ClusterSpec } from "../../types";

const ADVICE = {
  storage: "mount the bucket with storage.<name>.existing",
  secrets: "have it as a variable with secrets.<NAME>",
};

/** Whether a command may be about a bucket or a secret that the spec opens to the nodes. */
function isOpened(spec: ClusterSpec, setting: keyof typeof ADVICE, command: string): boolean {
  const buckets = Object.values(spec.storage ?? {}).filter(({ kind }) => kind === "bucket");
  const names =
    setting === "storage"
      ? // A command may name a bucket of Muster's own in any way.
        buckets.map(({ existing = "" }) => existing.split("/").findLast(Boolean) ?? "")
      : Object.values(spec.secrets ?? {}).flatMap((reference) => /\/secrets\/([^/]+)/i.exec(reference)?.[1] ?? []);
  return names.some((name) => command.includes(name));
}

export function checkDataAccess(spec: ClusterSpec, report: Report): void {
  const { identity, ray } = spec;
  const { dataServices, ownCredentials } = SOFTWARE[spec.cloud];
  // The roles of an identity that somebody else looks after are not known.
  if (identity.existing !== undefined || !identity.grants) return;
  const groups = groupsWithNodes(spec).filter(({ node }) => node.gcp.serviceAccount === undefined);
  for (const { name, isUsedBy, mayGrant, setting, readerRole, writerRole } of dataServices) {
    const lacking = groups.flatMap((group) => {
      const key = group.pool === undefined ? "headRoles" : "workerRoles";
      const commands = allCommands(ray, group);
      const first = commands.find(
        (command) => scriptOf(command).calls.some(isUsedBy) && !isOpened(spec, setting, command.text),
      );
      const isGranted = identity[key].some((entry) => mayGrant(roleAndScope(entry).role));
      return first && !isGranted && !mentions(commands, ownCredentials) ? [{ key, path: first.path }] : [];
    });
    if (!lacking[0]) continue;
    const keys = [...new Set(lacking.map(({ key }) => `identity.${key}`))].join(" and ");
    const role = writerRole ? `${readerRole} (or ${writerRole}, to write)` : readerRole;
    report.warn(
      lacking[0].path,
      `uses ${name}, for which the nodes have no role; ${ADVICE[setting]}, or add ${role} to ${keys}`,
    );
  }
}
