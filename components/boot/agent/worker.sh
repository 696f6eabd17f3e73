#!/bin/bash
# A fixed worker's service: sends its report, gets the head's orders in reply, and follows its pool's plan.
# shellcheck source-path=SCRIPTDIR
source "${0%/*}/common.sh"
source "${0%/*}/job.sh"

pool=$(sha256sum <"$MUSTER/boot/pool" | cut -c 1-16)
scripts=$(sha256sum <"$MUSTER/boot/agent.tar" | cut -d " " -f 1)
call="" release="" last_summary="" next_report=0

send_report() {
  local orders interval sent=$SECONDS
  if orders=$(ask_head report <<<"$1"); then
    store_if_changed "$RUN/orders" "$orders"
  else
    # With no word from the head there is nothing to join. A Ray that is running is left alone.
    grep -sv ^epoch: "$RUN/orders" | store "$RUN/orders"
  fi
  interval=$(order interval)
  next_report=$((sent + ${interval:-2}))
}

has_plan() {
  local plan
  [ -n "$(order release)" ] || return
  [ "$release" != "$(order release)" ] || return 0
  plan=$(ask_head pools "$pool" </dev/null) || return
  store "$NODE/plan" <<<"$plan"
  release=$(order release)
}

# Stopping the service ends only this script's parent, and a restart must not leave two agents on the node.
while [ -e "/proc/$PPID" ]; do
  report=$(compose_report "$call" "$pool")
  # A new call, state or epoch is reported at once. A new step waits for the interval, to spare the head.
  mapfile -t -n 6 lines <<<"$report"
  summary="${lines[0]} ${lines[3]} ${lines[5]:-}"
  if [ "$summary" != "$last_summary" ] || ((SECONDS >= next_report)); then
    last_summary=$summary
    send_report "$report"
  fi
  # The head has a newer agent, which boot-data/join.sh fetches once this one ends.
  [ "$(order scripts)" = "$scripts" ] || { sleep 1 && exit 0; }
  if has_plan; then
    tend_job worker
    [ "$call" = "$(order call)" ] || { call=$(order call) && continue; }
  fi
  ((SECONDS >= next_report)) || sleep 1
done
