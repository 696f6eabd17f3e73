// How a command is given a spec.
import { Option } from "commander";

export const FILE_HELP = "a Ray cluster file, a Kubeflow deployment config or a Muster spec";

export function setOption(): Option {
  const collect = (setting: string, earlier: string[] = []): string[] => [...earlier, setting];
  return new Option("--set <PATH=VALUE>", "set a key of the spec; repeatable").argParser(collect);
}
