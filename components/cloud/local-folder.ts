import * as os from "node:os";
import * as path from "node:path";
import type { Environment } from "./http";

/** Where Muster keeps what it remembers on this machine, beside Pulumi's own files. */
export function localFolder(env: Environment = process.env): string {
  return path.join(env.PULUMI_HOME || process.env.PULUMI_HOME || path.join(os.homedir(), ".pulumi"), "muster");
}
