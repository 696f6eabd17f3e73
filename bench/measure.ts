import type { CallSettings, Sandbox } from "../test/support/sandbox";

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/**
 * Times a `pulumi` command, without the sandbox's own start or the `stack init` that its first such command brings. A
 * constant would flatter every ratio.
 */
export async function timePulumi(
  sandbox: Sandbox,
  command: string,
  call?: CallSettings,
): Promise<{ seconds: number; stdout: string }> {
  const script = `pulumi stack ls; TIMEFORMAT='seconds: %R'; time pulumi ${command} --non-interactive`;
  const { stdout, stderr } = await sandbox.shell(script, call);
  return { seconds: Number(/^seconds: (.*)$/m.exec(stderr)?.[1]), stdout };
}
