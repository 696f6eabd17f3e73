#!/bin/bash
# Ray's autoscaler reads new limits by itself, but keeps the provider and the node types that it started with. It is
# a process of its own, so it can be restarted while Ray and its jobs go on.

# `ray --version` spends a second on imports, so the name of the package's folder is tried first.
# shellcheck disable=SC2016 # For the inner shell.
PRINT_RAY_VERSION='program=$(command -v ray); found=("${program%/bin/ray}"/lib/python3.??/site-packages/ray-[0-9]*.dist-info)
  if [[ ${#found[@]} == 1 && -d $found ]]; then echo "version ${found##*/ray-}"; else ray --version; fi'

# Ray's launcher has turned on v2 since 2.50. Before that, v2 could not set up a virtual machine.
autoscaler_version_export() {
  local version
  version=$(run_beside_ray "$EXPORTS" "$PRINT_RAY_VERSION" | grep -oaE 'version [0-9]+\.[0-9]+' | tail -n 1)
  if [[ $version =~ ([0-9]+)\.([0-9]+) ]] && ((BASH_REMATCH[1] * 1000 + BASH_REMATCH[2] < 2050)); then return; fi
  echo "export RAY_enable_autoscaler_v2=1;"
}

remember_autoscaler() {
  local pid word
  rm -f "$RUN/autoscaler-command"
  echo "$AUTOSCALER_HASH" >"$RUN/autoscaler-hash"
  pid=$(autoscaler_process) || return 0
  exports_of "$pid" >"$RUN/autoscaler-exports"
  while IFS= read -r -d "" word; do
    [[ $word == --autoscaling-config=* ]] || printf '%q ' "$word"
  done <"/proc/$pid/cmdline" >"$RUN/autoscaler-command"
}

autoscaler_is_current() {
  [ -z "$AUTOSCALER" ] || [ ! -s "$RUN/autoscaler-command" ] ||
    { [ "$AUTOSCALER_HASH" = "$(contents "$RUN/autoscaler-hash")" ] && autoscaler_process >/dev/null; }
}

restart_autoscaler() {
  local pid config=""
  # On SIGTERM it would tell every job that the autoscaler has failed.
  ! pid=$(autoscaler_process) || kill -KILL "$pid"
  # shellcheck disable=SC2016 # For the inner shell.
  [ "$AUTOSCALER" != scaling ] || config='--autoscaling-config="$HOME/ray_bootstrap_config.yaml"'
  run_beside_ray "$(<"$RUN/autoscaler-exports")$CLOUD_EXPORTS" \
    "trap '' HUP; $(<"$RUN/autoscaler-command") $config </dev/null &>/dev/null &" || return
  echo "$AUTOSCALER_HASH" >"$RUN/autoscaler-hash"
}
