// The order that a cloud itself requires, worked out from its REST bodies alone. It knows nothing of Muster's graph.
import { isObject, type Json } from "../sandbox/cloud/json";

type Bodies = Record<string, Json | undefined>;

/** Fields in which the cloud reports what uses a resource, and a router's list of NATs, which are made apart from it. */
const NOT_REQUIREMENTS = ["virtualMachine", "managedBy", "users", "nats"];

/** A reference may be a link or an IAM member, in any letter case. */
const normal = (text: string): string => text.replace(/^https:.*?\/(?=projects\/)|^serviceAccount:/, "").toLowerCase();

/** Keys too, since Azure names a machine's identities by keys. */
function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [normal(value)];
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (!isObject(value)) return [];
  const fields = Object.entries(value).filter(([key]) => !NOT_REQUIREMENTS.includes(key));
  return fields.flatMap(([key, child]) => [normal(key), ...textsIn(child)]);
}

/** On GCP a grant is a part of a policy, and a NAT of its router. */
function bodyAt(path: string, bodies: Bodies): Json {
  const [router = "", nat] = path.split("/nats/");
  const nats = (bodies[router]?.nats ?? []) as Json[];
  const body = nat ? nats.find(({ name }) => name === nat) : bodies[path.replace(":setIamPolicy", "/iamPolicy")];
  if (!body) throw new Error(`The cloud has no body for ${path}.`);
  return body;
}

/** What another body may call this resource. */
function namesOf(path: string, { email, address, properties }: Json): string[] {
  const isIdentity = /\/userAssignedIdentities\/[^/]+$/.test(path);
  return textsIn([path, email, address, isIdentity && (properties as Json).principalId]);
}

export interface Chain {
  seconds: number;
  paths: string[];
}

/**
 * A resource needs what it lies within and what its body names: it is made after those, and deleted before them. So one
 * graph serves both directions, each with its own times.
 */
export function longestChain(paths: string[], bodies: Bodies, secondsOf: (path: string) => number): Chain {
  const resources = paths.map((path) => {
    const body = bodyAt(path, bodies);
    return { path, names: namesOf(path, body), mentions: new Set(textsIn(body)) };
  });
  const longest = (chains: Chain[]): Chain =>
    chains.reduce((best, each) => (each.seconds > best.seconds ? each : best), { seconds: 0, paths: [] });

  function chainTo({ path, mentions }: (typeof resources)[number]): Chain {
    const liesWithin = (other: string): boolean =>
      normal(path)
        .replace(":", "/")
        .startsWith(`${normal(other)}/`);
    const needed = resources.filter(
      (other) => other.path !== path && (liesWithin(other.path) || other.names.some((name) => mentions.has(name))),
    );
    const before = longest(needed.map(chainTo));
    return { seconds: before.seconds + secondsOf(path), paths: [...before.paths, path] };
  }
  return longest(resources.map(chainTo));
}
