import type { Store } from "../cloud/store";

/** What Azure knows of a resource but leaves out of its body. Only what the sandbox itself made has an entry. */
export interface Facts {
  createdTime: string;
  /** Of a scale set: the capacity that its instances were last brought to, and the next instance's number. */
  capacity?: number;
  nextInstance?: number;
  /** Of a disk: the machine that it is deleted with, by its `deleteOption`. */
  goesWith?: string;
}

const SECTION = "azureLedger";

/** By lower-cased id. */
export const ledger = (store: Store): Record<string, Facts> => store.section(SECTION) ?? {};

export const factsOf = (store: Store, id: string): Facts | undefined => ledger(store)[id.toLowerCase()];

export function note(store: Store, id: string, facts: Partial<Facts> = {}): void {
  const entry = { createdTime: new Date().toISOString(), ...factsOf(store, id), ...facts };
  store.setSection(SECTION, { ...ledger(store), [id.toLowerCase()]: entry });
}

/** Removes a resource and all that lies under its id, with no checks. */
export function erase(store: Store, id: string): void {
  const ids = [id, ...store.list(`${id}/`).map((entry) => entry.id)].map((each) => each.toLowerCase());
  for (const each of ids) store.delete(each);
  if (!ids.some((each) => factsOf(store, each))) return;
  const gone = new Set(ids);
  const kept = Object.entries(ledger(store)).filter(([key]) => !gone.has(key));
  store.setSection(SECTION, kept.length > 0 ? Object.fromEntries(kept) : undefined);
}
