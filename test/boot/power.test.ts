import assert from "node:assert/strict";
import { assertShows, stepsOf } from "../support/pages";
import { clusterFile, INSTALL_RAY, nodeType, START_WORKER, startHead } from "./cluster-file";
import { eventually } from "./lab/lab";
import { Site } from "./lab/site";
import { untilTakesJobs } from "./probes";

/** Ends the three minutes that `up` gives a command on the head at once. */
const IMPATIENT = `const set = setTimeout;
globalThis.setTimeout = Object.assign((call, ms, ...rest) => set(call, ms === 180000 ? 1 : ms, ...rest), set);`;

describe("a night on a Ray cluster", () => {
  const site = Site.forSuite();
  const { sandbox } = site;
  const json = async (...args: string[]) => JSON.parse((await sandbox.muster([...args, "--json"])).stdout);
  let firstUp: string;
  const submit = "ray job submit --address http://127.0.0.1:8265";

  before(async () => {
    site.use({
      ...clusterFile("gcp", 1),
      max_workers: 2,
      available_node_types: {
        head: nodeType("gcp"),
        cpu: nodeType("gcp", { min_workers: 1, max_workers: 1, resources: { CPU: 1, GPU: 2 } }),
        extra: nodeType("gcp", { min_workers: 0, max_workers: 1, resources: { CPU: 0, elastic: 1 } }),
      },
      setup_commands: [INSTALL_RAY, "echo once >> ~/setups"],
      head_start_ray_commands: [startHead("")],
      // A job's entrypoint runs there, and its log comes from that node's agent.
      worker_start_ray_commands: [`TAKES_JOBS=1 ${START_WORKER}`],
    });
    sandbox.settings.set = site.labProvider({ launches: false });
    const impatient = `${sandbox.settings.env!.NODE_OPTIONS} --require ${sandbox.write("impatient.js", IMPATIENT)}`;
    firstUp = (await sandbox.up({ env: { NODE_OPTIONS: impatient } })).output;
    await untilTakesJobs(site.head);
  });

  it("warns of a head that runs and is slow to answer, but not of the wait for Ray", () => {
    const warning =
      /^\s+warning: SSH to the head has taken 3 minutes so far\. The head is running, .*access\.sshFrom/gm;
    // Of the first contact and of the bundle.
    assert.equal(firstUp.match(warning)?.length, 2, firstUp);
  });

  it("reports Ray's nodes, GPUs, demand and failed launches", async () => {
    const program = `import ray, time
@ray.remote
def wait(): time.sleep(3000)
ray.get([wait.options(num_cpus=0, **needs).remote() for needs in ({"num_gpus": 1}, {"resources": {"elastic": 1}})])`;
    await site.head.run(`cat >/tmp/busy.py <<'END'\n${program}\nEND`);
    await site.head.run(`${submit} --no-wait --submission-id busy -- python /tmp/busy.py`);
    const log = "/tmp/ray/session_latest/logs/monitor.log";
    await eventually(
      "a launch fails",
      async () => (await site.head.attempt(`grep -q 'Failed to launch' ${log}`)).code === 0,
    );
    await eventually("a GPU is in use", async () => (await json("status")).ray?.resources.GPU.used === 1);
    const { stdout } = await sandbox.muster(["status"]);
    assert.match(
      stdout,
      /^Ray: 2 nodes alive, 0 of 1 CPUs in use, 1 of 2 GPUs in use\n {2}Waiting: \{'elastic': 1\.0\}: 1\+ pending/m,
    );
    assert.match(stdout, /^extra: Ray could not launch a worker \d+ min ago \(other\): 'address_prefix'/m);
    assert.doesNotMatch(stdout, /not in Ray/);
  });

  it("is not stopped while a job runs, somebody is logged in, or it has not been idle for long", async () => {
    const busy = async (minutes: string) => (await json("stop", "--if-idle", minutes, "--yes")).busy;
    assert.match(await busy("0"), /1 of Ray's jobs or drivers has not ended/);
    assert.match((await sandbox.muster(["stop"], { fails: true })).stdout, /Would end 1 job:\n {2}busy {2}python/);

    await site.head.run("ray job stop --address http://127.0.0.1:8265 busy");
    await eventually("the GPU is free", async () => /idle for only \d of 60 minutes/.test(await busy("60")));
    const login = sandbox.start(["muster", "ssh", "--", "touch here; until rm leave; do sleep 1; done"]);
    await eventually("somebody is logged in", async () => (await site.head.attempt("ls /home/*/here")).code === 0);
    assert.match(await busy("0"), /1 SSH connection is open/);
    await site.head.run("cd /home/ops && touch leave");
    await login.result;
  });

  it("stops when it is idle, and then starts and runs a job with no new setup", async () => {
    assert.equal((await json("stop", "--if-idle", "0", "--yes")).stops.length, 2);
    await eventually("the machines are off", () => site.nodes.length === 0);
    assert.match(
      (await sandbox.muster(["ssh", "--", "true"], { fails: true })).stderr,
      /head is stopped\. Run `muster start`/,
    );

    const { started, rayReady } = await json("start");
    assert.deepEqual([started.length, rayReady], [2, true]);
    assert.equal((await json("status")).ray.nodesAlive, 2);
    for (const node of site.nodes) assert.equal(node.read("/home/ops/setups"), "once\n");
    await untilTakesJobs(site.head);
    assert.match(
      await site.head.run(`${submit} --entrypoint-num-gpus 1 -- hostname`),
      new RegExp(site.workers[0]!.name),
    );
  });

  it("runs the tutorial's job, and prints what the page shows", async () => {
    const { script, shown } = (await stepsOf("docs/tutorial.md")).find(({ heading }) => heading === "Run a job")!;
    const { output } = await sandbox.shell(`exec 2>&1; ${script.replace("npx muster sandbox -- ", "")}`);
    assertShows(output, shown[1]!);
  });

  it("refuses an update that needs a head which is gone, and names the remedy", async () => {
    const { name } = site.head;
    sandbox.editCloud(({ resources }) => {
      for (const id of Object.keys(resources)) if (id.endsWith(`/instances/${name}`)) delete resources[id];
    });
    const { output } = await sandbox.up({ set: ["ray.upscalingSpeed=2"], fails: true });
    assert.match(output, /This update needs the head\. The head's machine is gone\. Run `pulumi up --refresh`/);
  });
});
