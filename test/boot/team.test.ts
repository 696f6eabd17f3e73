// A training cluster and those who use it: a fixed worker with a fabric, one that Ray launches, and their keys.
import assert from "node:assert/strict";
import * as path from "node:path";
import { quote } from "../../components/boot/shell";
import { clusterFile, nodeType, USER } from "./cluster-file";
import { eight, IGNORE_LIMITS, showHardware } from "./lab/hardware";
import { eventually, type Machine } from "./lab/lab";
import { Site } from "./lab/site";
import { asAdmin, pidOf } from "./probes";

const sized = (vmSize: string, pool: string, limits: object) =>
  nodeType("azure", { node_config: { azure_arm_parameters: { vmSize } }, resources: { CPU: 1, [pool]: 1 }, ...limits });

/** Answers on the dashboard's port, and on the next. */
const SERVERS =
  "for port in 8265 8266; do setsid --fork python -m http.server -b 127.0.0.1 -d /mnt $port &>/dev/null; done";

describe("a team's cluster", () => {
  const site = Site.forSuite();
  const { sandbox } = site;
  const keyFile = (name: string) => `${sandbox.root}/${name}`;
  const keys: Record<string, string> = {};
  let settings: string[];
  let elastic: Machine;
  const person = (name: string, may = "shell") => [
    `access.people.${name}.key=${keys[name]}`,
    `access.people.${name}.may=${may}`,
  ];
  const adminKey = (name: string) => [
    `access.privateKeyFile=${keyFile(name)}`,
    `access.publicKeyFile=${keyFile(name)}.pub`,
  ];
  const up = (set: string[], more: object = {}) => sandbox.up({ set: [...settings, ...set], ...more });

  const nodes = () => [...site.nodes, elastic];
  const state = () => Promise.all(nodes().map(async (node) => [node, await pidOf(node, "raylet")]));
  /** From inside the subnet, so that each node is asked directly. */
  let desk: Machine;
  const ssh = (name: string, node: Machine, words: string) =>
    desk.attempt(
      `timeout 120 ssh -F /dev/null -i ${keyFile(name)} -o BatchMode=yes -o StrictHostKeyChecking=no ` +
        `-o UserKnownHostsFile=/dev/null -o LogLevel=INFO ${USER}@${node.address} ${words}`,
    );
  const shellsOf = (name: string) =>
    Promise.all(nodes().map(async (node) => (await ssh(name, node, "id -un")).stdout === `${USER}\n`));

  before(async () => {
    for (const name of ["first", "second", "ana", "bo"]) {
      keys[name] = await site.laptop.run(
        `ssh-keygen -q -t ed25519 -N '' -f ${keyFile(name)}; cat ${keyFile(name)}.pub`,
      );
    }
    desk = await site.lab.add({ name: "desk", addresses: ["10.1.8.1/8"], writable: [sandbox.root] });
    const base = clusterFile("azure", 2);
    const types = {
      head: base.available_node_types.head,
      gpu: sized("Standard_ND96isr_H100_v5", "gpu", { min_workers: 1, max_workers: 1 }),
      data: sized("Standard_L8s_v3", "data", { min_workers: 0, max_workers: 1 }),
    };
    site.use({ ...base, available_node_types: types, idle_timeout_minutes: 60 });
    settings = [
      ...site.labProvider(),
      "ray.tokenAuth=true",
      ...["pools.gpu.fabric=true", "pools.gpu.scratch=/scratch", "pools.data.scratch=/scratch"],
      `pools.gpu.initCommand=${IGNORE_LIMITS}`,
    ];
  });

  it("fails up on a node that does not see its GPUs, names it, and starts no Ray there", async () => {
    const { output } = await up(adminKey("first"), { fails: true });
    const [worker] = site.workers as [Machine];
    const cause = /pools\.gpu\.fabric \(checking the GPUs .*\) failed[^]*This node sees 0 of its 8 GPUs/;
    assert.match(output, new RegExp(`On worker ${worker.name} .* of pool gpu: ${cause.source}`));
    assert.equal((await worker.attempt("pgrep -x raylet")).stdout, "");
  });

  it("gives tasks NCCL's settings, and has Ray spill to scratch on fixed and elastic workers", async () => {
    await site.workers[0]!.run(showHardware(8, eight("InfiniBand ACTIVE")));
    await up([...adminKey("first"), ...person("ana")]);
    const job = `python - gpu data <<<${quote(await site.laptop.run(`cat ${path.join(__dirname, "project/spill.py")}`))}`;
    assert.deepEqual(JSON.parse(/^found (.*)/m.exec(await site.head.run(asAdmin(job)))![1]!), {
      gpu: { spilled: true, net: "IB" },
      data: { spilled: true, net: null },
    });
    elastic = site.cloud.machines("worker")[0]!;
  });

  it("lets a colleague in on every node, also on one that Ray has launched since", async () => {
    await eventually("the key is there", () =>
      elastic.read(`/home/${USER}/.ssh/authorized_keys`).includes("muster:ana"),
    );
    assert.deepEqual(await shellsOf("ana"), [true, true, true]);
  });

  it("refuses a new admin key that the head would not know", async () => {
    const { output } = await sandbox.preview({ set: [...settings, ...adminKey("second")], fails: true });
    assert.match(output, /the head knows only the old one\. Set access\.previousKeyFile/);
  });

  it("changes the admin's key and the colleagues, with the same machines and the same Ray", async () => {
    const earlier = await state();
    const { output } = await up([
      ...adminKey("second"),
      `access.previousKeyFile=${keyFile("first")}`,
      ...person("bo", "submit"),
    ]);
    assert.doesNotMatch(output, /could not log in/);
    assert.deepEqual(await state(), earlier);
    assert.deepEqual(await shellsOf("second"), [true, true, true]);
    for (const name of ["first", "ana", "bo"]) assert.deepEqual(await shellsOf(name), [false, false, false], name);
  });

  it("lets a submit key fetch the token and reach the dashboard's port, and nothing else", async () => {
    await site.head.run(SERVERS);
    const get = (port: number) => ssh("bo", site.head, `-W 127.0.0.1:${port} <<<$'GET / HTTP/1.0\\r\\n\\r'`);
    await eventually("the dashboard's port answers", async () => (await get(8265)).stdout.includes("200 OK"));
    assert.match((await get(8266)).stderr, /administratively prohibited/);
    const listen = await ssh("bo", site.head, "-N -o ExitOnForwardFailure=yes -R 9000:127.0.0.1:22");
    assert.match(listen.stderr, /remote port forwarding failed/);
    assert.match((await ssh("bo", site.head, "-tt")).stderr, /PTY allocation request failed/);
    const { stdout } = await ssh("bo", site.head, "touch /tmp/ran");
    assert.equal(stdout, site.head.read("/var/lib/muster/node/token"));
    assert.deepEqual([stdout.length, (await site.head.attempt("ls /tmp/ran")).code], [48, 2]);
  });

  it("mounts scratch again on Ray's worker after a reboot", async () => {
    await elastic.reboot();
    assert.equal(
      await eventually("it has applied its additions", () => elastic.read("/run/muster-env/shared/outcome")),
      "done\n",
    );
    await elastic.run("mountpoint /scratch && mountpoint /tmp/ray");
  });

  it("unmounts a scratch that is taken away, with the new key alone", async () => {
    settings = settings.filter((setting) => !setting.includes("scratch"));
    await up(adminKey("second"));
    assert.equal((await site.workers[0]!.attempt("findmnt /scratch; findmnt /tmp/ray")).stdout, "");
  });
});
