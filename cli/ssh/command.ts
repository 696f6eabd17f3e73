// The shell text that `muster ssh` has a node run.
import { quote } from "../../components/boot/shell";
import type { Container } from "../../components/remote";

/** Setup commands put Ray on the path in ~/.bashrc, which most images cut short for a shell that is not interactive. */
const LOGIN_VARIABLES = `eval "$(bash --login -i -c 'source ~/.bashrc; export -p >&3' 3>&1 >/dev/null 2>&1 </dev/null)";`;
/** Exports the spec's `env` and `secrets`. No profile loads it in a container. */
export const VARIABLES_FILE = "/run/muster-env/shared/variables";

/** With no command, ssh opens a login shell by itself. */
export function onHost(command: string[]): string[] {
  return command.length > 0 ? [LOGIN_VARIABLES, ...command] : [];
}

export function inContainer({ engine, name }: Container, command: string[], hasTerminal: boolean): string[] {
  const script = onHost(command).join(" ") || "exec bash --login";
  const loadVariables = `[ ! -r ${VARIABLES_FILE} ] || . ${VARIABLES_FILE};`;
  return [engine, "exec", hasTerminal ? "-it" : "-i", name, "bash", "-c", `${loadVariables} ${script}`].map(quote);
}
