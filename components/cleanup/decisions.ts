import { idKey, lastSegment } from "../cloud/ids";
import {
  type ClusterMarks,
  markDue,
  type Decision,
  type ListedResource,
  RESOURCE_ORDER,
  type Sightings,
  spare,
  type Verdict,
} from "../cloud/inventory";
import {
  carriesStackId,
  findNamesake,
  findRayUpHead,
  isNotOurs,
  isRayWorker,
  NOT_OURS,
  ownershipOf,
  reasonToKeep,
} from "../cloud/ownership";

export interface ResourceRules {
  cluster: ClusterMarks;
  /** On `destroy`, Ray's workers go too, and nothing waits for the grace period. */
  destroying: boolean;
  /** The names or ids of what Pulumi declares. */
  owned: readonly string[];
  /** On `destroy`, the names of what it declared. */
  formerlyOwned?: readonly string[];
  graceMinutes: number;
  firstSeen: Sightings;
  now: number;
}

export interface ResourceVerdicts {
  verdicts: Verdict[];
  /** For the next run. What is gone or in use again has been left out. */
  firstSeen: Sightings;
}

const EVIDENCE = { tags: "it has this cluster's tags", name: "it has the name that Ray gives to this cluster's" };

/** Decides on every machine, network interface, public address and disk in a listing. */
export function decideResources(listing: ListedResource[], rules: ResourceRules): ResourceVerdicts {
  const { cluster, destroying } = rules;
  const owned = new Set(rules.owned.map((name) => lastSegment(name).toLowerCase()));
  const rayUpHead = findRayUpHead(listing, cluster);
  const namesake = findNamesake(listing, cluster, rules.formerlyOwned ?? []);
  const doubtAbout = ({ tags }: ListedResource): string | undefined =>
    namesake && !carriesStackId(tags, cluster)
      ? `it lacks this stack's mark, and may belong to another stack, as ${namesake.name} may`
      : undefined;
  const due = new Set<string>();
  const goes = (id: string): boolean => due.has(idKey(id));
  const firstSeen: Sightings = {};

  function decideMachine(machine: ListedResource): Decision {
    const ownership = ownershipOf(machine, cluster);
    if (isNotOurs(ownership)) return spare(NOT_OURS[ownership]);
    if (!isRayWorker(machine.tags)) return spare("it is not a worker that Ray launched");
    const doubt = doubtAbout(machine);
    if (doubt) return spare(doubt);
    if (ownership === "name" && rayUpHead) return spare(`it may belong to ${rayUpHead.name}, which \`ray up\` made`);
    if (!destroying) return spare("Ray's autoscaler owns it until the cluster is destroyed");
    return markDue("Ray launched it for this cluster, whose head is gone");
  }

  function decidePart(part: ListedResource): Decision {
    const ownership = ownershipOf(part, cluster);
    if (isNotOurs(ownership) && ownership !== "none") return spare(NOT_OURS[ownership]);
    // A part with no mark counts as ours if a worker holds it, but not if only another orphan does.
    const followsWorker = destroying && part.partOf !== undefined && goes(part.partOf);
    const holder = part.usedBy.find((id) => !goes(id));
    const held = holder && `it is attached to ${lastSegment(holder)}`;
    if (ownership === "none" && !followsWorker) return spare(held ?? NOT_OURS[ownership]);
    const protection =
      reasonToKeep(part) ?? (owned.has(part.name.toLowerCase()) ? "Pulumi owns it" : held) ?? part.busy;
    if (protection) return spare(protection);
    // What one of this stack's workers holds is this stack's.
    const doubt = part.usedBy.length === 0 && doubtAbout(part);
    if (doubt) return spare(doubt);

    const evidence = ownership === "none" ? "it was made with one of Ray's workers" : EVIDENCE[ownership];
    const after = part.usedBy.length > 0 ? { after: part.usedBy } : {};
    // Beside a head that `ray up` made, a loose part with only Ray's name may be from its launch in progress.
    if (destroying && (!rayUpHead || ownership === "tags" || part.usedBy.length > 0)) {
      return { ...markDue(`${evidence}, and the cluster is being destroyed or rebuilt`), ...after };
    }
    const { minutes, text } = ageOf(part);
    if (minutes < rules.graceMinutes) return spare(`${text}, and the grace period is ${duration(rules.graceMinutes)}`);
    return { ...markDue(`${evidence}, nothing uses it, and ${text}`), ...after };
  }

  function ageOf(part: ListedResource): { minutes: number; text: string } {
    const created = parseTime(part.tags["created-at"]) ?? parseTime(part.createdAt);
    const key = idKey(part.id);
    const since = created ?? parseTime(rules.firstSeen[key]) ?? rules.now;
    if (created === undefined) firstSeen[key] = new Date(since).toISOString();
    const minutes = Math.max(0, rules.now - since) / 60_000;
    return { minutes, text: `it was ${created === undefined ? "first seen unused" : "made"} ${duration(minutes)} ago` };
  }

  const verdicts = RESOURCE_ORDER.flatMap((kind) =>
    listing
      .filter((item) => item.kind === kind)
      .map((item): Verdict => {
        const decision = kind === "machine" ? decideMachine(item) : decidePart(item);
        if (decision.action === "delete") due.add(idKey(item.id));
        return { kind, id: item.id, name: item.name, ...decision };
      }),
  );
  return { verdicts, firstSeen };
}

/** RFC 3339, or seconds since 1970, which fit a GCP label. Date.parse alone would read "1" as the year 2001. */
function parseTime(text: string | undefined = ""): number | undefined {
  if (/^\d{10}$/.test(text)) return Number(text) * 1000;
  const time = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/i.test(text) ? Date.parse(text) : NaN;
  // The year 1 is how Go and .NET write a time that was never set.
  return time > 0 ? time : undefined;
}

function duration(minutes: number): string {
  const [size, unit] = minutes >= 2880 ? [1440, "day"] : minutes >= 120 ? [60, "hour"] : [1, "minute"];
  const count = Math.floor(minutes / size);
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}
