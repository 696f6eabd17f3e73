// The calls on IAM policies.
import { isObject, valueAt } from "../../cloud/json";
import type { Store } from "../../cloud/store";
import type { RestRequest, RestResponse } from "../../cloud/world";
import { getPolicy, setPolicy } from "../iam";
import { needHolder } from "../kinds/secrets";
import { invalid } from "../model";
import { ok } from "./replies";

type PolicyHandler = (store: Store, request: RestRequest, resource: string) => RestResponse;

export const readPolicy: PolicyHandler = (store, { body, url }, resource) => {
  const field = "options.requestedPolicyVersion";
  const asked = url.searchParams.get(field) ?? url.searchParams.get("optionsRequestedPolicyVersion");
  return ok(getPolicy(store, resource, Number(valueAt(body, field) ?? asked ?? 1)));
};

export const writePolicy: PolicyHandler = (store, { body: { policy, updateMask } = {}, lateFailure }, resource) => {
  if (lateFailure) throw lateFailure;
  if (!isObject(policy)) invalid("policy", policy, "A policy is required.");
  return ok(setPolicy(store, resource, policy, updateMask ? String(updateMask) : undefined));
};

/** Cloud Storage takes the policy as the whole body. */
export const writeBucketPolicy: PolicyHandler = (store, request, bucket) =>
  writePolicy(store, { ...request, body: { policy: request.body } }, bucket);

/** Whoever deploys may do everything. */
export const testPermissions: PolicyHandler = (_store, { body }) => ok({ permissions: body?.permissions });

export const ofExisting =
  (handler: PolicyHandler): PolicyHandler =>
  (store, request, resource) => {
    needHolder(store, resource);
    return handler(store, request, resource);
  };
