import assert from "node:assert/strict";
import { GATES } from "../../../cli/summary/gates";
import { summarise } from "../../../cli/summary/summarise";
import {
  azureVm,
  cluster,
  gkeCluster,
  instance,
  instanceGroup,
  kind,
  nodePool,
  plan,
  scaleSet,
  template,
} from "../../support/policy";
import { document, type Edit, step, stream } from "../../support/preview-json";
import { smallGcpSpec } from "../../support/specs";

/** The lines above the first heading, a section by its title, and the gates that refuse. Both forms must agree. */
function review(...edits: Edit[]) {
  const [one, other] = [document(edits), stream(edits.toReversed())].map((input) => {
    const { markdown, refusals } = summarise(input, { failOn: [...GATES] });
    const [top = "", ...sections] = markdown.split("\n### ");
    const gates = refusals.map((refusal) => /--fail-on (\w+)/.exec(refusal)?.[1]).filter((gate) => gate !== "policy");
    return { lead: top.trim().split("\n").slice(2), gates, sections: sections.filter((s) => !s.startsWith("Policy")) };
  });
  assert.deepEqual(one, other);
  return { ...one!, section: (title: string) => one!.sections.find((each) => each.startsWith(title)) ?? "" };
}

const edited = (changes: object, base?: object) => step("update", plan({}, base), plan(changes, base));
const head = azureVm({ tags: { "ray-node-type": "head" } }, { name: "cluster-head" });
const cpuSet = (sku: object = {}) => scaleSet({ sku, tags: { "muster-pool": "cpu" } }, { name: "cluster-cpu" });
const inGroup = { name: "cluster-pool-cpu", parent: kind("muster:index:GcpInstanceGroup")({}, { parent: cluster }) };
const hashes = kind("muster:index:RayFingerprints", {
  cluster: { "ray.setupCommands": "a" },
  pools: { cpu: { key: "a" } },
});

