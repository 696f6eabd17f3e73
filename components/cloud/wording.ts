// Counts and lists in messages.

const MOST_NAMED = 5;

/** `1 node`, `2 nodes`. */
export const plural = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

export const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);

/** The first few names, and how many more there are. */
export function nameSome(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
