// REST bodies for cleanup's tests and benchmark, written from the clouds' and Ray's formats and not from Muster's code.

export interface Named {
  name: string;
  id: string;
}

type Tags = Record<string, string>;
export type Body = { id: string; name: string; tags?: Tags; properties: Record<string, unknown> } & Record<
  string,
  unknown
>;

export const LONG_AGO = "2001-01-01T00:00:00Z";

export const musterTags = ({ name, id }: Named): Tags => ({ "muster-cluster": name, "muster-id": id });
export const rayTags = ({ name }: Named, kind = "worker"): Tags => ({
  "ray-cluster-name": name,
  "ray-node-type": kind,
});

export function armBody(group: string, type: string, name: string, properties = {}, tags?: Tags): Body {
  return {
    id: `${group}/providers/${type}/${name}`,
    name,
    type,
    location: "westus2",
    properties,
    ...(tags && { tags }),
  };
}

export const armNic = (group: string, name: string, tags?: Tags) =>
  armBody(group, "Microsoft.Network/networkInterfaces", name, { ipConfigurations: [] }, tags);
export const armAddress = (group: string, name: string, tags?: Tags) =>
  armBody(group, "Microsoft.Network/publicIPAddresses", name, {}, tags);
export const armDisk = (group: string, name: string, tags?: Tags) =>
  armBody(group, "Microsoft.Compute/disks", name, { diskState: "Unattached" }, tags);

/** The names in one launch of Ray's template. */
export function rayAzureNames({ name, id }: Named, serial: number, kind = "worker") {
  const base = `ray-${name}-${kind}-${id}-${serial.toString(16).padStart(4, "0")}`;
  return {
    vm: `${base}0`,
    nic: `${base}-nic-public0`,
    address: `${base}-ip0`,
    disk: `${base}0_OsDisk_1_${"0f".repeat(16)}`,
  };
}

/** A machine as Ray launches it: tags on the machine alone, and parts that outlive it. */
export function rayAzureMachine(group: string, cluster: Named, serial: number, tags: Tags, subnetId?: string) {
  const names = rayAzureNames(cluster, serial, tags["ray-node-type"] === "head" ? "head" : "worker");
  const [nic, address, disk] = [armNic(group, names.nic), armAddress(group, names.address), armDisk(group, names.disk)];
  const properties = { publicIPAddress: { id: address.id }, ...(subnetId && { subnet: { id: subnetId } }) };
  nic.properties.ipConfigurations = [{ id: `${nic.id}/ipConfigurations/c`, name: "c", properties }];
  const profiles = {
    hardwareProfile: { vmSize: "Standard_D2s_v3" },
    networkProfile: { networkInterfaces: [{ id: nic.id }] },
    storageProfile: { osDisk: { name: disk.name, managedDisk: { id: disk.id } } },
  };
  return { vm: armBody(group, "Microsoft.Compute/virtualMachines", names.vm, profiles, tags), nic, address, disk };
}

export function armAssignment(scope: string, name: string, principalId: string, more = {}): Body {
  const roleDefinitionId = "/providers/Microsoft.Authorization/roleDefinitions/b24988ac-6180-42a0-ab88-20f7382dd24c";
  const properties = { scope, principalId, principalType: "ServicePrincipal", roleDefinitionId, ...more };
  return armBody(scope, "Microsoft.Authorization/roleAssignments", name, properties);
}

const computeLink = (path: string) => `https://www.googleapis.com/compute/v1/${path}`;

export function gcpDisk(zone: string, name: string, labels: Tags = {}, creationTimestamp = LONG_AGO) {
  const selfLink = computeLink(`${zone}/disks/${name}`);
  return { kind: "compute#disk", name, selfLink, labels, creationTimestamp, status: "READY", users: [] as string[] };
}

export const rayGcpName = ({ name }: Named, serial: number, suffix = "compute", kind = "worker") =>
  `ray-${name}-${kind}-${serial.toString(16).padStart(8, "0")}-${suffix}`;

/** An instance whose boot disk has no labels and outlives it. */
export function gcpInstance(zone: string, name: string, labels: Tags, subnet: string, status = "RUNNING") {
  const selfLink = computeLink(`${zone}/instances/${name}`);
  const disk = { ...gcpDisk(zone, name), users: [selfLink] };
  const attached = [{ source: disk.selfLink, boot: true, autoDelete: false }];
  const networkInterfaces = [{ subnetwork: computeLink(subnet) }];
  return {
    instance: { kind: "compute#instance", name, selfLink, labels, status, disks: attached, networkInterfaces },
    disk,
  };
}

/** Bodies of either cloud by their ids in cloud.json. */
export function byId(...bodies: { id?: string; selfLink?: string; name: string }[]): Record<string, object> {
  return Object.fromEntries(
    bodies.map((body) => [body.selfLink?.replace(computeLink(""), "") ?? body.id ?? body.name, body]),
  );
}

/** A machine with the back-references that Azure shows on its parts. */
export function runningAzureMachine(...args: Parameters<typeof rayAzureMachine>): Body[] {
  const { vm, nic, address, disk } = rayAzureMachine(...args);
  nic.properties.virtualMachine = { id: vm.id };
  address.properties.ipConfiguration = { id: `${nic.id}/ipConfigurations/c` };
  return [
    vm,
    nic,
    address,
    { ...disk, managedBy: vm.id, properties: { diskState: "Attached", timeCreated: LONG_AGO } },
  ];
}

/** What an evicted worker left long ago. */
export function azureLeftovers(group: string, cluster: Named, serial: number): Body[] {
  const { nic, address, disk } = rayAzureMachine(group, cluster, serial, {});
  address.properties.ipConfiguration = { id: `${nic.id}/ipConfigurations/c` };
  disk.properties.timeCreated = LONG_AGO;
  return [{ ...nic, createdTime: LONG_AGO }, { ...address, createdTime: LONG_AGO }, disk];
}

export function tpuNode(zone: string, name: string, labels: Tags, state = "READY") {
  return { name: `${zone.replace("/zones/", "/locations/")}/nodes/${name}`, labels, state, acceleratorType: "v2-8" };
}
