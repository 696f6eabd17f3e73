// The lines that lead a summary: what is replaced, deleted or restarted, and why.
import { STORAGE_TYPE } from "../../components/cloud/storage";
import { KEEP_TAG } from "../../components/spec/tags";
import { valueAt } from "../../components/spec/tree";
import { holdsNodes } from "./disruptions";
import { counted, joined, type Line, line, type Section, words } from "./markdown";
import { type NodeChange, nodeChanges } from "./nodes";
import { describeSetting, type PlanChange } from "./plans";
import { kindOf, type Preview, type Step } from "./preview";
import { type Restart, restarts } from "./restarts";

export interface Impact {
  nodes: NodeChange[];
  restarts: Restart[];
  /** Disks that are deleted or replaced. */
  disks: Step[];
  /** The shares and buckets that leave the stack, by whether their data goes with them. */
  storage: { lost: Step[]; left: Step[] };
  /** Other cloud resources that are replaced, such as an address or a bucket. */
  others: Step[];
}

const DISK = /^azure.*:(Managed)?Disk$|^gcp:compute\/.*:(Region)?Disk$/;

/** These are replaced in the course of an ordinary edit, and hold neither data nor an address. */
const DISPOSABLE =
  /^(command|random|tls|muster|pulumi|pulumi-nodejs):|(InstanceTemplate|Assignment|I(AM|am)Member|:Firewall|SecurityRule)$/;

/** What has `keep` leaves the stack and stays in the cloud. */
const isKept = ({ before }: Step): boolean => ["tags", "labels"].some((key) => valueAt(before, [key, KEEP_TAG]));

export function impactOf(preview: Preview, plans: PlanChange[]): Impact {
  const { steps } = preview;
  const gone = steps.filter(({ change }) => change === "replace" || change === "delete");
  const storage = gone.filter(({ type }) => type === STORAGE_TYPE);
  return {
    storage: { lost: storage.filter((step) => !isKept(step)), left: storage.filter(isKept) },
    nodes: nodeChanges(preview, plans),
    restarts: restarts(steps, plans),
    disks: gone.filter((step) => DISK.test(step.type) && !isKept(step)),
    others: gone.filter(
      (step) => step.change === "replace" && !holdsNodes(step) && !DISK.test(step.type) && !DISPOSABLE.test(step.type),
    ),
  };
}

function subject({ role, pool, nodes, names }: NodeChange): Line {
  if (role === "head") return words("The head is");
  if (role === "gkeCluster") return line`The GKE cluster ${joined(names)} is`;
  const amount = nodes === undefined ? words("The nodes") : counted(nodes, "node");
  const verb = words(nodes === 1 ? "is" : "are");
  return pool === undefined ? line`${amount} of ${joined(names)} ${verb}` : line`${amount} of pool ${pool} ${verb}`;
}

function causeLines({ causes, properties, disruption }: NodeChange): Line[] {
  if (disruption === "deleted" && causes.some(({ after }) => after === undefined))
    return [words("Cause: it left the spec.")];
  if (causes.length > 0) return [line`Cause: ${joined(causes.map(describeSetting))}.`];
  return properties.length > 0 ? [line`Cause: a change to ${joined(properties)}.`] : [];
}

function nodeLine(change: NodeChange): Line {
  const loss = { head: ["Running jobs are lost."], gkeCluster: ["All that is deployed on it is lost."], workers: [] };
  const sentences = [line`**${subject(change)} ${words(change.disruption)}.**`, ...loss[change.role].map(words)];
  return joined([...sentences, ...causeLines(change)], " ");
}

function restartLine({ pool, keys }: Restart): Line {
  return pool === undefined
    ? line`**Ray restarts on every node.** Running jobs are lost. Cause: ${joined(keys)}.`
    : line`**Ray restarts on the fixed workers of pool ${pool}.** Cause: ${joined(keys)}.`;
}

function storageLine({ name, before }: Step, fate: string): Line {
  return line`**${words(fate)}:** ${String(before?.key ?? name)}, which is ${String(before?.resourceId ?? "")}.`;
}

/** `allClear` is shown where there is nothing to report. */
export function impactSection(
  { nodes, restarts: rayRestarts, disks, storage, others }: Impact,
  allClear?: string,
): Section {
  const names = (steps: Step[]): Line => joined(steps.map((step) => line`${step.name} (${kindOf(step)})`));
  const rows = [
    ...storage.lost.map((step) => storageLine(step, "Deleted with all its data")),
    ...nodes.filter(({ role }) => role !== "workers").map(nodeLine),
    ...rayRestarts.filter(({ pool }) => pool === undefined).map(restartLine),
    ...nodes.filter(({ role }) => role === "workers").map(nodeLine),
    ...rayRestarts.filter(({ pool }) => pool !== undefined).map(restartLine),
    ...(disks.length > 0 ? [line`**The data on ${counted(disks.length, "disk")} is lost:** ${names(disks)}.`] : []),
    ...(others.length > 0 ? [line`**Deleted and made anew:** ${names(others)}.`] : []),
    ...storage.left.map((step) => storageLine(step, "No longer mounted, and still billed")),
  ];
  return { lead: rows.length === 0 && allClear !== undefined ? words(allClear) : undefined, rows };
}
