// Times `up` and `destroy` of each Ray example against the longest chain of delays that the cloud requires. Arguments
// choose examples, such as `gcp-ray`, and `--parallel=N` goes to Pulumi. Exits 1 if a target is missed.
import { setTimeout as sleep } from "node:timers/promises";
import type { Delay } from "../sandbox/cloud/delays";
import { Sandbox } from "../test/support/sandbox";
import { timePulumi } from "./measure";
import { longestChain } from "./required-order";

const EXAMPLES = ["azure-ray", "azure-training", "gcp-ray", "gcp-training", "gcp-tpu"];
const MOST = 1.15;
/** The examples mostly wait, and so run side by side. Only their starts need much CPU. */
const SECONDS_BETWEEN_STARTS = 12;

/** By the collection in a resource's path. Round figures of a plausible size, and not measurements of a cloud. */
const SECONDS: Record<string, [create: number, remove: number]> = {
  // Azure
  resourceGroups: [2, 15],
  userAssignedIdentities: [2, 2],
  roleAssignments: [20, 3],
  networkSecurityGroups: [3, 3],
  virtualNetworks: [5, 10],
  subnets: [5, 10],
  natGateways: [10, 10],
  publicIPAddresses: [4, 10],
  networkInterfaces: [3, 10],
  virtualMachines: [60, 60],
  virtualMachineScaleSets: [60, 60],
  // GCP
  serviceAccounts: [10, 1],
  networks: [20, 25],
  subnetworks: [20, 20],
  firewalls: [10, 10],
  routers: [10, 10],
  nats: [15, 15],
  addresses: [10, 10],
  resourcePolicies: [3, 3],
  instanceTemplates: [5, 5],
  instances: [30, 60],
  instanceGroupManagers: [30, 60],
  // One call both gives a role and takes it away.
  setIamPolicy: [8, 8],
};

const typeOf = (path: string): string =>
  path.endsWith(":setIamPolicy") ? "setIamPolicy" : (path.split("/").at(-2) ?? "");

const DELAYS: Delay[] = Object.entries(SECONDS).flatMap(([type, [create, remove]]) => {
  const path = type === "setIamPolicy" ? `:${type}$` : `/${type}/[^/:]+$`;
  const byMethod = Object.entries({ PUT: create, POST: create, DELETE: remove });
  return byMethod.map(([method, seconds]) => ({ via: "plugin" as const, method, path, seconds }));
});

function secondsOf(path: string, command: "up" | "destroy"): number {
  const seconds = SECONDS[typeOf(path)];
  if (!seconds) throw new Error(`bench/up.ts states no delay for ${path}.`);
  return seconds[command === "up" ? 0 : 1];
}

async function measure(example: string, flags: string[]): Promise<void> {
  const sandbox = new Sandbox({ file: `examples/${example}.yaml` });
  const timed = async (command: string): Promise<number> =>
    (await timePulumi(sandbox, [command, "--yes", "--skip-preview", ...flags].join(" "))).seconds;
  try {
    sandbox.editCloud((cloud) => (cloud.delays = DELAYS));
    const up = await timed("up");
    const writes = sandbox
      .takeRequests()
      .filter(({ via, method }) => via === "plugin" && ["PUT", "POST"].includes(method));
    const [made, { resources }] = [writes.map(({ path }) => path), sandbox.cloud()];
    const seconds = { up, destroy: await timed("destroy") };

    for (const command of ["up", "destroy"] as const) {
      const chain = longestChain(made, resources, (path) => secondsOf(path, command));
      const ratio = seconds[command] / chain.seconds;
      const figure = `${seconds[command].toFixed(1)} s / ${chain.seconds} s = ${ratio.toFixed(2)}`;
      // No run can beat a chain that the cloud requires, unless a delay was not applied or the chain is too long.
      const verdict = ratio < 1 ? "INVALID" : ratio <= MOST ? "met" : "MISSED";
      console.log(`${`${example}, ${command}`.padEnd(26)} ${figure.padEnd(26)} at most ${MOST} ${verdict}`);
      console.log(`  ${(command === "up" ? chain.paths : chain.paths.toReversed()).map(typeOf).join(" > ")}`);
      if (verdict !== "met") process.exitCode = 1;
    }
  } finally {
    sandbox.remove();
  }
}

async function main(words: string[]): Promise<void> {
  const flags = words.filter((word) => /^--parallel=\d+$/.test(word));
  const asked = words.filter((word) => !flags.includes(word));
  const unknown = asked.find((name) => !EXAMPLES.includes(name));
  if (unknown) throw new Error(`${unknown} is not a Ray example; use ${EXAMPLES.join(", ")}.`);
  const examples = asked.length > 0 ? asked : EXAMPLES;
  await Promise.all(
    examples.map((name, at) => sleep(at * SECONDS_BETWEEN_STARTS * 1000).then(() => measure(name, flags))),
  );
}

void main(process.argv.slice(2));
