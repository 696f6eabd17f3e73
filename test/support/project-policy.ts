// The IAM policy of the sandbox's GCP project.
import type { Sandbox } from "./sandbox";

export const POLICY = "projects/muster-sandbox/iamPolicy";

export const emailOf = (id: string) => `${id}@muster-sandbox.iam.gserviceaccount.com`;
export const policyOf = (sandbox: Sandbox) => sandbox.cloud().resources[POLICY] ?? {};

export const grantsIn = (sandbox: Sandbox): string[] =>
  (policyOf(sandbox).bindings ?? [])
    .filter(({ condition }) => !condition)
    .flatMap(({ role, members }) => members.map((member) => `${member} ${role}`));

/** Those of `wanted` that the policy was ever seen without, while the work ran. */
export async function gapsDuring(sandbox: Sandbox, wanted: string[], work: () => Promise<unknown>) {
  // Slow writes make a gap last for several looks.
  sandbox.editCloud((cloud) => (cloud.delays = [{ path: ":setIamPolicy", seconds: 0.1 }]));
  const gaps = new Set<string>();
  const look = () => {
    const held = grantsIn(sandbox);
    for (const grant of wanted) if (!held.includes(grant)) gaps.add(grant);
  };
  const timer = setInterval(look, 25);
  await work().finally(() => clearInterval(timer));
  look();
  sandbox.editCloud((cloud) => delete cloud.delays);
  return [...gaps];
}
