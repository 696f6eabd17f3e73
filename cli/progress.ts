import type { Progress } from "../components/remote";

const REMINDER_SECONDS = 15;

/** Prints each new step of `work` on standard error, and repeats it while it lasts, so that a wait never looks like a hang. */
export async function withProgress<Result>(work: (progress: Progress) => Promise<Result>): Promise<Result> {
  let current: string | undefined;
  let reminder: NodeJS.Timeout | undefined;
  const progress: Progress = (doing) => {
    if (doing === current) return;
    current = doing;
    clearInterval(reminder);
    if (doing === undefined) return;
    const step = doing.replace(/\.$/, "");
    let seconds = 0;
    console.error(`${step}...`);
    reminder = setInterval(
      () => console.error(`${step} (${(seconds += REMINDER_SECONDS)} s)...`),
      REMINDER_SECONDS * 1000,
    );
  };
  return work(progress).finally(() => progress(undefined));
}
