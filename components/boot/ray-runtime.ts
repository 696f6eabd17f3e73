import * as pulumi from "@pulumi/pulumi";
import { RandomPassword } from "@pulumi/random/randomPassword";
import type { CloudCluster } from "../pulumi/builder";
import type { SpecInputs } from "../pulumi/spec-inputs";
import { publicKeyOf } from "../spec/key-files";
import { sortedEntries } from "../spec/node-groups";
import type { ClusterSpec, RaySpec } from "../spec/types";
import { approximateSize, archive } from "./archive";
import { bundle, type BundleSources, expectations } from "./bundle";
import type { ClusterBoot } from "./cluster-boot";
import { digest } from "./digest";
import { fingerprints } from "./fingerprints";
import {
  type HeadCommand,
  type HeadCommandArgs,
  type HeadConnection,
  runOnHead,
  scriptWords,
  stageInput,
} from "./head-commands";
import { headLoadWarnings } from "./head-load";
import { privateKeyIn } from "./key-pair";
import { hostKeyIn } from "./login";
import { gatherMounts, type Mounts } from "./mounts";
import { runsRay } from "./ray-config";
import { RayFingerprints } from "./ray-fingerprints";

export interface RayRuntimeArgs {
  spec: ClusterSpec;
  inputs: SpecInputs;
  boot: ClusterBoot;
  cluster: CloudCluster;
}

const LARGEST_MOUNTS_IN_STATE = 1 << 20;

function readMounts(ray: RaySpec): Mounts {
  try {
    return gatherMounts(ray);
  } catch (error) {
    const remedy = "make it readable, or leave it out with ray.rsyncExclude";
    throw new pulumi.RunError(`ray.fileMounts: ${(error as Error).message}; ${remedy}`);
  }
}

function mountsDelivery(name: string, { entries, hash }: Mounts): HeadCommandArgs {
  if (approximateSize(entries) > LARGEST_MOUNTS_IN_STATE) {
    const stagedInput = stageInput([name, hash], () => archive(entries));
    return { words: scriptWords("receive-mounts.sh", hash, "raw"), stagedInput };
  }
  const stdin = pulumi.secret(Buffer.concat([...archive(entries)]).toString("base64"));
  return { words: scriptWords("receive-mounts.sh", hash, "base64"), stdin };
}

function warningsIn(output: string): string[] {
  return output.split("\n").flatMap((line) => /^warning: (.*)/.exec(line)?.[1] ?? []);
}

/** Sets up Ray on a cluster's machines, and is complete once the head answers and the fixed workers have joined. */
export class RayRuntime extends pulumi.ComponentResource {
  /** The head's SSH host key, as it was at first contact. */
  readonly hostKey: pulumi.Output<string>;
  /** Secret. Present when the head is reached through a proxy. */
  readonly proxyCommand?: pulumi.Output<string>;
  /** Secret. Present with `ray.tokenAuth`. */
  readonly token?: pulumi.Output<string>;
  /** Where nodes join. It resolves once Ray is up. */
  readonly rayAddress: pulumi.Output<string>;

