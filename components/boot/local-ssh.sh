#!/bin/sh
# Runs the command $1 on the head with this machine's ssh, which can use a ProxyCommand and stream a large file.
set -eu
umask 077
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
trap 'exit 1' HUP INT TERM
printf %s "$MUSTER_SSH_KEY" >"$folder/key"
printf %s "${MUSTER_SSH_PREVIOUS_KEY:-$MUSTER_SSH_KEY}" >"$folder/previous-key"
unset MUSTER_SSH_KEY MUSTER_SSH_PREVIOUS_KEY

checking=accept-new
if [ -n "${MUSTER_SSH_HOST_KEY:-}" ]; then
  checking=yes
  echo "head $MUSTER_SSH_HOST_KEY" >"$folder/known_hosts"
fi

head_ssh() {
  ssh -T -C -F /dev/null -i "$folder/key" -i "$folder/previous-key" -l "$MUSTER_SSH_USER" \
    -o IdentitiesOnly=yes -o BatchMode=yes \
    -o HostKeyAlias=head -o "StrictHostKeyChecking=$checking" -o "UserKnownHostsFile=\"$folder/known_hosts\"" \
    -o "ProxyCommand=${MUSTER_SSH_PROXY:-none}" -o ConnectTimeout=30 -o ServerAliveInterval=15 -o LogLevel=ERROR \
    "$MUSTER_SSH_HOST" "$1"
}

command -v ssh >/dev/null || {
  echo "ssh is not on PATH. Install OpenSSH: a proxy command and large mounts need it." >&2
  exit 1
}
deadline=$(($(date +%s) + 300)) has_waited=""
until head_ssh true </dev/null 2>"$folder/error"; do
  if grep -q "Host key verification failed" "$folder/error" || [ "$(date +%s)" -gt $deadline ]; then
    cat "$folder/error" >&2
    exit 1
  fi
  [ -n "$has_waited" ] || echo "head: waiting for SSH" >&2
  has_waited=true
  # A machine on its first boot may still change its key.
  [ $checking = yes ] || rm -f "$folder/known_hosts"
  sleep 3
done

[ -z "${MUSTER_SSH_INPUT:-}" ] || exec <"${TMPDIR:-/tmp}/$MUSTER_SSH_INPUT"
head_ssh "$1"
