import * as pulumi from "@pulumi/pulumi";
import * as runtimeState from "@pulumi/pulumi/runtime/state";
import { STATE_FORMAT } from "../cloud/cleanup-state";
import type { ClusterSpec } from "../spec";
import { onceConstructed } from "./ordering";
import { type SignIn, withSecretSignIn } from "./sign-in";
import { stubFor } from "./stub";

type Inputs = Record<string, pulumi.Input<string> | undefined>;

/** By Pulumi's type: the id of a resource with these inputs. Undefined where they do not settle it. */
export type IdRules = Record<string, (inputs: Inputs) => pulumi.Output<string> | undefined>;

export interface IntentRules {
  ids: IdRules;
  signIn: SignIn;
  /** Whether it is Muster that retains this, for the sake of what may use it. Unused after a failed run, it is a stray. */
  retainsWhileUsed?(type: string, name: string): boolean;
}

/** `pulumi.interpolate`, for parts that may be missing. */
export function idFrom(text: TemplateStringsArray, ...parts: Inputs[string][]): pulumi.Output<string> | undefined {
  return parts.includes(undefined) ? undefined : pulumi.interpolate(text, ...parts);
}

const STUB = stubFor("intent", ["check", "diff", "create", "update", "delete"]);

/**
 * Stands between a cloud's resource and all that it depends on. So it enters the state before the cloud is asked for
 * the resource, and is deleted at the very point where a stray must go for Pulumi to delete the rest.
 */
class Intent extends pulumi.dynamic.Resource {
  constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    super(STUB, name, inputs, withSecretSignIn(opts), "muster", "Intent");
  }
}

const GUARD_STUB = stubFor("diskGuard", ["check", "diff", "create", "update", "delete"]);

/**
 * Stops Pulumi from deleting a disk that was tagged to keep after the last `up`, as in `destroy --target` or
 * `up --replace`. It depends on the disk, so it goes first. It has the disk's `deletedWith`, so it is skipped where
 * the disk is left to cleanup.
 */
class DiskGuard extends pulumi.dynamic.Resource {
  constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    super(GUARD_STUB, name, inputs, withSecretSignIn(opts), "muster", "DiskGuard");
  }
}

export function stackName(): string {
  try {
    return `${pulumi.getOrganization()}/${pulumi.getProject()}/${pulumi.getStack()}`;
  } catch {
    // Pulumi's mocks have no organization.
    return pulumi.getStack();
  }
}

// The SDK has no public way to a resource's final options, so these two use its internals. An engine test guards each.

/** The engine applies `transforms` once a resource has left the program, by way of the SDK's callback server. */
function mayHaveTransforms(): boolean {
  return (runtimeState as unknown as { getStore(): { callbacks?: unknown } }).getStore().callbacks !== undefined;
}

/** Applies to the component's later descendants, after its own transformations, its parents' and the stack's. */
export function transformLast(component: pulumi.Resource, last: pulumi.ResourceTransformation): void {
  (component as unknown as { __transformations: pulumi.ResourceTransformation[] }).__transformations.push(last);
}

/** Gives each of a cluster's resources an `Intent`, and each data disk a `DiskGuard`. */
export function recordIntents(
  { cloud, stackId, cleanup }: ClusterSpec,
  { ids, signIn, retainsWhileUsed }: IntentRules,
  inheritsMark: boolean,
): pulumi.ResourceTransformation {
  const stack = stackName();
  const common = { format: STATE_FORMAT, cloud, stackId, inheritsMark, stack, enabled: cleanup.enabled };
  return ({ type, name, props, opts, resource }) => {
    const resourceId = ids[type]?.(props);
    if (!resourceId) return undefined;
    const {
      parent,
      dependsOn,
      deletedWith,
      retainOnDelete,
      import: imported,
      ignoreChanges,
    } = opts as pulumi.CustomResourceOptions;
    const provider = opts.provider ?? parent?.getProvider(type);
    const target = {
      ...common,
      ...{ resourceId, resourceType: type, resourceName: name },
      resourceProvider: provider?.urn.apply((urn) => urn.slice(urn.indexOf("pulumi:providers:"))),
      retained: Boolean(retainOnDelete && !retainsWhileUsed?.(type, name)),
      signIn: signIn.stored,
    };
    const inputs = {
      ...target,
      resourceInputs: /:(Disk|Storage)$/.test(type) ? { ...props, signIn: undefined } : undefined,
      imported: imported !== undefined,
      labels: ignoreChanges?.some((path) => /^labels\b/.test(path))
        ? undefined
        : (props.labels ?? props.resourceLabels),
      mayBeRetained: mayHaveTransforms() || undefined,
      order: pulumi.unsecret(pulumi.output(props).apply(() => true)),
      explicitProvider: signIn.provider && true,
    };
    const ownName = `${name}-${type.slice(type.lastIndexOf(":") + 1)}`;
    const intent = new Intent(ownName, inputs, { parent, dependsOn });
    if (type.endsWith(":Disk")) {
      const diskId = onceConstructed(async () => (resource as pulumi.CustomResource).id);
      new DiskGuard(ownName, { ...target, diskId }, { parent, dependsOn: resource, deletedWith });
    }
    return { props, opts: pulumi.mergeOptions(opts, { dependsOn: intent }) };
  };
}
