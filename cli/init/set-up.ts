import * as fs from "node:fs";
import { CLOUDS, firstStepsOn } from "../../components/clouds";
import { type Cloud, type Finding, formatFinding, loadSpec } from "../../components/spec";
import { indented, nextSteps } from "./next-steps";
import { installCommand, packageFolder, writeProject } from "./project";
import { STARTER_FILE, starterSpec } from "./starter-spec";

const isSshFrom = ({ path }: Finding): boolean => path === "access.sshFrom";

/** Writes a project in the current folder, around the file or else a new spec, and returns what to tell the user. */
export function setUp(given: string | undefined, cloud: Cloud): string {
  const [folder, file] = [process.cwd(), given ?? STARTER_FILE];
  if (given === undefined && fs.existsSync(file)) {
    throw new Error(`wrote nothing, since this folder already has ${file}; to use it, run: muster init ${file}`);
  }
  const starter = given === undefined ? writeProject(folder, file, starterSpec(cloud)) : undefined;

  // The steps name the subscription or project, so its absence is no need here.
  const leftToProvider = CLOUDS.map((each) => firstStepsOn(each).scopeKey);
  const { cluster, errors, warnings, needs } = loadSpec({ file, leftToProvider });
  const list = (findings: Finding[]): string => indented(findings.map((finding) => formatFinding(finding, file)));
  if (!cluster) throw new Error(`wrote nothing, since ${file} is not valid:${list(errors)}`);

  const written = starter ?? writeProject(folder, file);
  const otherNeeds = needs.filter((need) => !isSshFrom(need));
  const blocks = [
    `Wrote ${written.join(", ")}.`,
    warnings.length > 0 && `Warnings:${list(warnings)}`,
    otherNeeds.length > 0 && `Settle these first, or a preview will fail:${list(otherNeeds)}`,
    nextSteps(cluster, {
      install: installCommand(folder, written),
      packageFolder: packageFolder(folder),
      needsSshFrom: needs.some(isSshFrom),
    }),
  ];
  return blocks.filter(Boolean).join("\n\n");
}
