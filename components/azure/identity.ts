import * as pulumi from "@pulumi/pulumi";
import { once } from "../cloud/http";
import { peek } from "../pulumi/peek";
import { lasting, unlessAbsent } from "./live";
import type { AzurePlace } from "./place";
import { azure } from "./sdk";

export interface AzureIdentityArgs extends AzurePlace {
  name: string;
}

/** A user-assigned identity, whether Muster made it or only refers to it. */
export interface AzureIdentityRef {
  identityId: pulumi.Output<string>;
  principalId: pulumi.Output<string>;
  clientId: pulumi.Output<string>;
}

/** A user-assigned identity with no roles. `AzureGrants` gives it some. */
export class AzureIdentity extends pulumi.ComponentResource implements AzureIdentityRef {
  readonly identityId: pulumi.Output<string>;
  readonly principalId: pulumi.Output<string>;
  readonly clientId: pulumi.Output<string>;

  constructor(name: string, args: AzureIdentityArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:AzureIdentity", name, {}, opts);
    const { resourceGroupName, location, tags } = args;
    const identity = new azure.managedidentity.UserAssignedIdentity(
      name,
      { resourceGroupName, location, tags, resourceName: args.name },
      { parent: this, replaceOnChanges: ["location"], deleteBeforeReplace: true },
    );
    const read = once(async () => {
      const { value: group = "" } = await peek(resourceGroupName);
      const where = { resourceGroupName: group, resourceName: args.name };
      return unlessAbsent(azure.managedidentity.getUserAssignedIdentity(where, { parent: this }));
    });
    const current = async (key: "principalId" | "clientId"): Promise<string | undefined> => (await read())?.[key];
    this.identityId = identity.id;
    this.principalId = lasting(identity, identity.principalId, () => current("principalId"));
    this.clientId = lasting(identity, identity.clientId, () => current("clientId"));
    this.registerOutputs();
  }
}
