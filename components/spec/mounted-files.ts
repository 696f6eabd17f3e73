// The local files of `ray.fileMounts`, chosen as Ray's rsync would choose them.
import * as fs from "node:fs";
import * as path from "node:path";
import { type Report, show } from "./findings";
import { sortedEntries } from "./node-groups";
import { UnreadableFile } from "./read/yaml/unreadable";
import { excludeRules, filterFileRules, isExcluded, isPattern, type Rule } from "./rsync-rules";
import { NOT_UTF8, patternLines, UNDECODABLE } from "./text";
import type { RaySpec } from "./types";

export type MountSettings = Pick<RaySpec, "fileMounts" | "rsyncExclude" | "rsyncFilter">;

export interface MountedFile {
  /** From the root of the mount. A mount that is one file has that file's name. */
  name: string;
  file: string;
  stats: fs.Stats;
}

/** For all mounts together. Every preview reads them, and every node fetches them from the head. */
export const MOUNT_LIMITS = { bytes: 2 ** 30, files: 100_000 } as const;

function readFilterFile(file: string, folder: string): Rule[] {
  const { lines, faultyLine } = patternLines(fs.readFileSync(file), isPattern);
  if (faultyLine) throw new UnreadableFile(`line ${faultyLine} of ${file} ${NOT_UTF8}`);
  return filterFileRules(lines, folder);
}

function* walk(root: string, folder: string, inherited: Rule[], filterNames: string[]): Generator<MountedFile> {
  const ownRules = filterNames
    .map((name) => path.join(root, folder, name))
    .filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile())
    .flatMap((file) => readFilterFile(file, folder));
  const rules = [...inherited, ...ownRules];

  for (const child of fs.readdirSync(path.join(root, folder)).sort()) {
    const name = folder + child;
    const file = path.join(root, name);
    const stats = fs.lstatSync(file, { throwIfNoEntry: !child.includes(UNDECODABLE) });
    if (!stats) {
      // Node cannot address it, and so cannot tell a file from a folder.
      if (isExcluded(rules, name, false)) continue;
      throw new UnreadableFile(`the name of ${file} is not UTF-8; rename it, or leave it out with ray.rsyncExclude`);
    }
    if (isExcluded(rules, name, stats.isDirectory())) continue;
    if (stats.isFile() || stats.isSymbolicLink() || stats.isDirectory()) yield { name, file, stats };
    if (stats.isDirectory()) yield* walk(root, `${name}/`, rules, filterNames);
  }
}

/** The files, folders and links of one mount, each folder before what it holds. No content is read. */
export function* mountedFiles(source: string, { rsyncExclude, rsyncFilter }: MountSettings): Generator<MountedFile> {
  const [rules, stats, name] = [excludeRules(rsyncExclude), fs.statSync(source), path.basename(source)];
  if (stats.isDirectory()) yield* walk(source, "", rules, rsyncFilter);
  else if (!stats.isFile()) throw new Error(`${show(source)} is neither a file nor a folder`);
  else if (!isExcluded(rules, name, false)) yield { name, file: source, stats };
}

/** Stops at the first file that passes a limit, so that a mount of a whole disk is refused at once. */
export function checkMounts(settings: MountSettings, report: Report): void {
  let [bytes, files] = [0, 0];
  for (const [target, source] of sortedEntries(settings.fileMounts).filter(([, local]) => fs.existsSync(local))) {
    const refuse = (message: string): void => report.error(["ray", "fileMounts", target], message);
    try {
      for (const { file, stats } of mountedFiles(source, settings)) {
        if (stats.isFile()) {
          fs.accessSync(file, fs.constants.R_OK);
          bytes += stats.size;
        }
        if (bytes <= MOUNT_LIMITS.bytes && ++files <= MOUNT_LIMITS.files) continue;
        const limit =
          bytes > MOUNT_LIMITS.bytes
            ? `${MOUNT_LIMITS.bytes / 2 ** 30} GiB`
            : `${MOUNT_LIMITS.files.toLocaleString("en-US")} files`;
        return refuse(
          `the mounts pass their limit of ${limit} in all, at ${file}; ` +
            "leave files out with ray.rsyncExclude (rsync_exclude), or fetch them in a setup command",
        );
      }
    } catch (error) {
      const { message } = error as Error;
      refuse(error instanceof UnreadableFile ? message : `${message}; make it readable, or leave it out`);
    }
  }
}
