import type * as pulumi from "@pulumi/pulumi";
import { SURVEY_OPTIONS } from "../pulumi/look-ups";
import { type SignIn, signInUnder } from "../pulumi/sign-in";
import { GcpSession } from "./api";
import { GCP_VARIABLES } from "./api/settings";

export function gcpSignIn(parent: pulumi.Resource | undefined): SignIn {
  return signInUnder(parent, "gcp", Object.keys(GCP_VARIABLES));
}

const sessions = new WeakMap<pulumi.Resource, Promise<GcpSession>>();

/** A component shares its parent's session where both have one provider, so a cluster's parts list nothing again. */
export function gcpSession(component: pulumi.Resource, parent?: pulumi.Resource): Promise<GcpSession> {
  const { provider, settings } = gcpSignIn(component);
  if (parent && gcpSignIn(parent).provider === provider) return gcpSession(parent);
  const session = sessions.get(component) ?? settings.then((known) => new GcpSession(known, SURVEY_OPTIONS));
  sessions.set(component, session);
  return session;
}
