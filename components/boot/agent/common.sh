#!/bin/bash
# Paths, and the two things that pass between head and nodes: orders, and each node's status.
# shellcheck disable=SC2034 # The other scripts read the paths.
set -u
umask 077
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin

MUSTER=/var/lib/muster
AGENT=$MUSTER/agent
# The plan, and how far the node has got with it.
NODE=$MUSTER/node
# On the head: all that the workers may read.
FEED=$MUSTER/feed
# What a reboot undoes.
RUN=/run/muster
LOGS=/var/log/muster
mkdir -p $NODE $RUN $LOGS

# This, `order` and `is_alive` start no program, since the agents call them every second.
contents() {
  [ -e "$1" ] && printf '%s\n' "$(<"$1")"
}

# Readers see the old text or the new, and never a part.
store() {
  local draft=${1%/*}/.${1##*/}.$BASHPID
  cat >"$draft" && chmod "${2:-600}" "$draft" && mv "$draft" "$1"
}

# Takes a file and its text.
store_if_changed() {
  [ "$2" = "$(contents "$1")" ] || store "$1" <<<"$2"
}

new_id() {
  cat /proc/sys/kernel/random/uuid
}

# The head's orders. They are read by name, so `call` is read first and is never newer than the others.
#   call      changes when `up` starts to wait; a report counts only if it repeats this
#   epoch     changes when Ray starts on the head, and is empty while it is not running
#   interval  seconds between a worker's reports
#   mounts    what `muster sync` has sent, as mounts.sh reads it
#   release   changes with the workers' plans
#   retry     changes when failed nodes should try again
#   scripts   the hash of the agent
#   synced    the head's setup hash, once its synced files can be fetched
order() {
  local name value
  [ -e $RUN/orders ] || return 0
  while IFS=: read -r name value; do
    [ "$name" != "$1" ] || echo "$value"
  done <$RUN/orders
}

# Opening the pipe wakes the workers' requests that wait in feed.sh.
give_order() {
  store "$FEED/orders/$1" 644 <<<"$2" || return
  [ ! -p $FEED/new-order ] || : <>$FEED/new-order
}

ask_head() {
  ssh -F $MUSTER/boot/ssh_config head "$@"
}

# Takes a file to write, and a request. A busy head answers with status 75, or drops the connection, for which ssh gives
# 255. Neither is a failure. The pause grows with the cluster, as the time between reports does.
download() {
  local failures=0 interval
  until ask_head "${@:2}" </dev/null >"$1"; do
    (($? == 75 || $? == 255 || ++failures < 6)) || return 1
    interval=$(order interval)
    sleep $((1 + failures * 2 + RANDOM % ${interval:-2}))
  done
}

# Hides each line of the token and of the fetched variables. Where two overlap, no part of either is left.
without_secrets() {
  # shellcheck disable=SC2016 # For awk.
  local program='
    FILENAME != "-" { sub(/\r$/, ""); if (NF) secrets[$0]; next }
    {
      split("", hidden); shown = ""; found = 0
      for (secret in secrets)
        for (from = 0; at = index(substr($0, from + 1), secret); from += at)
          for (i = 0; i < length(secret); i++) found = hidden[from + at + i] = 1
      if (!found) { print; next }
      for (i = 1; i <= length($0); i++) shown = shown (i in hidden ? (i - 1 in hidden ? "" : "[secret]") : substr($0, i, 1))
      print shown
    }'
  local file files=()
  for file in "$NODE/token" /run/muster-env/fetched/*; do [ ! -s "$file" ] || files+=("$file"); done
  if ((${#files[@]})); then LC_ALL=C awk "$program" "${files[@]}" -; else cat; fi
}

# The end of a log as plain text, without colours and without what progress bars have overwritten.
end_of_log() {
  tail -c 65536 "$1" 2>/dev/null | LC_ALL=C sed -E 's/\x1b\[[0-9;?]*[A-Za-z]//g; s/\r+$//; s/.*\r//' |
    tail -n 30 | without_secrets | tail -c 6000 | LC_ALL=C tr -d '\000-\010\013-\037'
}

# Takes the state, what the node is doing, the log of that, and the epoch that it joined. The state is "working",
# "waiting" (for Ray on the head), "running" or "failed".
set_status() {
  printf '%s\n' "$1" "$2" "${3:-}" "${4:-}" | store $RUN/status
  echo "$(date -u +%FT%TZ) $1: $2" >>$LOGS/agent.log
}

# Takes the latest call that the node has acted on, and its pool's id.
compose_report() {
  local state=working detail="fetching its plan" log="" epoch="" text=""
  [ ! -e $RUN/status ] || { read -r state && read -r detail && read -r log && read -r epoch; } <$RUN/status
  [ ! -s "$log" ] || text=$(end_of_log "$log")
  printf '%s\n' "$1" "$2" "$HOSTNAME" "$state" "$detail" "$epoch" "$text"
}

# Takes a process and a part of its command line. One that has ended has none, even while it waits to be reaped.
is_alive() {
  local words=()
  mapfile -d "" words 2>/dev/null <"/proc/$1/cmdline" && [[ ${words[*]} == *"$2"* ]]
}
