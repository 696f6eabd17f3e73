import assert from "node:assert/strict";
import { loadSpec } from "../../components/spec";
import { overlay } from "../../components/spec/tree";

/** The smallest Azure cluster with a head and a pool, for tests to lay their case over. */
export const smallAzureSpec = {
  name: "demo",
  cloud: "azure",
  region: "westus2",
  azure: { resourceGroup: "group" },
  access: { sshFrom: ["203.0.113.0/24"] },
  head: { size: "Standard_D2s_v5" },
  pools: { cpu: { size: "Standard_D4s_v5", count: 2 } },
};

export function loadOver(changes: object, base: object = smallAzureSpec) {
  return loadSpec({ overlay: overlay(base, changes) });
}

export function azureSpec(changes: object = {}) {
  const { errors, cluster } = loadOver(changes);
  assert.deepEqual(errors, []);
  assert.equal(cluster?.cloud, "azure");
  return cluster;
}

/** The same on GCP. */
export const smallGcpSpec = {
  name: "demo",
  id: "t1",
  cloud: "gcp",
  region: "us-west1",
  gcp: { project: "my-project" },
  access: { sshFrom: ["203.0.113.0/24"] },
  head: { size: "n2-standard-2" },
  pools: { cpu: { size: "n2-standard-4", count: 2 } },
};

export function gcpSpec(changes: object = {}) {
  const { errors, cluster } = loadOver(changes, smallGcpSpec);
  assert.deepEqual(errors, []);
  assert.equal(cluster?.cloud, "gcp");
  return cluster;
}

/** An Azure image that comes with GPU drivers. */
export const HPC = "microsoft-dsvm:ubuntu-hpc:2204:latest";

/** A pool of TPU workers on GCP. */
export const TPU = {
  size: "v4-8",
  count: 0,
  max: 1,
  zones: ["us-west1-b"],
  gcp: { tpu: { runtimeVersion: "tpu-ubuntu2204-base" } },
};
