// Text that stands where its author meant someone else to fill in a value.
import type { Path } from "../findings";

const MARKED = /<[^<>]+>|\{ ?\{|\$\{|^\$[A-Z_]+$|^%\w+%$|^__\w+__$|\{\w+\}|\[[A-Z_ -]+\]/;
const WORDED = /^(todo|tbd|fixme|(change|replace)[_-]?me|x{3,}(-x+)*|\.{3}|your[_ -].*)$|(^|[/@])YOUR[_-]/i;
// No project's id has capitals, but a cluster or a group may well be named ML-PROJECT.
const AS_PROJECT = /^[A-Z_-]*PROJECT[A-Z_-]*$|^(gcp_)?project[_-]id$/;
const PROJECT_IN_PATH = /(projects\/|@)[A-Z_-]*PROJECT[A-Z_-]*[/.]/;

const MASKED_ID = /^[*?.]{3,}$|^%s$|^\$|^(none|redacted)$|x{3}.*-|-.*x{3}/i;
const STAND_IN_WORDS = new Set(
  "my your our the gcp google cloud azure project subscription id name enter insert put replace with goes here".split(
    " ",
  ),
);

/** Text in place of a project's or a subscription's id, such as `xxx-xxx` or `MyProjectId`, that is no mere typo. */
function standsInForId(text: string, key: string): boolean {
  const couldBeProject = key.startsWith("project") && /^[a-z][a-z0-9-]{4,28}[a-z0-9]$/.test(text);
  if (couldBeProject || !/^(project|subscription)/.test(key)) return false;
  const words = text.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g);
  return MASKED_ID.test(text) || (words?.every((word) => STAND_IN_WORDS.has(word.toLowerCase())) ?? false);
}

/** Whether `text` is a placeholder, as the value of `key`. */
export function isPlaceholder(text: string, key: string): boolean {
  const start = text.slice(0, 500);
  const ofProject = key.startsWith("project") ? AS_PROJECT : PROJECT_IN_PATH;
  return [MARKED, WORDED, ofProject].some((pattern) => pattern.test(start)) || standsInForId(start, key);
}

/** In shell text, only a form that no shell and no Go template uses. */
export function placeholderInCommand(text: string): string | undefined {
  return /\{\{ ?[A-Z][A-Z\d_]* ?\}\}/.exec(text)?.[0];
}

const ACCOUNT_KEYS = ["project", "subscriptionId", "subnet", "securityGroup", "existing", "serviceAccount"];
const IMAGE_KEYS = ["image", "headImage", "workerImage"];

/** Whether a shared file may leave this spec key to each stack, because its value depends on whose account it is. */
export function isLeftToStack(specPath: Path): boolean {
  return [...ACCOUNT_KEYS, ...IMAGE_KEYS].includes(String(specPath.at(-1)));
}
