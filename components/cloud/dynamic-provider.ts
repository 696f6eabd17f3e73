// What Muster's dynamic providers share. They run in a process of their own, with no program.
import { isDeepStrictEqual } from "node:util";
import type { dynamic } from "@pulumi/pulumi";

export type Provider<State> = Required<
  Pick<dynamic.ResourceProvider<State, State>, "check" | "diff" | "create" | "update" | "delete">
>;

export function differ<State extends object>(olds: State, news: State, ignored: (keyof State)[] = []): boolean {
  const keys = Object.keys({ ...olds, ...news }) as (keyof State)[];
  return keys.some((key) => !ignored.includes(key) && !isDeepStrictEqual(olds[key], news[key]));
}

/** An error that prints once. Pulumi's host would print one from `delete` with its stack, before the engine reports it. */
export function plainError(message: string): Error {
  return Object.assign(new Error(message), { stack: "", toString: () => "Stopped" });
}
