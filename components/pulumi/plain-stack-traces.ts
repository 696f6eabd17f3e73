/**
 * Pulumi takes a stack trace for each input of each resource, in case its promise leaks, and maps every one to sources.
 * That is a fifth of a preview's work, so `declare` runs with V8's own traces.
 */
export function withPlainStackTraces<Result>(declare: () => Result): Result {
  const { prepareStackTrace } = Error as { prepareStackTrace?: unknown };
  Object.assign(Error, { prepareStackTrace: undefined });
  try {
    return declare();
  } finally {
    Object.assign(Error, { prepareStackTrace });
  }
}
