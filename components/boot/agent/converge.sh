#!/bin/bash
# Brings the node in line with its plan, skipping what is done, and then watches Ray. It ends when a step fails or
# Ray does, and is then started again. So a first boot, an edit, a reboot and a restarted head all take this path.
# shellcheck source-path=SCRIPTDIR
ROLE=$1
source "${0%/*}/common.sh"
source "${0%/*}/plan.sh"
source "${0%/*}/commands.sh"
source "${0%/*}/files.sh"
source "${0%/*}/mounts.sh"
source "${0%/*}/container.sh"
source "${0%/*}/processes.sh"
source "${0%/*}/autoscaler.sh"
# shellcheck source=../boot-data/additions.sh
source "${0%/*}/additions.sh"
source "${0%/*}/undo.sh"
source "${0%/*}/keys.sh"

STEP_LOG=$LOGS/step.log

fail() {
  stop_watching_for_gcs
  [ "$ROLE" = worker ] || give_order epoch ""
  set_status failed "$@"
  exit 1
}

# Takes a label and a command.
step() {
  local label=$1 status=0
  shift
  : >"$STEP_LOG"
  set_status working "$label" "$STEP_LOG"
  "$@" &>"$STEP_LOG" || status=$?
  without_secrets <"$STEP_LOG" >>"$LOGS/agent.log"
  [ $status = 0 ] || fail "$label failed with exit status $status" "$STEP_LOG"
}

# A step that is skipped once it has succeeded, so that a setup that failed or was cut short goes on where it stopped.
once() {
  ((++position > steps_done)) || return 0
  rm -f "$RUN/started"
  step "$@"
  store "$NODE/progress" <<<"$SETUP_HASH $position"
}

# If Ray already runs on the node, it does not need what failed to install, so the node goes on.
try_prerequisite() {
  "$@" || [ -e "$RUN/started" ]
}

