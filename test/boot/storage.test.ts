// Mounts on nodes. The lab's kernel may have no NFS, so each driver is a stand-in that binds a folder of the host.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import type { Addition } from "../../components/boot/additions";
import { bootData } from "../../components/boot/boot-data";
import { quote, readScript } from "../../components/boot/shell";
import { storageAdditions } from "../../components/boot/storage";
import { storageOf } from "../../components/spec/storage";
import type { Loose } from "../support/sandbox";
import { gcpSpec } from "../support/specs";
import { clusterFile, INSTALL_RAY } from "./cluster-file";
import { eventually, type Machine } from "./lab/lab";
import { Site } from "./lab/site";
import { inContainer } from "./probes";

const fixture = (name: string) => fs.readFileSync(path.join(__dirname, "storage", name), "utf8");

describe("shares and buckets on nodes", () => {
  const site = Site.forSuite();
  const { sandbox } = site;
  // Every node may write to the listing.
  const exported = (source = "") => path.join(site.cloud.listing, ".exports", source);
  const serve = (source: string, mode = 0o755) => {
    fs.mkdirSync(exported(source), { recursive: true });
    fs.chmodSync(exported(source), mode);
  };
  const installDrivers = () =>
    `for name in mount.nfs gcsfuse blobfuse2; do install ${quote(exported("driver"))} /usr/sbin/$name; done`;

  before(() => {
    serve("");
    fs.writeFileSync(exported("driver"), fixture("driver").replaceAll("EXPORTS", exported()));
  });

  describe("without Ray", () => {
    const SOURCES = { team: "lab.file.core.windows.net:/lab/data", runs: "https://lab.blob.core.windows.net/runs" };
    const storage = { team: { kind: "files" }, runs: { kind: "bucket", readOnly: true } };
    const spec = gcpSpec({ head: null, storage });
    const mounts = storageOf(spec).map((entry): Loose => ({ ...entry, source: SOURCES[entry.name as "team"] }));
    let node: Machine;
    const runScript = (name: string, ...args: string[]) => {
      const script = readScript("prerequisites/common.sh") + readScript(`storage/${name}.sh`);
      return node.attempt(`bash -c ${[script, name, ...args].map(quote).join(" ")}`);
    };

    before(async () => {
      for (const source of [SOURCES.team, "runs"]) serve(source);
      const pool = { ...spec.pools.cpu!, initCommand: "date > /shared/team/initialised" };
      const data = bootData(spec, pool, undefined, storageAdditions(mounts) as Addition[]);
      node = await site.lab.add({
        ...{ name: "plain", addresses: ["10.9.0.2/8"], login: { user: "ubuntu", keys: [] } },
        ...{
          writable: [site.cloud.listing],
          boot: { cloud: "gcp", data: data.replace("\n", `\n${installDrivers()}\n`) },
        },
      });
    });

    it("mounts them before the init command, and lets any user write to a new share", async () => {
      await eventually("the init command has run", () => fs.existsSync(exported(`${SOURCES.team}/initialised`)));
      await node.run("su nobody -s /bin/sh -c 'touch /shared/team/mine'");
      assert.match((await node.attempt("touch /shared/runs/file")).stderr, /Read-only file system/);
      assert.match(node.read("/var/log/mounts"), /^mount\.nfs .*hard.*vers=4,minorversion=1/m);
      assert.match(await node.run("cat /run/muster-storage/*.yaml"), /mode: msi, account-name: "lab"/);
    });

    it("mounts them again after a reboot", async () => {
      await node.reboot();
      await eventually("the share is back", () => node.read("/shared/team/initialised"));
    });

    it("leaves a mount that is in place alone", async () => {
      const calls = node.read("/var/log/mounts");
      assert.equal((await runScript("mount", SOURCES.team, "/shared/team", "rw", "own", "0")).code, 0);
      assert.equal(node.read("/var/log/mounts"), calls);
    });

    it("tries again while a grant spreads", async () => {
      const mounting = runScript("mount", "gs://late", "/shared/late", "rw", "existing", "14");
      await eventually("it has tried", () => node.read("/var/log/mounts").includes("late"));
      serve("late");
      assert.equal((await mounting).code, 0);
    });

    it("gives up with the driver's words and a hint", async () => {
      const { code, stderr } = await runScript("mount", "10.0.0.9:/closed", "/shared/closed", "rw", "own", "0");
      assert.equal(code, 1);
      assert.match(
        stderr,
        /access denied by server.*\nCould not mount 10\.0\.0\.9:\/closed at \/shared\/closed .*admit/,
      );
    });

    it("takes no path at which something else is mounted, and unmounts only its own", async () => {
      await node.run("mkdir /other && mount -t tmpfs other /other");
      assert.match(
        (await runScript("mount", "gs://late", "/other", "rw", "own", "0")).stderr,
        /Something else is mounted/,
      );
      for (const at of ["/other", "/shared/team"]) await runScript("unmount", SOURCES.team, at);
      assert.equal(await node.run("mountpoint -q /other && ls /shared | xargs"), "closed late runs");
      assert.ok(fs.existsSync(exported(`${SOURCES.team}/mine`)));
    });
  });

  describe("with Ray in containers", () => {
    before(() => {
      // The address that the sandbox gives its first Filestore instance.
      serve("172.31.0.2:/data");
      site.use({
        ...clusterFile("gcp", 2),
        docker: { container_name: "ray-box", image: "lab/ray:1" },
        initialization_commands: ["mountpoint /shared/team", "sudo install /run/image/docker /usr/local/bin/"],
        setup_commands: [INSTALL_RAY, "mountpoint /shared/team"],
      });
      sandbox.settings.set = [
        "storage.team.kind=files",
        `head.initCommand=${installDrivers()}`,
        `pools.cpu.initCommand=${installDrivers()}; mkdir -p /shared && cd /shared && install -D /dev/null team/local`,
      ];
    });

    it("fails up with the node and the cause, and starts no Ray there", async () => {
      const { output } = await sandbox.up({ fails: true });
      const failure =
        /On worker \S+ .*storage\.team \(mounting it at \/shared\/team\) failed.*\s+\/shared\/team holds files/;
      assert.match(output, failure);
      for (const worker of site.workers) assert.equal((await worker.attempt("pgrep -x raylet")).stdout, "");
    });

    it("lets a task on one worker read what a task on another wrote", async () => {
      for (const worker of site.workers) await worker.run("rm /shared/team/local");
      await sandbox.up();
      const job = `python -c ${quote(fixture("exchange.py"))} ${sandbox.plainOutputs().storage.team.path}`;
      const [, ...names] = /^(\S+) read (\S+)/m.exec(await site.head.run(inContainer(job)))!;
      assert.deepEqual(
        names.sort(),
        site.workers.map(({ name }) => name),
      );
    });
  });
});
