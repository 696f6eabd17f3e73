#!/bin/bash
# The line that `up` shows while it waits. It names steps by their labels, and holds no command's output.
MOST_STEPS_SHOWN=3
last_line="" last_shown=0

# Leaves out control characters, and bytes that are not UTF-8, which Pulumi's messages cannot carry.
printable() {
  LC_ALL=C tr -d '\000-\010\013-\037' | iconv -c -f UTF-8 -t UTF-8
}

# Takes a node's state and what it is doing. Gives words that can follow "3" or "still".
activity() {
  if [ "$1" = failed ]; then echo "where $2"; elif [[ $2 =~ ^[a-z]+ing\  ]]; then echo "$2"; else echo "at $2"; fi
}

# Takes how many workers are wanted, have joined and have not been heard from, and "STATE DETAIL" for each of the rest.
workers_progress() {
  local count state detail steps=0 elsewhere=0
  (($1 > 0)) || return 0
  printf '; workers: %d of %d joined' "$2" "$1"
  # Failures come first, and then the steps with the most workers.
  (($# == 3)) || while read -r count state detail; do
    if ((++steps > MOST_STEPS_SHOWN)); then
      ((elsewhere += count))
    else
      printf ', %d %s' "$count" "$(activity "$state" "${detail:0:200}")"
    fi
  done < <(printf '%s\n' "${@:4}" | sort | uniq -c | sort -b -k 2,2.1 -k 1,1nr)
  ((elsewhere == 0)) || printf ', %d at other steps' "$elsewhere"
  (($3 == 0)) || printf ', %d not heard from' "$3"
}

# A CI log keeps every line, and the error of a failed wait repeats them all. So a change is shown less promptly the
# longer the wait has lasted. A line every minute keeps the cloud's network from dropping the connection as idle.
show_progress() {
  local pause=$((SECONDS / 10))
  [[ $1 != "$last_line" && $pause -lt 60 ]] || pause=60
  ((SECONDS >= last_shown + pause)) || [ -z "$last_line" ] || return 0
  printable <<<"$1" >&2
  last_line=$1 last_shown=$SECONDS
}
