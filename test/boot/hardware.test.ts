// Scratch disks and fabrics on nodes without Ray. The disks are real block devices; the rest are stand-ins.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { type Addition, additionsScript } from "../../components/boot/additions";
import { bootData } from "../../components/boot/boot-data";
import { azureFabricAdditions, gcpFabricAdditions } from "../../components/boot/fabric";
import { peopleInBootData } from "../../components/boot/logins";
import { scratchAdditions } from "../../components/boot/scratch";
import { folderWith } from "../support/cluster-files";
import type { Loose } from "../support/sandbox";
import { azureSpec } from "../support/specs";
import { skipBecause } from "../support/tools";
import { USER } from "./cluster-file";
import { AZURE_LOCAL_DISK, eight, IGNORE_LIMITS, showHardware } from "./lab/hardware";
import { eventually, Lab, type Machine, whyNoLab } from "./lab/lab";

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";
const REMOTE_DISK = "/dev/disk/by-id/nvme-MSFT_NVMe_Accelerator_v1.0_0002";
const GCP_DISKS = [0, 1].map((index) => `/dev/disk/by-id/google-local-nvme-ssd-${index}`);

/** Shell text that installs programs which record their calls, and then run the given text. */
const standIns = (programs: Record<string, string>) =>
  Object.entries(programs)
    .map(
      ([name, text]) =>
        `install /dev/stdin /usr/local/bin/${name} <<'END'\n#!/bin/bash\necho ${name} "$@" >>/calls\n${text}\nEND\n`,
    )
    .join("");