describe("a summary's first lines", () => {
  it("put the head before the workers, each with its own cause and no other setting", () => {
    const { lead, gates } = review(
      step("replace", cpuSet()),
      step("create-replacement", head),
      step("delete-replaced", head),
      edited({ head: { spot: true }, pools: { cpu: { diskType: "Premium_LRS", max: 9 } }, tags: { a: "b" } }),
    );
    assert.equal(lead[0], "- **The head is replaced.** Running jobs are lost. Cause: `head.spot` (`false` → `true`).");
    assert.match(lead[1]!, /^- \*\*2 nodes of pool `cpu` are replaced.\*\* Cause: `pools.cpu.diskType` \([^)]*\)\.$/);
    assert.deepEqual([lead.length, gates], [2, ["replace", "restart"]]);
  });

  it("blame a setting of the whole cluster", () => {
    for (const machine of [head, instance({ labels: { "ray-node-type": "head" } }, { name: "cluster-head" })]) {
      const { lead } = review(step("replace", machine), edited({ access: { user: "ray" } }));
      assert.match(lead[0]!, /Cause: `access.user` \(`ubuntu` → `ray`\)\.$/);
    }
  });

  it("name the cloud's property where no setting explains it", () => {
    const { lead } = review(step("replace", instance({}, { name: "web" }), undefined, ["bootDisk"]));
    assert.deepEqual(lead, ["- **1 node of `web` is replaced.** Cause: a change to `bootDisk`."]);
  });

  it("tell a restart of Ray from a replacement", () => {
    const command = step("replace", kind("command:remote:Command")());
    const everywhere = review(command, step("update", hashes(), hashes({ cluster: { "ray.setupCommands": "b" } })));
    assert.deepEqual(everywhere.lead, [
      "- **Ray restarts on every node.** Running jobs are lost. Cause: `ray.setupCommands`.",
    ]);
    assert.deepEqual(everywhere.gates, ["restart"]);
    const inPool = review(step("update", hashes(), hashes({ pools: { cpu: { key: "b" } } })));
    assert.deepEqual(inPool.lead, ["- **Ray restarts on the fixed workers of pool `cpu`.** Cause: `key`."]);
  });

  it("know that a pool of TPUs has no fixed workers to restart", () => {
    const tpus = plan({ pools: { cpu: { size: "v4-8", gcp: { tpu: { runtimeVersion: "base" } } } } }, smallGcpSpec);
    const { gates } = review(step("same", tpus), step("update", hashes(), hashes({ pools: { cpu: { key: "b" } } })));
    assert.deepEqual(gates, []);
  });

  it("count the nodes that go and those that reboot", () => {
    const { lead, gates } = review(
      step("update", cpuSet(), cpuSet({ capacity: 1, name: "Standard_D8s_v5" })),
      edited({ pools: { cpu: { count: 1, size: "Standard_D8s_v5" } } }),
    );
    assert.match(lead[0]!, /1 node of pool `cpu` is deleted.\*\* Cause: `pools.cpu.count` \(`2` → `1`\)\.$/);
    assert.match(lead[1]!, /1 node of pool `cpu` is rebooted.\*\* Cause: `pools.cpu.size`/);
    assert.deepEqual(gates, ["delete", "restart"]);
  });

  it("say that a pool left the spec", () => {
    const without = { ...smallGcpSpec, pools: {} };
    const { lead } = review(
      step("delete", instanceGroup({}, inGroup)),
      step("update", plan({}, smallGcpSpec), plan({}, without)),
    );
    assert.deepEqual(lead, ["- **2 nodes of pool `cpu` are deleted.** Cause: it left the spec."]);
  });

  it("take a change of a pool's kind for a replacement", () => {
    const vm = azureVm({ tags: { "muster-pool": "cpu" } });
    const { lead } = review(step("delete", cpuSet()), step("create", vm), edited({ pools: { cpu: { kind: "vms" } } }));
    assert.match(lead.join(), /2 nodes of pool `cpu` are replaced.\*\* Cause: `pools.cpu.kind`/);
  });

  it("find the pool of a GCP group, and know which updates roll through one", () => {
    const resized = edited({ pools: { cpu: { size: "n2-standard-8" } } }, smallGcpSpec);
    const { lead } = review(step("replace", instanceGroup({}, inGroup)), step("replace", template()), resized);
    assert.match(lead.join("\n"), /^- \*\*2 nodes of pool `cpu` are replaced.\*\* Cause: `pools.cpu.size`.*$/);
    const gatesUnder = (mostDisruptiveAllowedAction?: string) => {
      const updatePolicy = { type: "PROACTIVE", mostDisruptiveAllowedAction };
      const [before, after] = ["a", "b"].map((name) => instanceGroup({ updatePolicy, versions: [{ name }] }));
      return review(step("update", before, after)).gates;
    };
    assert.deepEqual([gatesUnder("REFRESH"), gatesUnder()], [[], ["replace", "restart"]]);
  });

  it("know that GKE makes a pool's nodes anew for a new size, but not for a new label", () => {
    const update = (nodeConfig: object) => review(step("update", nodePool(), nodePool({ nodeConfig })));
    assert.match(update({ machineType: "n2-standard-8" }).lead[0]!, /2 nodes of pool `cpu` are replaced/);
    assert.deepEqual(update({ labels: { a: "b" } }).gates, []);
    const { lead } = review(step("replace", nodePool({ nodeCount: null })), step("replace", gkeCluster()));
    assert.match(lead.join("\n"), /GKE cluster `thing` is replaced.*is lost\.\n.*The nodes of pool `cpu` are replaced/);
  });

  it("know that GKE does so for a new tag too, and for the nodes of a zone that the pool leaves", () => {
    const tagged = nodePool({ nodeConfig: { resourceLabels: { team: "a" } } });
    const { lead, gates } = review(step("update", nodePool(), tagged), edited({ tags: { team: "a" } }, smallGcpSpec));
    assert.deepEqual(lead, ["- **2 nodes of pool `cpu` are replaced.** Cause: `tags.team`."]);
    assert.deepEqual(gates, ["replace", "restart"]);

    const moving = (from: string, to: string, nodeCount: number | null = 2) => {
      const [before, after] = [from, to].map((zones) => nodePool({ nodeCount, nodeLocations: [...zones] }));
      return review(step("update", before, after)).lead.join();
    };
    assert.equal(moving("abc", "abd"), "- **2 nodes of pool `cpu` are replaced.**");
    assert.equal(moving("abc", "a"), "- **4 nodes of pool `cpu` are deleted.**");
    assert.equal(moving("ab", "a", null), "- **The nodes of pool `cpu` are deleted.**");
    assert.equal(moving("a", "ba"), "No node is replaced.");
  });

  it("do not trust the stored size of a group that an outside autoscaler sizes", () => {
    const outputs = { pools: { cpu: { size: "Standard_D4s_v5", count: 0, max: 9, sizedBy: "external" } } };
    const stack = { ...step("same", kind("pulumi:pulumi:Stack")()), outputs };
    const external = plan({ pools: { cpu: { count: 0, max: 9, sizedBy: "external" } } });
    for (const source of [stack, step("same", external)]) {
      const replaced = review(source, step("replace", cpuSet({ capacity: 0 })));
      assert.deepEqual(replaced.lead, ["- **The nodes of pool `cpu` are replaced.**"]);
      assert.deepEqual(review(source, step("update", cpuSet({ capacity: 7 }), cpuSet({ capacity: 1 }))).gates, []);
    }
    const byHand = (name: string) => scaleSet({ sku: { name }, upgradePolicy: { mode: "Manual" } });
    assert.deepEqual(review(step("update", byHand("Standard_D4s_v5"), byHand("Standard_D8s_v5"))).gates, []);
  });

  it("name lost disks and other replaced resources, but no kept disk", () => {
    const disk = kind("gcp:compute/disk:Disk");
    const { lead, gates } = review(
      step("delete", disk({}, { name: "scratch" })),
      step("delete", disk({ labels: { "muster-keep": "true" } }, { name: "kept" })),
      step("replace", kind("gcp:storage/bucket:Bucket")({}, { name: "data" })),
    );
    assert.deepEqual(lead, [
      "- **The data on 1 disk is lost:** `scratch` (`Disk`).",
      "- **Deleted and made anew:** `data` (`Bucket`).",
    ]);
    assert.deepEqual(gates, ["replace", "delete"]);
  });

  it("give the all-clear for growth, and for a group that holds no node", () => {
    const stack = { ...step("same", kind("pulumi:pulumi:Stack")()), outputs: { rayAddress: "10.0.0.4:6379" } };
    const grown = review(stack, step("update", cpuSet(), cpuSet({ capacity: 5 })));
    assert.deepEqual([grown.lead, grown.gates], [["No node is replaced, and Ray keeps running."], []]);
    assert.deepEqual(review(step("replace", cpuSet({ capacity: 0 }))).lead, ["No node is replaced."]);
  });
});