# Takes where to run, and pairs of a label and a command. They run every time, since each skips what is installed.
install_prerequisites() {
  local run=$1
  shift
  while (($#)); do
    step "$1" try_prerequisite "$run" "$EXPORTS$2"
    shift 2
  done
}

await_preparation() {
  local outcome
  # A failure that has been reported is tried again.
  if [ -e "$RUN/prepared-reported" ]; then
    rm -f "$RUN/prepared" "$RUN/prepared-reported"
    systemctl restart muster-prepare.service
  fi
  [ -s "$RUN/prepared" ] || set_status working "its disks and $ROLE_KEY.initCommand" "$LOGS/init.log"
  until outcome=$(contents "$RUN/prepared") && [ -n "$outcome" ]; do sleep 0.25; done
  [ "$outcome" = "done" ] || touch "$RUN/prepared-reported"
  [ "$outcome" != disks ] || fail "$ROLE_KEY.disks failed" "$LOGS/disks.log"
  [ "$outcome" != init ] || fail "$ROLE_KEY.initCommand failed" "$LOGS/init.log"
  id "$ADMIN" &>/dev/null || set_status working "waiting for the cloud to make the user $ADMIN"
  until id "$ADMIN" &>/dev/null; do sleep 0.25; done
}

# Whether the running Ray can go on. If so, the additions are unchanged and already in place.
ray_stays() {
  adopt_ray && { [ "$ROLE" = head ] || head_is_the_same; }
}

forget_setup() {
  rm -f "$NODE/progress" "$NODE/autoscaler-progress"
  [ ! -e "$NODE/container" ] || step "removing the earlier container" remove_earlier_container
}

set_up() {
  local hash="" steps_done=0 position=0 index adding=""
  [ ! -e "$NODE/progress" ] || read -r hash steps_done <"$NODE/progress"
  # What was set up in a container goes with it.
  if [ "$hash" != "$SETUP_HASH" ] || { [ -e "$NODE/container" ] && ! container_is_running && ! container_can_resume; }; then
    steps_done=0
    forget_setup
  fi

  [[ -z $HAS_ADDITIONS && ! -e $UNDO ]] || step "undoing a removed setting" undo_removed_additions
  [ -z "$HAS_ADDITIONS" ] || ray_stays || adding=true
  [ -z "$adding" ] || run_first_steps
  [ -z "$ENGINE" ] || step "keeping the container's mounts on disk" keep_staging_folder
  ((steps_done == 0)) || step ray.fileMounts place_mounts missing
  once ray.fileMounts place_mounts all
  [ "$ROLE" = head ] || once "ray.syncedFiles, which the head offers after its setup" fetch_synced_files
  [ -n "$ENGINE" ] || step "writing Ray's files" place_ray_files
  install_prerequisites run_on_host "${BEFORE_INITIALIZATION[@]}"
  for index in "${!INITIALIZATION_COMMANDS[@]}"; do
    once "${INITIALIZATION_LABELS[index]}" run_on_host "$EXPORTS${INITIALIZATION_COMMANDS[index]}"
  done
  install_prerequisites run_on_host "${AFTER_INITIALIZATION[@]}"
  [ -z "$adding" ] || run_steps "${LATE_STEPS[@]}"
  if [ -n "$ENGINE" ]; then
    if ((position >= steps_done)); then
      # The next step, which pulls, is still to do.
      run_steps "${PULL_STEPS[@]}"
    elif ! container_is_running; then
      step "starting the container of ray.docker again" resume_container
      container_is_running || { forget_setup; set_up; return; }
    fi
    once "starting the container of ray.docker" start_container
    step "writing Ray's files" place_ray_files
    install_prerequisites run_in_container "${IN_CONTAINER[@]}"
  fi
  for index in "${!SETUP_COMMANDS[@]}"; do
    once "${SETUP_LABELS[index]}" run_beside_ray "$EXPORTS" "${SETUP_COMMANDS[index]}"
  done
}

# Not a part of the setup, so that a cluster can become elastic while Ray runs.
set_up_autoscaler() {
  local index
  [ "${AUTOSCALER_COMMANDS[*]}" != "$(contents "$NODE/autoscaler-progress")" ] || return 0
  for index in "${!AUTOSCALER_COMMANDS[@]}"; do
    step "${AUTOSCALER_LABELS[index]}" run_beside_ray "$EXPORTS" "${AUTOSCALER_COMMANDS[index]}"
  done
  store "$NODE/autoscaler-progress" <<<"${AUTOSCALER_COMMANDS[*]}"
}

ray_is_alive() {
  is_alive "$raylet" raylet && { [ "$ROLE" = worker ] || is_alive "$gcs" gcs_server; }
}

# A start command may leave Ray to start in the background.
await_ray() {
  for _ in {1..60}; do
    raylet=$(newest_process raylet) gcs=$(newest_process gcs_server)
    ray_is_alive && return
    sleep 1
  done
  fail "the start commands have ended, but Ray is not running" "$STEP_LOG"
}

# Workers need only the head's GCS, which runs some seconds before `ray start` ends. So where the last start command
# starts it, they start Ray meanwhile. Not with synced files, which the start commands may still write.
admit_workers_with_gcs() {
  local earlier newest
  ((${#SYNCED_PATHS[@]} == 0)) || return 0
  earlier=$(newest_process gcs_server)
  {
    until newest=$(newest_process gcs_server) && [ "$newest" != "$earlier" ]; do sleep 0.2; done
    give_order epoch "$epoch"
  } &
  gcs_watcher=$!
}

stop_watching_for_gcs() {
  [ -z "$gcs_watcher" ] || ! is_alive "$gcs_watcher" converge.sh || { kill "$gcs_watcher" && wait "$gcs_watcher"; }
  gcs_watcher=""
}

# Takes more exports for the start commands.
start_ray() {
  local index
  rm -f "$RUN/started"
  if [[ ${START_COMMANDS[*]} != *"ray stop"* ]] && { newest_process raylet || newest_process gcs_server; } >/dev/null; then
    step "stopping Ray" run_beside_ray "$EXPORTS" "ray stop || true"
  fi
  for index in "${!START_COMMANDS[@]}"; do
    [[ $ROLE == worker || $((index + 1)) != "${#START_COMMANDS[@]}" ]] || admit_workers_with_gcs
    step "${START_LABELS[index]}" run_beside_ray "$EXPORTS$START_EXPORTS$1" "${START_COMMANDS[index]}"
  done
  stop_watching_for_gcs
  await_ray
  store "$RUN/started" <<<"$START_HASH $epoch $raylet $gcs"
}

# Takes over a Ray that an earlier run started from the same settings.
adopt_ray() {
  local hash
  [ -e "$RUN/started" ] && read -r hash epoch raylet gcs <"$RUN/started" && [ "$hash" = "$START_HASH" ] && ray_is_alive
}

run_head() {
  local round sharing=none
  if ! adopt_ray; then
    step ray.syncedFiles publish_synced_files
    set_up_autoscaler
    epoch=$(new_id)
    start_ray "$CLOUD_EXPORTS$(autoscaler_version_export)"
    remember_autoscaler
  fi
  set_up_autoscaler
  autoscaler_is_current || step "restarting the autoscaler" restart_autoscaler
  step ray.syncedFiles publish_synced_files
  [ -z "$MOUNTS_HASH" ] || step "ray.fileMounts on Ray's own workers" update_elastic_workers "$epoch"
  give_order epoch "$epoch"
  set_status running "running Ray" "" "$epoch"
  for ((round = 1; ; round++)); do
    ray_is_alive || break
    sleep 2
    ((round % 5)) || is_alive "$sharing" converge.sh || { share_keys >/dev/null & sharing=$!; }
  done
  give_order epoch ""
}

head_is_the_same() {
  [[ $(order epoch) =~ ^($epoch)?$ ]]
}

run_worker() {
  if ! ray_stays; then
    set_status waiting "waiting for Ray on the head"
    until epoch=$(order epoch) && [ -n "$epoch" ]; do sleep 0.25; done
    # `muster sync` skips a worker that has not joined, so there may be newer files by now.
    step ray.fileMounts place_mounts changed
    step ray.syncedFiles fetch_synced_files
    start_ray ""
  fi
  set_status running "running Ray" "" "$epoch"
  while ray_is_alive && head_is_the_same; do sleep 2; done
}

epoch="" raylet="" gcs="" gcs_watcher=""
# One earlier log is kept.
find "$LOGS/agent.log" -size +20M -exec cp {} {}.1 \; -exec truncate -s 0 {} \;
await_preparation
! manages_keys || step access.people set_own_keys
[ ! -e "$MUSTER/boot/disk-list" ] || bash "$AGENT/order-disks.sh" install
set_up
"run_$ROLE"
set_status working "starting Ray again"
