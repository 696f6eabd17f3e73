// The names and paths of what a node mounts: data disks, scratch, shares and buckets.

export const MOUNT_NAME = /^[a-z]([a-z0-9-]{0,18}[a-z0-9])?$/;
export const MOUNT_PATH = /^(\/\w[\w.-]*)+$/;
/** A mount would hide what the node, or Ray, needs there. */
export const SYSTEM_PATH =
  /^\/((bin|boot|dev|etc|lib\w*|proc|root|run|sbin|sys|usr|var\/(lib|log|cache)|tmp\/ray\w*)(\/|$)|(home(\/[^/]+)?|mnt|opt|tmp|var)$)/;

export const diskMountPath = (name: string, disk: { mountPath?: string }): string => disk.mountPath ?? `/mnt/${name}`;

/** Whether one path is the other, or lies in it. */
export const pathsOverlap = (a: string, b: string): boolean =>
  `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
