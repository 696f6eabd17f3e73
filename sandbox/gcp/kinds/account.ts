import { invalid, type Kind } from "../model";
import { nameOf, projectOf, randomDigits } from "../paths";
import { markDeleted } from "../iam";

export interface Account {
  email?: string;
  uniqueId?: string;
  projectId?: string;
  displayName?: string;
  description?: string;
  disabled?: boolean;
}

export const account: Kind<Account> = {
  service: "iam",
  paths: ["serviceAccounts/*"],
  names: /^[a-z][-a-z0-9]{4,28}[a-z0-9]@/,
  accept(_, next, { path }) {
    for (const [field, most] of [["displayName", 100] as const, ["description", 256] as const]) {
      if (Buffer.byteLength(next[field] ?? "") > most) invalid(field, next[field], `Must be at most ${most} bytes.`);
    }
    Object.assign(next, {
      email: nameOf(path),
      projectId: projectOf(path),
      uniqueId: next.uniqueId ?? randomDigits(21),
    });
  },
  remains: ({ uniqueId }) => ({ uniqueId }),
  release: (store, { uniqueId }, path) => markDeleted(store, nameOf(path), uniqueId ?? randomDigits(21)),
};
