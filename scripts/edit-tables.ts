// Makes each cloud's table of edits from the spec's schema.
import { isDeepStrictEqual } from "node:util";
import { allKeys, settingsAlong, type SpecKey } from "../components/spec/schema/lookup";
import {
  type Effect,
  effectOf,
  type NodeKind,
  type Platform,
  reachesRayWorkers,
  type Traits,
} from "../components/spec/schema/setting";

/** From least to most, which is the order of the rows. */
const WORDS: Record<Effect, string> = {
  refused: "Not allowed",
  unused: "No effect",
  none: "Stays",
  updates: "Updated in place",
  restartsRay: "Ray restarts",
  reboots: "Reboots",
  deletes: "May be deleted",
  replaces: "Replaced",
  replacesCluster: "Replaced with the whole cluster",
};

const COLUMNS: Record<Platform, Partial<Record<NodeKind, string>>> = {
  azure: { single: "A single VM", group: "A scale set's node" },
  gcp: { single: "A single machine", group: "An instance group's node" },
  gke: { group: "A node" },
};

const LEAVE_NODES_ALONE: Effect[] = ["refused", "unused", "none"];

const nameOf = ({ path }: SpecKey): string => `\`${path.join(".").replace("pools.<name>.", "").replace(".0", "[]")}\``;

/** What `describe` says of each key, except where the section that holds the key says the same. */
function described<T>(describe: (traits: Traits) => T): [SpecKey, T][] {
  const keys = allKeys();
  const isPoolKeyToo = ({ schema }: SpecKey): boolean =>
    keys.some((key) => key.path[0] === "pools" && key.schema === schema);
  return keys.flatMap((key): [SpecKey, T][] => {
    if (!key.traits || (key.path[0] === "head" && isPoolKeyToo(key))) return [];
    const holder = settingsAlong(key.path).at(-2);
    return holder && isDeepStrictEqual(describe(holder), describe(key.traits)) ? [] : [[key, describe(key.traits)]];
  });
}

function fixedOnlyNote(platform: Platform): string[] {
  const isMissed = (traits: Traits): boolean =>
    effectOf(traits, platform, "single") !== "unused" && !reachesRayWorkers(traits, platform);
  const missed = described(isMissed).filter(([{ path }, is]) => is && path[0] === "pools");
  const names = missed.map(([key]) => nameOf(key)).join(", ");
  return platform === "gke" ? [] : ["", `Autoscaled workers get all of a pool's keys except ${names}.`];
}

/** The schema has the effects with Ray, whose agent brings a node what must otherwise be in its boot data. */
function withoutRayNote(platform: Platform): string[] {
  const names = described((traits) => effectOf(traits, platform, "single"))
    .filter(([{ path }, effect]) => effect === "restartsRay" && !path.includes("ray"))
    .map(([key]) => nameOf(key));
  const sshKeys = platform === "azure" ? " So does any change of SSH keys, including those in `access.people`." : "";
  const note = `**In a cluster without Ray**, an edit to any of these replaces the machines: ${names.join(", ")}.`;
  return platform === "gke" ? [] : ["", note + sshKeys];
}

export function editTable(platform: Platform): string {
  const columns = Object.entries(COLUMNS[platform]) as [NodeKind, string][];
  const rank = (effects: Effect[]): number =>
    effects.reduce((sum, effect) => sum * 10 + Object.keys(WORDS).indexOf(effect), 0);
  const rows = new Map<string, Set<string>>();
  const edits = described((traits) => columns.map(([kind]) => effectOf(traits, platform, kind)))
    .filter(([, effects]) => !effects.every((effect) => LEAVE_NODES_ALONE.includes(effect)))
    .sort(([, a], [, b]) => rank(a.toReversed()) - rank(b.toReversed()));
  for (const [key, effects] of edits) {
    const cells = effects.map((effect) => WORDS[effect]).join(" | ");
    rows.set(cells, (rows.get(cells) ?? new Set()).add(nameOf(key)));
  }
  return [
    `| An edit to | ${columns.map(([, title]) => title).join(" | ")} |`,
    `| - |${" - |".repeat(columns.length)}`,
    ...[...rows].map(([cells, names]) => `| ${[...names].join(", ")} | ${cells} |`),
    "",
    "Node keys are shown without `head.` or `pools.<name>.`. " +
      `${platform === "gke" ? "Editing" : "In a cluster with Ray, editing"} any other key does not affect the nodes.`,
    ...withoutRayNote(platform),
    ...fixedOnlyNote(platform),
  ].join("\n");
}
