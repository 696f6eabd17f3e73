// A sandbox whose machines run, and the laptop from which `pulumi`, `muster` and `ray` reach them.
import * as fs from "node:fs";
import * as path from "node:path";
import { stringify } from "yaml";
import { QUICK_START, Sandbox } from "../../support/sandbox";
import { projectRoot, skipBecause } from "../../support/tools";
import { LabCloud, outside } from "./cloud";
import { type Image, Lab, type Machine, whyNoLab } from "./lab";

const LAPTOP_ADDRESSES = [outside("203.0.113.250")];
/** Where QUICK_START keeps compiled modules. */
const MODULE_CACHE = path.join(projectRoot, ".tools/module-cache");

export class Site {
  readonly sandbox = new Sandbox();
  lab!: Lab;
  cloud!: LabCloud;
  laptop!: Machine;

  /** A site for the enclosing `describe`. Its tests are one story, so those after a failure are skipped. */
  static forSuite(nodeImage?: Image) {
    const site = new Site();
    site.sandbox.settings.env = QUICK_START;
    let hasFailed = false;
    before(function () {
      const reason = whyNoLab();
      return reason ? skipBecause(this, reason) : site.open(nodeImage);
    });
    beforeEach(function () {
      if (hasFailed) this.skip();
    });
    afterEach(function () {
      if (this.currentTest?.state !== "failed") return;
      hasFailed = true;
      this.currentTest.err!.stack += site.agentLogs();
    });
    after(() => site.close());
    return site;
  }

  async open(nodeImage?: Image) {
    const { root, settings } = this.sandbox;
    this.lab = await Lab.open(path.join(root, "lab"), nodeImage);
    this.cloud = new LabCloud(this.lab, this.sandbox);
    fs.mkdirSync(MODULE_CACHE, { recursive: true });
    this.laptop = await this.lab.add({ name: "laptop", addresses: LAPTOP_ADDRESSES, writable: [root, MODULE_CACHE] });
    settings.launcher = [...this.laptop.entry, "env", "--chdir", root];
    settings.env = {
      ...settings.env,
      ...{ HOME: "/root", TMPDIR: "/tmp", PATH: `/usr/local/bin:${process.env.PATH}`, SSH_AUTH_SOCK: undefined },
      MUSTER_SANDBOX_REMOTE: path.join(__dirname, "run-remote.js"),
      MUSTER_SANDBOX_SSH: "/usr/local/bin/ssh",
    };
  }

  async close() {
    await this.cloud?.close();
    await this.lab?.close();
    this.sandbox.remove();
  }

  /** Makes this the stack's cluster file. */
  use(file: object) {
    this.sandbox.settings.file = this.sandbox.write("cluster.yaml", stringify(file));
  }

  /** The `--set`s that have Ray's autoscaler launch its workers in the lab. With `launches` off, each launch fails. */
  labProvider({ launches = true } = {}) {
    const provider = { type: "external", module: "lab_provider.LabProvider", listing: this.cloud.listing };
    const settings = { ...provider, ...(launches && { address_prefix: "10.1.9." }) };
    return [
      "network.addressRange=10.1.0.0/16",
      ...Object.entries(settings).map(([key, value]) => `ray.provider.${key}=${value}`),
    ];
  }

  get head() {
    return this.cloud.machines("head")[0]!;
  }

  get workers() {
    return this.cloud.machines("unmanaged");
  }

  /** The head and the fixed workers. */
  get nodes() {
    return [...this.cloud.machines("head"), ...this.workers];
  }

  private agentLogs() {
    const logOf = (node: Machine) => node.read("/var/log/muster/agent.log").split("\n").slice(-25).join("\n");
    return this.nodes
      .filter((node) => fs.existsSync(node.path("/")))
      .map((node) => `\n--- ${node.name}\n${logOf(node)}`)
      .join("");
  }
}
