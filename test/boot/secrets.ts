// The last chapter of a GCP cluster's life: it gains variables, a secret and a private image.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { quote } from "../../components/boot/shell";
import type { Loose } from "../support/sandbox";
import { makeCertificate, ODD_VALUE, VAULT_HOSTS } from "../support/secrets";
import { projectRoot, toolsPrefix } from "../support/tools";
import { HOME, INSTALL_RAY, START_WORKER } from "./cluster-file";
import { inside } from "./lab/cloud";
import { eventually, type Machine } from "./lab/lab";
import type { Site } from "./lab/site";
import { asAdmin, pidOf } from "./probes";

const SECRET = "projects/muster-sandbox/secrets/hub-token";
const IMAGE = "us-west1-docker.pkg.dev/muster-sandbox/jobs/trainer:1";
const VAULT_ADDRESS = "10.1.8.2";
const VARIABLES = "/run/muster-env/shared/variables";
const PLAIN = `it's "$HOME" ~/a \`id\``;
/** A word of each line of the secret. */
const TRACES = /sw0rdfish|second-l1ne/;

/** Nodes see this repository, whose tests spell the secret, and a clone may lie in any folder. */
async function filesWithSecret(node: Machine, folders: string) {
  const search = `find ${folders} -path ${quote(projectRoot)} -prune -o -type f -exec grep -lsE '${TRACES.source}' {} +`;
  return (await node.attempt(search)).stdout.split("\n").filter(Boolean);
}

/** `up` lays its changes over the cluster's file. Two of the three workers are fixed, and Ray may launch the third. */
export function itKeepsSecrets(site: Site, up: (changes: object, fails?: boolean) => Promise<{ output: string }>) {
  const { sandbox } = site;
  const folder = path.join(sandbox.root, "vault");
  const leadToVault = (node: Machine) =>
    node.run(`echo ${quote(fs.readFileSync(`${folder}/cert.pem`, "utf8"))} >>/etc/ssl/certs/ca-certificates.crt
      echo ${VAULT_ADDRESS} ${VAULT_HOSTS.join(" ")} >>/etc/hosts`);

  async function openVault() {
    sandbox.write("vault/value", ODD_VALUE);
    makeCertificate(path.join(toolsPrefix, "bin/openssl"), folder);
    sandbox.editCloud(({ resources }) => (resources[SECRET] = { name: SECRET }));
    const vault = await site.lab.add({ name: "vault", addresses: [inside(VAULT_ADDRESS)], writable: [folder] });
    const words = [process.execPath, path.join(projectRoot, "test/support/programs/vault.js"), folder];
    await vault.run(`setsid --fork ${words.map(quote).join(" ")} &>/dev/null`);
  }

  it("gives a new secret to the setup commands and to jobs on fixed and elastic workers, and keeps it nowhere", async () => {
    await openVault();
    const machines = site.nodes;
    await Promise.all(machines.map(leadToVault));
    sandbox.settings.set!.push(`secrets.TOKEN=${SECRET}`, `env.PLAIN=${PLAIN}`);
    const { output } = await up({
      setup_commands: [INSTALL_RAY, `echo "\${#TOKEN}" >~/length`],
      // The earlier ones write all variables to a file.
      worker_start_ray_commands: [START_WORKER],
      // Ray's worker must outlast the job, to be searched.
      idle_timeout_minutes: 60,
    });
    assert.ok(site.nodes.every((node, index) => node === machines[index]));

    const job = site.head.run(asAdmin("python ~/project/job.py 3 TOKEN PLAIN"));
    const added = await eventually("Ray launches a worker", () => site.cloud.machines("worker")[0]);
    await leadToVault(added);
    const found = JSON.parse(/^found (.*)/m.exec(await job)![1]!);
    assert.deepEqual(found, Object.fromEntries([...site.workers, added].map(({ name }) => [name, [ODD_VALUE, PLAIN]])));
    for (const node of [...machines, added]) {
      assert.ok(Number(node.read(`${HOME}/length`)) > 50);
      assert.deepEqual(await filesWithSecret(node, "/var/log /var/lib/muster /etc /home /root /tmp"), []);
      assert.doesNotMatch(await node.run("cat /proc/[0-9]*/cmdline 2>/dev/null || true"), TRACES);
      assert.deepEqual(await filesWithSecret(node, VARIABLES), [VARIABLES]);
      assert.match((await node.attempt(`setpriv --reuid nobody cat ${VARIABLES}`)).stderr, /^cat: .*Permission denied/);
    }

    const state = (await sandbox.pulumi(["stack", "export", "--show-secrets"])).stdout;
    const { inputs } = JSON.parse(state).deployment.resources.findLast(({ urn }: Loose) => urn.endsWith("-bundle"));
    const bundle = String(Buffer.from(JSON.parse(inputs.stdin.plaintext), "base64"));
    assert.ok(bundle.includes(SECRET));
    for (const text of [output, state, bundle, JSON.stringify(sandbox.cloud())]) assert.doesNotMatch(text, TRACES);
  });

  it("gives a rebooted worker the secret as it is by then", async () => {
    const [worker] = site.workers as [Machine];
    sandbox.write("vault/value", "rotated sw0rdfish");
    await worker.reboot();
    await eventually("the worker runs Ray", () => worker.read("/run/muster/status").startsWith("running"));
    const variables = worker.read(`/proc/${await pidOf(worker, "raylet")}/environ`).split("\0");
    assert.ok(variables.includes("TOKEN=rotated sw0rdfish"));
  });

  it("logs in before it pulls a private image, and masks the secret that a command in the container prints", async () => {
    sandbox.write("vault/value", ODD_VALUE);
    const { output } = await up(
      {
        docker: { image: IMAGE, container_name: "ray" },
        initialization_commands: ["sudo install /run/image/docker /usr/local/bin/"],
        head_setup_commands: ['echo "$(id -un) has $TOKEN"; false'],
        worker_setup_commands: ["sleep 600"],
      },
      true,
    );
    assert.match(output, /failed with exit status 1\s+ray has \[secret\]\s+\[secret\]/);
    assert.doesNotMatch(output + site.head.read("/var/log/muster/agent.log"), TRACES);
    const calls = site.head.read("/var/log/engine-calls").replaceAll("\0", " ");
    assert.match(calls, /login --username oauth2accesstoken --password-stdin us-west1-docker\.pkg\.dev[^]* pull /);
    assert.doesNotMatch(calls, /google-token|sw0rdfish/);
  });
}
