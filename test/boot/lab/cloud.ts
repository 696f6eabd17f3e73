// Gives each machine of the sandbox's cloud a machine of the lab, from nothing but what the cloud was told about it.
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Loose, Sandbox } from "../../support/sandbox";
import { AZURE_LOCAL_DISK } from "./hardware";
import type { Lab, Machine, MachineSpec } from "./lab";

/** The lab's private network holds every subnet, and its public one every public address of the sandbox. */
export const inside = (address: string) => `${address}/8`;
export const outside = (address: string) => `${address}/24`;

interface CloudMachine extends MachineSpec {
  /** Another one is another machine, whatever its name. */
  identity: string;
  /** The name by which the cloud's API, and so Ray, knows it. */
  instance: string;
  tags: Record<string, string>;
  /** It keeps its files for when it is started again. */
  isStopped?: boolean;
}

const addresses = (privateIp: string, publicIp?: string) => [
  inside(privateIp),
  ...(publicIp ? [outside(publicIp)] : []),
];

/** Of the sizes that the tests use, these come with one. */
const localDisks = (size = "") => (/_(L8s|ND96)/.test(size) ? [AZURE_LOCAL_DISK] : []);

function azureMachines(resources: Record<string, Loose>): CloudMachine[] {
  const find = (id?: string) => Object.values(resources).find((body) => body.id?.toLowerCase() === id?.toLowerCase());
  const machines = Object.values(resources).filter(({ type }) => /\/virtualMachines$/i.test(type ?? ""));
  return machines.map(({ id, name, tags, sku, properties: { vmId, osProfile, storageProfile, networkProfile } }) => {
    const model = find(id.replace(/\/virtualMachines\/\d+$/, "")).properties.virtualMachineProfile?.osProfile;
    const [{ properties: ip }] = find(networkProfile.networkInterfaces[0].id).properties.ipConfigurations;
    const publicIp = ip.publicIPAddress && find(ip.publicIPAddress.id).properties.ipAddress;
    const keys = osProfile.linuxConfiguration.ssh.publicKeys.map(({ keyData }: Loose) => keyData);
    return {
      ...{ identity: vmId, instance: name, name: osProfile.computerName, tags },
      isStopped: /PowerState\/(deallocated|stopped)/.test(JSON.stringify(find(id))),
      addresses: addresses(ip.privateIPAddress, publicIp),
      login: { user: osProfile.adminUsername, keys },
      boot: { cloud: "azure", data: Buffer.from((model ?? osProfile).customData, "base64").toString() },
      disks: [
        ...(storageProfile.dataDisks ?? []).map(({ lun }: Loose) => `/dev/disk/azure/scsi1/lun${lun}`),
        ...localDisks(sku?.name),
      ],
    };
  });
}

const metadataOf = (body: Loose, key: string): string =>
  body.metadata.items.find((item: Loose) => item.key === key)?.value ?? "";

/** Takes an instance, or a request for one. */
function gcpSetup(body: Loose): Partial<MachineSpec> {
  const [, user = "", key = ""] = /^([^:]+):(.*)/.exec(metadataOf(body, "ssh-keys")) ?? [];
  const dataDisks = body.disks.filter(({ boot }: Loose) => !boot);
  return {
    login: { user, keys: [key] },
    boot: { cloud: "gcp", data: metadataOf(body, "startup-script") },
    disks: dataDisks.map(({ deviceName }: Loose) => `/dev/disk/by-id/google-${deviceName}`),
  };
}

function gcpMachines(resources: Record<string, Loose>): CloudMachine[] {
  const machines = Object.entries(resources).filter(([id]) => /\/zones\/[^/]+\/instances\/[^/]+$/.test(id));
  return machines.map(([, body]) => ({
    ...{ identity: body.id, instance: body.name, name: body.name, tags: body.labels },
    isStopped: body.status === "TERMINATED",
    addresses: addresses(body.networkInterfaces[0].networkIP, body.networkInterfaces[0].accessConfigs?.[0]?.natIP),
    ...gcpSetup(body),
  }));
}

/** What Ray's provider would hand to the cloud is all that lets the head in. */
function launchedByRay(name: string, { address, tags, node_config: config }: Loose): CloudMachine {
  const azure = config.azure_arm_parameters;
  const setup = azure
    ? { login: { user: azure.adminUsername, keys: [azure.publicKey] }, disks: localDisks(azure.vmSize) }
    : gcpSetup(config);
  return { identity: name, instance: name, name, tags, addresses: addresses(address), ...setup };
}

export class LabCloud {
  /** The cloud as image/lab_provider.py sees it: a file for each machine. A machine goes when its file does. */
  readonly listing: string;
  /** Machines that it matches never come, like spot machines for which there is no capacity. */
  withheld = /^$/;
  private readonly running = new Map<string, { machine: Machine; spec: CloudMachine }>();
  private readonly following: Promise<void>;
  private isClosed = false;

  constructor(
    private readonly lab: Lab,
    private readonly sandbox: Sandbox,
  ) {
    this.listing = path.join(lab.folder, "listing");
    fs.mkdirSync(this.listing);
    fs.chmodSync(this.listing, 0o777);
    this.following = this.follow();
  }

  /** The running machines with that `ray-node-type`, by name. */
  machines(kind: "head" | "unmanaged" | "worker" | undefined) {
    const found = [...this.running.values()].filter(
      ({ spec }) => spec.tags["ray-node-type"] === kind && !spec.isStopped,
    );
    return found.map(({ machine }) => machine).sort((a, b) => a.name.localeCompare(b.name));
  }

  /** The listing's entries for the machines that Ray launched. */
  launches(): [string, Loose][] {
    const names = fs.readdirSync(this.listing).filter((name) => name.startsWith("ray-"));
    return names.flatMap((name) => {
      try {
        return [[name, JSON.parse(fs.readFileSync(path.join(this.listing, name), "utf8"))]];
      } catch {
        // Ray has just terminated it.
        return [];
      }
    });
  }

  async close() {
    this.isClosed = true;
    await this.following;
  }

  private async follow() {
    for (; !this.isClosed; await sleep(300)) {
      const { resources } = this.sandbox.cloud();
      const declared = [...azureMachines(resources), ...gcpMachines(resources)];
      const wanted = [...declared, ...this.launches().map(([name, entry]) => launchedByRay(name, entry))];
      for (const [identity, { machine, spec }] of this.running) {
        const now = wanted.find((each) => each.identity === identity);
        if (now && now.isStopped !== spec.isStopped) {
          await (now.isStopped ? machine.powerOff() : machine.powerOn());
          spec.isStopped = now.isStopped;
        }
        if (now && fs.existsSync(this.entryOf(spec))) continue;
        await machine.powerOff();
        fs.rmSync(this.entryOf(spec), { force: true });
        this.running.delete(identity);
      }
      const added = wanted.filter(({ identity, name }) => !this.running.has(identity) && !this.withheld.test(name));
      await Promise.all(
        added.map(async (spec) => {
          if (declared.includes(spec)) this.list(spec);
          this.running.set(spec.identity, { spec, machine: await this.lab.add({ ...spec, writable: [this.listing] }) });
        }),
      );
    }
  }

  private entryOf({ instance }: CloudMachine) {
    return path.join(this.listing, instance);
  }

  private list(spec: CloudMachine) {
    const draft = path.join(this.listing, ".draft");
    fs.writeFileSync(draft, JSON.stringify({ address: spec.addresses[0]!.split("/")[0], tags: spec.tags }));
    fs.renameSync(draft, this.entryOf(spec));
  }
}
