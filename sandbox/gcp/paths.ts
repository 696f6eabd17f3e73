import { createHash, randomInt } from "node:crypto";

/** The project that the sandbox supplies. Any other well-formed project exists too. */
export const PROJECT_ID = "muster-sandbox";

export const PROJECT = /^([a-z][a-z0-9.-]*:)?[a-z][a-z0-9-]{4,28}[a-z0-9]$/;
export const REGION = /^[a-z]+-[a-z]+\d+$/;
export const ZONE = /^[a-z]+-[a-z]+\d+-([a-f]|ai\d[a-z])$/;
export const NAME = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

export const nameOf = (link: string): string => link.slice(link.lastIndexOf("/") + 1);
export const collectionOf = (path: string): string => path.split("/").at(-2) ?? "";
export const parentOf = (path: string): string => path.split("/").slice(0, -2).join("/");
export const projectOf = (path: string): string => path.split("/")[1] ?? "";
export const linkTo = (path: string): string => `https://www.googleapis.com/compute/v1/${path}`;

/** `zones/<zone>`, `regions/<region>`, `locations/<either>` or `global`. */
export const scopeOf = (path: string): string =>
  /^projects\/[^/]+\/((?:zones|regions|locations)\/[^/]+)/.exec(path)?.[1] ?? "global";

export const zoneOf = (path: string): string => nameOf(scopeOf(path));
export const regionOf = (path: string): string => zoneOf(path).split("-").slice(0, 2).join("-");
export const zonesIn = (region: string): string[] => [..."abcdef"].map((letter) => `${region}-${letter}`);

/** A self link without its host and version. */
export const pathOf = (link: string): string => link.replace(/^https:\/\/.*?\/(?=projects\/)/, "").replace(/\?.*/, "");

/** The path that a link means in the body of `from`. It may be a URL, a partial path, or a name in `collection`. */
export function resolve(link: string, from: string, collection = ""): string {
  const path = pathOf(link.includes("/") ? link : `${collection}/${link}`);
  return path.startsWith("projects/") ? path : `projects/${projectOf(from)}/${path}`;
}

export const networkPath = (link: string, from: string): string => resolve(link, from, "global/networks");
export const subnetPath = (link: string, from: string): string =>
  resolve(link, from, `regions/${regionOf(from)}/subnetworks`);

const digest = (value: unknown): Buffer => createHash("sha256").update(JSON.stringify(value)).digest();

/** Made from the content, so that an edit by hand changes it too. */
export const fingerprint = (value: unknown): string => digest(value ?? {}).toString("base64", 0, 8);
export const projectNumber = (project: string): string => String(1e11 + digest(project).readUInt32BE());
export const defaultAccountOf = (project: string): string =>
  `${projectNumber(project)}-compute@developer.gserviceaccount.com`;

export const randomDigits = (count: number): string => Array.from({ length: count }, () => randomInt(1, 9)).join("");