describe("a node's hardware", function () {
  let lab: Lab;
  let count = 0;
  before(async function () {
    const obstacle = whyNoLab();
    if (obstacle) skipBecause(this, obstacle);
    lab = await Lab.open(folderWith());
  });
  after(() => lab?.close());

  const addNode = (more: object = {}) =>
    lab.add({ name: "node", addresses: [`10.9.0.${++count}/24`], login: { user: USER, keys: [] }, ...more });
  const apply = (node: Machine, additions: Loose) => {
    fs.writeFileSync(node.path("/additions"), additionsScript(USER, additions));
    return node.attempt(": >/calls; PATH=/usr/local/bin:/usr/sbin:/usr/bin bash /additions first late");
  };

  describe("with scratch", () => {
    const spec = azureSpec({
      head: null,
      access: { user: USER, people: { ana: { key: KEY } } },
      pools: { cpu: { size: "Standard_L8s_v3", scratch: "/scratch", initCommand: 'echo "$WORD" >/scratch/init' } },
    });
    const group = { path: ["pools", "cpu"], pool: "cpu", node: spec.pools.cpu! };
    const scratch = scratchAdditions(spec)(group);
    let node: Machine;
    const outcome = () => eventually("the node is prepared", () => node.read("/run/muster/prepared").trim());
    const outcomeAfter = async (change: string) => {
      await node.run(change);
      return node.reboot().then(outcome);
    };
    const overwrite = (source: string) =>
      `umount /scratch; ${source} | head -c 1M | dd of=${AZURE_LOCAL_DISK} conv=fsync`;

    it("mounts the local disk and no other, before the init command, which has the variables", async () => {
      const additions = [...scratch, ...peopleInBootData(spec)(group), { key: "env", variables: { WORD: "it's $x" } }];
      const data = bootData(spec, group.node, undefined, additions as Addition[]);
      node = await addNode({ boot: { cloud: "azure", data }, disks: [REMOTE_DISK, AZURE_LOCAL_DISK] });
      assert.equal(await outcome(), "done", node.read("/var/log/muster/additions.log"));
      assert.equal(await node.run("findmnt -no SOURCE /scratch"), await node.run(`readlink -f ${AZURE_LOCAL_DISK}`));
      assert.equal(node.read("/scratch/init"), "it's $x\n");
      await node.run(`cmp -n 1048576 ${REMOTE_DISK} /dev/zero`);
      assert.match(node.read(`/home/${USER}/.ssh/authorized_keys`), /AQEB muster:ana\n$/);
    });

    it("keeps the files over a reboot, and mounts the disk again once a stop has wiped it", async () => {
      assert.deepEqual([await outcomeAfter("true"), node.read("/scratch/init")], ["done", "it's $x\n"]);
      assert.deepEqual([await outcomeAfter(overwrite("cat /dev/zero")), node.read("/scratch/init")], ["done", ""]);
      await node.run(`mountpoint /scratch && su ${USER} -c 'touch /scratch/mine'`);
    });

    it("leaves a disk with somebody's data or file system as it is", async () => {
      for (const change of [overwrite("yes raw"), `mkfs.ext4 -q -F ${AZURE_LOCAL_DISK}`]) {
        await node.run(change);
        const sum = await node.run(`head -c 8M ${AZURE_LOCAL_DISK} | md5sum`);
        assert.equal(await outcomeAfter("true"), "additions");
        assert.match(node.read("/var/log/muster/additions.log"), /holds data that Muster did not write/);
        assert.equal(await node.run(`head -c 8M ${AZURE_LOCAL_DISK} | md5sum`), sum);
      }
    });

    it("stripes several disks, and none if one of them holds data", async () => {
      const striped = await addNode({ disks: [...GCP_DISKS, "/dev/md/muster-scratch"] });
      await striped.run(`${standIns({ mdadm: "" })}echo x | dd of=${GCP_DISKS[1]} conv=fsync`);
      assert.match((await apply(striped, scratch)).stderr, /holds data that Muster did not write/);
      assert.equal(striped.read("/calls"), "");

      await striped.run(`head -c 2 /dev/zero | dd of=${GCP_DISKS[1]} conv=fsync`);
      assert.equal((await apply(striped, scratch)).code, 0);
      const devices = await striped.run(`readlink -f ${GCP_DISKS.join(" ")} | sort -V | xargs`);
      assert.match(striped.read("/calls"), new RegExp(`^mdadm --create .* --level=0 .*--raid-devices=2 ${devices}\n$`));
      await striped.run("mountpoint /scratch");
    });

    it("takes a folder where the image has mounted the disks, and fails where there is none", async () => {
      const hpc = await addNode();
      assert.match((await apply(hpc, scratch)).stderr, /has no local NVMe disk[^]*pools\.cpu\.scratch \(.*\) failed/);
      await node.run(
        `mkdir /mnt/resource_nvme; mount ${AZURE_LOCAL_DISK} /mnt/resource_nvme; touch /mnt/resource_nvme/kept`,
      );
      assert.equal((await apply(node, scratch)).code, 0);
      await node.run("touch /scratch/a; ls /mnt/resource_nvme/{kept,muster-scratch/a}");
    });
  });

  describe("with a fabric", () => {
    let node: Machine;
    const applyFor = (size: string) => {
      const source = size.startsWith("Standard") ? azureFabricAdditions : gcpFabricAdditions;
      return apply(node, source({ path: ["pools", "gpu"], node: { size, count: 1, fabric: true } as Loose }));
    };
    const settingsFor = async (size: string, before = "") => {
      const { code, stderr } = await applyFor(size);
      assert.equal(code, 0, stderr);
      const shown = await node.run(`su ${USER} -c "${before} bash --login -c env" | grep -E '^(NCCL|LD_)'`);
      return Object.fromEntries(shown.split("\n").map((line) => line.split("=")));
    };
    const ND = "Standard_ND96isr_H100_v5";
    const showGvnics = (names: string[]) => `index=9; for name in eth0 ${names.join(" ")}; do
      device=/sys/class/pci/0000:0$((index--)):00.0; mkdir -p $device /sys/class/net/$name
      ln -s ../drivers/gvnic $device/driver; ln -s $device /sys/class/net/$name/device; done`;

    before(async () => {
      node = await addNode();
      const curl = 'touch "${*: -2:1}"';
      await node.run(
        `${standIns({ sleep: "", modprobe: "", "apt-mark": "", curl })}${IGNORE_LIMITS}; ip route add default dev eth0`,
      );
    });

    it("says how many GPUs or devices it lacks", async () => {
      await node.run(showHardware(7, eight("InfiniBand ACTIVE")));
      assert.match((await applyFor(ND)).stderr, /sees 7 of its 8 GPUs[^]*pools\.gpu\.fabric \(checking .*\) failed/);
      await node.run(showHardware(8, [...eight("InfiniBand ACTIVE").slice(1), "InfiniBand DOWN", "Ethernet ACTIVE"]));
      assert.match((await applyFor(ND)).stderr, /has 7 of its 8 InfiniBand devices up/);
      await node.run(showGvnics(["a", "b", "c"]));
      assert.match((await applyFor("a3-highgpu-8g")).stderr, /has 3 of its 4 gVNIC devices up/);
    });

    it("passes on the settings of Azure's image, below the user's own", async () => {
      await node.run(`${showHardware(8, eight("InfiniBand ACTIVE"))}
        echo '<system/>' >/topo.xml; printf '%s\\n' '# Azure' NCCL_TOPO_FILE=/topo.xml NCCL_ALGO=Ring >/etc/nccl.conf`);
      const { NCCL_TOPO_FILE: topology, NCCL_NET, NCCL_ALGO } = await settingsFor(ND, "NCCL_ALGO=Tree");
      assert.match(topology, /^\/run\/muster-env\/shared\//);
      assert.deepEqual([node.read(topology), NCCL_NET, NCCL_ALGO], ["<system/>\n", "IB", "Tree"]);
      assert.equal(node.read("/etc/security/limits.d/muster-memlock.conf"), `${USER} - memlock unlimited\n`);
    });

    it("installs gIB once, and loads it before the libraries that are there", async () => {
      const install = `[[ $* != *nccl-gib=* ]] || { grep -rq gpudirect-gib-apt /etc/apt/sources.list.d &&
        install -D /dev/stdin /usr/local/gib/scripts/set_nccl_env.sh <<<'export NCCL_IB_TC=52'; }`;
      await node.run(standIns({ "apt-get": install }) + showHardware(8, eight("Ethernet ACTIVE")));
      assert.deepEqual(await settingsFor("a3-ultragpu-8g", "LD_LIBRARY_PATH=/mine"), {
        ...{ NCCL_NET: "gIB", NCCL_SOCKET_IFNAME: "eth0", NCCL_IB_TC: "52", NCCL_LIB_DIR: "/usr/local/gib/lib64" },
        LD_LIBRARY_PATH: "/usr/local/gib/lib64:/mine",
      });
      await settingsFor("a4-highgpu-8g");
      assert.equal(node.read("/calls"), "");
    });

    it("builds TCPXO's module, starts its daemon, and names the interfaces in the order of the bus", async () => {
      const programs = {
        modprobe: "[ -e /built ]",
        dkms: "grep -q IMPORT_NS /usr/src/${2/\\//-}/helper.c && touch /built",
        "apt-get": "",
        "dpkg-deb":
          "install -D /dev/stdin $3/usr/src/dmabuf-import-helper-1.1/helper.c <<<'MODULE_IMPORT_NS(DMA_BUF);'",
        docker: `case $* in
          info*) echo nvidia ;;
          logs*) echo Buffer manager initialization completed. ;;
          *--install-nccl) install -D /dev/stdin /var/lib/tcpxo/lib64/nccl-env-profile.sh \\
            <<<'export NCCL_FASTRAK_IFNAME=eth1 NCCL_TUNER_CONFIG_PATH=$NCCL_LIB_DIR/tuner' ;;
          esac`,
      };
      await node.run(`${standIns(programs)}${showHardware(8, [])}; ${showGvnics([..."abcdefgh"])}
        mount -t tmpfs tmpfs /sys/bus; mkdir -p /sys/bus/pci/devices/0000:06:00.1; cd /sys/bus/pci/devices/*
        echo 0x1ae0 >vendor; echo 0x0084 >device; touch resource0`);
      const settings = await settingsFor("a3-megagpu-8g");
      assert.deepEqual(
        [settings.NCCL_FASTRAK_IFNAME, settings.NCCL_FASTRAK_CTRL_DEV, settings.NCCL_TUNER_CONFIG_PATH],
        ["h,g,f,e,d,c,b,a", "eth0", "/var/lib/tcpxo/lib64/tuner"],
      );
      assert.match(node.read("/calls"), /^docker run -d .*tcpgpudmarxd.* --num_nics=8/m);
      assert.equal(await node.run("stat -c %a /dev/aperture_devices/0000:06:00.1/resource0"), "666");
    });
  });
});