  constructor(name: string, { spec, inputs, boot, cluster }: RayRuntimeArgs, opts?: pulumi.ComponentResourceOptions) {
    const { head, raySetup } = cluster;
    if (!runsRay(spec) || !head || !raySetup || !boot.feedKeys)
      throw new Error("RayRuntime needs a cluster with a head and Ray.");
    const mounts = readMounts(spec.ray);
    super("muster:index:RayRuntime", name, {}, opts);
    for (const text of headLoadWarnings(spec, approximateSize(mounts.entries))) void pulumi.log.warn(text, this);
    const after = (dependsOn: pulumi.Resource[]): pulumi.CustomResourceOptions => ({ parent: this, dependsOn });

    const proxyCommand = spec.access.proxyCommand ?? head.proxyCommand;
    this.proxyCommand = proxyCommand === undefined ? undefined : pulumi.secret(proxyCommand);
    this.token = spec.ray.tokenAuth
      ? new RandomPassword(`${name}-token`, { length: 48, special: false }, { parent: this }).result
      : undefined;

    const unchecked: HeadConnection = {
      host: head.publicIp ?? head.privateIp,
      user: spec.access.user,
      privateKey: boot.keyPair.privateKey,
      proxyCommand: this.proxyCommand,
      instanceId: head.instanceId,
    };
    // The host key is recorded once for each machine. A new address or login key must not record it again.
    const firstContact = runOnHead(
      `${name}-host-key`,
      unchecked,
      { words: scriptWords("host-key.sh") },
      { ...after(raySetup.beforeSetup), ignoreChanges: ["connection", "environment", "create", "interpreter"] },
    );
    this.hostKey = pulumi.unsecret(firstContact.stdout.apply(hostKeyIn));
    const run = (step: string, args: HeadCommandArgs, dependsOn: pulumi.Resource[]): HeadCommand =>
      runOnHead(`${name}-${step}`, { ...unchecked, hostKey: this.hostKey }, args, after(dependsOn));

    const { previousKeyFile } = spec.access;
    const admitNewKey = (file: string): HeadCommand =>
      runOnHead(
        `${name}-new-key`,
        { ...unchecked, hostKey: this.hostKey, previousKey: privateKeyIn(file) },
        { words: scriptWords("admit-key.sh", spec.access.user), stdin: boot.publicKey },
        after(raySetup.beforeSetup),
      );
    const beforeSetup = [...raySetup.beforeSetup, ...(previousKeyFile ? [admitNewKey(previousKeyFile)] : [])];

    const upload = mounts.hash ? [run("mounts", mountsDelivery(name, mounts), beforeSetup)] : [];
    const content = pulumi
      .output({
        secretKeys: inputs.deriveFromAll(inputs.secretKeys),
        cloud: raySetup.autoscaler,
        headAddress: head.privateIp,
        subnetRanges: raySetup.subnetRanges,
        token: this.token,
        additions: boot.additions,
        adminKey: boot.keyPair.privateKey,
        adminKeys: { current: boot.publicKey, previous: previousKeyFile && publicKeyOf(previousKeyFile) },
        feedHostKey: boot.feedKeys.host.privateKeyOpenssh,
        pullKey: boot.feedKeys.pull.publicKeyOpenssh,
      })
      .apply((known) => bundle({ ...known, spec, mounts, headName: head.name } as BundleSources).toString("base64"));
    const delivery = run("bundle", { words: scriptWords("receive-bundle.sh"), stdin: pulumi.secret(content) }, [
      ...beforeSetup,
      ...upload,
    ]);
    new RayFingerprints(name, { ...fingerprints(spec, mounts), additions: boot.additions, inputs }, after([delivery]));

    // The wait runs again when this changes. Each delivery prints a new number, even one that undoes a failed edit.
    const machines = sortedEntries(cluster.pools).map(([, pool]) => pool.instanceIds ?? []);
    const awaited = pulumi.output([delivery.stdout, machines]).apply((state) => digest(state));
    const ready = run(
      "ready",
      {
        words: ["bash", "/var/lib/muster/agent/await-ready.sh"],
        stdin: pulumi.interpolate`${expectations(spec)}# ${awaited}\n`,
      },
      [delivery, ...Object.values(raySetup.workers).flat()],
    );

    this.rayAddress = pulumi.all([head.privateIp, pulumi.unsecret(ready.stdout)]).apply(([address, output]) => {
      if (!pulumi.runtime.isDryRun()) for (const text of warningsIn(output)) void pulumi.log.warn(text, this);
      return `${address}:${/^port: (\d+)$/m.exec(output)?.[1] ?? 6379}`;
    });
    this.registerOutputs({ hostKey: this.hostKey, rayAddress: this.rayAddress });
  }
}
