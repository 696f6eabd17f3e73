import assert from "node:assert/strict";
import * as path from "node:path";
import { split } from "shlex";
import { expectations } from "../../components/boot/bundle";
import type { RayClusterSpec } from "../../components/boot/ray-config";
import { quote } from "../../components/boot/shell";
import { azureSpec } from "../support/specs";
import { projectRoot } from "../support/tools";
import { clusterFile, INSTALL_RAY, nodeType } from "./cluster-file";
import { eventually, type Machine } from "./lab/lab";
import { Site } from "./lab/site";
import { aliveNodes, inContainer, pidOf } from "./probes";

const READS_MOUNTS = `cat ~/project/message.txt /tmp/settings/one.txt >> ~/journal; echo "it's $HOME"`;
const INSTALL_ENGINE =
  "sudo install /run/image/docker /usr/local/bin/ && sudo ln -sf /bin/true /usr/local/bin/nvidia-smi";

/** The engine's calls, each with the command that travelled beside it. */
function engineCalls(node: Machine) {
  const calls = node.read("/var/log/engine-calls").split("\0\n\0");
  return calls.map((call) => call.split("\0")).map(([command = "", ...words]) => ({ command, words }));
}

describe("a Ray cluster in containers, with setbacks", () => {
  const site = Site.forSuite();
  const { sandbox } = site;
  const base = clusterFile("azure", 1);
  const spotConfig = { azure_arm_parameters: { vmSize: "Standard_D2s_v5", priority: "Spot" } };
  const file = {
    ...base,
    max_workers: 2,
    docker: {
      ...{ container_name: "ray-box", image: "lab/ray:1", head_image: "lab/ray-head:1" },
      run_options: ["--ulimit nofile=1024:1024"],
      head_run_options: ["-e 'ROLE=the head'"],
      worker_run_options: ["--cpus=1"],
    },
    available_node_types: {
      head: base.available_node_types.head,
      cpu: {
        ...base.available_node_types.cpu,
        docker: { worker_image: "lab/ray-cpu:1", worker_run_options: ["--shm-size=1g"], pull_before_run: false },
      },
      spare: nodeType("azure", { min_workers: 1, max_workers: 1, node_config: spotConfig }),
    },
    file_mounts: { "~/project": "project", "/tmp/settings/one.txt": "project/message.txt" },
    // The container's user is not the admin.
    initialization_commands: [INSTALL_ENGINE, "chmod 777 /tmp/ray_tmp_mount/*/\\~/project"],
    setup_commands: [INSTALL_RAY, READS_MOUNTS, "echo built >> ~/project/builds"],
  };

  /** What `up` runs last, for a pool `cpu` of two, without the engine. */
  function awaitReady(readyTimeoutMinutes: number) {
    const spec = azureSpec({ ray: { readyTimeoutMinutes } }) as RayClusterSpec;
    return site.head.attempt(`bash /var/lib/muster/agent/await-ready.sh <<<${quote(expectations(spec))}`);
  }

  before(() => {
    sandbox.write("project/message.txt", "mounted\n");
    site.cloud.withheld = /spare/;
    sandbox.settings.set = ["head.initCommand=test -e /mended || { echo no driver; false; }"];
    site.use({ ...file, initialization_commands: ["sleep 9999"] });
  });

  it("fails up on a failed init command, with its output", async () => {
    const { output } = await sandbox.up({ fails: true });
    assert.match(output, /On the head, \S+: head\.initCommand failed\s+no driver/);
  });

  it("fails up when its time is over, and says where the head stands", async () => {
    await site.head.run("touch /mended");
    // The wait has the head try again, and soon gives up.
    await awaitReady(0.02);
    await eventually("the head hangs", () => site.head.read("/run/muster/report").includes("sleep 9999"));
    const { output } = await sandbox.up({ set: ["ray.readyTimeoutMinutes=0.02"], fails: true });
    assert.match(output, /Ray was not ready after 2 s \(ray\.readyTimeoutMinutes\)/);
    assert.match(output, /On the head, \S+: still at ray\.initializationCommands\[0\] \(sleep 9999\)/);
  });

  it("ends the hung command on an edit, and only warns of a spot worker that has not come", async () => {
    site.use(file);
    const { output } = await sandbox.up({ set: ["ray.readyTimeoutMinutes=6"] });
    assert.match(output, /warning: Only 0 of the 1 spot workers of pool spare had joined/);
    assert.doesNotMatch(output, /could not be asked/);
    assert.equal((await aliveNodes(site.head, inContainer)).length, 2);
    for (const node of site.nodes) {
      assert.equal((await node.attempt("pgrep -f 'sleep 999[9]'")).stdout, "");
      assert.equal(await node.run(inContainer("cat ~/journal")), "mounted\nmounted");
    }
    assert.equal(await site.head.run(inContainer("stat -c '%U %a' ~/ray_bootstrap_key.pem")), "ray 600");
  });

  const roles = [
    { type: "head", config: () => sandbox.settings.file!, from: "the user's file" },
    { type: "cpu", config: () => sandbox.settings.file!, from: "the user's file" },
    { type: "cpu", config: () => generatedConfig(), from: "the autoscaler's config" },
  ];
  const generatedConfig = () =>
    sandbox.write("config.yaml", site.head.read("/var/lib/muster/node/ray_bootstrap_config.yaml"));
  for (const { type, config, from } of roles) {
    it(`gives the engine of ${type} the commands that Ray builds from ${from}, but for --rm`, async () => {
      const calls = engineCalls(type === "head" ? site.head : site.workers[0]!);
      const { command, words } = calls.find(
        ({ command, words }) => words[0] === "exec" && command.includes("journal"),
      )!;
      const exec = [...words.slice(0, -1), ...split(words.at(-1)!)]
        .filter((word) => word !== "-e" && word !== "MUSTER_COMMAND")
        .map((word) => word.replace(/\(export -n MUSTER_COMMAND.*\)$/, () => `(${command})`));
      const ours = {
        pulls: calls.some(({ words }) => words[0] === "pull"),
        run: ["docker", ...calls.find(({ words }) => words[0] === "run")!.words],
        exec: ["docker", ...exec],
      };
      const exports = type === "head" ? "" : `export RAY_HEAD_IP=${site.head.address};`;
      const question = [path.join(__dirname, "ray_says.py"), "container", config(), type, exports + READS_MOUNTS];
      const rays = await site.laptop.run(`python ${question.map(quote).join(" ")}`);
      // Each measures the free memory for itself.
      const comparable = (json: string) => JSON.parse(json.replace(/--shm-size=[\d.]+b/, "--shm-size=measured"));
      const expected = comparable(rays);
      expected.run = expected.run.filter((word: string) => word !== "--rm");
      assert.deepEqual(comparable(JSON.stringify(ours)), expected);
    });
  }

  it("says which pool lacks workers that are not spot", async () => {
    // On a busy machine the nodes may not have answered in so short a time.
    const expected = /Pool cpu has 1 of 2 workers. The others have not reached the head/;
    await eventually("the pool is named", async () => expected.test((await awaitReady(0.05)).stdout));
  });

  it("takes the scripts of a newer Muster while Ray goes on, also in a container of the first release", async () => {
    // That ran with --rm, and had its mounts in /tmp itself.
    await site.workers[0]!.run(`echo true >/var/lib/container/auto-remove
      rm /tmp/ray_tmp_mount; cp -a /var/lib/muster-mounts /tmp/ray_tmp_mount; mv /var/lib/muster-mounts /var/tmp/held`);
    const raylets = () => Promise.all(site.nodes.map((node) => pidOf(node, "raylet")));
    const earlier = await raylets();
    const agent = quote(path.join(projectRoot, "dist/components/boot/agent"));
    await site.laptop.run(`cp -r ${agent} newer && echo : newer >> newer/common.sh && mount --bind newer ${agent}`);
    await sandbox.up({ set: ["pools.spare.count=0", "pools.spare.max=0"] });
    for (const node of site.nodes) assert.match(node.read("/var/lib/muster/agent/common.sh"), /: newer/);
    assert.deepEqual(await raylets(), earlier);
    await site.workers[0]!.run("test ! -L /tmp/ray_tmp_mount");
  });

  /** Leaves a file in the container, reboots, and tells whether it is still there and how often setup wrote to a mount. */
  async function afterReboot(node: Machine) {
    await node.run(inContainer("touch ~/result"));
    await node.reboot();
    await eventually("it runs Ray", () => node.read("/run/muster/status").startsWith("running"));
    assert.equal(await node.run(inContainer("cat ~/journal")), "mounted\nmounted");
    const isKept = (await node.attempt(inContainer("test -e ~/result"))).code === 0;
    return { isKept, builds: Number(await node.run(inContainer("wc -l < ~/project/builds"))) };
  }

  it("puts the files of that container back after a reboot has emptied /tmp, and makes a new one", async () => {
    const [worker] = site.workers as [Machine];
    assert.deepEqual(await afterReboot(worker), { isKept: false, builds: 1 });
    assert.equal(await worker.run("find /tmp/ray_tmp_mount/ ! -name builds -printf '%u\\n' | sort -u"), "ops");
  });

  it("keeps the container and its mounts over a reboot, with no new setup, and restores a missing file", async () => {
    const [worker] = site.workers as [Machine];
    await worker.run("rm /tmp/ray_tmp_mount/*/tmp/settings/one.txt");
    for (const node of [site.head, worker]) {
      assert.deepEqual(await afterReboot(node), { isKept: true, builds: 1 });
      assert.equal(await node.run(inContainer("cat /tmp/settings/one.txt")), "mounted");
    }
  });

  it("sets up a new container where the old one does not start, or the machine has grown", async () => {
    const [worker] = site.workers as [Machine];
    await worker.run("echo /run/gone:/tmp/settings/one.txt >>/var/lib/container/mounts");
    assert.deepEqual(await afterReboot(worker), { isKept: false, builds: 2 });
    await worker.run("echo 1024 0 >/var/lib/muster/node/container-machine");
    assert.deepEqual(await afterReboot(worker), { isKept: false, builds: 3 });
  });
});
