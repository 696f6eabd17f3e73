import * as fs from "node:fs";
import { formatFinding, type Report } from "../findings";
import type { GkeClusterSpec } from "../types";
import { refuseFaulty } from "./checks";
import { DEFAULT_BINDINGS, IAP_PLACEHOLDER, iapPeople, memberFault, roleFault } from "./iam";
import { readIamTemplate } from "./kubeflow-reader/iam-template";
import type { GkeBinding } from "./schema";

function templateBindings(file: string, report: Report): GkeBinding[] {
  // A missing file has been reported already.
  if (!fs.existsSync(file)) return [];
  const { bindings, errors, warnings } = readIamTemplate(file);
  const describe = (finding: (typeof errors)[number]): string =>
    finding.line === undefined ? `${file}: ${formatFinding(finding)}` : formatFinding(finding, file);
  for (const warning of warnings) report.warn(["gke", "iamTemplate"], describe(warning));
  // Only a key's first error is reported, so the template's errors are joined into one.
  if (errors.length > 0) report.error(["gke", "iamTemplate"], errors.map(describe).join("\n    "));
  return bindings;
}

/** Checks the spec's own bindings, and puts those of its template, or the default ones, before them. */
export function settleBindings(spec: GkeClusterSpec, report: Report): void {
  const { gke } = spec;
  gke.bindings.forEach(({ members, roles }, index) => {
    refuseFaulty(["gke", "bindings", index, "members"], members, memberFault, report);
    refuseFaulty(["gke", "bindings", index, "roles"], roles, roleFault, report);
  });
  const template = gke.iamTemplate === undefined ? undefined : templateBindings(gke.iamTemplate, report);
  const written = [...(template ?? []), ...gke.bindings];
  const namesPeople = written.some(({ members, roles }) => members.includes(IAP_PLACEHOLDER) && roles.length > 0);
  if (namesPeople && iapPeople(spec).length === 0 && spec.identity.grants) {
    report.need(["gke", "email"], `a binding names ${IAP_PLACEHOLDER}; set gke.email to whom it stands for`);
  }
  gke.bindings = template ? written : [...DEFAULT_BINDINGS, ...written];
}
