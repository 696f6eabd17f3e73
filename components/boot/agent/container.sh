#!/bin/bash
# Starts the container with the command that Ray's launcher would build, but without --rm, so that it outlasts a reboot.

engine() {
  as_admin "$ENGINE" "$@" </dev/null
}

container_is_running() {
  [ "$(engine inspect -f '{{.State.Running}}' "$CONTAINER" 2>/dev/null)" = true ]
}

# Not if it was run with --rm, by the first release or by the run options: Podman can leave it behind without its mounts.
container_can_resume() {
  [ "$(engine container inspect -f '{{.HostConfig.AutoRemove}}' "$CONTAINER" 2>/dev/null)" = false ]
}

# Takes an engine and a name. A container that was started with --rm goes a moment after it stops.
remove_container() {
  as_admin "$1" rm -f "$2" </dev/null &>/dev/null
  for _ in {1..30}; do
    as_admin "$1" container inspect "$2" </dev/null &>/dev/null || return 0
    sleep 1
  done
}

# An earlier plan may have had another name or engine.
remove_earlier_container() {
  local earlier
  mapfile -t earlier <"$NODE/container"
  remove_container "${earlier[@]}"
  rm "$NODE/container"
}

mount_options() {
  local home target source
  home=$(engine inspect -f '{{json .Config.Env}}' "$IMAGE" | grep -o '"HOME=[^"]*' | head -n 1 | cut -d = -f 2-)
  for target in "${MOUNT_TARGETS[@]}" "${SYNCED_PATHS[@]}"; do
    source=$(host_path "$target")
    # shellcheck disable=SC2088 # Ray replaces these two characters wherever they stand.
    [ ! -e "$source" ] || printf ' -v %s' "$(quoted "$source:${target//"~/"/"${home:-/root}/"}")"
  done
}

detected_options() {
  if [ -n "$DETECT_SHARED_MEMORY" ] && [[ $RUN_OPTIONS != *--shm-size* ]]; then
    # Ray's object store takes 30% of the free memory, up to 200 GB. Ray adds a tenth.
    awk '/^MemAvailable:/ { size = $2 * 1024 * 0.3 * 1.1; printf " --shm-size=%.0fb", (size < 2e11 ? size : 2e11) }' /proc/meminfo
  fi
  if [ -n "$DETECT_GPU_RUNTIME" ] && [[ $(engine info -f '{{.Runtimes}}') == *nvidia-container-runtime* ]]; then
    run_on_host nvidia-smi >&2 && printf ' --runtime=nvidia'
  fi
}

# Prints the memory in KiB and the number of GPUs. After a boot, nvidia-smi also makes the GPUs' device files.
machine_size() {
  echo "$(awk '/^MemTotal:/ { print $2 }' /proc/meminfo) $(run_on_host "nvidia-smi -L" | grep -c 'GPU [0-9]*:')"
}

# A container keeps the shared memory and the runtime that were detected for it. The memory varies a little by boot.
machine_has_outgrown_container() {
  local memory gpus earlier_memory earlier_gpus
  read -r memory gpus < <(machine_size)
  read -r earlier_memory earlier_gpus <"$NODE/container-machine"
  ((memory > earlier_memory * 11 / 10 || (gpus > 0 && earlier_gpus == 0)))
}

# The engine binds the mounts and the GPUs anew, and Docker puts an empty folder in place of a source that is missing.
# So the additions, the files and the driver come first. It never fails: the caller sees whether the container runs.
resume_container() {
  if machine_has_outgrown_container; then
    echo "This machine has gained memory or GPUs since the container was made."
  else
    run_on_host "$ENGINE start $(quoted "$CONTAINER")"
    # An entrypoint may fail on its second run.
    sleep 2
  fi
}

start_container() {
  local reference pull
  reference=$(quoted "$IMAGE")
  pull="$ENGINE pull $reference"
  [ -n "$ALWAYS_PULL" ] || pull="$ENGINE image inspect $reference &>/dev/null || $pull"
  run_on_host "$pull" || return
  remove_container "$ENGINE" "$CONTAINER"
  printf '%s\n' "$ENGINE" "$CONTAINER" >"$NODE/container"
  machine_size >"$NODE/container-machine"
  run_on_host "${HAS_ADDITIONS:+$EXPORTS}$ENGINE run --name $(quoted "$CONTAINER") -d -it$(mount_options) -e LC_ALL=C.UTF-8 -e LANG=C.UTF-8 \
${TOKEN:+-e RAY_AUTH_MODE=token} $RUN_OPTIONS$(detected_options) --net=host $reference bash"
}
