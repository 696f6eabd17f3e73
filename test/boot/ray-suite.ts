// One cluster's life, the same on each cloud: real Ray and OpenSSH, started from what the real engine declared.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { quote } from "../../components/boot/shell";
import { sameId } from "../../components/cloud/ids";
import type { Loose } from "../support/sandbox";
import { type Cloud, clusterFile, HOME, INSTALL_RAY, nodeType, START_WORKER, startHead, USER } from "./cluster-file";
import { eventually, type Machine } from "./lab/lab";
import { aliveNodes, asAdmin, journal, note, pidOf, untilTakesJobs } from "./probes";
import { Site } from "./lab/site";

export interface Variant {
  /** Makes what the variant needs, and returns its part of the cluster file and its `--set`s. */
  prepare(site: Site): Promise<{ file?: object; set?: string[] }>;
  tokenAuth?: boolean;
  /** Adds tests to the end of the cluster's life. */
  finish?(site: Site, up: (changes: object, fails?: boolean) => Promise<{ output: string }>): void;
}

/** Text that must reach Ray and the disk as it is. */
const ODD_LABEL = "it's $(touch ~/escaped) `x`";
const ODD_PATH = "~/odd $(touch ~/escaped) 'name'.txt";

const FAILS_UNTIL_MENDED = "test -e /mended || { echo the mirror is down; exit 7; }";

const STATUS_OF_JOBS_API =
  "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8265); c.request('GET', '/api/jobs/'); print(c.getresponse().status)";

function firstFile(cloud: Cloud) {
  const base = clusterFile(cloud, 2);
  const cpu = { ...base.available_node_types.cpu, resources: { CPU: 1, [ODD_LABEL]: 2 }, labels: { tier: "fixed" } };
  return {
    ...base,
    idle_timeout_minutes: 0.05,
    available_node_types: { head: nodeType(cloud), cpu },
    file_mounts: { "~/project": "project", [ODD_PATH]: "project/message.txt", "/tmp/scratch/a": "project/message.txt" },
    rsync_exclude: ["*.log"],
    rsync_filter: [".gitignore"],
    cluster_synced_files: ["~/made-on-head"],
    initialization_commands: [note("initialization")],
    setup_commands: [INSTALL_RAY, note("setup")],
    head_setup_commands: [note("head setup"), "hostname > ~/made-on-head"],
    worker_setup_commands: [note("worker setup"), FAILS_UNTIL_MENDED],
    head_start_ray_commands: [`${note("start")}; env > ~/variables`, startHead("")],
    worker_start_ray_commands: [`${note("start")}; env > ~/variables`, START_WORKER],
  };
}

