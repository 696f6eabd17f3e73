import * as fs from "node:fs";
import * as os from "node:os";

/** How a self-managed backend describes each lock. */
export const LOCK_HOLDER = /created by \S*@(?<host>\S+) \(pid (?<pid>\d+)\)/g;

/** False where that cannot be known, as for a process on another machine. */
export function hasDied({ host, pid }: Record<string, string> = {}): boolean {
  if (host !== os.hostname()) return false;
  try {
    // A process that was killed with its parent stays a zombie until init reaps it, which in a container may be never.
    if (/^State:\s+Z/m.test(fs.readFileSync(`/proc/${pid}/status`, "utf8"))) return true;
  } catch {
    // It is gone, or this is not Linux.
  }
  try {
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
