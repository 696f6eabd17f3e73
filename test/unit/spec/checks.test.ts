import assert from "node:assert/strict";
import { formatFinding, loadSpec } from "../../../components/spec";
import { elasticPools, rayRange } from "../../../components/spec/node-groups";
import { azureSpec, loadOver } from "../../support/specs";

const pool = (changes: object) => ({ pools: { cpu: changes } });
const PROVIDERS = "/subscriptions/s/resourceGroups/g/providers";
const SUBNET = `${PROVIDERS}/Microsoft.Network/virtualNetworks/v/subnets/n`;
const NSG = `${PROVIDERS}/Microsoft.Network/networkSecurityGroups/n`;
const HOST = `${PROVIDERS}/Microsoft.Compute/hostGroups/g/hosts/h`;
const manyTags = Object.fromEntries(Array.from({ length: 36 }, (_, index) => [`t${index}`, ""]));

const ERRORS: [object, RegExp][] = [
  [pool({ count: -1 }), /^pools.cpu.count: got -1; use 0 or more$/],
  [pool({ cuont: 1 }), /^pools.cpu.cuont: unknown key; did you mean count\?$/],
  [pool({ kind: "vm" }), /^pools.cpu.kind: got "vm"; use one of scaleSet, vms$/],
  [pool({ size: null }), /^pools.cpu.size: is missing/],
  [pool({ max: 1 }), /^pools.cpu.max: got 1; use at least the pool's minimum, 2$/],
  [pool({ size: "n1-standard-2" }), /^pools.cpu.size: got "n1-standard-2"; use an Azure size/],
  [pool({ image: "ubuntu" }), /^pools.cpu.image: got "ubuntu"; use publisher:offer:sku:version/],
  [pool({ count: 1001 }), /^pools.cpu.count: got 1001; use up to 1000/],
  [pool({ zones: ["westus2-a"] }), /^pools.cpu.zones: got "westus2-a"/],
  [pool({ kind: "vms", sizedBy: "external" }), /^pools.cpu.sizedBy: .*set kind to scaleSet/],
  [pool({ disks: { data: { keep: true } } }), /^pools.cpu.disks.data.keep: .*kind to vms/],
  [pool({ disks: { data: { mountPath: "/a b" } } }), /^pools.cpu.disks.data.mountPath: got "\/a b"/],
  [pool({ disks: { a: { mountPath: "/mnt/b" }, b: {} } }), /^pools.cpu.disks.b.mountPath: .*of its own/],
  [pool({ kind: "vms", dedicatedHost: HOST, spot: true }), /^pools.cpu.spot: a dedicated host/],
  [pool({ dedicatedHost: HOST }), /^pools.cpu.dedicatedHost: /],
  [pool({ spot: true, azure: { maxPrice: 0.123456 } }), /^pools.cpu.azure.maxPrice: .*up to five decimals/],
  [pool({ azure: { dnsLabel: "abc" } }), /^pools.cpu.azure.dnsLabel: needs a public address/],
  [pool({ azure: { resourceGroupPerNode: true } }), /^pools.cpu.azure.resourceGroupPerNode: /],
  [
    pool({ inbound: { web: { from: ["10.0.0.0/8"], ports: ["9-1"] } } }),
    /^pools.cpu.inbound.web.ports\[0\]: got "9-1"/,
  ],
  [{ ...pool({ max: 4, publicIp: true }), head: { publicIp: false } }, /^head.publicIp: Ray's autoscaler cannot mix/],
  [{ head: null, pools: null }, /^pools: the cluster has no nodes/],
  [{ head: null, ray: {} }, /^head: Ray needs a head/],
  [{ ray: { maxWorkers: 1 } }, /^ray.maxWorkers: got 1; use at least 2/],
  [{ ray: { docker: { headImage: "a" } } }, /^ray.docker.image: a container needs an image/],
  [{ name: "a::b" }, /^name: got "a::b"/],
  [{ azure: { resourceGroup: "group." } }, /^azure.resourceGroup: got "group."/],
  [{ azure: { subscriptionId: "mine" } }, /^azure.subscriptionId: got "mine"/],
  [{ tags: { "muster-id": "x" } }, /^tags.muster-id: Muster or Ray sets this tag/],
  [{ tags: { "a/b": "x" } }, /^tags\["a\/b"\]: Azure refuses this tag name/],
  [{ tags: { team: "a" }, head: { tags: { Team: "b" } } }, /^head.tags.Team: Azure takes this for the tag team/],
  [{ head: { tags: manyTags } }, /^head.tags: got 36 tags/],
  [{ access: { user: "admin" } }, /^access.user: got "admin", which Azure refuses/],
  [{ access: { sshFrom: ["office"] } }, /^access.sshFrom\[0\]: got "office"; use an address or a range/],
  [{ access: { sshFrom: ["203.0.113.7/24"] } }, /^access.sshFrom\[0\]: .*use 203.0.113.0\/24/],
  [{ network: { addressRange: "10.0.0.1/16" } }, /^network.addressRange: .*use 10.0.0.0\/16/],
  [{ network: { addressRange: "10.0.0.0/29" }, ...pool({ count: 3 }) }, /has 3 addresses for 4/],
  [{ network: { subnet: "default" } }, /^network.subnet: got "default"; use the whole id/],
  [{ network: { subnet: SUBNET, nat: true } }, /^network.nat: Muster never changes an existing subnet/],
  [
    { network: { securityGroup: NSG }, access: { inbound: { web: { from: ["10.0.0.0/8"], ports: [80] } } } },
    /^network.securityGroup: Muster never changes an existing group/,
  ],
  [{ identity: { headRoles: ["Contributer"] } }, /^identity.headRoles\[0\]: .*did you mean Contributor\?/],
];

const WARNINGS: [object, RegExp][] = [
  [{ gcp: { project: "p" } }, /^gcp: has no effect/],
  [pool({ gcp: { localSsds: 1 } }), /^pools.cpu.gcp: has no effect/],
  [pool({ azure: { maxPrice: 1 } }), /^pools.cpu.azure.maxPrice: has no effect/],
  [pool({ max: 3, diskType: "Premium_LRS" }), /^pools.cpu.diskType: applies to the pool's fixed nodes/],
  [pool({ max: 3, initCommand: "true" }), /^pools.cpu.initCommand: applies to the pool's fixed nodes/],
  [{ access: { sshFrom: ["0.0.0.0/0"] } }, /^access.sshFrom: opens SSH to the whole internet/],
  [{ network: { nat: false } }, /^network.nat: is off/],
  [{ identity: { grants: false, headRoles: ["Reader"] } }, /^identity.headRoles: has no effect/],
];

describe("checks of a spec", () => {
  for (const [changes, expected] of ERRORS) {
    it(`refuse ${JSON.stringify(changes).slice(0, 100)}`, () => {
      const { errors, cluster } = loadOver(changes);
      assert.equal(errors.length, 1, JSON.stringify(errors));
      assert.match(formatFinding(errors[0]!), expected);
      assert.equal(cluster, undefined);
    });
  }

  for (const [changes, expected] of WARNINGS) {
    it(`warn of ${JSON.stringify(changes)}`, () => {
      const { errors, warnings } = loadOver(changes);
      assert.deepEqual(errors, []);
      assert.match(warnings.map((warning) => formatFinding(warning)).join("\n"), expected);
    });
  }

  it("find nothing in a plain spec", () => {
    const { errors, warnings, needs } = loadOver({});
    assert.deepEqual([...errors, ...warnings, ...needs], []);
  });

  it("report malformed values and broken rules together, each once", () => {
    const { errors } = loadOver({ regoin: "x", access: { user: "root" }, pools: { cpu: { size: 4, max: 1 } } });
    const paths = ["access.user", "pools.cpu.max", "pools.cpu.size", "regoin"];
    assert.deepEqual(errors.map(({ path }) => path).sort(), paths);
  });

  it("name all that an empty spec lacks", () => {
    assert.deepEqual(
      loadSpec({}).errors.map(({ path }) => path),
      ["name", "cloud", "region"],
    );
  });

  it("warn of a private Ray head only in a network that Muster makes, with no proxy", () => {
    const warned = (changes: object) =>
      loadOver({ head: { publicIp: false }, ...changes })
        .warnings.filter(({ path }) => path === "head.publicIp")
        .map(({ message }) => message.replace(/.*over SSH.*or set /, ""));
    const gcp = { cloud: "gcp", region: "us-west1", head: { size: "n2-standard-2", publicIp: false }, pools: null };
    assert.deepEqual(warned({}), ["access.proxyCommand or network.subnet"]);
    assert.deepEqual(warned({ access: { iap: true } }), ["access.proxyCommand or network.subnet"]);
    assert.deepEqual(warned(gcp), ["access.iap, access.proxyCommand or network.subnet"]);
    for (const reachable of [
      { ...gcp, access: { iap: true } },
      { access: { proxyCommand: "ssh -W %h:%p bastion" } },
      { network: { subnet: SUBNET } },
      { ray: { enabled: false } },
    ]) {
      assert.deepEqual(warned(reachable), []);
    }
  });

  it("need access.sshFrom for a public node alone", () => {
    const needsOf = (changes: object) => loadOver({ access: null, ...changes }).needs.map(({ path }) => path);
    assert.deepEqual(needsOf({}), ["access.sshFrom"]);
    assert.deepEqual(needsOf({ head: { publicIp: false } }), []);
    assert.deepEqual(needsOf({ network: { securityGroup: NSG } }), []);
  });
});

describe("the nodes that Ray's autoscaler owns", () => {
  it("lie between count and max, within the cluster's ceiling", () => {
    const rangeOf = (changes: object) => {
      const spec = azureSpec(changes);
      return rayRange(spec, spec.pools.cpu!);
    };
    assert.deepEqual(rangeOf(pool({ max: 10 })), { min: 0, max: 8 });
    assert.deepEqual(rangeOf({ ...pool({ max: 10 }), ray: { maxWorkers: 5 } }), { min: 0, max: 3 });
  });

  it("are none without Ray, without room, or under an outside autoscaler", () => {
    assert.deepEqual(elasticPools(azureSpec({ ...pool({ max: 10 }), head: null })), []);
    assert.deepEqual(elasticPools(azureSpec({ ...pool({ max: 10 }), ray: { maxWorkers: 2 } })), []);
    assert.deepEqual(elasticPools(azureSpec(pool({ max: 10, sizedBy: "external" }))), []);
  });
});
