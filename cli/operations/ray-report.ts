// Ray's part of `muster status`.
import { messageOf } from "../../components/cloud/errors";
import { nameSome, plural } from "../../components/cloud/wording";
import { type ClusterOperations, NodeUnreachable, type RayStatus } from "../../components/operations";
import { CLOSED_HEAD } from "../../components/operations/power-state";
import { withHead } from "../ssh/head";
import type { OperationFlags } from "./flags";
import type { NamedProblem } from "./status-report";

interface RayReport {
  ray?: RayStatus;
  problems: NamedProblem[];
}

function problemsIn({ absent, failedLaunches }: RayStatus): NamedProblem[] {
  const [first] = absent;
  const ofNodes: NamedProblem = {
    subject: nameSome(absent),
    class: "other",
    message: `${absent.length === 1 ? "It runs, and is" : "They run, and are"} not in Ray.`,
    remedy:
      `A new node takes some minutes to join. \`muster logs ${first}\` shows its setup; mend what fails there and ` +
      `run \`pulumi up\`, or delete the node with \`muster remove ${first} --yes\`.`,
  };
  const ofLaunches = failedLaunches.map(({ nodeType, minutesAgo, message, ...problem }) => ({
    ...problem,
    subject: nodeType,
    message: `Ray could not launch a worker ${minutesAgo} min ago (${problem.class}): ${message}`,
  }));
  return [...(first === undefined ? [] : [ofNodes]), ...ofLaunches];
}

function reportUnanswered(error: unknown): RayReport {
  const message = `Ray could not be asked. ${messageOf(error)}`;
  const isClosed = error instanceof NodeUnreachable && error.reason === "no-answer";
  const problem: NamedProblem = isClosed
    ? { ...CLOSED_HEAD, subject: "head", message: `${CLOSED_HEAD.message} ${message}` }
    : {
        subject: "ray",
        class: "other",
        message,
        remedy:
          error instanceof NodeUnreachable
            ? 'See "Keys and trust" in docs/boot.md of the pulumi-muster package.'
            : "`muster logs` shows what the head is doing.",
      };
  return { problems: [problem] };
}

/** For a head that runs. The rest of the report does not depend on reaching it. */
export function askRay(cluster: ClusterOperations, flags: OperationFlags): Promise<RayReport> {
  return withHead({ ...flags, connectSeconds: 10 }, (head) =>
    cluster.ray(head).then((ray) => ({ ray, problems: problemsIn(ray) }), reportUnanswered),
  ).catch(reportUnanswered);
}

export function formatRay({ nodesAlive, resources, pending }: RayStatus): string[] {
  const usage = Object.entries(resources).map(([name, { used, total }]) => `, ${used} of ${total} ${name}s in use`);
  return [
    `Ray: ${plural(nodesAlive, "node")} alive${usage.join("")}`,
    ...pending.map((demand) => `  Waiting: ${demand}`),
  ];
}
