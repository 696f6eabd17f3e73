import * as pulumi from "@pulumi/pulumi";
import { type PlacementState, STATE_FORMAT } from "../cloud/cleanup-state";
import { marksOf } from "../cloud/ownership";
import type { ClusterSpec } from "../spec/types";
import type { BuildContext } from "./builder";
import { stackName } from "./intent";
import type { SignIn } from "./sign-in";
import { stubFor } from "./stub";

export interface EditGuardArgs extends Pick<
  PlacementState,
  "scope" | "subscriptionId" | "owned" | "keptDisks" | "diskGroups" | "adminKey"
> {
  spec: ClusterSpec;
  signIn: SignIn;
}

const STUB = stubFor("editGuard", ["check", "diff", "create"]);

/** Refuses an edit that would lose a kept disk or misplace the cluster. */
class EditGuard extends pulumi.dynamic.Resource {
  constructor(name: string, { spec, signIn, ...rest }: EditGuardArgs, opts: pulumi.CustomResourceOptions) {
    const place = { format: STATE_FORMAT, cloud: spec.cloud, region: spec.region, cluster: marksOf(spec, false) };
    super(STUB, name, { ...rest, ...place, stack: stackName(), signIn: signIn.stored }, opts, "muster", "EditGuard");
  }
}

/** What is declared with the context that this gives waits for the guard, so a refusal comes before any change. */
export function guardEdits(context: BuildContext, args: EditGuardArgs): BuildContext {
  const { name, parent, dependsOn = [] } = context;
  return { ...context, dependsOn: [...dependsOn, new EditGuard(name, args, { parent })] };
}
