// Whether the commands put Ray on each node and start it so that the nodes meet.
import {
  callsIn,
  initCommandOf,
  mentions,
  nodeCommands,
  runsScript,
  scriptOf,
  type SpecCommand,
} from "../../commands/node-commands";
import type { Call } from "../../commands/shell";
import type { Path, Report } from "../../findings";
import { groupsWithNodes, type NodeGroup } from "../../node-groups";
import { imageSoftware } from "../../software/images";
import type { SpecWithRay } from "../../software/python";

interface Start {
  call: Call;
  path: Path;
}

/** Any other program might start Ray in its own way. */
const STARTS_NOTHING = /^(ray|echo|printf|ulimit|export|cd|sleep|true|mkdir|touch|rm|cat|pip|conda)$/;
const INSTALLS_NOTHING = /^(echo|printf|touch|mkdir|sleep|true|apt|apt-get|usermod|export|ulimit)$/;
const DEFAULT_PORT = "6379";

function option({ args }: Call, name: string): string | undefined {
  const at = args.findIndex((arg) => arg === name || arg.startsWith(`${name}=`));
  return at < 0 ? undefined : (/=(.*)/.exec(args[at] ?? "")?.[1] ?? args[at + 1]);
}

/** The one `ray start` among the commands. Flags that come from variables are not known, so such a call does not count. */
function findStart(commands: SpecCommand[], path: Path, report: Report): Start | undefined {
  const starts = commands.flatMap((command) =>
    scriptOf(command)
      .calls.filter(({ program, args }) => program === "ray" && args.includes("start"))
      .map((call) => ({ call, path: command.path })),
  );
  const isPlain =
    !commands.some((command) => scriptOf(command).faultyLine) &&
    callsIn(commands).every(({ program }) => STARTS_NOTHING.test(program));
  if (starts.length === 0 && isPlain)
    report.warn(path, "never runs `ray start`, so Ray does not come up; add it, or leave the key out for the default");
  return starts.length === 1 && !starts[0]?.call.args.some((arg) => /^[$`][^:]*$/.test(arg)) ? starts[0] : undefined;
}

function checkJoining({ call, path }: Start, headPort: string | undefined, report: Report): void {
  const address = option(call, "--address") ?? option(call, "--redis-address");
  const remedy = `use --address=$RAY_HEAD_IP:${headPort ?? DEFAULT_PORT}`;
  const port = /:(\d+)$/.exec(address ?? "")?.[1];
  if (call.args.includes("--head")) report.warn(path, `starts a head of its own on each worker; ${remedy}`);
  else if (address === undefined || /^(localhost|127\.0\.0\.1)\b/.test(address))
    report.warn(path, `does not name the head; ${remedy}`);
  else if (port && headPort && port !== headPort)
    report.warn(path, `joins port ${port}, and the head listens on ${headPort}; ${remedy}`);
}

function checkInstalled(spec: SpecWithRay, group: NodeGroup, report: Report): void {
  const { initialization, setup, start } = nodeCommands(spec.ray, group);
  const before = [...initCommandOf(group), ...initialization, ...setup];
  const installsOthers = ({ program, args }: Call): boolean =>
    // Any package may depend on Ray, but these common ones do not.
    program === "pip" &&
    args.every((arg) => /^(install|-U|--upgrade|pip|wheel|setuptools|(azure|google|msrest)[\w.=-]*)$/.test(arg));
  const installsNothing = callsIn(before).every(
    (call) => !runsScript(call) && (INSTALLS_NOTHING.test(call.program) || installsOthers(call)),
  );
  const callsRayFirst = callsIn(start).find(({ program }) => !INSTALLS_NOTHING.test(program))?.path === "ray";
  if (spec.ray.docker || !imageSoftware(spec.cloud, group.node).isPlain || !installsNothing || !callsRayFirst) return;
  if (mentions([...before, ...start], /PATH|bashrc/)) return;
  const isPools = "setupCommands" in group.node.ray && group.node.ray.setupCommands !== undefined;
  report.warn(
    [...(isPools ? group.path : []), "ray", "setupCommands"],
    "installs no Ray, and the image has none; install it here, or leave the key out for the default",
  );
}

export function checkRayStart(spec: SpecWithRay, report: Report): void {
  const groups = groupsWithNodes(spec);
  const [head, worker] = [groups.find(({ pool }) => pool === undefined), groups.find(({ pool }) => pool !== undefined)];
  const startOf = (group: NodeGroup | undefined, key: string): Start | undefined =>
    group && findStart(nodeCommands(spec.ray, group).start, ["ray", key], report);
  const [headStart, workerStart] = [startOf(head, "headStartCommands"), startOf(worker, "workerStartCommands")];
  if (headStart && !headStart.call.args.includes("--head")) report.warn(headStart.path, "starts no head; add --head");
  const port =
    headStart && (option(headStart.call, "--port") ?? option(headStart.call, "--redis-port") ?? DEFAULT_PORT);
  if (workerStart) checkJoining(workerStart, /^[1-9]\d*$/.exec(port ?? "")?.[0], report);
  for (const group of groups) checkInstalled(spec, group, report);
}
