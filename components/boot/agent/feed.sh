#!/bin/sh
# All that the workers' pull key can do. The feed's SSH server runs it, as a user who owns only the reports and locks.
set -eu
cd /var/lib/muster/feed
request=${SSH_ORIGINAL_COMMAND:-}

refuse() {
  echo "This key only fetches the workers' part of the bundle." >&2
  exit 1
}

# Of the files that may be large, at most 32 are sent at once. A worker that gets no turn asks again later.
send_file() {
  case $2 in "" | *[!0-9a-f]*) refuse ;; esac
  [ "$1" != pools ] || exec cat "$1/$2"
  exec flock --wait 3 --conflict-exit-code 75 "download-locks/$(($$ % 32))" cat "$1/$2"
}

# A worker that waits for Ray on the head gets its answer with the next order, so that it joins at once. An open
# connection takes memory, so in a large cluster, which has a long interval, the workers only poll.
await_order() {
  { read -r _ && read -r _ && read -r _ && read -r state; } <"$1" && [ "$state" = waiting ] || return 0
  read -r interval <orders/interval && [ "$interval" -le 15 ] || return 0
  timeout "$interval" cat new-order || true
}

# One small file for each address, so that reports cannot fill the disk.
answer_report() {
  report=reports/$1 knows_orders=""
  head -c 16384 >"reports/.$1"
  # shellcheck disable=SC3013 # Every sh has it.
  [ ! "$report" -nt orders ] || knows_orders=true
  mv "reports/.$1" "$report"
  [ -z "$knows_orders" ] || await_order "$report"
  cd orders
  exec grep -H "" -- *
}

case $request in
  agent) exec cat agent.tar ;;
  "pools "* | "mounts "* | "synced "*) send_file "${request%% *}" "${request#* }" ;;
  report) answer_report "${SSH_CONNECTION%% *}" ;;
  *) refuse ;;
esac
