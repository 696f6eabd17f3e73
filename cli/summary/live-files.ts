// With ray.liveMounts, new files reach running jobs, and nothing restarts to say so.
import type { Impact } from "./impact";
import { type Section, words } from "./markdown";
import type { Step } from "./preview";

/** The upload's command holds the files' hash. A large upload is a resource of another type, so commands are compared. */
const isUpload = ({ urn }: Step): boolean =>
  urn.includes("muster:index:RayRuntime$command:") && urn.endsWith("-mounts");

export function liveFilesSection(steps: Step[], { nodes, restarts }: Impact): Section {
  const commands = (side: "before" | "after"): unknown[] =>
    steps.filter(isUpload).flatMap((step) => step[side]?.create ?? []);
  const [before, after] = [commands("before"), commands("after")];
  const haveChanged = before.length > 0 && after.some((command) => !before.includes(command));
  const jobsEnd = restarts.some(({ pool }) => pool === undefined) || nodes.some(({ role }) => role === "head");
  const text =
    "Changed mounted files are pushed to the running nodes. Jobs go on and may read them, and no setup command runs.";
  return { lead: haveChanged && !jobsEnd ? words(text) : undefined, rows: [] };
}
