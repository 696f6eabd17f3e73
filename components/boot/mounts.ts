// The archive of `ray.fileMounts`.
import * as fs from "node:fs";
import { type MountedFile, mountedFiles, type MountSettings } from "../spec/mounted-files";
import { sortedEntries } from "../spec/node-groups";
import type { RaySpec } from "../spec/types";
import { archive, type Entry } from "./archive";
import { sha256 } from "./digest";

export interface Mount {
  /** The path on the nodes. */
  target: string;
  kind: "file" | "folder";
}

export interface Mounts {
  list: Mount[];
  /** The files of the mount at each position of the list lie in the folder of that number. */
  entries: Entry[];
  /** Of the archive of the entries. Empty when there are no mounts. */
  hash: string;
}

/** Keeps only "executable" and "private", since the other bits depend on the umask of whoever checked the file out. */
function portableMode({ mode }: fs.Stats): number {
  return (mode & 0o100 ? 0o755 : 0o644) & (mode & 0o077 ? 0o777 : 0o700);
}

function entryOf(folder: string, { name, file, stats }: MountedFile): Entry {
  if (stats.isSymbolicLink()) return { kind: "link", name: folder + name, target: fs.readlinkSync(file) };
  if (stats.isDirectory()) return { kind: "folder", name: `${folder}${name}/`, mode: portableMode(stats) };
  return { kind: "file", name: folder + name, file, mode: portableMode(stats), size: stats.size };
}

export function gatherMounts(settings: MountSettings): Mounts {
  const list: Mount[] = [];
  const entries: Entry[] = [];
  for (const [target, source] of sortedEntries(settings.fileMounts)) {
    const kind = fs.statSync(source).isDirectory() ? "folder" : "file";
    const found = [...mountedFiles(source, settings)];
    if (kind === "file" && found.length === 0) continue;
    const folder = `${list.length}/`;
    entries.push({ kind: "folder", name: folder, mode: 0o755 });
    for (const file of found) entries.push(entryOf(folder, file));
    list.push({ target, kind });
  }
  return { list, entries, hash: list.length > 0 ? sha256(archive(entries)) : "" };
}

/** The hash of the files' content, unless ray.liveMounts lets that change without a new setup or a restart of Ray. */
export function restartingContent({ liveMounts }: RaySpec, { hash }: Mounts): string {
  return liveMounts ? "" : hash;
}
