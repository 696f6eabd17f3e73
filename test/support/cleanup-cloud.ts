import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { serveEndpoint } from "../../sandbox/cloud/endpoint";
import type { Call, Fault } from "../../sandbox/cloud/faults";
import { type SimulatedCloud, World } from "../../sandbox/cloud/world";
import type { Listener } from "../../sandbox/loopback";
import { instantClock } from "./loopback";

const TOKEN = "token-of-the-simulated-cloud";

/** One of the sandbox's HTTP endpoints in this process, empty at the start of each test. Waiting on it takes no time. */
export function useSimulatedCloud(cloud: SimulatedCloud) {
  let world: World;
  let listener: Listener;
  const env: Record<string, string> = { [cloud.tokenVariable]: TOKEN };
  const printed: string[] = [];
  const clock = instantClock();

  beforeEach(async () => {
    world = new World(fs.mkdtempSync(path.join(os.tmpdir(), "muster-cleanup-")), [cloud]);
    listener = await serveEndpoint(world, cloud, TOKEN);
    env[cloud.endpointVariable] = `http://127.0.0.1:${listener.port}`;
    printed.length = 0;
  });
  afterEach(() => {
    listener.close();
    fs.rmSync(world.folder, { recursive: true });
  });

  const set = (section: string, value: unknown) => world.store.transact(() => world.store.setSection(section, value));
  return {
    options: { env, clock, print: (text: string) => void printed.push(text) },
    printed: () => printed.join("\n"),
    set,
    // The clients wait in real time before they try again.
    setFaults: (...faults: Fault[]) =>
      set(
        "faults",
        faults.map((fault) => ({ retryAfter: 0, ...fault })),
      ),
    put: (bodies: Record<string, object>) =>
      world.store.transact(() => Object.entries(bodies).forEach(([id, body]) => world.store.put(id, body))),
    remove: (id: string) => world.store.transact(() => world.store.delete(id)),
    get: <Body>(id: string) => world.store.get<Body>(id),
    /** Those of the ids that still exist. */
    left: (bodies: Record<string, object>) => Object.keys(bodies).filter((id) => world.store.get(id)),
    requests(): Call[] {
      const log = path.join(world.folder, "requests.jsonl");
      const lines = fs.existsSync(log) ? fs.readFileSync(log, "utf8").trim().split("\n") : [];
      return lines.map((line) => JSON.parse(line));
    },
  };
}