export function describeRayCluster(cloud: Cloud, variant: Variant) {
  describe(`a Ray cluster on ${cloud}`, () => {
    const site = Site.forSuite();
    const { sandbox } = site;
    let file: Loose;
    let outputs: Loose;
    const up = (changes: object = {}, fails = false) => {
      site.use(Object.assign(file, changes));
      return sandbox.up({ fails });
    };
    const allJoined = (what: string) => {
      const expected = site.nodes.map(({ address }) => address).sort();
      return eventually(what, async () => {
        if (!site.nodes.every((node) => node.read("/run/muster/status").startsWith("running"))) return false;
        return String((await aliveNodes(site.head)).map(({ address }) => address).sort()) === String(expected);
      });
    };
    const onEach = <T>(look: (node: Machine) => T) => Promise.all(site.nodes.map(look));
    const WORKER_SETUP = ["initialization", "setup", "worker setup"];
    const HEAD_SETUP = ["initialization", "setup", "head setup"];

    before(async () => {
      fs.cpSync(path.join(__dirname, "project"), path.join(sandbox.root, "project"), { recursive: true });
      const files = { "message.txt": "first", "run.log": "", ".gitignore": "private\n", "private/key": "" };
      for (const [name, text] of Object.entries(files)) sandbox.write(`project/${name}`, text);
      const own = await variant.prepare(site);
      file = { ...firstFile(cloud), ...own.file };
      sandbox.settings.set = [
        ...site.labProvider(),
        `pools.cpu.initCommand=mountpoint /mnt/data && id -un >> /mnt/data/initialised`,
        "pools.cpu.disks.data.sizeGiB=32",
        ...(variant.tokenAuth ? ["ray.tokenAuth=true"] : []),
        ...(own.set ?? []),
      ];
    });

    it("fails up on a failed command, naming the node and the command, with the end of its log", async () => {
      const { output } = await up({}, true);
      const [, name] = /On worker (\S+) \(10\.1\.[\d.]+\) of pool cpu: (.*)/.exec(output) ?? assert.fail(output);
      assert.ok(site.workers.some((worker) => worker.name === name));
      assert.match(
        output,
        /ray\.workerSetupCommands\[1\] \(test -e \/mended .*\) failed with exit status 7\s+the mirror is down/,
      );
      assert.match(output, /Command cluster-ready creating.* head: .*; workers: 0 of 2 joined/);
      assert.doesNotMatch(output, /error serializing|\n\s+at .*\.js:\d+/);
    });

    it("lets muster ssh in after that failure, to read a worker's log", async () => {
      const command = ["ssh", site.workers[0]!.address, "--", "sudo", "cat", "/var/log/muster/agent.log"];
      assert.match((await sandbox.muster(command)).stdout, /workerSetupCommands\[0\]/);
    });

    it("goes on from there, and ends once the head and both workers are in Ray", async () => {
      for (const worker of site.workers) await worker.run("touch /mended");
      const { output } = await up();
      assert.match(output, /cluster-ready creating.* head: .*; workers: [01] of 2 joined, [12] (at ray\.|waiting for)/);
      const alive = await aliveNodes(site.head);
      assert.deepEqual(alive.map(({ name }) => name).sort(), site.nodes.map(({ name }) => name).sort());
      const worker = alive.find(({ name }) => name === site.workers[0]!.name)!;
      assert.deepEqual([worker.resources[ODD_LABEL], worker.labels.tier], [2, "fixed"]);
      outputs = await sandbox.outputs();
      assert.equal(outputs.rayAddress, `${site.head.address}:6379`);
      assert.ok(site.head.read("/etc/ssh/ssh_host_ed25519_key.pub").startsWith(`${outputs.sshHostKey} `));
      assert.doesNotMatch(output, /warning: .*(Ray|worker)/);
    });

    it("has run each command once, in Ray's order, with Ray's variables", async () => {
      const workers = [...WORKER_SETUP, "start"];
      assert.deepEqual(await onEach(journal), [[...HEAD_SETUP, "start"], workers, workers]);
      const variables = (node: Machine) =>
        node
          .read(`${HOME}/variables`)
          .match(/^RAY_(HEAD|CLOUD|NODE|enable).*/gm)!
          .sort();
      assert.deepEqual(variables(site.workers[0]!), [`RAY_HEAD_IP=${site.head.address}`]);
      assert.deepEqual(variables(site.head), [
        `RAY_CLOUD_INSTANCE_ID=${site.head.name}`,
        "RAY_NODE_TYPE_NAME=head",
        "RAY_enable_autoscaler_v2=1",
      ]);
      assert.match(site.head.read(`${HOME}/variables`), /^OMP_NUM_THREADS=1$/m);
    });

    it("has placed the mounts and the synced files, and taken odd names as text", async () => {
      for (const node of site.nodes) {
        assert.deepEqual(
          fs.readdirSync(node.path(`${HOME}/project`)).filter((name) => /log|private|message/.test(name)),
          ["message.txt"],
        );
        assert.equal(node.read(ODD_PATH.replace("~", HOME)), "first");
        assert.equal(node.read(`${HOME}/made-on-head`), `${site.head.name}\n`);
        assert.equal(await node.run(`stat -c %U ${HOME}/project/job.py; find ${HOME} /root -name escaped`), USER);
      }
    });

    it("runs a job through muster tunnel, with a task on each worker that reads a mounted file", async () => {
      sandbox.takeRequests();
      const token = variant.tokenAuth ? `RAY_AUTH_MODE=token RAY_AUTH_TOKEN=${outputs.rayToken}` : "";
      const tunnel = sandbox.start(["muster", "tunnel"]);
      const status = async () => (await site.laptop.attempt(`python -c "${STATUS_OF_JOBS_API}"`)).stdout.trim();
      assert.equal(await eventually("the tunnel answers", status), variant.tokenAuth ? "401" : "200");
      await untilTakesJobs(site.head);
      const job = await site.laptop.run(
        `${token} ray job submit --address http://127.0.0.1:8265 -- python ${HOME}/project/job.py 2`,
      );
      const found = JSON.parse(/^found (.*)/m.exec(job)?.[1] ?? assert.fail(job));
      assert.deepEqual(found, Object.fromEntries(site.workers.map(({ name }) => [name, "first"])));

      await site.laptop.run(`kill $(pgrep -n -f 'main.js tunne[l]')`);
      const { code, stdout } = await tunnel.result;
      assert.deepEqual([code, /The tunnel is open/.test(stdout)], [0, true]);
      assert.equal(await site.laptop.run("ls /tmp | grep muster-ssh || true"), "");
      assert.deepEqual(sandbox.takeRequests(), []);
    });

    it("runs commands with muster ssh, on the head with Ray on the path and on a worker by name", async () => {
      const { stdout } = await sandbox.shell(`
        muster ssh -- 'hostname; basename "$(command -v ray)"; exit 5' || echo "status $?"
        name=$(muster nodes --json | grep -o '"name": "[^"]*cpu[^"]*' | head -n 1 | cut -d '"' -f 4)
        echo piped | muster ssh "$name" -- 'cat; id -un; cat /mnt/data/initialised'`);
      assert.equal(stdout, `${site.head.name}\nray\nstatus 5\npiped\n${USER}\nroot\n`);
      assert.deepEqual(sandbox.takeWrites(), []);
    });

    it("lets the pull key open no shell, and read nothing else on the head", async () => {
      const [worker] = site.workers as [Machine];
      const ssh = "ssh -n -F /var/lib/muster/boot/ssh_config";
      const pool = await worker.run("sha256sum </var/lib/muster/boot/pool | cut -c 1-16");
      const part = await worker.run(`${ssh} head pools ${pool}; ${ssh} head agent | tar -xO`);
      assert.match(part, /echo worker setup/);
      assert.doesNotMatch(part, /PRIVATE KEY|hostname > ~\/made-on-head/);
      for (const request of ["", "id", "'agent; id'", "pools ../host_key", `cat ${HOME}/ray_bootstrap_key.pem`]) {
        const { stdout, stderr } = await worker.attempt(`${ssh} -T head ${request}`);
        assert.deepEqual([stdout, stderr], ["", "This key only fetches the workers' part of the bundle.\n"], request);
      }
      assert.match((await worker.attempt(`${ssh} -W 127.0.0.1:6379 head`)).stderr, /forwarding failed/);
      for (const user of [USER, "root", "muster-feed"]) {
        const onPort22 = `${ssh} -p 22 -l ${user} -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null head id`;
        assert.match((await worker.attempt(onPort22)).stderr, /Permission denied/);
      }
      const pullKey = "/var/lib/muster/boot/pull-key";
      assert.match(worker.read(pullKey), /PRIVATE KEY/);
      assert.match((await worker.attempt(asAdmin(`cat ${pullKey}`))).stderr, /pull-key: Permission denied/);
    });

    it("turns a download away while the head is busy with 32 others, and still takes reports", async () => {
      const [worker] = site.workers as [Machine];
      const ask = (request: string) => worker.attempt(`ssh -n -F /var/lib/muster/boot/ssh_config head ${request}`);
      await site.head.run(`cd /var/lib/muster/feed/download-locks
        for n in {0..31}; do exec {lock}>>$n; chown muster-feed $n; flock $lock; done
        setsid --fork sleep 987 &>/dev/null`);
      assert.equal((await ask("synced 0")).code, 75);
      assert.match((await ask("report")).stdout, /^epoch:\w/m);
      await site.head.run("kill $(pgrep -xf 'sleep 987')");
      assert.equal((await ask("synced 0")).code, 0);
    });

    it("sets up again after an edit of a command and a mounted file, on the same machines", async () => {
      const machines = site.nodes;
      await onEach((node) => node.run(`rm ${HOME}/journal`));
      sandbox.write("project/message.txt", "second");
      // Ray's autoscaler, whose turn comes next, cannot take such a path.
      delete file.file_mounts[ODD_PATH];
      await up({
        worker_setup_commands: [note("edited")],
        head_start_ray_commands: ["ray stop", `${note("start")}; echo started >> ~/made-on-head`, startHead()],
      });
      assert.ok(site.nodes.every((node, index) => node === machines[index]));
      for (const node of site.nodes) assert.equal(node.read(`${HOME}/made-on-head`), `${site.head.name}\nstarted\n`);
      const workers = ["initialization", "setup", "edited", "start"];
      assert.deepEqual(await onEach(journal), [[...HEAD_SETUP, "start"], workers, workers]);
      assert.deepEqual(await onEach((node) => node.read(`${HOME}/project/message.txt`)), [
        "second",
        "second",
        "second",
      ]);
      assert.equal((await aliveNodes(site.head)).length, 3);
    });

    it("takes new limits with no setup and no restart of Ray", async () => {
      const state = () => onEach(async (node) => [node, journal(node), await pidOf(node, "raylet")]);
      const earlier = await state();
      file.available_node_types.cpu.max_workers = 3;
      await up({ max_workers: 3 });
      assert.deepEqual(await state(), earlier);
      const config = JSON.parse(site.head.read(`${HOME}/ray_bootstrap_config.yaml`));
      const { min_workers: min, max_workers: max } = config.available_node_types.cpu;
      assert.deepEqual([config.max_workers, min, max], [1, 0, 1]);
      assert.ok(!JSON.stringify(config).replace(site.cloud.listing, "").includes(sandbox.root));
    });

    it("has written a config that passes Ray's own validation, with the cloud's provider", async () => {
      const check = `HOME=${HOME} python ${quote(path.join(__dirname, "ray_says.py"))} workers ${HOME}/ray_bootstrap_config.yaml ${cloud}`;
      assert.deepEqual(JSON.parse(await site.head.run(check)), {
        cpu: { setup: [...file.setup_commands, ...file.worker_setup_commands], min: 0, max: 1 },
      });
    });

    it("has Ray's autoscaler add a worker on demand, remove it when idle, and leave the fixed ones", async () => {
      const earlier = await onEach((node) => pidOf(node, "raylet"));
      const job = site.head.run(asAdmin("python ~/project/job.py 3"));
      const added = await eventually("Ray launches a worker", () => site.cloud.machines("worker")[0]);
      const [[, { node_config: launched }]] = site.cloud.launches() as [Loose];
      const found = JSON.parse(/^found (.*)/m.exec(await job)![1]!);
      assert.deepEqual(found, Object.fromEntries([...site.workers, added].map(({ name }) => [name, "second"])));

      // Azure's template for Ray's workers has no room for disks or boot data.
      assert.equal(added.read("/mnt/data/initialised"), cloud === "gcp" ? "root\n" : "");

      const { provider } = JSON.parse(site.head.read(`${HOME}/ray_bootstrap_config.yaml`));
      const identity = launched.serviceAccounts
        ? `serviceAccount:${launched.serviceAccounts[0].email}`
        : sandbox.resources("userAssignedIdentities").find(({ id }) => sameId(id, provider.msi)).properties.principalId;
      const subnet = provider.subnet ?? launched.networkInterfaces[0].subnetwork;
      assert.deepEqual([subnet, identity], [outputs.subnetId, outputs.workerPrincipal]);

      await eventually("Ray removes the idle worker", () => site.cloud.machines("worker").length === 0);
      assert.deepEqual(await onEach((node) => pidOf(node, "raylet")), earlier);
    });

    it("brings a rebooted worker back, with its disk and its mounts, and with no new setup", async () => {
      const [worker] = site.workers as [Machine];
      await onEach((node) => node.run(`rm ${HOME}/journal`));
      await worker.reboot();
      await eventually("the worker runs Ray", () => worker.read("/run/muster/status").startsWith("running"));
      assert.deepEqual(await onEach(journal), [[], ["start"], []]);
      assert.deepEqual([worker.read("/mnt/data/initialised"), worker.read("/tmp/scratch/a")], ["root\n", "second"]);
      const nodeId = await worker.run("pgrep -a -x raylet | grep -oP '(?<= --node_id=)\\w+'");
      assert.ok((await aliveNodes(site.head)).some(({ id }) => id === nodeId));
    });

    it("keeps Ray and one agent on a worker whose service is restarted, as an update of its packages does", async () => {
      const [worker] = site.workers as [Machine];
      const oldestAgent = () => worker.run("pgrep -o -f 'agent/worke[r].sh' || true");
      const [agent, raylet] = [await oldestAgent(), await pidOf(worker, "raylet")];
      await worker.run("systemctl restart muster-join.service");
      await eventually("the earlier agent has made way", async () => ![agent, ""].includes(await oldestAgent()));
      assert.equal(await pidOf(worker, "raylet"), raylet);
    });

    it("has the workers rejoin a restarted head", async () => {
      await onEach((node) => node.run(`rm -f ${HOME}/journal`));
      await site.head.reboot();
      await eventually("all start Ray again", async () => (await onEach(journal)).every((lines) => lines.length > 0));
      await allJoined("the workers have rejoined");
      assert.deepEqual(new Set((await onEach(journal)).flat()), new Set(["start"]));
    });

    it("sends nothing to a head whose host key has changed", async () => {
      await site.head.run(`cd /etc/ssh; rm ssh_host_*; ssh-keygen -q -t ed25519 -N '' -f ssh_host_ed25519_key
        kill -HUP $(pgrep -u root -f 'sshd.*listene[r]')`);
      const deliveries = site.head.read("/var/lib/muster/node/deliveries");
      assert.match((await up({ upscaling_speed: 2 }, true)).output, /Host key verification failed/);
      assert.equal(site.head.read("/var/lib/muster/node/deliveries"), deliveries);
      const { code, stderr } = await sandbox.muster(["ssh", "--", "true"], { fails: true });
      assert.deepEqual([code, /Host key verification failed/.test(stderr)], [255, true]);
    });

    it("records the new key when the user replaces the record", async () => {
      const { urn } = sandbox.state().find(({ urn }) => urn.endsWith(":Command::cluster-host-key"));
      await sandbox.up({ args: ["--replace", urn] });
      assert.ok(
        site.head.read("/etc/ssh/ssh_host_ed25519_key.pub").startsWith(`${sandbox.plainOutputs().sshHostKey} `),
      );
      assert.equal(JSON.parse(site.head.read(`${HOME}/ray_bootstrap_config.yaml`)).upscaling_speed, 2);
    });

    variant.finish?.(site, up);
  });
}
