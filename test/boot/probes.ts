// Ways to see what has happened on a node, apart from what Muster says of it.
import { quote } from "../../components/boot/shell";
import { HOME, USER } from "./cluster-file";
import { eventually, type Machine } from "./lab/lab";

export interface RayNode {
  id: string;
  name: string;
  address: string;
  resources: Record<string, number>;
  labels: Record<string, string>;
}

/** A command that leaves a line in the journal, and fails unless it has the user and the shell that Ray would give it. */
export function note(line: string) {
  const isRaysShell = `[[ $USER == ${USER} && $PWD == ~ && $- == *i* && -t 1 ]] && shopt -q login_shell`;
  const ignoresNoSignal = "(( (0x$(grep SigIgn /proc/self/status | cut -f 2) & 0x1007) == 0 ))";
  return `${isRaysShell} && ${ignoresNoSignal} && echo ${line} >> ~/journal`;
}

export function journal(node: Machine) {
  return node.read(`${HOME}/journal`).split("\n").filter(Boolean);
}

export function asAdmin(command: string) {
  const shell = `RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 bash --login -i -c ${quote(`source ~/.bashrc; cd; ${command}`)}`;
  return `su ${USER} -c ${quote(shell)}`;
}

export function inContainer(command: string) {
  return `docker exec ray-box env RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 bash -ic ${quote(command)}`;
}

/** Jobs go through the head's dashboard agent, which listens some time after Ray has started. */
export function untilTakesJobs(head: Machine) {
  const probe = ": <>/dev/tcp/$(hostname -i)/7002";
  return eventually("the head takes jobs", async () => (await head.attempt(probe)).code === 0);
}

export function pidOf(node: Machine, program: string) {
  return node.run(`pgrep -x ${program}`);
}

const LIST_NODES = `
import json, ray, sys
ray._private.state.state._initialize_global_state(ray._raylet.GcsClientOptions.create(sys.argv[1], None, True, False))
keys = dict(id="NodeID", name="NodeManagerHostname", address="NodeManagerAddress", resources="Resources", labels="Labels")
print("nodes", json.dumps([{name: node[key] for name, key in keys.items()} for node in ray.nodes() if node["Alive"]]))`;

/** By the head's own Ray. */
export async function aliveNodes(head: Machine, command = asAdmin): Promise<RayNode[]> {
  const output = await head.run(command(`python -c ${quote(LIST_NODES)} ${head.address}:6379`));
  return JSON.parse(/^nodes (.*)/m.exec(output)![1]!);
}
