import assert from "node:assert/strict";
import sshpk from "sshpk";
import { groupId, idIn, named, plant } from "../support/azure-cloud";
import { ONE_CHECKPOINT, Sandbox, SUBSCRIPTION_ID } from "../support/sandbox";

const NETWORK = idIn("network", "Network/virtualNetworks/company");
const SUBNET = `${NETWORK}/subnets/research`;
const SECURITY_GROUP = idIn("network", "Network/networkSecurityGroups/company");
const IDENTITY = idIn("identities", "ManagedIdentity/userAssignedIdentities/research");
const PRINCIPAL = "0b1e0000-0000-4000-8000-000000000001";

const COMPANY = {
  [groupId("shared")]: { tags: { owner: "platform" } },
  [groupId("network")]: {},
  [groupId("identities")]: {},
  [NETWORK]: { properties: { addressSpace: { addressPrefixes: ["172.20.0.0/16"] } } },
  [SUBNET]: { properties: { addressPrefix: "172.20.4.0/24" } },
  [SECURITY_GROUP]: { properties: { securityRules: [] } },
  [IDENTITY]: { properties: { principalId: PRINCIPAL, clientId: PRINCIPAL.replace(/1$/, "2") } },
};

const rayFile = (name: string, provider: string, auth = "") => `
cluster_name: ${name}
provider: { type: azure, location: westus2, resource_group: shared, ${provider} }
auth: { ssh_user: ubuntu, ${auth} }
head_node_type: head
available_node_types:
  head:
    resources: {}
    node_config: { azure_arm_parameters: { vmSize: Standard_D2s_v5 } }
  cpu:
    min_workers: 1
    max_workers: 2
    resources: {}
    node_config: { azure_arm_parameters: { vmSize: Standard_D2s_v5 } }
`;

describe("two Azure clusters among a company's own resources", () => {
  const sandbox = Sandbox.forSuite({ env: ONE_CHECKPOINT });
  const key = sshpk.generatePrivateKey("ed25519");
  const inSharedGroup = "azure.existingResourceGroup=true";
  const guest = {
    file: sandbox.write(
      "guest.yaml",
      rayFile("guest", "use_internal_ips: true, msi_name: research, msi_resource_group: identities"),
    ),
    set: [inSharedGroup, `network.subnet=${SUBNET}`, `network.securityGroup=${SECURITY_GROUP}`],
  };
  const neighbour = {
    file: sandbox.write(
      "neighbour.yaml",
      rayFile(
        "neighbour",
        `subscription_id: ${SUBSCRIPTION_ID}, unique_id: ab12, subnet_mask: 10.9.0.0/20`,
        "ssh_private_key: ~/key, ssh_public_key: ~/key.pub",
      ),
    ),
    set: [inSharedGroup, "identity.workerRoles[0]=Storage Blob Data Contributor"],
    env: { HOME: sandbox.root },
  };
  const onSecondStack = (command: string) => `pulumi ${command} --yes --skip-preview --non-interactive --stack second`;
  const idsOf = (cluster: string) => Object.keys(sandbox.cloud().resources).filter((id) => id.includes(cluster));

  before(() => {
    sandbox.write("key", key.toString("openssh"));
    sandbox.write("key.pub", key.toPublic().toString("ssh"));
    plant(sandbox, COMPANY);
  });

  it("refuses a group that is not the cluster's, names the setting, and makes nothing", async () => {
    const { output } = await sandbox.up({ file: guest.file, fails: true });
    assert.match(output, /shared exists and is not this cluster's\. Set azure\.existingResourceGroup to true/);
    assert.doesNotMatch(output, /\n\s+at /);
    assert.deepEqual(Object.keys(sandbox.cloud().resources), Object.keys(COMPANY));
  });

  it("puts nodes in the company's subnet, behind its security group and as its identity", async () => {
    await sandbox.up(guest);
    const nic = named(sandbox, "networkInterfaces", "-head-nic").properties;
    assert.equal(nic.networkSecurityGroup.id, SECURITY_GROUP);
    assert.equal(nic.ipConfigurations[0].properties.subnet.id, SUBNET);
    assert.deepEqual(Object.keys(named(sandbox, "virtualMachines", "-head").identity.userAssignedIdentities), [
      IDENTITY,
    ]);
    const { networkId, subnetId, headPrincipal, workerPrincipal, headPublicIp } = sandbox.plainOutputs();
    assert.deepEqual(
      [networkId, subnetId, headPrincipal, workerPrincipal, headPublicIp],
      [NETWORK, SUBNET, PRINCIPAL, PRINCIPAL, undefined],
    );
    for (const type of ["roleAssignments", "natGateways", "publicIPAddresses"]) {
      assert.deepEqual(sandbox.resources(type), [], type);
    }
  });

  it("shares the group with a cluster that has its own subscription setting, id, range, key and roles", async () => {
    await sandbox.shell(`pulumi stack init second --no-select; ${onSecondStack("up")}`, neighbour);
    const network = named(sandbox, "virtualNetworks", "muster-neighbour-ab12-vnet");
    assert.deepEqual(network.properties.addressSpace.addressPrefixes, ["10.9.0.0/20"]);
    const { linuxConfiguration } = named(sandbox, "virtualMachines", "neighbour-ab12-head").properties.osProfile;
    assert.ok(sshpk.parseKey(linuxConfiguration.ssh.publicKeys[0].keyData).fingerprint().matches(key.toPublic()));
    const outputs = sandbox.plainOutputs("muster", "second");
    assert.equal(outputs.sshPrivateKey, undefined);
    const workersRoles = sandbox
      .resources("roleAssignments")
      .filter(({ properties }) => properties.principalId === outputs.workerPrincipal)
      .map(({ properties }) => [properties.roleDefinitionId.split("/").at(-1), properties.scope]);
    assert.deepEqual(workersRoles, [["ba92f5b4-2d11-453d-a403-e96b0029c9fe", groupId("shared")]]);
  });

  it("destroys each without touching the other", async () => {
    const neighbours = idsOf("neighbour");
    await sandbox.destroy(guest);
    assert.deepEqual([idsOf("guest"), idsOf("neighbour")], [[], neighbours]);
    await sandbox.shell(onSecondStack("destroy"), neighbour);
    assert.deepEqual(Object.keys(sandbox.cloud().resources).sort(), Object.keys(COMPANY).sort());
  });

  it("has never written to anything of the company's", () => {
    const writes = sandbox.takeRequests().filter(({ method }) => method !== "GET");
    assert.ok(writes.length > 20);
    const companys = Object.keys(COMPANY).map((id) => id.toLowerCase());
    assert.deepEqual(
      writes.filter(({ path }) => companys.includes(path.split("?")[0]!.toLowerCase())),
      [],
    );
  });
});
