// What becomes of the keys that no reader asked for.
import { nearestName, suggestName } from "../../suggest";
import type { Draft } from "../draft";
import type { Field } from "../field";

const SECRET_NAME =
  /secret|password|token|credential|connection_?string|(private|api|access|account|raw|encrypted)[_-]?key/i;

/** Whether a key is named like a secret, or holds such a key at any depth. */
function holdsSecret(name: string, value: unknown): boolean {
  const inner = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return SECRET_NAME.test(name) || inner.some(([key, child]) => holdsSecret(key, child));
}

function hint(field: Field, section: Field): string {
  const nearest = nearestName(field.name, section.knownKeys);
  return nearest === undefined ? "" : `; did you mean ${nearest}?`;
}

/** For sections in which Ray allows no other key. */
export function refuseRest(section: Field, known: readonly string[] = section.knownKeys): void {
  for (const field of section.rest()) {
    const onlyHoldsAnchor = field.node?.anchored && nearestName(field.name, known) === undefined;
    if (onlyHoldsAnchor) field.ignore("it only holds an anchor for other keys");
    else field.error(`unknown key; ${suggestName(field.name, known)}`);
  }
}

export function ignoreRest(section: Field, reason = "Muster has no such setting"): void {
  for (const field of section.rest()) field.ignore(`${reason}${hint(field, section)}`);
}

/** Warns of each key whose value is not the one that Muster always uses. */
export function ignoreUnlessEqual(section: Field, usual: Record<string, string>): void {
  for (const [key, value] of Object.entries(usual)) {
    if ((section.get(key).verbatim().value ?? value) !== value) section.get(key).ignore(`Muster uses ${value}`);
  }
}

/** Hands the other keys to Ray's autoscaler, each with a warning that says which nodes it reaches. */
export function passRestOn(section: Field, caveat: string): Draft {
  const passed = section.rest().filter((field) => {
    const isSecret = holdsSecret(field.name, field.plain().value);
    if (isSecret) field.ignore("it looks like a secret, which would be stored on the head; remove it");
    else field.warn(`is passed on to Ray's autoscaler unchecked${caveat}${hint(field, section)}`);
    return !isSecret;
  });
  return Object.fromEntries(passed.map((field) => [field.name, field.plain()]));
}
