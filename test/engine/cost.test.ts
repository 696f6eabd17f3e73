import assert from "node:assert/strict";
import { summarise } from "../../cli/summary/summarise";
import { armDisk, LONG_AGO, musterTags } from "../support/cleanup-bodies";
import { POLICY_PACK } from "../support/lifecycle";
import { azureRow, diskRow, vmRow } from "../support/prices";
import { ONE_CHECKPOINT, Sandbox } from "../support/sandbox";
import { smallAzureSpec } from "../support/specs";

const SIZE = "Standard_D4s_v5";

describe("the cost of a cluster", () => {
  const sandbox = Sandbox.forSuite();

  /** All but the machines comes to $0.10 an hour with two nodes. */
  const setPrices = (spot: number) =>
    sandbox.editCloud((cloud) => {
      const prices = [
        vmRow(SIZE, 4),
        vmRow(SIZE, spot, { skuName: `${SIZE} Spot` }),
        vmRow("Standard_D8s_v5", 3, { skuName: "Standard_D8s_v5 Spot" }),
        diskRow("Standard SSD", "E4 LRS Disk", 5.11),
        diskRow("Standard SSD", "E2 LRS Disk", 2.19),
        azureRow({ serviceName: "Virtual Network", meterName: "Standard IPv4 Static Public IP", retailPrice: 0.03 }),
        azureRow({
          serviceName: "NAT Gateway",
          meterName: "Standard Gateway",
          armRegionName: "Global",
          retailPrice: 0.05,
        }),
      ];
      cloud.azure = { prices };
    });

  const budget = (perMonth: number) => [
    ...POLICY_PACK,
    ...["--policy-pack-config", sandbox.write("budget.json", JSON.stringify({ "max-cost": { perMonth } }))],
  ];

  before(() => {
    const spec = {
      ...smallAzureSpec,
      head: undefined,
      pools: { cpu: { size: SIZE, count: 2, spot: true, kind: "vms", disks: { data: { sizeGiB: 8, keep: true } } } },
    };
    sandbox.settings.file = sandbox.write("cluster.yaml", JSON.stringify(spec));
    setPrices(1);
  });

  it("stops an update over the budget before anything is built, though it skips its preview", async () => {
    const { output } = await sandbox.up({ args: budget(1500), fails: true });
    assert.match(output, /can cost \$1,533.00 a month at list prices, and the budget is \$1,500.00/);
    assert.deepEqual(sandbox.resources(), []);
  });

  it("is printed once by an update within the budget", async () => {
    const { output } = await sandbox.up({ args: budget(1600), env: ONE_CHECKPOINT });
    const diagnostics = output.slice(output.indexOf("Diagnostics:"));
    assert.equal(diagnostics.match(/Cost: \$2.10 an hour \(\$1,533.00 a month\) at count/g)?.length, 1, output);
  });

  it("follows a new spot price, which is no change", async () => {
    setPrices(2);
    const { changes, messages } = await sandbox.preview();
    assert.deepEqual(changes, []);
    assert.match(messages, /Cost: \$4.10 an hour/);
  });

  it("is compared in a summary at today's prices, those of a size that goes too", async () => {
    const { stdout } = await sandbox.pulumi(["preview", "--json"], { set: ["pools.cpu.size=Standard_D8s_v5"] });
    const { markdown, refusals } = summarise(stdout, { mostCostRise: 1000 });
    assert.match(markdown, /\| `cpu` \| \$2,934.60 → \$4,394.60 \(\*\*\+\$1,460.00\*\*\)/);
    assert.deepEqual(refusals, ["the month costs $1,460.00 more (--fail-on cost=1000)"]);
  });

  it("is told by muster cost, for the stack and for a file", async () => {
    const script = `muster cost --json --set pools.cpu.count=3 | tr -d '\\n'; echo; muster cost "${sandbox.settings.file}"`;
    const [json, ...text] = (await sandbox.shell(script)).stdout.split("\n");
    const { currency, perHour, items, unpriced } = JSON.parse(json!);
    assert.deepEqual([currency, perHour, unpriced], ["USD", { atCount: 6.11, atMax: 6.11, stopped: 0.11 }, []]);
    const machine = { name: `${SIZE}, spot`, kind: "machine", pool: "cpu", atCount: 3, atMax: 3, stopped: 0 };
    assert.deepEqual(items[0], { ...machine, unitPerHour: 2 });
    assert.match(text.join("\n"), /Pool cpu on demand: \+\$2,920.00 a month at count/);
  });

  it("leaves the preview whole where the list hangs, throttles or fails", async () => {
    sandbox.setFaults(
      { path: "retail/prices.*Virtual Machines", effect: "hang" },
      { path: "retail/prices.*Storage", status: 429, retryAfter: 60 },
      { path: "retail/prices", status: 404 },
    );
    const { changes, messages } = await sandbox.preview({ env: { MUSTER_PRICES_WAIT: "1" } });
    assert.deepEqual(changes, []);
    assert.match(messages, /Cost: unknown\. No price for .*did not answer in 1 s/);
  });

  it("is told by status, sweep, stop and destroy for what is there", async () => {
    sandbox.setFaults();
    const { clusterName: name, clusterId: id, resourceGroup, subscriptionId } = sandbox.plainOutputs();
    const orphan = armDisk(
      `/subscriptions/${subscriptionId}/resourceGroups/${resourceGroup}`,
      "orphan",
      musterTags({ name, id }),
    );
    Object.assign(orphan.properties, { timeCreated: LONG_AGO, diskSizeGB: 20 });
    sandbox.editCloud(({ resources }) => (resources[orphan.id] = { ...orphan, sku: { name: "StandardSSD_LRS" } }));
    const commands = ["status --prometheus", "sweep", "stop --yes", "status"].map((command) => `muster ${command}`);
    const { stdout } = await sandbox.shell(commands.join("\n"));
    assert.match(stdout, /^muster_cost_dollars_per_hour\{cluster="demo"\} 4.1$/m);
    assert.match(stdout, /^muster_pool_cost_dollars_per_hour\{cluster="demo",pool="cpu"\} 4.02$/m);
    assert.match(stdout, /disk orphan: .*\(\$5.11 a month\)\n\nWhat goes costs \$0.007 an hour/);
    assert.match(
      stdout,
      /^Cost while stopped: \$0.10 an hour \(\$73.00 a month\), at list prices\.$[^]*^Cost now: \$0.10/m,
    );
    const { output } = await sandbox.destroy({ env: ONE_CHECKPOINT });
    assert.match(output, /What stays goes on billing, at list prices:(\s+\S+-data: \$2.19 a month){2}/);
  });
});
