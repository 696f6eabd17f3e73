import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { SpecInputs } from "../../../components/pulumi/spec-inputs";
import { formatFinding } from "../../../components/spec/findings";
import { overlay } from "../../../components/spec/tree";
import { HPC, loadOver, smallAzureSpec, smallGcpSpec, TPU } from "../../support/specs";

const wheel = (tags: string) => `pip install https://example.com/tool-1.0-${tags}.whl`;

function findingsOf(changes: object, base: object = smallAzureSpec) {
  const { errors, warnings } = loadOver(changes, base);
  return [
    ...errors.map((error) => `error ${formatFinding(error)}`),
    ...warnings.map((warning) => formatFinding(warning)),
  ];
}

/** Each case has exactly the one finding, or with none expected, no finding. */
function finds(cases: [changes: object, expected?: RegExp][], base?: object) {
  for (const [changes, expected] of cases) {
    it(`${expected ? "names" : "accepts"} ${JSON.stringify(changes)}`, () => {
      const findings = findingsOf(changes, base);
      assert.equal(findings.length, expected ? 1 : 0, findings.join("\n"));
      if (expected) assert.match(findings[0]!, expected);
    });
  }
}

const onWorkers = (...workerSetupCommands: string[]) => ({ ray: { workerSetupCommands } });
const each = (expected: RegExp | undefined, ...commands: string[]) =>
  commands.map((text): [object, RegExp?] => [onWorkers(text), expected]);

