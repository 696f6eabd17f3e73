// What runs on a node when the spec does not say. Unlike Ray's own defaults, these install a pinned release.
// Each runs in a shell of its own, as the admin user or as a container's user, and again after any edit.
import { CLOUD_NAMES, CLOUDS } from "./clouds";
import { FIRST_EDITION } from "./editions";
import type { Cloud, HeadSpec, RaySpec } from "./types";

type DefaultCommands = Pick<
  RaySpec,
  "setupCommands" | "headSetupCommands" | "headStartCommands" | "workerStartCommands"
>;

export const DEFAULT_RAY_VERSION = "2.54.0";

const ENV = "$HOME/.muster-venv";

/**
 * In the first edition, an environment of the image's own Python, unless the image has a Ray too. Any change to this
 * text restarts Ray in the stacks of that edition.
 */
const MAKE_ENVIRONMENT = [
  "command -v ray && exit 0",
  // Azure's data science images and Google's deep learning ones have conda, not always on the path.
  'conda=$(PATH="$PATH:/opt/conda/bin:/anaconda/bin"; type -P conda)',
  "if python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))'; then",
  // Ubuntu leaves out what `venv` needs, and on a first boot its own updates may hold apt's locks.
  '  apt="$(test "$(id -u)" = 0 || echo sudo) env DEBIAN_FRONTEND=noninteractive apt-get -y"',
  `  for attempt in {1..30}; do python3 -m venv "${ENV}" && break`,
  "    $apt update && $apt install python3-venv || sleep 10",
  "  done",
  'elif [ -n "$conda" ]; then',
  `  "$conda" create -y -p "${ENV}" --override-channels -c conda-forge python=3.10 pip`,
  "fi",
  `test -x "${ENV}/bin/pip" || {`,
  "  echo 'Installing Ray takes Python 3.10 or later with venv, or conda. Use a newer image, or your own setup commands.'",
  "  exit 1",
  "}",
  `line='export PATH="${ENV}/bin:$PATH"'`,
  'grep -qxF "$line" ~/.bashrc || printf \'\\n%s\\n\' "$line" >> ~/.bashrc',
].join("\n");

/** Installs beside the `ray` on the path, wherever the setup commands put it, and leaves a working SDK alone. */
function installCloudSdk(cloud: Cloud): string {
  const { module, packages } = CLOUDS[cloud].raySdk;
  return [
    'python=$(dirname "$(readlink -f "$(command -v ray)")")/python',
    'test -x "$python" || python=python3',
    `"$python" -c 'import ${module}' 2>/dev/null && exit 0`,
    // An environment that uv made has no pip. Ubuntu 24.04 refuses even a user's own packages without the variable.
    'if "$python" -m pip --version; then install=("$python" -m pip install); else install=(uv pip install -p "$python"); fi',
    `PIP_BREAK_SYSTEM_PACKAGES=1 "\${install[@]}" ${packages}`,
  ].join("\n");
}

/** Whether a command is the default that installs a cloud's SDK, which comes and goes with a cluster's limits. */
export function installsCloudSdk(command: string): boolean {
  return CLOUD_NAMES.some((cloud) => command === installCloudSdk(cloud));
}

/** Does nothing where Muster made no environment, since the image then has a Ray of its own. */
function installRay(version: string): string {
  return `if [ -x "${ENV}/bin/pip" ]; then "${ENV}/bin/pip" install "ray[default]==${version}"; fi`;
}

/** Whether a command is the default that installs `ray.version`. */
export function installsRay(command: string): boolean {
  return command === installRay(/==([\d.]+)"; fi$/.exec(command)?.[1] ?? "");
}

export function isDefaultSetup(command: string): boolean {
  return command === MAKE_ENVIRONMENT || installsRay(command) || installsCloudSdk(command);
}

/**
 * Whether the default setup gives all nodes one Python. The head's edition decides for all, so that no cluster is ever
 * on two. A TPU VM records none.
 */
export function pinsPython(python: string | undefined, head: HeadSpec | undefined): boolean {
  return python !== undefined || head?.defaults !== FIRST_EDITION || head.gcp.tpu !== undefined;
}

/** `launchesNodes` tells whether the autoscaler calls the cloud, which alone takes the cloud's SDK. */
export function defaultCommands(
  cloud: Cloud,
  { version, python }: Pick<RaySpec, "version" | "python">,
  head: HeadSpec | undefined,
  launchesNodes: boolean,
): DefaultCommands {
  return {
    setupCommands: [...(pinsPython(python, head) ? [] : [MAKE_ENVIRONMENT]), installRay(version)],
    headSetupCommands: launchesNodes ? [installCloudSdk(cloud)] : [],
    headStartCommands: [
      "ray stop",
      "ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076 " +
        "--autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=0.0.0.0",
    ],
    workerStartCommands: [
      "ray stop",
      "ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076",
    ],
  };
}
