// When a replacement has deleted the old resource and failed to make the new one, the old entry stays in the state.
// Before 3.131, the next `up` removes that entry while others depend on it, and Pulumi then refuses the whole state.
import type { RecordedResource } from "./strays";

export interface LinkedResource extends RecordedResource {
  urn: string;
  dependencies?: string[];
  propertyDependencies?: Record<string, string[] | null>;
  deletedWith?: string;
}

interface Deployment {
  manifest?: { version?: string };
  resources?: LinkedResource[];
}

const FIRST_MENDED_MINOR = 131;

/** Only a resource that is replaced by deleting first is affected, which no command or dynamic resource is. */
const isUnfinished = ({ urn, pendingReplacement }: LinkedResource): boolean =>
  pendingReplacement === true && /muster:index:Cluster\$(.*\$)?(azure-native|gcp):/.test(urn);

/** The first entry at which the engine that wrote this state would corrupt it. */
export function findUnfinishedReplacement({ manifest, resources = [] }: Deployment): LinkedResource | undefined {
  const [, minor] = /^v?3\.(\d+)\./.exec(manifest?.version ?? "") ?? [];
  if (!(Number(minor) < FIRST_MENDED_MINOR)) return undefined;
  return resources.filter(isUnfinished).find(({ urn }) => resources.some((each) => each.dependencies?.includes(urn)));
}

/**
 * The state without those entries, so that `up` simply makes their resources. What depended on one depends on its
 * dependencies instead.
 */
export function withoutUnfinishedReplacements<Resource extends LinkedResource>(state: Resource[]): Resource[] {
  const unfinished = new Map(state.filter(isUnfinished).map((each) => [each.urn, each]));
  const bypass = (urns?: string[] | null): string[] => [
    ...new Set((urns ?? []).flatMap((urn) => (unfinished.has(urn) ? bypass(unfinished.get(urn)?.dependencies) : urn))),
  ];
  const without = (urns: string[] | null): string[] => (urns ?? []).filter((urn) => !unfinished.has(urn));
  return state
    .filter((each) => !isUnfinished(each))
    .map(({ propertyDependencies = {}, ...each }) => ({
      ...(each as Resource),
      dependencies: bypass(each.dependencies),
      propertyDependencies: Object.fromEntries(
        Object.entries(propertyDependencies).map(([key, urns]) => [key, without(urns)]),
      ),
      deletedWith: unfinished.has(each.deletedWith ?? "") ? undefined : each.deletedWith,
    }));
}
