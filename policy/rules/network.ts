import type { Field } from "../field";
import { isInternet, isPublicSource, type OpenPrefixes } from "../internet";
import { inboundKeyOf, type Opening, openingsOf } from "../read/firewalls";
import { controlPlaneCallers } from "../read/gke";
import type { Resource, Rule, Verdict } from "../rule";
import { listed } from "../text";

const SSH_PORT = 22;
const RAY_PORTS = [6379, 8265, 10001];
const OPEN_PREFIXES: OpenPrefixes = { ipv4: 8, ipv6: 16 };

const SETTINGS: Rule["settings"] = {
  morePorts: { type: "array", items: { type: "integer", minimum: 1, maximum: 65535 } },
  ipv4Prefix: { type: "integer", minimum: 0, maximum: 32 },
  ipv6Prefix: { type: "integer", minimum: 0, maximum: 128 },
};

const entriesOf = (field: Field): string[] => (field.text() ?? "").split(",").map((entry) => entry.trim());

function covers(ports: Field, port: number): boolean {
  return entriesOf(ports).some((entry) => {
    const [, first, last = first] = /^(\d+)(?:\s*-\s*(\d+))?$/.exec(entry) ?? [];
    return first === undefined || (Number(first) <= port && port <= Number(last));
  });
}

function reaches(opening: Opening, port: number): boolean {
  const { protocol, ports } = opening;
  const carriesTcp = (): boolean => /^(tcp|6|\*|all|any)?$/.test(protocol.lowerCase() ?? "");
  const knownFirst = ports.toSorted((a, b) => Number(b.isKnown) - Number(a.isKnown));
  if (protocol.isKnown && !carriesTcp()) return false;
  return (ports.length === 0 || knownFirst.some((each) => covers(each, port))) && opening.admits() && carriesTcp();
}

/** The sources outside private networks that a rule lets reach a port. */
function publicSources(opening: Opening, port: number, verdict: Verdict): string[] {
  const isNarrowed = opening.sources.length + opening.otherSources.length > 0;
  const known = opening.sources.filter((source) => source.isKnown).flatMap(entriesOf);
  const sources = isNarrowed ? known.filter(isPublicSource) : ["*"];
  const unknown = opening.sources.find((source) => !source.isKnown);
  if ((sources.length === 0 && !unknown) || !reaches(opening, port)) return [];
  // Reading an unknown source makes the verdict wait for the update. The known ones are judged now.
  verdict.attempt(() => unknown?.text());
  return sources;
}

function specKeyOf(resource: Resource, opening: Opening | undefined, port: number): string {
  const key = opening && inboundKeyOf(resource, opening);
  if (key !== undefined) return `${key}.from`;
  return port === SSH_PORT ? "access.sshFrom" : "access.inbound";
}

function judgePorts(resource: Resource, verdict: Verdict, config: Field, ports: number[]): void {
  const open = {
    ipv4: config.at("ipv4Prefix").number() ?? OPEN_PREFIXES.ipv4,
    ipv6: config.at("ipv6Prefix").number() ?? OPEN_PREFIXES.ipv6,
  };
  const openings = openingsOf(resource);
  for (const port of [...ports, ...config.each("morePorts").flatMap((each) => each.number() ?? [])]) {
    const rules = openings
      .map((opening) => ({ ...opening, reached: verdict.attempt(() => publicSources(opening, port, verdict)) ?? [] }))
      .filter(({ reached }) => reached.length > 0);
    const openAlone = rules.filter(({ reached }) => isInternet(reached, open));
    // Rules that are each narrow can still add up to the internet.
    for (const group of openAlone.length > 0 ? openAlone.map((rule) => [rule]) : [rules]) {
      const sources = group.flatMap(({ reached }) => reached);
      if (!isInternet(sources, open)) continue;
      const labels = [...new Set(group.map(({ label }) => label || resource.name))];
      verdict.report(resource, {
        problem: `rule ${listed(labels)} opens port ${port} to ${listed(sources)}`,
        remedy: ports.includes(SSH_PORT)
          ? "Name the ranges that need it"
          : "Close the port, and reach Ray through an SSH tunnel",
        specKey: specKeyOf(resource, group[0], port),
      });
    }
  }
}

export const noPublicSsh: Rule = {
  name: "no-public-ssh",
  description: "SSH is not open to the internet.",
  level: "mandatory",
  settings: SETTINGS,
  judge: (resource, verdict, config) => judgePorts(resource, verdict, config, [SSH_PORT]),
};

export const noPublicRayPorts: Rule = {
  name: "no-public-ray-ports",
  description: "Ray's ports are not open to the internet: whoever reaches one can run code on the cluster.",
  level: "mandatory",
  settings: SETTINGS,
  judge: (resource, verdict, config) => judgePorts(resource, verdict, config, RAY_PORTS),
};

export const publicControlPlane: Rule = {
  name: "public-control-plane",
  description: "A GKE control plane that the internet can reach is guarded by its login alone.",
  level: "advisory",
  judge(resource, verdict) {
    const callers = controlPlaneCallers(resource);
    if (!isInternet(callers, OPEN_PREFIXES)) return;
    verdict.report(resource, {
      problem: `the control plane is open to ${callers.includes("*") ? "any address" : listed(callers)}`,
      remedy: "Name the ranges that need it",
      specKey: "gke.authorizedNetworks",
    });
  },
};
