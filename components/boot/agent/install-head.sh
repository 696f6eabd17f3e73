#!/bin/bash
# Puts a bundle in place on the head, from the folder that it was unpacked in. Prints the number of the delivery.
# shellcheck source-path=SCRIPTDIR
source "${0%/*}/common.sh"
set -e

make_feed() {
  id muster-feed &>/dev/null || useradd --system --user-group --home-dir "$FEED" --shell /bin/sh muster-feed
  install -d -m 750 -g muster-feed "$FEED" "$FEED"/{orders,pools,mounts,synced}
  install -d -m 700 -o muster-feed "$FEED"/{reports,download-locks}
  [ -p "$FEED/new-order" ] || mkfifo -m 644 "$FEED/new-order"
}

# Takes a file and its place in the feed.
publish() {
  install -m 640 -g muster-feed "$1" "$FEED/.new"
  mv "$FEED/.new" "$FEED/$2"
}

publish_workers_part() {
  local file
  for file in "$MUSTER"/uploads/*.tar; do
    chmod 644 "$file"
    mv "$file" "$FEED/mounts/$(basename "$file" .tar)"
  done
  for file in "$FEED"/pools/*; do [ -e "pools/${file##*/}" ] || rm "$file"; done
  for file in pools/* agent.tar authorized_keys; do publish "$file" "$file"; done
  for file in feed.sh sshd_config; do publish "agent/$file" $file; done
}

# A reload of systemd, which `enable` also causes, can take the GPUs from a running container.
install_units() {
  local unit
  for unit in agent/*.service; do
    ! cmp -s "$unit" "/etc/systemd/system/${unit##*/}" || continue
    install -m 644 "$unit" /etc/systemd/system/
    systemctl daemon-reload
  done
}

# Keeps the admin's earlier keys: the public ones for nodes to remove, and the last three private ones for Ray's
# workers that have not been given the new key yet.
remember_admin_keys() {
  local plan
  # shellcheck disable=SC2016 # For the inner shell.
  { contents "$NODE/admin-keys" || true; bash -c '. head/plan; printf "%s\n" "$ADMIN_KEY" "$PREVIOUS_ADMIN_KEY"'; } |
    sed '/^$/d' | sort -u | store "$NODE/admin-keys"
  for plan in head/plan pools/*; do printf 'ADMIN_KEYS_EVER=%q\n' "$(<"$NODE/admin-keys")" >>"$plan"; done
  [ -e "$NODE/ray_bootstrap_key.pem" ] && ! cmp -s {head,"$NODE"}/ray_bootstrap_key.pem || return 0
  mkdir -p "$NODE/former-keys"
  install -m 600 "$NODE/ray_bootstrap_key.pem" "$NODE/former-keys/$(date +%s%N)"
  # sshd hangs up after six wrong keys.
  find "$NODE/former-keys" -type f | sort | head -n -3 | xargs -r rm
}

shopt -s nullglob
remember_admin_keys
make_feed
feed_before=$(cat "$FEED"/{host_key,sshd_config} 2>/dev/null | sha256sum)
scripts=$(sha256sum <agent.tar | cut -d " " -f 1)
publish host_key host_key
publish_workers_part

if [ "$scripts" != "$(contents "$FEED/orders/scripts")" ]; then
  [ ! -e "$AGENT" ] || systemctl stop muster-head.service
  rm -rf "$AGENT"
  cp -r agent "$AGENT"
  install_units
fi

# Workers must not join a Ray that is about to restart. The head gives this order again if Ray can stay.
cmp -s head/plan "$NODE/plan" || give_order epoch ""
chmod 600 head/ray_bootstrap_key.pem
mv head/ray_bootstrap_* head/plan "$NODE/"
source "$AGENT/plan.sh"
# What `muster sync` has sent stands until `up` brings other files or another setup.
if ! grep -qs "^$MOUNTS_HASH$HEAD_SETUP_HASH " "$FEED/orders/mounts"; then
  rm -f "$FEED/orders/mounts"
  find "$FEED/mounts" -type f ! -name "$MOUNTS_HASH" -delete
fi
give_order scripts "$scripts"
give_order release "$(<release)"
give_order retry "$(new_id)"
touch "$RUN/retry-ordered"

[ "$feed_before" = "$(cat "$FEED"/{host_key,sshd_config} | sha256sum)" ] || systemctl try-restart muster-feed.service
systemctl --quiet is-enabled muster-head.service || systemctl --quiet enable muster-head.service
systemctl start muster-head.service

deliveries=$(contents "$NODE/deliveries") || true
echo $((deliveries + 1)) | tee "$NODE/deliveries"
rm -rf "$MUSTER/incoming"
