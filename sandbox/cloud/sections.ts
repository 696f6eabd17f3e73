import { z } from "zod";
import type { Store } from "./store";

/** Refuses a mistyped section of cloud.json, which would otherwise have no effect and so let a rehearsal pass. */
export function checkSection(store: Store, name: string, schema: z.ZodType): void {
  const [issue] = schema.optional().safeParse(store.section(name)).error?.issues ?? [];
  if (issue)
    throw new Error(
      `cloud.json: ${[name, ...issue.path].join(".")}: ${issue.message}. See docs/sandbox.md of the pulumi-muster package.`,
    );
}

export const names = z.array(z.string());
export const limits = z.record(z.string(), z.number());
