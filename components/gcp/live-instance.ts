// What a machine and its kept disks are now, for the decisions that Pulumi's state cannot inform.
import { hasStatus } from "../cloud/errors";
import { lastSegment } from "../cloud/ids";
import { isMarkedToKeep } from "../cloud/ownership";
import { CLUSTER_TAG, ID_TAG, type Tags } from "../spec/tags";
import type { Disk } from "./api/bodies";
import type { GcpListings } from "./api/listings";
import { namedImageOf } from "./api/made-from";
import { dataDiskName, regionOf } from "./machine";

export interface LiveInstance {
  /** The image or family that it was made from, as the spec then named it. */
  image?: string;
  size?: string;
  /** The device names of the kept disks that wait for it. */
  waitingDisks: string[];
  /** The cluster's disks in its zone, by name. */
  disks: Map<string, Disk>;
}

interface InstanceQuery {
  project: string;
  zone: string;
  name: string;
  labels: Tags;
  /** Of its data disks. */
  devices: string[];
}

/** Without the right to list, nothing is lost: GCP refuses to make a disk whose name is taken. */
const unlessForbidden = (error: unknown): Promise<never[]> =>
  hasStatus(error, 403) ? Promise.resolve([]) : Promise.reject(error);

export async function findInstance(listings: GcpListings, query: InstanceQuery): Promise<LiveInstance> {
  const { project, zone, name, labels, devices } = query;
  const [instances, disks] = await Promise.all([
    listings.instances(project, regionOf(zone), labels).catch(unlessForbidden),
    devices.length > 0 ? listings.disks(project, regionOf(zone), labels).catch(unlessForbidden) : [],
  ]);
  const inZone = ({ zone: link = zone }: { zone?: string }): boolean => lastSegment(link) === zone;
  const instance = instances.find((each) => each.name === name && inZone(each));
  const isWaiting = ({ users, labels: its = {} }: Disk): boolean =>
    !users?.length && isMarkedToKeep(its) && [CLUSTER_TAG, ID_TAG].every((key) => its[key] === labels[key]);
  const waiting = new Set(disks.filter((disk) => inZone(disk) && isWaiting(disk)).map((disk) => disk.name));
  return {
    image: instance && namedImageOf(instance),
    size: instance?.machineType && lastSegment(instance.machineType),
    disks: new Map(disks.filter(inZone).map((disk) => [disk.name, disk])),
    waitingDisks: devices.filter((device) => waiting.has(dataDiskName(name, device))),
  };
}
