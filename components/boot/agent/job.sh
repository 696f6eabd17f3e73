#!/bin/bash
# Keeps one converge.sh running for the current plan. It runs apart, so that a new plan can interrupt a hung command.
RETRY_SECONDS=300
# The sum of the scripts, which stays as it is while this process runs.
SCRIPTS_SUM=$(cat "$AGENT"/* | sha256sum)

process_tree() {
  local child
  echo "$1"
  for child in $(pgrep -P "$1"); do process_tree "$child"; done
}

job_is_alive() {
  is_alive "$(contents "$RUN/job")" converge.sh
}

# Ray's own processes have left the tree by now, so this ends a running command and not Ray.
stop_job() {
  local tree
  job_is_alive || return 0
  mapfile -t tree < <(process_tree "$(<"$RUN/job")")
  kill -HUP "${tree[@]}" 2>/dev/null
  [ ${#tree[@]} -le 2 ] || sleep 3
  kill -KILL "${tree[@]}" 2>/dev/null
}

has_failed() {
  local state
  read -r state <"$RUN/status" && [ "$state" = failed ]
}

# A failed job is run again after some minutes, or on a new occasion: `up` asks, or Ray restarts on a worker's head.
failure_stands() {
  has_failed && [ "$1" = "$(contents "$RUN/job-occasion")" ] &&
    (($(date +%s) - $(stat -c %Y "$RUN/status") < RETRY_SECONDS))
}

# Takes "head" or "worker".
tend_job() {
  local wanted occasion
  wanted="$SCRIPTS_SUM $(sha256sum <"$NODE/plan")"
  occasion=$(order retry)
  [ "$1" = head ] || occasion+=" $(order epoch)"
  if [ "$wanted" = "$(contents "$RUN/job-plan")" ]; then
    failure_stands "$occasion" && return
    if job_is_alive && ! has_failed; then
      echo "$occasion" >"$RUN/job-occasion"
      return
    fi
  fi
  stop_job
  [ "$1" = worker ] || give_order epoch ""
  set_status working "reading its plan"
  echo "$wanted" >"$RUN/job-plan"
  echo "$occasion" >"$RUN/job-occasion"
  # Without job control it would ignore SIGINT, and so would Ray's tasks, which could then not be cancelled.
  set -m
  bash "$AGENT/converge.sh" "$1" </dev/null &>>"$LOGS/agent.log" &
  set +m
  echo $! >"$RUN/job"
  # Until it has started, it does not look alive.
  sleep 0.2
}
