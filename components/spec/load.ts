import * as nodePath from "node:path";
import { checkSpec } from "./checks";
import { otherClouds } from "./clouds";
import { withDefaults } from "./defaults";
import { editionsIn } from "./editions";
import { type Finding, type Findings, formatPath, type Path, type Report, show } from "./findings";
import { withRegionOfZone } from "./gke/cluster";
import { locateLocalFiles } from "./local-files";
import { parseSettings } from "./parse";
import { readClusterFile } from "./read";
import type { ClusterFile, FileFinding } from "./read/cluster-file";
import { LIMITS } from "./read/limits";
import { isTree, overlay, type Tree, valueAt } from "./tree";
import type { ClusterSpec } from "./types";

export interface SpecSources {
  /** A Ray cluster file, a Kubeflow deployment config or a Muster spec. */
  file?: string;
  /** A Muster spec to lay over the file, or the whole spec when there is no file. */
  overlay?: unknown;
  /** Values for keys that neither of them gives, such as the provider's project. They meet needs too. */
  fallback?: Tree;
  /** Keys that a Pulumi provider fills in where the spec does not, and that are therefore no need. */
  leftToProvider?: string[];
  /** Keys whose values a preview cannot know. They are judged in the update. */
  unknown?: string[];
}

export interface LoadedSpec extends Findings {
  /** Absent when there are errors. */
  cluster?: ClusterSpec;
}

type FileFindings = Pick<ClusterFile, keyof Findings>;

/** Whether `spec` gives the key a value, or takes away something that holds it. */
function settles(spec: unknown, path: Path): boolean {
  return valueAt(spec, path) !== undefined || path.some((_, end) => valueAt(spec, path.slice(0, end + 1)) === null);
}

const isLeftToProvider = ({ leftToProvider = [] }: SpecSources, path: Path): boolean =>
  leftToProvider.includes(formatPath(path));

/** The file's own findings, without those that the stack has settled. */
function openFindings(file: ClusterFile | undefined, over: unknown, sources: SpecSources): FileFindings {
  const open = (findings: FileFinding[] = [], ...specs: unknown[]): FileFinding[] =>
    findings.filter(({ metBy }) => !metBy || !specs.some((spec) => settles(spec, metBy)));
  return {
    errors: open(file?.errors, over),
    warnings: open(file?.warnings, over),
    needs: open(file?.needs, over, sources.fallback).filter(({ metBy = [] }) => !isLeftToProvider(sources, metBy)),
  };
}

function capped(findings: Finding[]): Finding[] {
  const more = findings.length - LIMITS.findings;
  if (more <= 0) return findings;
  return [...findings.slice(0, LIMITS.findings), { path: "", message: `and ${more} more; mend these to see the rest` }];
}

/** In the file's order, and each once: one line of a Ray file can feed several keys of the spec. */
function tidied({ errors, warnings, needs }: FileFindings): Findings {
  const tidy = (findings: FileFinding[]): Finding[] =>
    [
      ...new Map(
        findings.map(({ metBy, ...finding }) => [`${finding.path}\n${finding.line}\n${finding.message}`, finding]),
      ).values(),
    ].sort((a, b) => (a.line ?? Number.MAX_VALUE) - (b.line ?? Number.MAX_VALUE));
  return { errors: capped(tidy(errors)), warnings: capped(tidy(warnings)), needs: capped(tidy(needs)) };
}

/** Reports each finding where the user wrote the value, and keeps only the first error or need about a key. */
function reportInto(
  findings: FileFindings,
  file: ClusterFile | undefined,
  over: unknown,
  sources: SpecSources,
): Report {
  const faulty = new Set(
    [...findings.errors, ...findings.needs].flatMap(({ metBy }) => (metBy ? [formatPath(metBy)] : [])),
  );
  for (const key of sources.unknown ?? []) faulty.add(key);
  const add = (list: Finding[], path: Path, message: string): void => {
    if (path.some((_, end) => faulty.has(formatPath(path.slice(0, end + 1))))) return;
    if (list !== findings.warnings) faulty.add(formatPath(path));
    const inFile = valueAt(over, path) === undefined ? file?.locate(path) : undefined;
    list.push({ path: formatPath(path), ...inFile, message });
  };
  return {
    error: (path, message) => add(findings.errors, path, message),
    warn: (path, message) => add(findings.warnings, path, message),
    need: (path, message) => (isLeftToProvider(sources, path) ? undefined : add(findings.needs, path, message)),
  };
}

/** Reads and validates a spec, with no engine and no cloud. It returns all faults together, and never throws one. */
export function loadSpec(sources: SpecSources): LoadedSpec {
  const over = withRegionOfZone(sources.overlay ?? {});
  const file =
    sources.file === undefined ? undefined : readClusterFile(sources.file, editionsIn(over, sources.fallback));
  const findings = openFindings(file, over, sources);
  if (!isTree(over))
    findings.errors.push({ path: "", message: `the spec is ${show(over)}; use a map of keys to values` });
  if (!isTree(over) || (file && !file.spec)) return tidied(findings);

  const report = reportInto(findings, file, over, sources);
  const written = withRegionOfZone(overlay(file?.spec, over) as Tree);
  const poolCount = isTree(written.pools) ? Object.keys(written.pools).length : 0;
  if (poolCount > LIMITS.pools) {
    // Some checks weigh each pool against all the others, so this refusal cannot wait for them.
    report.error(["pools"], `got ${poolCount} pools; use up to ${LIMITS.pools}`);
    return tidied(findings);
  }
  // A machine may be set up for both clouds, and the other one's values are no part of this spec.
  const unused = Object.fromEntries(
    otherClouds(written.cloud ?? sources.fallback?.cloud).map((cloud) => [cloud, null]),
  );
  const fallback = overlay(sources.fallback ?? {}, unused);
  const settings = parseSettings(overlay(fallback, written) as Tree, report);
  if (!settings.cloud) return tidied(findings);
  const cluster = withDefaults(settings, settings.cloud);
  const fileFolder = sources.file === undefined ? [] : [nodePath.dirname(nodePath.resolve(sources.file))];
  locateLocalFiles(
    cluster,
    (path) => [...(valueAt(over, path) === undefined ? fileFolder : []), process.cwd()],
    report,
  );
  checkSpec(cluster, settings, report);
  return { ...tidied(findings), ...(findings.errors.length === 0 && { cluster }) };
}
