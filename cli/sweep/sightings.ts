// When a sweep first saw each thing of unknown age. Only the engine may write to the state, so this machine keeps it.
import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { type CleanupState, clusterKey } from "../../components/cloud/cleanup-state";
import { messageOf } from "../../components/cloud/errors";
import type { Sightings } from "../../components/cloud/inventory";
import { localFolder } from "../../components/cloud/local-folder";

function sightingsFile(state: CleanupState): string {
  return path.join(localFolder(), `seen-${createHash("sha256").update(clusterKey(state)).digest("hex")}.json`);
}

export async function readSightings(state: CleanupState): Promise<Sightings> {
  try {
    return JSON.parse(await fs.readFile(sightingsFile(state), "utf8"));
  } catch {
    // Without the notes, things only look younger than they are.
    return {};
  }
}

export async function writeSightings(state: CleanupState, sightings: Sightings): Promise<void> {
  const file = sightingsFile(state);
  try {
    if (Object.keys(sightings).length === 0) return await fs.rm(file, { force: true });
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.writeFile(file, JSON.stringify(sightings));
  } catch (error) {
    console.error(
      `muster: things of unknown age will not come due, as their notes cannot be saved: ${messageOf(error)}`,
    );
  }
}
