// A job's working folder, as the zip archive that Ray takes, with the files that Ray's own client would choose.
import * as fs from "node:fs";
import * as path from "node:path";
import { buffer } from "node:stream/consumers";
import ignore, { type Ignore } from "ignore";
import { ZipFile } from "yazl";
import { OperationRefused } from "../cloud/operations";
import { NOT_UTF8, patternLines, UNDECODABLE } from "../spec/text";

/** Ray's dashboard takes no larger request. */
export const WORKING_DIR_LIMITS = { bytes: 100 * 2 ** 20, files: 100_000 } as const;

const IGNORE_FILES = [".gitignore", ".rayignore"];
const ALWAYS_IGNORED = [".git", ".venv", "venv", "__pycache__"];
const LEAVE_OUT = "leave it out in .rayignore";
/** The same files then make the same archive, which the head need not be sent twice. */
const WITHOUT_TIME = { mtime: new Date(2000, 0), forceDosTimestamp: true };

interface Found {
  name: string;
  stats: fs.Stats;
}

interface Filter {
  folder: string;
  patterns: Ignore;
}

function readPatterns(file: string): Ignore {
  const { lines, faultyLine } = patternLines(fs.readFileSync(file), (line) => line[0] !== "#");
  if (faultyLine) throw new OperationRefused(`Line ${faultyLine} of ${file} ${NOT_UTF8}.`);
  return ignore({ ignoreCase: false, allowRelativePaths: true }).add(lines);
}

/** Follows links, as Ray does. `above` holds the real paths of the folders on the way here. */
function* walk(root: string, folder: string, inherited: Filter[], above: string[]): Generator<Found> {
  const here = path.join(root, folder);
  const real = fs.realpathSync(here);
  if (above.includes(real)) throw new OperationRefused(`${here} links to a folder that holds it; ${LEAVE_OUT}.`);
  const own = IGNORE_FILES.map((name) => path.join(here, name))
    .filter((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile())
    .map((file) => ({ folder, patterns: readPatterns(file) }));
  const filters = [...inherited, ...own];
  const isIgnored = (name: string): boolean =>
    filters.some(({ folder, patterns }) => patterns.ignores(name.slice(folder.length)));

  for (const child of fs.readdirSync(here).sort()) {
    if (ALWAYS_IGNORED.includes(child)) continue;
    const file = path.join(here, child);
    const stats = fs.existsSync(file) ? fs.statSync(file) : undefined;
    const name = folder + child + (stats?.isDirectory() ? "/" : "");
    if (isIgnored(name)) continue;
    // A zip archive takes a backslash for a slash.
    if (child.includes("\\") || (!stats && child.includes(UNDECODABLE))) {
      throw new OperationRefused(`The name of ${file} has a backslash or is not UTF-8; rename it, or ${LEAVE_OUT}.`);
    }
    if (stats?.isFile() || stats?.isDirectory()) yield { name, stats };
    if (stats?.isDirectory()) yield* walk(root, name, filters, [...above, real]);
  }
}

/** Stops at the first file that passes a limit, so that a whole disk is refused at once. */
function filesIn(root: string): Found[] {
  const files: Found[] = [];
  let bytes = 0;
  for (const found of walk(root, "", [], [])) {
    if (found.stats.isFile()) bytes += found.stats.size;
    if (files.push(found) <= WORKING_DIR_LIMITS.files && bytes <= WORKING_DIR_LIMITS.bytes) continue;
    throw new OperationRefused(
      `The working folder passes its limit of 100 MiB and 100,000 files at ${path.join(root, found.name)}. ` +
        "Leave data out in .rayignore, and bring it through storage or ray.fileMounts.",
    );
  }
  return files;
}

export async function packWorkingDir(root: string): Promise<Buffer> {
  if (!fs.statSync(root, { throwIfNoEntry: false })?.isDirectory()) {
    throw new OperationRefused(`The working folder ${root} is not a folder on this machine.`);
  }
  const zip = new ZipFile();
  for (const { name, stats } of filesIn(root)) {
    const options = { ...WITHOUT_TIME, mode: stats.mode };
    if (stats.isDirectory()) zip.addEmptyDirectory(name, options);
    else zip.addFile(path.join(root, name), name, options);
  }
  zip.end();
  return new Promise((resolve, reject) => {
    zip.on("error", reject);
    buffer(zip.outputStream).then(resolve, reject);
  });
}
