import * as pulumi from "@pulumi/pulumi";
import { stackDescription } from "../../cloud/ownership";
import { GKE_ACCOUNTS, type GkeAccount, gkeAccountId, isGkeAccount } from "../../spec/gke/iam";
import type { IamGrant } from "../api/cleanup/iam-members";
import { describeClaims, MARKS_PER_ACCOUNT } from "../api/grant-claims";
import { GcpIdentity } from "../identity";
import { GrantClaim } from "./grant-claim";

export interface GkeAccountsArgs {
  /** Starts the ids of the accounts: 3 to 24 lower-case letters, digits and dashes. */
  name: string;
  project: string;
  /** The project's roles that the stack grants. A role for any other member gets a `GrantClaim`. */
  grants?: IamGrant[];
  /** Ends their display names, since their descriptions list grants. Default: none. */
  stackId?: string;
}

const PURPOSES: Record<GkeAccount, string> = { admin: "administration", user: "users' jobs", vm: "nodes" };
const MOST_LISTED = MARKS_PER_ACCOUNT * GKE_ACCOUNTS.length;

/** GCP allows 100 bytes, so the purpose is left out where the stack's id is long. */
function displayNameOf(args: GkeAccountsArgs, account: GkeAccount): string | undefined {
  const whole = stackDescription(args, `GKE cluster ${args.name}: ${PURPOSES[account]}`) ?? "";
  return whole.length <= 100 ? whole : stackDescription(args);
}

/** The accounts `<name>-admin`, `<name>-user` and `<name>-vm`, with no key files. */
export class GkeAccounts extends pulumi.ComponentResource {
  readonly emails: Record<GkeAccount, pulumi.Output<string>>;

  constructor(name: string, args: GkeAccountsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:GkeAccounts", name, {}, opts);
    const { project, grants = [] } = args;
    // Stacks in two backends can share a name, so the cluster's is part of it.
    const stack = `${pulumi.getProject()}/${pulumi.getStack()}/${args.name}`;
    const ofOthers = grants.filter(({ member }) => !isGkeAccount(args, project, member));
    if (ofOthers.length > MOST_LISTED) {
      const consequence = "another stack that wants the rest too may lose them when this one goes; grant to groups";
      void pulumi.log.warn(`Only ${MOST_LISTED} of ${ofOthers.length} grants can be listed, so ${consequence}.`, this);
    }
    const claims = ofOthers.map(
      ({ role, member }) =>
        new GrantClaim(`${name}-${project}/${role}/${member}`, { project, role, member, stack }, { parent: this }),
    );
    // The accounts depend on the claims, so a stack stops listing a grant before it asks who else does. Of two
    // stacks that go at the same time, at least one then finds nobody, and revokes it.
    const listed = pulumi
      .all(claims.map((claim) => claim.madeByMuster))
      .apply((made) => ofOthers.filter((_, index) => made[index]));
    const emailOf = (account: GkeAccount): pulumi.Output<string> => {
      const identity = {
        accountId: gkeAccountId(args, account),
        project,
        displayName: displayNameOf(args, account),
        description: listed.apply((each) => describeClaims(stack, each, GKE_ACCOUNTS.indexOf(account))),
      };
      return new GcpIdentity(`${name}-${account}`, identity, { parent: this }).email;
    };
    this.emails = { admin: emailOf("admin"), user: emailOf("user"), vm: emailOf("vm") };
    this.registerOutputs({ emails: this.emails });
  }
}
