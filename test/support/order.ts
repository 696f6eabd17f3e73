// The order in which the engine makes and deletes a Ray cluster, read from its state.
import assert from "node:assert/strict";
import type { Loose } from "./sandbox";

const MACHINE = /:(VirtualMachine|VirtualMachineScaleSet|Instance|InstanceGroupManager)$/;
const ACCESS = /:(RoleAssignment|IAMMember|Firewall|RouterNat)$/;

/** For a cluster whose nodes run nothing of the user's at first boot, and that has no fabric. */
export function assertRayOrder(state: Loose[]) {
  // The state lists each resource after all that it waits for.
  const [awaited, rounds] = [new Map<string, Set<string>>(), new Map<string, number>()];
  for (const { urn, parent, dependencies = [] } of state) {
    const direct: string[] = parent ? [parent, ...dependencies] : dependencies;
    awaited.set(urn, new Set(direct.flatMap((each) => [each, ...(awaited.get(each) ?? [])])));
    rounds.set(urn, 1 + Math.max(0, ...direct.map((each) => rounds.get(each) ?? 0)));
  }
  const urnsOf = (type: RegExp): string[] => state.filter((each) => type.test(each.type)).map(({ urn }) => urn);
  const [machines, access, [cleanup]] = [urnsOf(MACHINE), urnsOf(ACCESS), urnsOf(/:Cleanup$/)];
  const accessBefore = (urn: string) => access.filter((each) => awaited.get(urn)!.has(each));
  assert.ok(machines.length > 1 && access.length > 0);

  assert.deepEqual(machines.flatMap(accessBefore), [], "no machine waits for a grant, a rule or a NAT");
  assert.deepEqual(accessBefore(state.find(({ urn }) => urn.endsWith("-bundle")).urn), access, "Ray's set-up does");
  assert.ok(
    machines.every((urn) => awaited.get(urn)!.has(cleanup!)),
    "the machines go before Ray's workers",
  );
  assert.ok(
    urnsOf(/:(Subnet|Subnetwork)$/).every((urn) => awaited.get(cleanup!)!.has(urn)),
    "and those before the subnet",
  );
  assert.equal(new Set(machines.map((urn) => rounds.get(urn))).size, 1, "all machines are deleted in one round");
}
