// `Cluster` in a program of somebody's own: under an explicit provider, on resources of the same program, with a dependent.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { serve } from "../support/loopback";
import { changesIn } from "../support/previews";
import { type Loose, ONE_CHECKPOINT, Sandbox, SUBSCRIPTION_ID } from "../support/sandbox";
import { projectRoot } from "../support/tools";

const SECRET = "swordfish";
const TEAM_SUBSCRIPTION = "7ea3b0c5-2222-4222-8222-222222222222";

/** `setUp` declares `provider` and `spec`. `made(text)` is an output that a first preview cannot know. */
const program = (setUp: string) => `
const pulumi = require("@pulumi/pulumi");
const { RandomPassword } = require("@pulumi/random");
const muster = require("pulumi-muster");
const source = new RandomPassword("source", { length: 8 });
const made = (text) => source.id.apply(() => text);
const secret = pulumi.secret(["sword", "fish"].join(""));
const tags = { build: made("b-42"), owner: secret };
const ray = { setupCommands: [made("echo made"), pulumi.interpolate\`use \${secret}\`] };
${setUp}
const cluster = new muster.Cluster("cluster", { spec }, { providers: [provider] });
new RandomPassword("dependent", { length: 8 }, { dependsOn: [cluster] });
module.exports = cluster.stackOutputs;
`;

const AZURE = `
const { Provider } = require("@pulumi/azure-native/provider");
const provider = new Provider("team", { subscriptionId: "${TEAM_SUBSCRIPTION}", useMsi: true, clientId: "team" });
const [location, options] = ["westus2", { providers: [provider] }];
const group = new muster.AzureResourceGroup("shared", { name: "shared", location }, options);
const place = { resourceGroupName: group.name, location, name: "shared" };
const { securityGroupId } = new muster.AzureSecurityGroup("shared", { ...place, sshFrom: ["192.0.2.0/24"] }, options);
const { subnetId } = new muster.AzureNetwork("shared", { ...place, addressRange: "10.1.0.0/24" }, options);
const { identityId } = new muster.AzureIdentity("shared", place, options);
const image = made("Canonical:ubuntu-24_04-lts:server:latest");
const spec = {
  name: "lab", cloud: "azure", region: location, tags, ray,
  network: { subnet: subnetId, securityGroup: securityGroupId },
  identity: process.env.SHARED_IDENTITY ? { existing: identityId } : { workerRoles: [{ role: "Reader", scope: group.groupId }] },
  head: { size: "Standard_D4s_v5", image, diskSizeGiB: 64, initCommand: secret },
  pools: { cpu: { size: "Standard_D4s_v5", count: 1, max: 2, image } },
};`;

const ON_GCP = `
const { Provider } = require("@pulumi/gcp/provider");
const provider = new Provider("team", { project: "team-project", accessToken: process.env.TEAM_TOKEN });
const [place, options] = [{ name: "shared", project: "team-project", region: "us-west1" }, { providers: [provider] }];
const { networkId, subnetId } = new muster.GcpNetwork("shared", { ...place, addressRange: "10.1.0.0/24" }, options);
const { email } = new muster.GcpIdentity("shared", { accountId: "shared", project: place.project }, options);
const common = { name: "lab", cloud: "gcp", region: place.region, tags };
const gcp = { serviceAccount: email.apply(made) };`;

const GCP = `${ON_GCP}
const image = made("projects/ubuntu-os-cloud/global/images/family/ubuntu-2404-lts-amd64");
const spec = {
  ...common, ray,
  network: { subnet: subnetId },
  access: { sshFrom: ["192.0.2.0/24"] },
  identity: { headRoles: [{ role: "roles/storage.objectViewer", scope: made("data-project") }] },
  head: { size: "n2-standard-4", image, initCommand: secret },
  pools: { cpu: { size: "n2-standard-4", count: 1, max: 2, image, gcp } },
};`;

