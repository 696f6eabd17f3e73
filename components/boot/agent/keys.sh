#!/bin/bash
# Keeps the admin user's authorized_keys as the plan has them: on this node, and from the head on Ray's own workers.
SHARED_KEYS=$RUN/shared-keys

# authorized_keys is left alone until the cluster has colleagues or a second admin key.
manages_keys() {
  [[ -n $PEOPLE || $ADMIN_KEYS_EVER == *$'\n'* ]] && touch "$NODE/manages-keys"
  [ -e "$NODE/manages-keys" ]
}

set_own_keys() {
  as_admin bash -c "$(<"$AGENT/set-keys.sh")" muster "$ADMIN_KEY" "$ADMIN_KEYS_EVER" "$PEOPLE"
}

# The workers that Ray launched: nodes that are connected to the GCS and send no reports. Asking Ray would start a job.
ray_workers() {
  local gcs address
  gcs=$(newest_process gcs_server) || return 0
  ss -Htn state established "sport = :$(option_of "$gcs" gcs_server_port)" |
    awk '{ gsub(/\[::ffff:|\]?:[0-9]+( |$)/, " "); if ($3 != $4) print $4 }' | sort -u | while read -r address; do
    [ -n "$(find "$FEED/reports/$address" -mmin -3 2>/dev/null)" ] || echo "$address"
  done
}

# As for Ray itself, a new worker's host key is unknown. Nothing secret is sent.
send_keys() {
  local key keys=()
  for key in "$NODE/ray_bootstrap_key.pem" "$NODE"/former-keys/*; do [ ! -e "$key" ] || keys+=(-i "$key"); done
  timeout 60 ssh -n -F /dev/null "${keys[@]}" -o IdentitiesOnly=yes -o BatchMode=yes -o ConnectTimeout=10 \
    -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR -l "$ADMIN" "$1" "$2"
}

# Prints the address of each worker that could not be reached. The next call tries it again.
share_keys() (
  local word command="bash -c" workers record sum
  [ "$AUTOSCALER" = scaling ] && manages_keys || return 0
  mkdir -p "$SHARED_KEYS"
  exec 9>"$SHARED_KEYS.lock" && flock 9
  for word in "$(<"$AGENT/set-keys.sh")" muster "$ADMIN_KEY" "$ADMIN_KEYS_EVER" "$WORKERS_PEOPLE"; do
    command+=" $(quoted "$word")"
  done
  sum=$(sha256sum <<<"$command")
  workers=$(ray_workers)
  # A later worker may get the address of one that has gone.
  for record in "$SHARED_KEYS"/*; do grep -qxF "${record##*/}" <<<"$workers" || rm -f "$record"; done
  for word in $workers; do
    [ "$(contents "$SHARED_KEYS/$word")" != "$sum" ] || continue
    (($(jobs -rp | wc -l) < 32)) || wait -n
    if send_keys "$word" "$command" &>>"$LOGS/agent.log"; then echo "$sum" >"$SHARED_KEYS/$word"; else echo "$word"; fi &
  done
  wait
)
