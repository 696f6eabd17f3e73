// Whether the commands, the images and what Muster installs add up to nodes that work.
import { allCommands } from "../../commands/node-commands";
import type { Report } from "../../findings";
import { groupsWithNodes } from "../../node-groups";
import { warnOfTypedTokens } from "../../secrets/typed-tokens";
import type { ClusterSpec, Settings } from "../../types";
import { checkCommands } from "./commands";
import { checkDataAccess } from "./data-access";
import { checkInitCommands } from "./init-commands";
import { checkPrerequisites } from "./prerequisites";
import { checkPython } from "./python";
import { checkRayStart } from "./ray-start";

/** Limits the time that the checks take. A command is checked, and so counts, once for each pool that runs it. */
const MOST = { commands: 20_000, characters: 4 * 1024 * 1024 };

function hasTooManyCommands(spec: ClusterSpec): boolean {
  let [commands, characters] = [0, 0];
  for (const group of groupsWithNodes(spec)) {
    for (const { text } of allCommands(spec.ray, group))
      [commands, characters] = [commands + 1, characters + text.length];
    if (commands > MOST.commands || characters > MOST.characters) return true;
  }
  return false;
}

export function checkSoftware(spec: ClusterSpec, written: Settings, report: Report): void {
  const { ray } = spec;
  if (hasTooManyCommands(spec))
    return report.warn(
      [ray ? "ray" : "pools"],
      "has too many commands to check them or their Python; move most into a script",
    );
  checkCommands(spec, report);
  checkPrerequisites(spec, report);
  checkDataAccess(spec, report);
  warnOfTypedTokens(spec, report);
  if (!ray) return;
  checkInitCommands(spec, report);
  checkPython({ ...spec, ray }, written, report);
  checkRayStart({ ...spec, ray }, report);
}
