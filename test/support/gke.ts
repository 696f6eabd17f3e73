import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { stringify } from "yaml";
import { formatFinding, type LoadedSpec } from "../../components/spec";
import { isGke } from "../../components/spec/gke/cluster";
import { overlay } from "../../components/spec/tree";
import { loadOver } from "./specs";

const smallGkeSpec = {
  ...{ name: "lab", cloud: "gcp", region: "us-west1", gcp: { project: "my-project" }, gke: {} },
  pools: { cpu: { size: "e2-standard-4", count: 2 } },
};

export const loadGke = (changes: object = {}) => loadOver(changes, smallGkeSpec);

export function accepted({ errors, needs, cluster }: LoadedSpec) {
  assert.deepEqual([...errors, ...needs], []);
  assert.ok(cluster && isGke(cluster));
  return cluster;
}

export const gkeSpec = (changes?: object) => accepted(loadGke(changes));

export const linesOf = (findings: LoadedSpec["errors"]) => findings.map((each) => formatFinding(each)).join("\n");

/** A deployment config with the keys of Kubeflow's, and `changes` laid over its properties. */
export function kubeflowConfig(changes: object = {}, others: object[] = []) {
  const properties = {
    ...{ zone: "europe-west4-a", "cluster-version": "1.35", gkeApiVersion: "v1beta1", "pool-version": "v1" },
    ...{ "cpu-pool-enable-autoscaling": true, "cpu-pool-min-nodes": 1, "cpu-pool-max-nodes": 6 },
    ...{ "gpu-pool-enable-autoscaling": true, "gpu-pool-min-nodes": 0, "gpu-pool-max-nodes": 4 },
    ...{ "cpu-pool-initialNodeCount": 3, "gpu-pool-initialNodeCount": 0, "gpu-type": "nvidia-tesla-t4" },
    "autoprovisioning-config": {
      ...{ enabled: true, "max-cpu": 96, "max-memory": 384 },
      "max-accelerator": [{ type: "nvidia-l4", count: 2 }],
    },
    securityConfig: {
      ...{ privatecluster: true, masterIpv4CidrBlock: "172.20.0.0/28", podSecurityPolicy: false },
      masterAuthorizedNetworksConfigEnabled: true,
      masterAuthorizedNetworksConfigCidr: [{ cidrBlock: "203.0.113.0/24" }],
    },
    ipName: "front-door",
  };
  const cluster = { name: "research", type: "cluster.jinja", properties: overlay(properties, changes) };
  return stringify({ imports: [{ path: "cluster.jinja" }], resources: [cluster, ...others] });
}

/** For the enclosing `describe`: a function that writes text to a new file, and gives its path. */
export function useFiles() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-gke-"));
  let count = 0;
  after(() => fs.rmSync(folder, { recursive: true }));
  return (text: string) => {
    const file = path.join(folder, `${count++}.yaml`);
    fs.writeFileSync(file, text);
    return file;
  };
}