describe("a summary's sections", () => {
  it("give each pool before and after, at count and at max, with the limit that they share", () => {
    const pools = { cpu: { count: 3, max: 10 }, gpu: { size: "Standard_NC4as_T4_v3", max: 4 } };
    assert.deepEqual(
      review(edited({ pools, ray: { maxWorkers: 12 } }))
        .section("Nodes")
        .trim()
        .split("\n")
        .slice(4),
      [
        "| The head | `Standard_D2s_v5` | 1 | 1 |",
        "| `cpu` | `Standard_D4s_v5` | **2 → 3** | **2 → 10** |",
        "| `gpu` | `Standard_NC4as_T4_v3` | 0 | **0 → 4** |",
        "| All workers |  | **2 → 3** | **2 → 12** |",
      ],
    );
  });

  it("list who gains and loses a way in, and not what only moves", () => {
    const firewall = (...sourceRanges: string[]) =>
      kind("gcp:compute/firewall:Firewall")({ sourceRanges, allows: [{ protocol: "tcp", ports: ["22"] }] });
    const grant = kind("gcp:projects/iAMMember:IAMMember")({
      role: "roles/viewer",
      member: "user:a@b.c",
      project: "p",
    });
    const keyed = (key: string) => instance({ metadata: { "ssh-keys": key } }, { name: "web" });
    const { section } = review(
      step("update", firewall("192.0.2.0/24", "10.0.0.0/8"), firewall("10.0.0.0/8", "198.51.100.0/24")),
      step("create", grant),
      step("update", keyed("a"), keyed("b")),
      step("update", gkeCluster(), gkeCluster({ masterAuthorizedNetworksConfig: null })),
    );
    assert.deepEqual(section("Who can get in").trim().split("\n").slice(2), [
      "- **Added:** port `22` (`tcp`) from `198.51.100.0/24`",
      "- **Added:** the control plane of `thing` from `*`",
      "- **Added:** role `roles/viewer` on `p` for `user:a@b.c`",
      "- Changed: the SSH keys that log in to `web`",
      "- Removed: port `22` (`tcp`) from `192.0.2.0/24`",
      "- Removed: the control plane of `thing` from `203.0.113.0/24`",
    ]);
  });

  it("show that a port of the head opens on all nodes", () => {
    const rule = { protocol: "Tcp", sourceAddressPrefix: "192.0.2.0/24", destinationPortRange: "80" };
    const group = kind("azure-native:network:NetworkSecurityGroup");
    const [before, after] = ["head.inbound.ui", "access.inbound.ui"].map((description) =>
      group({ securityRules: [{ ...rule, description }] }, { parent: cluster }),
    );
    assert.match(
      review(step("update", before, after)).section("Who can get in"),
      /Added:.* from `192\.0\.2\.0\/24`\n- Removed: .* from `192\.0\.2\.0\/24` to `head`/,
    );
  });

  it("list what cleanup has due, and not what an earlier run deleted", () => {
    const cleanup = kind("pulumi-nodejs:dynamic/muster:Cleanup");
    const due = cleanup({ due: [{ kind: "disk", name: "old", reason: "unattached" }] });
    assert.match(review(step("update", cleanup(), due)).section("Cleanup"), /- `disk old`: `unattached`/);
    assert.match(review(step("same", due)).section("Cleanup"), /Nothing\./);
    assert.match(review(step("delete", due)).section("Cleanup"), /Every worker that Ray launched/);
    assert.match(review(step("replace", cleanup())).section("Cleanup"), /Every worker that Ray launched/);
    assert.match(review(step("delete", cleanup({ enabled: false }))).section("Cleanup"), /Nothing\./);
    assert.doesNotMatch(review(step("delete", cleanup({ cluster: { runsRay: false } }))).section("Cleanup"), /Ray/);
  });

  it("give the engine's policy findings, mandatory first, with the rules that had to wait", () => {
    const finding = (enforcementLevel: string, message: string) => ({
      policyEvent: { enforcementLevel, policyName: "rule", message: `<{%reset%}>${message}<{%reset%}>\n` },
    });
    const input = stream(
      [],
      finding("advisory", "can't run policy 'rule' from policy pack 'p' during preview: string value at .a"),
      finding("mandatory", "Description.\nthe fault"),
    );
    const { markdown, refusals } = summarise(input, { failOn: ["policy"] });
    assert.match(
      markdown,
      /- \*\*Mandatory\*\*, `rule`: `the fault`\n- Not judged until the update, `rule`: `string value/,
    );
    assert.equal(refusals.length, 1);
    assert.match(summarise(stream([])).markdown, /No policy pack ran\./);
  });

  it("judge the one-document form, which holds no findings, under the given config", () => {
    const input = document([step("create", azureVm({ location: "eastus" }))]);
    const policyConfig = JSON.stringify({ "allowed-regions": { regions: ["westus2"] } });
    assert.match(summarise(input, { policyConfig }).markdown, /\*\*Mandatory\*\*, `allowed-regions`: .*eastus/);
    assert.deepEqual(summarise(input, { failOn: ["policy"] }).refusals, []);
  });
});