const GKE = `${ON_GCP}
const subnet = new (require("@pulumi/gcp/compute").Subnetwork)("pods", {
  name: "pods", region: place.region, network: networkId, ipCidrRange: "10.2.0.0/24",
  secondaryIpRanges: [{ rangeName: "pods", ipCidrRange: "10.4.0.0/16" }],
}, { provider });
const spec = {
  ...common,
  network: { subnet: subnet.id },
  gke: { podRange: "pods", email: "lead@example.com", authorizedNetworks: ["192.0.2.0/24"] },
  pools: { cpu: { size: "e2-standard-4", count: 1, image: made("COS_CONTAINERD"), gcp } },
};`;

/** After these lines the environment's own sign-in fails without a call, and only the provider's has the token. */
const AZURE_SIGN_IN = 'export IDENTITY_HEADER="$MUSTER_AZURE_ACCESS_TOKEN"; unset MUSTER_AZURE_ACCESS_TOKEN';
const GCP_SIGN_IN =
  'export TEAM_TOKEN="$GOOGLE_OAUTH_ACCESS_TOKEN" GOOGLE_CREDENTIALS=none; unset GOOGLE_OAUTH_ACCESS_TOKEN';

const ONE_CHECKPOINT_WORDS = Object.entries(ONE_CHECKPOINT)
  .map(([name, value]) => `${name}=${value}`)
  .join(" ");

const CASES = [
  { cloud: "Azure", setUp: AZURE, signIn: AZURE_SIGN_IN, scope: TEAM_SUBSCRIPTION, ambient: SUBSCRIPTION_ID },
  { cloud: "GCP", setUp: GCP, signIn: GCP_SIGN_IN, scope: "team-project", ambient: "muster-sandbox" },
  { cloud: "GKE", setUp: GKE, signIn: GCP_SIGN_IN, scope: "team-project", ambient: "muster-sandbox" },
];

/** A managed identity's endpoint, which has a token only for the client `team`. */
function serveTokens() {
  return serve(({ url, headers }) =>
    url.searchParams.get("client_id") === "team"
      ? {
          body: {
            access_token: headers["x-identity-header"],
            expires_on: String(Math.floor(Date.now() / 1000) + 7200),
          },
        }
      : { status: 400, body: { message: "unknown identity" } },
  );
}

