import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import * as yaml from "yaml";
import { nextSteps } from "../../../cli/init/next-steps";
import { acceptFile, AZURE_TEXT, folderWith, muster, smallRayFile } from "../../support/cluster-files";
import { projectRoot } from "../../support/tools";

const read = (folder: string, name: string) => fs.readFileSync(path.join(folder, name), "utf8");
const contents = (folder: string) =>
  Object.fromEntries(fs.readdirSync(folder).map((name) => [name, read(folder, name)]));

describe("muster init", () => {
  it("writes a project that names the file, and says what is left to do", () => {
    const file = "my #1: cluster.yaml";
    const folder = path.join(folderWith({ [`GPU Team (2)/${file}`]: AZURE_TEXT }), "GPU Team (2)");
    const { status, stdout } = muster(["init", path.join(folder, file)], folder);
    assert.equal(status, 0);
    assert.match(stdout, /packages:\n {2}npm install\n\nTry .*\n {2}npx muster sandbox -- pulumi up/);
    assert.match(stdout, /pulumi config set --path 'muster:cluster.access.sshFrom\[0\]'/);
    assert.equal(yaml.parse(read(folder, "Pulumi.yaml")).name, "gpu-team-2");
    assert.deepEqual(yaml.parse(read(folder, "Pulumi.dev.yaml")).config, { "muster:clusterFile": file });
    assert.equal(JSON.parse(read(folder, "package.json")).dependencies["pulumi-muster"], `file:${projectRoot}`);
    assert.equal(read(folder, file), AZURE_TEXT);
    assert.match(muster(["check"], folder).stdout, /Cluster demo, on azure/);
  });

  it("names the policy pack and the permissions page where Muster is installed", () => {
    const installed = { "node_modules/pulumi-muster/index.js": "", "node_modules/@pulumi/pulumi/index.js": "" };
    for (const [files, at] of [
      [{}, "node_modules/pulumi-muster"],
      [installed, "../node_modules/pulumi-muster"],
    ] as const) {
      const { stdout } = muster(
        ["init", "a.yaml"],
        path.join(folderWith({ ...files, "lab/a.yaml": AZURE_TEXT }), "lab"),
      );
      assert.ok(stdout.endsWith(`\n  pulumi up --policy-pack ${at}/dist/policy\n`), stdout);
      assert.ok(stdout.includes(`roles in ${at}/docs/permissions.md`), stdout);
    }
  });

  it("keeps a package.json and a .gitignore, and then names the packages to install", () => {
    const own = { "a.yaml": AZURE_TEXT, "package.json": '{"name": "mine"}', ".gitignore": "secrets\n" };
    const folder = folderWith(own);
    assert.match(
      muster(["init", "a.yaml"], folder).stdout,
      /npm install \S*@pulumi\/pulumi@\S+ \S*pulumi-muster@file:/,
    );
    assert.deepEqual({ ...contents(folder), ...own }, contents(folder));
  });

  for (const taken of ["Pulumi.yaml", "Pulumi.yml", "Pulumi.dev.yaml", "index.js"]) {
    it(`writes nothing in a folder that has ${taken}`, () => {
      const before = { "a.yaml": AZURE_TEXT, [taken]: "mine" };
      const folder = folderWith(before);
      const { status, stderr } = muster(["init", "a.yaml"], folder);
      assert.deepEqual([status, contents(folder)], [1, before]);
      assert.ok(stderr.includes(`already has ${taken};`), stderr);
    });
  }

  it("writes nothing for a file that is faulty or missing", () => {
    const before = { "a.yaml": AZURE_TEXT.replace("demo", "{{NAME}}") };
    const folder = folderWith(before);
    for (const [file, cause] of [
      ["a.yaml", /a.yaml:1: cluster_name: .*unfilled/],
      ["b.yaml", /no such file/],
    ] as const) {
      const { status, stderr } = muster(["init", file], folder);
      assert.deepEqual([status, contents(folder)], [1, before]);
      assert.match(stderr, cause);
    }
  });

  for (const [flags, cloud] of [
    [[], "azure"],
    [["--cloud", "gcp"], "gcp"],
  ] as const) {
    it(`with no file, writes a spec for ${cloud} that is valid, also with its commented settings`, () => {
      const folder = folderWith();
      assert.match(muster(["init", ...flags], folder).stdout, /^Wrote cluster\.yaml, /);
      const checked = JSON.parse(muster(["check", "--json"], folder).stdout);
      assert.deepEqual([checked.errors, checked.warnings, checked.cluster.cloud], [[], [], cloud]);
      const { cluster } = acceptFile(read(folder, "cluster.yaml").replace(/# (?= *\w+:( |$))/gm, ""));
      assert.deepEqual([cluster.pools.cpu.spot, cluster.ray.workerSetupCommands], [true, ["pip install pandas"]]);
    });
  }

  it("with no file, writes nothing beside a cluster.yaml or a project", () => {
    for (const [taken, message] of [
      ["cluster.yaml", /run: muster init cluster\.yaml/],
      ["Pulumi.yaml", /already has Pulumi\.yaml/],
    ] as const) {
      const folder = folderWith({ [taken]: "mine" });
      const { status, stderr } = muster(["init"], folder);
      assert.deepEqual([status, contents(folder)], [1, { [taken]: "mine" }]);
      assert.match(stderr, message);
    }
  });

  it("exits 2 for a cloud that it does not know, or one beside a file", () => {
    for (const args of [["--cloud=aws"], ["a.yaml", "--cloud=gcp"]]) {
      assert.equal(muster(["init", ...args], folderWith({ "a.yaml": AZURE_TEXT })).status, 2);
    }
  });

  it("lists the needs that no step meets", () => {
    const file = JSON.stringify(smallRayFile("gcp", { provider: { project_id: null }, file_mounts: { "/a": "gone" } }));
    const { stdout } = muster(["init", "a.yaml"], folderWith({ "a.yaml": file }));
    assert.match(stdout, /will fail:\n {2}a\.yaml:1: file_mounts.*is not on this machine.*\n\n/);
  });
});

describe("the steps to a real cloud", () => {
  const STACK = ["pulumi login", "pulumi stack init dev"];
  const packageFolder = "node_modules/pulumi-muster";
  const UP = `pulumi up --policy-pack ${packageFolder}/dist/policy`;
  const AZURE = { name: "demo", cloud: "azure", region: "westus2", head: { size: "Standard_D2s_v5" } };
  const GCP = { name: "demo", cloud: "gcp", region: "us-west1", head: { size: "n2-standard-2" } };
  const register = (name: string) => `az provider register --wait --namespace Microsoft.${name}`;

  function commandsFor(spec: object, needsSshFrom = false) {
    const text = nextSteps(acceptFile(spec).cluster, { needsSshFrom, packageFolder });
    return text.slice(text.indexOf("\n1. ")).match(/(?<=^ +)\w.+/gm)!;
  }
  const apisFor = (changes: object) =>
    commandsFor({ ...GCP, ...changes })
      .join()
      .match(/\w+(?=\.googleapis\.com)/g);

  it("on Azure", () => {
    assert.deepEqual(commandsFor(AZURE, true), [
      "az login",
      ...STACK,
      'pulumi config set azure-native:subscriptionId "$(az account show --query id --output tsv)"',
      ...["Compute", "Network", "ManagedIdentity"].map(register),
      "pulumi config set --path 'muster:cluster.access.sshFrom[0]'",
      UP,
    ]);
  });

  it("on Azure, for a file with a subscription, an identity and a share", () => {
    const subscriptionId = "5a4db0c5-1111-4111-8111-111111111111";
    const own = { azure: { subscriptionId }, identity: { existing: "group/id" }, storage: { a: { kind: "files" } } };
    assert.deepEqual(commandsFor({ ...AZURE, ...own }), [
      "az login",
      ...STACK,
      ...["Compute", "Network", "Storage"].map((name) => `${register(name)} --subscription ${subscriptionId}`),
      UP,
    ]);
  });

  it("on GCP", () => {
    const hosts = ["compute", "iam", "cloudresourcemanager", "cloudbilling"].map((name) => `${name}.googleapis.com`);
    assert.deepEqual(commandsFor(GCP), [
      "gcloud auth login",
      "gcloud auth application-default login",
      ...STACK,
      "pulumi config set gcp:project",
      `gcloud services enable ${hosts.join(" ")} --project "$(pulumi config get gcp:project)"`,
      UP,
    ]);
    const named = commandsFor({ ...GCP, gcp: { project: "my-project" } }).slice(4, -1);
    assert.deepEqual(named, [`gcloud services enable ${hosts.join(" ")} --project my-project`]);
  });

  it("offer each way to a private head that the spec allows", () => {
    const set = (key: string) => `pulumi config set --path muster:cluster.${key}`;
    const [publicIp, proxy, subnet] = ["head.publicIp true", "access.proxyCommand", "network.subnet"].map(set);
    const sshFrom = "pulumi config set --path 'muster:cluster.access.sshFrom[0]'";
    const privately = (spec: typeof GCP, changes = {}) => ({
      ...spec,
      head: { ...spec.head, publicIp: false },
      ...changes,
    });
    const choicesFor = (spec: object) => {
      const commands = commandsFor(spec);
      return commands.includes(publicIp!) ? commands.slice(commands.indexOf(publicIp!), -1) : [];
    };
    assert.deepEqual(choicesFor(privately(AZURE)), [publicIp, sshFrom, proxy, subnet]);

    const own = privately(GCP, {
      gcp: { project: "my-project" },
      network: { subnet: "ml" },
      access: { sshFrom: ["10.0.0.0/8"] },
    });
    const iap = ["gcloud services enable iap.googleapis.com --project my-project", set("access.iap true")];
    assert.deepEqual(choicesFor(own), [publicIp, ...iap, proxy]);
    assert.match(
      nextSteps(acceptFile(own).cluster, { needsSshFrom: false, packageFolder }),
      /- Run Pulumi on a machine that has a route/,
    );

    for (const access of [{ iap: true }, { proxyCommand: "ssh -W %h:%p bastion" }]) {
      assert.deepEqual(choicesFor(privately(GCP, { access })), []);
    }
  });

  it("are all in the tutorial", () => {
    const page = read(projectRoot, "docs/tutorial.md");
    const commands = [AZURE, GCP].flatMap((spec) => commandsFor(spec, true));
    assert.deepEqual(
      commands.filter((command) => !page.includes(`\`${command}\``)),
      [],
    );
  });

  it("enable only the APIs that the spec uses", () => {
    const least = { prices: false, identity: { existing: "nodes@my-project.iam.gserviceaccount.com" } };
    assert.deepEqual(apisFor(least), ["compute"]);
    const uses = {
      file: { storage: { a: { kind: "files" } } },
      storage: { storage: { a: { kind: "bucket" } } },
      secretmanager: { secrets: { TOKEN: "projects/my-project/secrets/token" } },
      artifactregistry: { ray: { docker: { image: "us-docker.pkg.dev/my-project/images/ray:1" } } },
      iap: { access: { iap: true } },
    };
    for (const [api, keys] of Object.entries(uses)) assert.deepEqual(apisFor({ ...least, ...keys }), ["compute", api]);
    assert.ok(apisFor({ head: undefined, gke: {}, pools: { a: { size: "n2-standard-2" } } })?.includes("container"));
  });

  it("keep the file's text as one word", () => {
    const text = "it's $(touch x); y";
    const { cluster } = acceptFile(AZURE);
    const line = nextSteps(
      { ...cluster, azure: { subscriptionId: text } },
      { needsSshFrom: false, packageFolder },
    ).match(/az prov.*/)!;
    assert.equal(execFileSync("bash", ["-c", `az() { echo "$7"; }; ${line}`], { encoding: "utf8" }), `${text}\n`);
  });
});
