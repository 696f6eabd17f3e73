#!/bin/bash
# Ends well once the head answers and the fixed workers have joined. It fails when a node does, or when time is up.
# Progress goes to standard error, which Pulumi shows line by line. The outcome goes to standard output.
# shellcheck source-path=SCRIPTDIR
source "${0%/*}/common.sh"
source "${0%/*}/plan.sh"
source "${0%/*}/commands.sh"
source "${0%/*}/processes.sh"
source "${0%/*}/keys.sh"
source "${0%/*}/progress.sh"

TIMEOUT_SECONDS=0 POOL_IDS=() POOL_NAMES=() POOL_COUNTS=() POOL_IS_SPOT=()
eval "$(cat)"
# POOL_IS_SPOT holds "true" or "flex-start" for workers that may not come. They have this long to call the head.
SPOT_SECONDS=$((TIMEOUT_SECONDS / 15))
MOST_NODES_SHOWN=3

call=$(new_id)
declare -A pool_names heard joined failed alive
for index in "${!POOL_IDS[@]}"; do pool_names[${POOL_IDS[index]}]=${POOL_NAMES[index]}; done

# Sets the fields of compose_report. A report is only ever read as text.
read_report() {
  local lines
  mapfile -t -n 6 lines 2>/dev/null <"$1" && ((${#lines[@]} >= 5)) || return
  answered=${lines[0]} pool=${lines[1]} name=${lines[2]} state=${lines[3]} detail=${lines[4]} epoch=${lines[5]:-}
}

describe() {
  local node
  read_report "$1" || return
  node="worker $name (${1##*/}) of pool ${pool_names[${pool:-none}]:-}"
  [ "$1" != "$RUN/report" ] || node="the head, $name"
  [ "$state" = failed ] || detail="still $(activity "$state" "$detail")"
  echo "On $node: $detail"
  tail -n +7 "$1" | sed '/^$/d; s/^/    /'
}

# Takes a headline and reports.
give_up() {
  local report
  {
    echo "$1"
    for report in "${@:2:MOST_NODES_SHOWN}"; do describe "$report"; done
    (($# - 1 <= MOST_NODES_SHOWN)) || echo "The same goes for $(($# - 1 - MOST_NODES_SHOWN)) more."
    echo "Each node keeps its whole log in $LOGS. The next pulumi up goes on from here."
  } | printable
  exit 1
}

# Takes a worker's address and name. Until Ray has been asked, a worker's own word counts.
ray_lists() {
  [[ ${#alive[@]} == 0 || -n ${alive[$1]:-}${alive[${2:-none}]:-} ]]
}

count_workers() {
  local report
  heard=() joined=() failed=() failures=() pending=() activities=()
  while read -r report; do
    read_report "$report" && [ "$answered" = "$call" ] && [ -n "${pool_names[${pool:-none}]:-}" ] || continue
    heard[$pool]=$((${heard[$pool]:-0} + 1))
    if [ "$state" = failed ]; then
      failed[$pool]=$((${failed[$pool]:-0} + 1))
      failures+=("$report")
    elif [ "$state $epoch" = "running $head_epoch" ] && ray_lists "${report##*/}" "$name"; then
      joined[$pool]=$((${joined[$pool]:-0} + 1))
      continue
    else
      pending+=("$report")
    fi
    activities+=("$state $detail")
  done < <(find "$FEED/reports" -type f ! -name ".*" -mmin -3 | sort)
}

# Sets what the pools lack: `missing` holds up `up`, and `late` only until time is up.
judge_pools() {
  local index id count have well
  missing=() late=() warnings=() all_wanted=0 all_joined=0 all_silent=0
  for index in "${!POOL_IDS[@]}"; do
    id=${POOL_IDS[index]} count=${POOL_COUNTS[index]}
    have=${joined[$id]:-0} well=$((${heard[$id]:-0} - ${failed[$id]:-0}))
    ((all_wanted += count, all_joined += have < count ? have : count))
    ((${heard[$id]:-0} >= count || (all_silent += count - ${heard[$id]:-0})))
    # A pool that shrinks still has the workers that are about to go, and it does not matter how those fare.
    ((${failed[$id]:-0} == 0 || well >= count)) || give_up "Ray could not be set up." "${failures[@]}"
    ((have < count)) || continue
    if [ -z "${POOL_IS_SPOT[index]}" ]; then
      missing+=("${POOL_NAMES[index]} has $have of $count")
    else
      warnings+=("Only $have of the $count ${POOL_IS_SPOT[index]/true/spot} workers of pool ${POOL_NAMES[index]} had joined when Ray was last awaited. The others join when they come.")
      ((SECONDS >= SPOT_SECONDS && have == well)) || late+=("${POOL_NAMES[index]} has $have of $count")
    fi
  done
}

survey() {
  head_epoch="" head_detail="starting its agent"
  if read_report "$RUN/report" && [ "$answered" = "$call" ]; then
    [ "$state" != failed ] || give_up "Ray could not be set up." "$RUN/report"
    head_detail=$detail
    [ "$state" != running ] || head_epoch=$epoch
  fi
  count_workers
  judge_pools
}

is_settled() {
  [ -n "$head_epoch" ] && ((${#missing[@]} == 0)) && ((${#late[@]} == 0 || SECONDS >= TIMEOUT_SECONDS))
}

ask_ray() {
  local raylet answer word status=0
  raylet=$(newest_process raylet) || return
  address=$(option_of "$raylet" gcs-address)
  answer=$(ask_for_nodes "$raylet") || status=$?
  while read -r word; do alive[$word]=true; done < <(awk '$1 == "alive:" { print $2; print $3 }' <<<"$answer" | tr -d '\r' | grep .)
  ((${#alive[@]} == 0)) || return 0
  head_detail="Ray is running, but does not answer"
  # Python cannot ask a Ray that another user started, or one in a container of the user's own making.
  ((status != 128 + 14 && ++unanswered >= 3)) && [ -n "$address" ] && (: <>"/dev/tcp/${address%:*}/${address##*:}") &&
    echo "warning: Ray on the head could not be asked for its nodes, so Muster went by what each node reported."
}

finish() {
  local text
  ((${#failures[@]} == 0)) || warnings+=("Ray could not be set up on ${#failures[@]} worker(s) beyond their pool's count.")
  [ "$AUTOSCALER" != scaling ] || autoscaler_process >/dev/null ||
    warnings+=("Ray's autoscaler is not running. See monitor.err in Ray's logs on the head.")
  text=$(share_keys | sort -V | paste -sd " ")
  [ -z "$text" ] || warnings+=("The head could not log in to Ray's workers at $text, so they still take the earlier SSH keys. It keeps trying.")
  for text in "${warnings[@]}"; do echo "warning: $text"; done
  [ -z "$address" ] || echo "port: ${address##*:}"
  exit 0
}

time_out() {
  local headline="Ray was not ready after $TIMEOUT_SECONDS s (ray.readyTimeoutMinutes)." text
  [ -n "$head_epoch" ] || give_up "$headline" "$RUN/report"
  ((${#missing[@]} > 0)) || give_up "$headline On the head: $head_detail."
  for text in "${missing[@]}"; do headline+=" Pool $text workers."; done
  ((${#pending[@]} > 0)) || headline+=" The others have not reached the head: check that they run, and that TCP port 6322 is open inside the subnet."
  give_up "$headline" "${pending[@]}"
}

# Has failed nodes try again, unless a delivery has just done so.
rm "$RUN/retry-ordered" 2>/dev/null || give_order retry "$(new_id)"
give_order call "$call"
address="" unanswered=0
while :; do
  alive=()
  survey
  if is_settled && ask_ray; then
    survey
    is_settled && finish
  fi
  ((SECONDS < TIMEOUT_SECONDS)) || time_out
  show_progress "head: $head_detail$(workers_progress "$all_wanted" "$all_joined" "$all_silent" "${activities[@]}")"
  # Reading a thousand reports takes a good part of a second.
  sleep $((1 + all_wanted / 200))
done