for (const { cloud, setUp, signIn, scope, ambient } of CASES) {
  describe(`a Cluster on ${cloud} in another program`, () => {
    const sandbox = Sandbox.forSuite();
    const saved = (name: string) => fs.readFileSync(path.join(sandbox.root, name), "utf8");
    const resources = (): Loose[] => JSON.parse(saved("state")).deployment.resources;
    const named = (name: string) => resources().find(({ urn }) => urn.endsWith(`::${name}`));
    const previewed = (name: string) => {
      const steps: Loose[] = JSON.parse(saved(name)).steps.filter(({ op }: Loose) => op !== "same");
      return steps.map(({ op, urn, diffReasons = [] }) => `${op} ${urn.split("$").at(-1)} ${diffReasons}`);
    };

    // One call, since the sandbox's token lasts no longer, and `destroy` must find it in the state.
    before(async () => {
      const tokens = await serveTokens();
      const script = `export IDENTITY_ENDPOINT=${tokens.origin}; ${signIn}
        pulumi preview --json --policy-pack ${projectRoot}/dist/policy >../first || { grep message ../first; exit 1; }
        ${ONE_CHECKPOINT_WORDS} pulumi up --yes --skip-preview 2>&1 | tee ../up
        pulumi stack export >../state
        cp ${sandbox.dir}/cloud.json ../cloud
        pulumi preview --json >../second
        unset TEAM_TOKEN
        muster sweep --json >../sweep
        muster nodes --json >../nodes
        ${ONE_CHECKPOINT_WORDS} pulumi destroy --yes --skip-preview`;
      await sandbox.shell(script, { cwd: sandbox.project("lab", program(setUp)) }).finally(() => tokens.close());
    });

    it("previews the whole cluster while its inputs are unknown, and no change once it is up", () => {
      const made = resources().filter(({ type }) => !type.startsWith("pulumi:"));
      const planned = previewed("first").filter((step) => !step.includes("::pulumi:"));
      assert.equal(planned.length, made.length);
      assert.deepEqual(previewed("second"), []);
    });

    it("is built, read and destroyed in the provider's place and under its sign-in", () => {
      const { outputs } = resources().find(({ type }) => type === "pulumi:pulumi:Stack");
      assert.equal(outputs.subscriptionId ?? outputs.project, scope);
      assert.doesNotMatch(saved("up"), /not checked|[Cc]annot sign in/);
      const requests = sandbox.takeRequests();
      assert.ok(requests.some(({ via, path }) => via === "http" && path.includes(scope)));
      assert.deepEqual(
        requests.filter(({ path }) => path.includes(ambient)),
        [],
      );
      assert.equal(JSON.parse(saved("sweep")).ok, true);
      assert.match(saved("nodes"), /"pool": ?"cpu"/);
      assert.deepEqual(sandbox.resources(/\/(virtualMachines|instances|clusters|subnets|subnetworks)\//), []);
      assert.deepEqual(sandbox.state("lab"), []);
    });

    it("gives the cloud the inputs' values, and depends on where they came from", () => {
      for (const tag of ['"build": "b-42"', `"owner": "${SECRET}"`]) assert.ok(saved("cloud").includes(tag), tag);
      const nodes = resources().filter(({ type }) => /:(VirtualMachineScaleSet|InstanceTemplate|NodePool)$/.test(type));
      assert.equal(nodes.length, 1);
      assert.ok(nodes[0].dependencies.includes(named("source").urn));
    });

    it("keeps a secret and the token out of the plain state, the previews and the log", () => {
      for (const file of ["state", "first", "second", "up"]) {
        assert.doesNotMatch(saved(file), new RegExp(`${SECRET}|sandbox-token-`), file);
      }
    });

    it("is waited for, with its nodes and Ray, by what depends on it, and has its outputs", () => {
      const { dependencies } = named("dependent");
      const awaited = resources().filter(({ urn, custom }) => custom && urn.includes("muster:index:Cluster$"));
      assert.ok(awaited.some(({ urn }) => /::cluster-ready$|:NodePool::/.test(urn)));
      assert.deepEqual(
        awaited.map(({ urn }) => urn).filter((urn) => !dependencies.includes(urn)),
        [],
      );
      assert.equal(resources().find(({ type }) => type === "muster:index:Cluster").outputs.clusterName, "lab");
    });
  });
}

describe("an output in a Cluster's spec", () => {
  const sandbox = Sandbox.forSuite();
  const preview = (setUp: string, fails = false) =>
    sandbox.preview({ cwd: sandbox.project("lab", program(setUp)), fails, env: { SHARED_IDENTITY: "1" } });
  const AMBIENT_AZURE = AZURE.replace(', useMsi: true, clientId: "team"', "");

  it("may be an identity that the same program makes", async () => {
    const changes = changesIn(await preview(AMBIENT_AZURE)).join("\n");
    assert.match(changes, /create VirtualMachine cluster-head/);
    assert.doesNotMatch(changes, /UserAssignedIdentity cluster/);
  });

  it("may be the provider's subscription, where the spec names that too", async () => {
    const id = `"${TEAM_SUBSCRIPTION}"`;
    const ownParts = `spec.access = { sshFrom: ["192.0.2.0/24"] }; delete spec.network; delete spec.identity;
      spec.head.disks = { data: { sizeGiB: 64, keep: true } };`;
    const setUp = `${AMBIENT_AZURE.replace(id, `made(${id})`)} ${ownParts} spec.azure = { subscriptionId: ${id} };`;
    assert.match(changesIn(await preview(setUp)).join("\n"), /create VirtualMachine cluster-head/);
  });

  it("is refused where it would decide which resources there are", async () => {
    const { output } = await preview(`${AMBIENT_AZURE} spec.pools.cpu.count = made(2);`, true);
    assert.match(output, /pools\.cpu\.count: got a Pulumi output.*give a plain value/);
  });

  it("is not shown in an error when it is secret", async () => {
    const { output } = await preview(`${AMBIENT_AZURE} spec.network.subnet = secret;`, true);
    assert.match(output, /network\.subnet: got a secret; use the whole id/);
    assert.doesNotMatch(output, new RegExp(SECRET));
  });
});
