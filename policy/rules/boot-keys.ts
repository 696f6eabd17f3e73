// A private key in boot data passes only where the stack shows that it opens no shell.
import type { Field } from "../field";
import { type BootKey, isRestricted, keysInBootData, layersOf, optionsFor } from "../read/boot-data";
import { bootSpecKey, type Machine } from "../read/machine";
import { machinesOf } from "../read/machines";
import { isInCluster } from "../read/plan";
import type { Resource, Rule, StackResource, Verdict } from "../rule";

const KEY_TYPE = "tls:index/privateKey:PrivateKey";

function report(verdict: Verdict, resource: Resource, machine: Machine, field: Field, fault: string): void {
  verdict.report(resource, {
    problem: `${field.path} ${fault}`,
    remedy: 'Take the key out, or authorise it only with restrict,command="…"',
    specKey: bootSpecKey(machine, field),
  });
}

/** A fault that the machine's own inputs show, so that it is found before the machine is made. */
function faultOf({ publicKey }: BootKey, { loginKeys = [] }: Machine): string | undefined {
  if (publicKey === undefined) return "holds a private key that cannot be read, and so may open a shell";
  const logsIn = loginKeys.flatMap((keys) => optionsFor(publicKey, keys.textIfKnown() ?? ""));
  return logsIn.every(isRestricted) ? undefined : "holds the private key that logs in to the node";
}

/** The generated keys from which an input is computed. The engine records this for top-level inputs only. */
function keysBehind(resource: StackResource, field: Field): StackResource[] {
  const [input = ""] = field.path.split(/[.[]/);
  return (resource.sources[input] ?? []).filter(({ type }) => type === KEY_TYPE);
}

const isMusters = ({ parent }: StackResource): boolean =>
  parent?.type === "muster:index:KeyPair" || parent?.type === "muster:index:ClusterBoot";

const isPullKey = (key: StackResource): boolean => isMusters(key) && key.name.endsWith("-pull-key");

/** Muster puts only the public half of its other keys on a node, and the update checks that against the real data. */
function judgeUnknown(resource: StackResource, machine: Machine, field: Field, verdict: Verdict): void {
  // Reading an unknown value throws, which puts the verdict off until the update.
  if (!isInCluster(resource)) return void field.text();
  const foreign = keysBehind(resource, field).find((key) => !isMusters(key));
  if (foreign) report(verdict, resource, machine, field, `is made from the private key ${foreign.name}`);
}

interface Input {
  resource: StackResource;
  field: Field;
}

/** Searches all inputs of the stack for the lines that authorise a key. */
class Authorisations {
  private readonly inputs: Input[];
  private readonly texts: string[];

  constructor(resources: StackResource[]) {
    this.inputs = resources
      .filter(({ type }) => !type.startsWith("tls:") && type !== "pulumi:pulumi:Stack")
      .flatMap((resource) => resource.inputs.leaves().map((field) => ({ resource, field })));
    const distinct = new Set(this.inputs.flatMap(({ field }) => field.textIfKnown() ?? []));
    this.texts = [...distinct].flatMap((text) => layersOf(text)).filter((text) => /ssh-|ecdsa-/.test(text));
  }

  of(publicKey: string): string[] {
    return this.texts.flatMap((text) => optionsFor(publicKey, text));
  }

  /** An unknown input that is computed from one of these keys, and so may hold its line. */
  awaitedFor(keys: StackResource[]): Field | undefined {
    const mayHold = ({ resource, field }: Input): boolean =>
      !field.isKnown && keysBehind(resource, field).some((key) => keys.includes(key));
    return this.inputs.find(mayHold)?.field;
  }
}

function judgeKnown(
  resource: StackResource,
  { field, publicKey = "" }: BootKey,
  stack: Authorisations,
): string | undefined {
  const lines = stack.of(publicKey);
  if (!lines.every(isRestricted)) return "holds a private key that the stack lets open a shell";
  if (lines.length > 0) return undefined;
  const sources = keysBehind(resource, field);
  // The head's bundle, which restricts the pull key, is unknown whenever the head is about to be replaced.
  const isOnlyKey = machinesOf(resource).flatMap(keysInBootData).length === 1;
  if (isOnlyKey && stack.awaitedFor(sources.filter(isPullKey))) return undefined;
  // Throws, and so waits for the update, if an unknown input may yet restrict the key.
  if (!sources.some(isPullKey)) stack.awaitedFor(sources)?.text();
  return "holds a private key, and nothing in the stack restricts it to one command";
}

export const noShellKeyInBootData: Rule = {
  name: "no-shell-key-in-boot-data",
  description: "Boot data, which any process on a node can read, holds no key that opens a shell.",
  level: "mandatory",
  judge(resource, verdict) {
    for (const machine of machinesOf(resource)) {
      for (const key of keysInBootData(machine)) {
        const fault = faultOf(key, machine);
        if (fault) report(verdict, resource, machine, key.field, fault);
      }
    }
  },
  judgeStack(resources, verdict) {
    let stack: Authorisations | undefined;
    verdict.forEach(resources, (resource) => {
      for (const machine of machinesOf(resource)) {
        const unknown = machine.bootData?.filter((field) => !field.isKnown) ?? [];
        verdict.forEach(unknown, (field) => judgeUnknown(resource, machine, field, verdict));
        const unjudged = keysInBootData(machine).filter((key) => faultOf(key, machine) === undefined);
        verdict.forEach(unjudged, (key) => {
          const fault = judgeKnown(resource, key, (stack ??= new Authorisations(resources)));
          if (fault) report(verdict, resource, machine, key.field, fault);
        });
      }
    });
  },
};
