import type * as pulumi from "@pulumi/pulumi";
import type { GkeClusterSpec } from "../../spec";
import { gkeAccountEmail, isGkeAccount } from "../../spec/gke/iam";
import type { IamGrant } from "../api/cleanup/iam-members";
import { projects, serviceAccount } from "../sdk";

export interface GrantContext {
  name: string;
  spec: GkeClusterSpec;
  project: string;
  options: pulumi.CustomResourceOptions;
}

export function workloadPool(project: string): string {
  return `${project.split(":").reverse().join(".")}.svc.id.goog`;
}

/** A project's pool of Kubernetes accounts exists only once one of its clusters does. */
export function needsWorkloadPool({ member }: IamGrant): boolean {
  return member.includes(".svc.id.goog");
}

/** Each grant is one additive member of the project's policy. */
export function declareGrants({ name, spec, project, options }: GrantContext, grants: IamGrant[]): pulumi.Resource[] {
  return grants.map(
    ({ role, member }) =>
      new (projects().IAMMember)(
        `${name}-${project}/${role}/${member}`,
        { project, role, member },
        // The provider would revoke a role whoever made it. For any member but these accounts, a `GrantClaim` decides.
        { ...options, retainOnDelete: !isGkeAccount(spec, project, member) },
      ),
  );
}

/** Lets Kubernetes service accounts act as the admin and user accounts. */
export function declareWorkloadIdentities({ name, spec, project, options }: GrantContext): pulumi.Resource[] {
  if (!spec.identity.grants) return [];
  return (["admin", "user"] as const).flatMap((account) =>
    [...new Set(spec.gke.workloadIdentity[account])].map((kubernetesAccount) => {
      const grant = {
        serviceAccountId: `projects/${project}/serviceAccounts/${gkeAccountEmail(spec, project, account)}`,
        role: "roles/iam.workloadIdentityUser",
        member: `serviceAccount:${workloadPool(project)}[${kubernetesAccount}]`,
      };
      return new (serviceAccount().IAMMember)(`${name}-${kubernetesAccount}-as-${account}`, grant, options);
    }),
  );
}
