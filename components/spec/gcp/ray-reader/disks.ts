// The `disks` of a Compute Engine node.
import { MOUNT_NAME } from "../../mounts";
import type { Draft } from "../../read/draft";
import type { Field, Sourced } from "../../read/field";
import { ignoreUnlessEqual, ignoreRest } from "../../read/ray/leftovers";
import { readShortName, resourcePath } from "./names";

export interface Disks {
  /** Keys of the node. */
  node: Draft;
  localSsds: Sourced<number>;
  /** Whether a disk must outlive its node, which a managed instance group cannot give. */
  keepsDisks: boolean;
  namesImage: boolean;
}

function isScratch(disk: Field): boolean {
  return disk.get("type").choice({ PERSISTENT: false, SCRATCH: true }).value ?? false;
}

function finishDisk(disk: Field, usual: Record<string, string>): void {
  ignoreUnlessEqual(disk, usual);
  ignoreRest(disk.get("initializeParams"));
  ignoreRest(disk);
}

function readBootDisk(disk: Field): Draft {
  const parameters = disk.get("initializeParams");
  const node = {
    image: parameters.get("sourceImage").text().map(resourcePath),
    diskSizeGiB: parameters.get("diskSizeGb").number(),
    diskType: readShortName(parameters.get("diskType")),
  };
  if (disk.get("autoDelete").flag().value === false) disk.get("autoDelete").ignore("a boot disk goes with its node");
  if (disk.get("boot").flag().value === false) disk.get("boot").ignore("no other disk is marked, and a node needs one");
  for (const origin of [disk.get("source"), parameters.get("sourceSnapshot")].filter(({ isEmpty }) => !isEmpty)) {
    origin.error("Muster boots each node from an image; make an image of this, and name it in sourceImage");
  }
  finishDisk(disk, { mode: "READ_WRITE" });
  return node;
}

function readScratchDisk(disk: Field): void {
  if (disk.get("autoDelete").flag().value === false) disk.get("autoDelete").ignore("a local SSD goes with its node");
  // A local SSD has one type.
  disk.get("initializeParams").get("diskType").verbatim();
  ignoreUnlessEqual(disk.get("initializeParams"), { diskSizeGb: "375" });
  finishDisk(disk, { interface: "NVME", mode: "READ_WRITE" });
}

function hasContent(disk: Field): boolean {
  const parameters = disk.get("initializeParams");
  return [disk.get("source"), parameters.get("sourceImage"), parameters.get("sourceSnapshot")].some(
    (key) => !key.isEmpty,
  );
}

function readDataDisk(disk: Field, name: string): Sourced<Draft> {
  const parameters = disk.get("initializeParams");
  const draft = {
    sizeGiB: parameters.get("diskSizeGb").number(),
    type: readShortName(parameters.get("diskType")),
    keep: disk
      .get("autoDelete")
      .flag()
      .map((autoDelete) => !autoDelete),
  };
  disk.warn(`becomes the disk ${name}, which Muster formats and mounts at /mnt/${name}; drop any commands that do so`);
  finishDisk(disk, { mode: "READ_WRITE" });
  return disk.as(draft);
}

export function readDisks(section: Field): Disks {
  const all = section.node?.kind === "map" ? [section] : section.items();
  const [marked] = all.filter((disk) => disk.get("boot").flag().value);
  const scratch = new Set(all.filter(isScratch));
  const boot = marked ?? all.find((disk) => !scratch.has(disk));
  const data = new Map<string, Sourced<Draft>>();
  let keepsDisks = false;
  for (const disk of all.filter((other) => other !== boot)) {
    if (scratch.has(disk)) readScratchDisk(disk);
    else if (hasContent(disk)) disk.ignore("Muster attaches only new, empty disks; attach this one in a setup command");
    else {
      const device = disk.get("deviceName").text().value ?? "";
      const name = MOUNT_NAME.test(device) && !data.has(device) ? device : `data-${disk.name}`;
      data.set(name, readDataDisk(disk, name));
      keepsDisks ||= disk.get("autoDelete").flag().value === false;
    }
  }
  const node = { ...(boot && readBootDisk(boot)), disks: section.as(Object.fromEntries(data)) };
  return { node, localSsds: section.as(scratch.size), keepsDisks, namesImage: boot !== undefined && hasContent(boot) };
}