describe("the check of commands", () => {
  finds([
    ...each(
      /^ray\.workerSetupCommands\[0\]: .* never ends/,
      "tail -f /dev/null",
      "cd /tmp && sudo -u ops tail -n 5 -F log | tee copy",
      "bash -lc 'journalctl -fu ray'",
      "while true; do date; done",
    ),
    ...each(/outlasts ray\.readyTimeoutMinutes/, "sleep infinity", "sleep 2h"),
    ...each(/runs until it is stopped/, "nohup jupyter lab --no-browser", "python3 -m http.server"),
    ...each(/opens a shell/, "newgrp docker", "sudo su", "sudo -i", "exec bash"),
    ...each(/takes the node down/, "sudo reboot", "[ -e /var/run/reboot-required ] && sudo shutdown -r now"),
    ...each(
      /nobody answers; add -y/,
      "sudo apt-get install htop",
      "sudo DEBIAN_FRONTEND=noninteractive apt upgrade",
      "pip uninstall numpy",
    ),
    ...each(/needs root/, "apt-get update", "apt install -y htop", "systemctl restart ssh"),
    ...each(/has no `yum`; use apt-get/, "sudo yum install -y htop"),
    ...each(/sudo cannot run it/, "sudo ulimit -n 65536"),
    ...each(/sudo does not find the `pip`/, "sudo pip3 install numpy"),
    ...each(/not valid bash, from its line 1/, 'echo "open', "if true; then date", "date &&", "(date"),
    ...each(/not valid bash, from its line 2/, "date\nfi"),
    ...each(/for Python 3\.10, and the node has 3\.12/, wheel("cp310-cp310-manylinux2014_x86_64")),
    ...each(/another architecture/, wheel("cp312-cp312-manylinux2014_aarch64")),
    ...each(/not for Linux/, wheel("cp312-cp312-macosx_12_0_arm64")),
    ...each(/waits for \/opt\/deeplearning, which/, "until [ -e /opt/deeplearning/done ]; do sleep 1; done"),
    ...each(/needs \/usr\/local\/cuda, which/, "/usr/local/cuda/bin/nvcc --version"),
    ...each(/needs az, which/, "az login --identity"),
    ...each(/without GPUs/, "until nvidia-smi; do sleep 1; done"),
    ...each(/system's Python has no `pip`/, "/usr/bin/python3 -m pip install numpy", "sudo /usr/bin/pip3 list"),
    ...each(/sudo does not find the `pip`/, "sudo python3 -m pip install numpy"),
    ...each(/needs python3\.10, which/, "python3.10 -m pip install numpy"),
    ...each(
      /needs (~|\$HOME)\/\w+3, which/,
      "source ~/anaconda3/bin/activate",
      '. "$HOME/miniconda3/etc/profile.d/conda.sh"',
    ),
    ...each(/needs \/opt\/deeplearning, which/, "sudo /opt/deeplearning/install-driver.sh"),
    ...each(/waits for a person/, "sudo snap install azcli && az login"),
    ...each(/waits for input/, "read", "read -rp 'Go on? ' answer"),
    ...each(/-N ""/, "ssh-keygen -t rsa -f key", "test -e key || ssh-keygen -N ''"),
    ...each(/always exits with a failure/, "exit 1", "echo unfinished; exit 2"),
    ...each(
      undefined,
      ...["python3.12 -m pip list", "sudo apt-get install -y python3.10 && python3.10 -V", "/usr/bin/python3 -V"],
      ...["bash Miniconda3.sh -b && source ~/miniconda3/bin/activate"],
      ...[
        "while read -r a; do date; done <list",
        "cd / && while read a; do date; done <list",
        "ls | while read a; do date; done",
        "read -t 5 a",
        "read a <<<b",
      ],
      ...["ssh-keygen -q -t rsa -N '' -f key", "ssh-keygen -R host", "ssh-keygen -lf key"],
      ...["exit 0", "date || exit 1", "pgrep old && exit 1; date", "for a in 1 2; do date && exit 0; done; exit 1"],
    ),
    ...each(/only Python and pip/, "/anaconda/envs/py38_tensorflow/bin/python -V"),
    ...each(
      undefined,
      ...[
        "tail -f log &",
        "timeout 5 tail -f log",
        "tail -f log | grep -m1 ready",
        "tail -n 5 log",
        "sleep 10",
        "sudo shutdown -h +60",
      ],
      ...[
        "echo 'sleep infinity; reboot' > later",
        "cat > later <<EOF\nsudo reboot\nEOF",
        "date # reboot",
        "jupyter lab --generate-config",
      ],
      ...[
        "while true; do test -e /ready && break; sleep 1; done",
        "curl -s https://example.com | sudo bash",
        "newgrp docker <<EOF\nid\nEOF",
      ],
      ...[
        "sudo apt-get -qy install htop",
        "yes | sudo apt install htop",
        "sudo sh -c 'apt-get update && apt-get -y upgrade'",
        "apt list",
      ],
      ...[
        "command -v yum && sudo yum install -y htop",
        "sudo apt-get install -y htop || sudo yum install -y htop",
        "conda install numpy",
      ],
      ...["GPUS=$(nvidia-smi -L | wc -l)", "nvidia-smi || true", "until [ -e /opt/conda/bin/conda ]; do sleep 1; done"],
      ...[
        "curl -sL https://aka.ms/InstallAzureCLIDeb | sudo bash && az version",
        wheel("cp38-abi3-manylinux2014_x86_64"),
      ],
    ),
    [{ head: { initCommand: "apt-get install -y htop && reboot" } }],
    [{ head: { initCommand: "#!/usr/bin/python3\nprint('a')" } }],
    [{ head: { initCommand: "sleep infinity" } }, /^head\.initCommand: /],
    [{ head: { initCommand: "sleep infinity" }, ray: { enabled: false } }],
    [{ ...onWorkers("sudo reboot"), pools: { cpu: { count: 0 } } }],
    [{ ray: { docker: { image: "python:3.12" }, workerSetupCommands: ["sudo apt-get update"] } }, /image has no sudo/],
    [{ ray: { docker: { image: "python:3.12" }, workerSetupCommands: ["apt-get update"] } }],
    [{ ray: { docker: { image: "rayproject/ray:2.54.0" }, workerSetupCommands: ["apt-get update"] } }, /needs root/],
  ]);

  finds(
    [
      ...each(/waits for a person/, "gcloud auth login", "gcloud auth application-default login"),
      ...each(undefined, "gcloud auth login --cred-file=key.json"),
    ],
    smallGcpSpec,
  );

  it("repeats no argument, since one may be secret", () => {
    const findings = findingsOf(
      onWorkers("sudo apt-get install hunter2", "tail -f hunter2", "echo 'hunter2", "/opt/deeplearning/hunter2"),
    );
    assert.equal(findings.length, 4);
    assert.doesNotMatch(findings.join(), /hunter2/);
  });

  it("names no program of a secret command", async () => {
    const commands = ["tensorboard", "sudo zypper up", "gcsfuse a b", "sudo apt install htop"];
    const inputs = await SpecInputs.in(
      onWorkers(...(commands.map((text) => pulumi.secret(text)) as never[])),
    ).resolved();
    const told = inputs.tellable(loadOver(onWorkers(...commands), smallAzureSpec).warnings);
    const messages = told.map(({ message }) => message).join("\n");
    assert.equal(messages.match(/\[secret\]/g)?.length, 4, messages);
    assert.doesNotMatch(messages, /tensorboard|zypper|gcsfuse|`apt`/);
  });

  it("says so when there are too many to read", () => {
    assert.match(
      findingsOf(onWorkers(...Array(20_001).fill("reboot"))).join("\n"),
      /^ray: has too many commands[^\n]*$/,
    );
  });

  it("comes to an end on text of any depth", () => {
    for (const text of [
      "$(".repeat(20000),
      "( ".repeat(20000),
      `${"sudo ".repeat(20000)}date`,
      `${"if a; then ".repeat(5000)}b`,
    ])
      assert.ok(findingsOf(onWorkers(text)).length <= 1);
  });
});

describe("the check of how Ray starts", () => {
  const head = (...headStartCommands: string[]) => ({ ray: { headStartCommands } });
  const worker = (...workerStartCommands: string[]) => ({ ray: { workerStartCommands } });
  finds([
    [head("ray start --head --block"), /^ray\.headStartCommands\[0\]: `ray start --block` never ends/],
    [head("nohup ray start --head --block &")],
    [head("ray stop"), /^ray\.headStartCommands: never runs `ray start`/],
    [worker(), /^ray\.workerStartCommands: never runs `ray start`/],
    [head("bash start.sh")],
    [head("ray start --port 6379"), /add --head/],
    [head("ray start $FLAGS")],
    [
      head("ray start --head --port 6380"),
      /^ray\.workerStartCommands\[1\]: joins port 6379, and the head listens on 6380/,
    ],
    [head("ray start --head --port=$PORT")],
    [worker("ray start --head"), /a head of its own/],
    [worker("ray start --address localhost:6379"), /does not name the head/],
    [worker('ray start --address "$RAY_HEAD_IP:6379"')],
    [{ ray: { setupCommands: ["sudo apt-get install -y htop"] } }, /^ray\.setupCommands: installs no Ray/],
    [{ ray: { setupCommands: ["pip install -r requirements.txt"] } }],
  ]);
});

describe("the check of Python", () => {
  const own = (command = "pip install ray==2.54.0") => ({ ray: { setupCommands: [command] } });
  const both = (a: object, b: object) => overlay(a, b) as object;
  const twoImages = { pools: { cpu: { image: HPC } } };
  finds([
    [twoImages],
    [both(own(), twoImages), /^pools\.cpu: takes its Python from microsoft-dsvm.*set ray\.python/],
    [both(both(own(), twoImages), { ray: { python: "3.11" } })],
    [both(own("conda create -y -n job python=3.11.9"), twoImages)],
    [{ ...twoImages, head: { defaults: 1 } }, /^pools\.cpu: takes its Python .*set ray\.python/],
    [{ ...own(), head: { defaults: 1 } }, /needs a pip that the image does not offer; set ray\.python/],
    [
      { ray: { docker: { image: "rayproject/ray:2.54.0-py310", workerImage: "rayproject/ray:2.54.0-py311-gpu" } } },
      /^pools\.cpu: takes its Python/,
    ],
    [{ ray: { docker: { image: "rayproject/ray:2.54.0-py310", workerImage: "rayproject/ray:2.54.0-py310-gpu" } } }],
    [onWorkers("pip install ray==2.53.0"), /gets Ray 2\.53\.0 and the head 2\.54\.0/],
    [
      { ray: { python: "3.9" } },
      /^error ray\.python: got "3\.9", and Ray 2\.54\.0 has wheels for Python 3\.10, 3\.11, 3\.12, 3\.13;/,
    ],
    [{ ray: { python: "3.13.2", version: "2.40.0" } }, /^error ray\.python: .* Ray 2\.40\.0 has wheels/],
    [{ ray: { python: "3.9", version: "2.40.0" } }],
    [{ ray: { python: 3.1 } }, /^error ray\.python: .*in quotes/],
    [both(own(), { ray: { version: "2.50.0" } }), /^ray\.version: has no effect/],
    [both(own(), { ray: { version: "2.54.0" } })],
    [
      { ray: { version: "2.54.0", docker: { image: "rayproject/ray:2.50.0" } } },
      /^ray\.version: has no effect in a container/,
    ],
    [
      { ray: { python: "3.11", docker: { image: "rayproject/ray:2.54.0" } } },
      /^ray\.python: has no effect in a container/,
    ],
    [
      both(own("conda create -y -n job python=3.10 && echo conda activate job >>~/.bashrc"), {
        ray: { python: "3.11" },
      }),
      /^ray\.python: has no effect on Ray/,
    ],
    [both(own("conda install -y python=3.10"), { ray: { python: "3.11" } }), /^ray\.python: has no effect on Ray/],
    [both(own("conda create -y -n job python=3.10"), { ray: { python: "3.11" } })],
    [both(own("conda env update -f packages.yml"), { ray: { python: "3.11" } })],
    [
      onWorkers(
        "conda create -y -n job python=3.10",
        `conda activate job && ${wheel("cp310-cp310-manylinux2014_x86_64")}`,
      ),
    ],
    [{ ray: { docker: { image: "pytorch/pytorch" } } }],
    [{ ray: { docker: { image: "pytorch/pytorch" }, python: "3.11" } }, /^ray\.python: .*without the image's packages/],
    [
      { ray: { docker: { image: "pytorch/pytorch", headImage: "python:3.12" } } },
      /^ray\.docker: .*without the image's packages/,
    ],
  ]);
  finds(
    [
      [{ pools: { cpu: TPU } }],
      [both(own(), { pools: { cpu: TPU } }), /^pools\.cpu: takes its Python from tpu-ubuntu2204-base/],
    ],
    smallGcpSpec,
  );
});

describe("the check of what Muster cannot install", () => {
  const gpu = (size: string, more = {}) => ({ pools: { cpu: { size, ...more } } });
  const withoutRay = { ray: { enabled: false } };
  finds([
    [gpu("Standard_NC4as_T4_v3")],
    [gpu("Standard_NV8ads_V710_v5"), /neither the image nor Muster has a driver/],
    [{ ...gpu("Standard_NC4as_T4_v3"), ...withoutRay }, /^pools\.cpu\.size: has GPUs, but the image has no driver/],
    [{ ...gpu("Standard_NC4as_T4_v3", { image: HPC }), ...withoutRay }],
    [{ ...gpu("Standard_NC4as_T4_v3", { initCommand: "ubuntu-drivers install --gpgpu" }), ...withoutRay }],
    [{ ...gpu("Standard_NC4as_T4_v3"), ray: { docker: { image: "ray", podman: true } } }, /nvidia\.com\/gpu=all/],
    [
      { ray: { tokenAuth: true }, pools: { cpu: { max: 3, image: "Debian:debian-12:12-gen2:latest" } } },
      /may lack rsync/,
    ],
  ]);
  const rocky = "projects/rocky-linux-cloud/global/images/family/rocky-linux-9";
  const inContainer = (image: string, cpu: object) => ({
    ray: { docker: { image, headImage: "rayproject/ray" } },
    pools: { cpu },
  });
  const large = "rayproject/ray-ml:latest-gpu";
  finds(
    [
      [{ pools: { cpu: { image: rocky } } }],
      [
        inContainer("rayproject/ray", { image: rocky }),
        /^pools\.cpu\.image: may lack docker, which Muster installs only with apt/,
      ],
      [inContainer("rayproject/ray", { image: rocky, initCommand: "dnf install -y docker-ce" })],
      [gpu("g2-standard-4", { image: rocky }), /may lack NVIDIA's driver/],
      [gpu("g2-standard-4", { image: `${rocky}-optimized-gcp-nvidia-580` })],
      [
        { head: { image: "projects/cos-cloud/global/images/family/cos-stable" } },
        /^head\.image: is Container-Optimized OS/,
      ],
      [
        inContainer(large, { diskSizeGiB: 10 }),
        /^pools\.cpu\.diskSizeGiB: is 10 GiB, and pulling the container takes about 40/,
      ],
      [inContainer(large, { defaults: 1 }), /is 10 GiB/],
      [inContainer(large, {})],
      [inContainer("rayproject/ray", { diskSizeGiB: 10 })],
    ],
    smallGcpSpec,
  );
  const image = "projects/ml-images/global/images/family/common-cu121-debian-11";
  const metadata = { "install-nvidia-driver": "True" };
  finds(
    [[gpu("g2-standard-4", { image }), /asks at each login/], [gpu("g2-standard-4", { image, gcp: { metadata } })]],
    smallGcpSpec,
  );
});

describe("the check of roles that commands need", () => {
  const everywhere = (command: string, identity = {}) => ({ ray: { initializationCommands: [command] }, identity });
  const roles = (role: string) => ({ headRoles: [role], workerRoles: [role] });
  finds(
    [
      [
        everywhere("gsutil cp gs://data/a ."),
        /add roles\/storage\.objectViewer .* to identity\.headRoles and identity\.workerRoles$/,
      ],
      [everywhere("gcloud storage ls", { headRoles: ["roles/storage.admin"] }), /\) to identity\.workerRoles$/],
      [
        everywhere("T=$(/sdk/bin/gcloud beta secrets versions access 1)", roles("roles/editor")),
        /roles\/secretmanager\.secretAccessor/,
      ],
      [everywhere("gsutil ls", roles("roles/storage.objectUser"))],
      [everywhere("gsutil ls", roles("projects/my-project/roles/reader"))],
      [everywhere("gsutil ls", { existing: "nodes@my-project.iam.gserviceaccount.com" })],
      [everywhere("gcloud auth activate-service-account --key-file k && gsutil ls")],
      [everywhere("echo gsutil; gcloud config set project secrets")],
    ],
    smallGcpSpec,
  );
  finds(
    [
      [everywhere("azcopy copy https://a.blob.core.windows.net/b ."), /add Storage Blob Data Reader/],
      [everywhere("az keyvault secret show -n a", roles("Reader")), /add Key Vault Secrets User/],
      [everywhere("az storage blob list", roles("Storage Blob Data Reader"))],
      [everywhere("azcopy copy 'https://a.blob.core.windows.net/b?sv=1&sig=x' .")],
    ],
    overlay(smallAzureSpec, { head: { image: HPC }, pools: { cpu: { image: HPC } } }) as object,
  );
});
