// Ray's real node providers, run as the head would run them: with its bundle's config, and as its identity.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { isIP } from "node:net";
import * as path from "node:path";
import { type CallSettings, type CloudFile, type Loose, ONE_CHECKPOINT, Sandbox } from "../support/sandbox";
import { needCloudClient, needTool, skipBecause } from "../support/tools";

const LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

interface Round {
  nodes: { id: string; type: string; isRunning: boolean; status: string; address: string }[];
  errors: string[];
}

export class RayAutoscaler {
  readonly sandbox: Sandbox;
  /** The output of the last `up`. */
  said = "";
  private readonly home: string;
  private python = "";
  private clients = "";
  private principal = "";

  /** Brings up a cluster file or a spec for the enclosing `describe`, in a cloud that `prepare` has filled. */
  constructor(cloud: "azure" | "gcp", cluster: string | object, prepare: (cloud: CloudFile) => void = () => {}) {
    this.sandbox = Sandbox.forSuite({ launcher: LOOPBACK_ONLY });
    this.sandbox.settings.file =
      typeof cluster === "string" ? cluster : this.sandbox.write("cluster.yaml", JSON.stringify({ cloud, ...cluster }));
    this.home = path.join(this.sandbox.root, "head");
    const start = async (context: Mocha.Context) => {
      this.python = needTool(context, "python");
      this.clients = needCloudClient(context, cloud === "azure" ? "azure/mgmt/compute" : "googleapiclient");
      if (spawnSync(LOOPBACK_ONLY[0]!, [...LOOPBACK_ONLY.slice(1), "true"]).status !== 0) {
        skipBecause(context, "a network namespace cannot be made here; it needs Linux, unshare, ip and perhaps root");
      }
      this.sandbox.editCloud(prepare);
      await this.up({ env: ONE_CHECKPOINT });
      this.principal = cloud === "azure" ? this.azurePrincipal() : this.gcpPrincipal();
    };
    before(function () {
      return start(this);
    });
  }

  /** Updates the stack, and unpacks the bundle that it sent to the head. */
  async up(call: CallSettings) {
    const script = "pulumi up --yes --skip-preview --non-interactive >&2; pulumi stack export --show-secrets";
    const { stdout, stderr } = await this.sandbox.shell(script, call);
    const delivery = JSON.parse(stdout).deployment.resources.find(({ urn }: Loose) => urn.endsWith("-bundle"));
    const input = Buffer.from(JSON.parse(delivery.inputs.stdin.plaintext), "base64");
    execFileSync("tar", ["-xm", "-C", this.sandbox.root, "head"], { input });
    this.said = stderr;
  }

  /** Of the identities on the head, the one that its environment chooses. */
  private azurePrincipal() {
    const clientId = /AZURE_CLIENT_ID\W+([\w-]+)/.exec(fs.readFileSync(path.join(this.home, "plan"), "utf8"))?.[1];
    const head = this.sandbox.resources("virtualMachines").find(({ tags }) => tags["ray-node-type"] === "head");
    return Object.values<Loose>(head.identity.userAssignedIdentities).find((each) => each.clientId === clientId)
      .principalId;
  }

  private gcpPrincipal() {
    const head = this.sandbox.resources("instances").find(({ labels }) => labels["ray-node-type"] === "head");
    assert.deepEqual(head.serviceAccounts[0].scopes, ["https://www.googleapis.com/auth/cloud-platform"]);
    return `serviceAccount:${head.serviceAccounts[0].email}`;
  }

  /** Ray lists, terminates, launches, tags what is new, and lists again. */
  async round(orders: { launch?: Record<string, number>; terminate?: string[] }): Promise<Round> {
    const command = [this.python, path.join(__dirname, "ray_autoscaler.py"), this.principal, JSON.stringify(orders)];
    const { stdout } = await this.sandbox.run(command, { env: { HOME: this.home, PYTHONPATH: this.clients } });
    return JSON.parse(stdout);
  }

  /** A round that must succeed, and leave Ray with the head and these types of worker. Returns the workers. */
  async scale(orders: Parameters<RayAutoscaler["round"]>[0], types: string[]) {
    const { nodes, errors } = await this.round(orders);
    assert.deepEqual(errors, []);
    assert.deepEqual(nodes.map(({ type }) => type).sort(), ["head", ...types].sort());
    for (const { id, isRunning, status, address } of nodes) {
      assert.deepEqual([isRunning, status, isIP(address)], [true, "up-to-date", 4], id);
    }
    return nodes.filter(({ type }) => type !== "head");
  }

  /** Ray's errors, when it launches a worker while the cloud lacks what `takeAway` removes. */
  async launchWithout(type: string, takeAway: (resources: CloudFile["resources"]) => void) {
    const whole = this.sandbox.cloud().resources;
    this.sandbox.editCloud(({ resources }) => takeAway(resources));
    const { errors } = await this.round({ launch: { [type]: 1 } });
    this.sandbox.editCloud(({ resources }) => Object.assign(resources, whole));
    return errors.join("\n");
  }

  editConfig(edit: (config: Loose) => void) {
    const file = path.join(this.home, "ray_bootstrap_config.yaml");
    const config = JSON.parse(fs.readFileSync(file, "utf8"));
    edit(config);
    fs.writeFileSync(file, JSON.stringify(config));
  }

  destroy() {
    return this.sandbox.destroy({ env: ONE_CHECKPOINT });
  }

  /** The ids of all that the cloud holds. */
  ids() {
    return Object.keys(this.sandbox.cloud().resources).sort();
  }
}
