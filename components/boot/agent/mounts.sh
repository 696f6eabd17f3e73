#!/bin/bash
# Puts the mounted files on this node, and from the head on workers that already run Ray.

# The hash of the plan's archive, or of the one that `muster sync` has sent in its place.
wanted_mounts() {
  local plan synced
  read -r plan synced <<<"$(order mounts)"
  if [ "$plan" = "$MOUNTS_HASH$HEAD_SETUP_HASH" ]; then echo "$synced"; else echo "$MOUNTS_HASH"; fi
}

# This and the next take an archive's hash.
mounts_archive() {
  if [ "$ROLE" = head ]; then echo "$FEED/mounts/$1"; else echo "$NODE/mounts/$1"; fi
}

fetch_mounts() {
  [ ! -e "$(mounts_archive "$1")" ] || return 0
  rm -rf "$NODE/mounts"
  mkdir "$NODE/mounts"
  download "$NODE/mounts/partial" mounts "$1" &&
    sha256sum --check --quiet <<<"$1  $NODE/mounts/partial" &&
    mv "$NODE/mounts/partial" "$(mounts_archive "$1")"
}

# Takes the archive on its input, and for each mount its position, kind and path. It runs as the admin user, also on
# nodes that have no agent. Each file is renamed into place, so that a running job never reads a part of one.
unpack_mounts() {
  set -e
  shopt -s dotglob
  new=$(mktemp -d -p /var/tmp)
  trap 'rm -rf "$new"' EXIT
  tar -xm -C "$new"
  while (($#)); do
    cd "$new/$1"
    mkdir -p "$(dirname -- "$3")"
    if [ "$2" = bound-file ] && [ -f "$3" ]; then
      # A container holds on to the very file that it was started with.
      cmp -s ./* "$3" || cat ./* >"$3"
      chmod --reference ./* "$3"
    elif [ "$2" != folder ]; then
      mv -f ./* "$3"
    elif [ ! -e "$3" ]; then
      mv -TZ "$PWD" "${3%/}"
    else
      while IFS= read -r -d "" folder; do
        if [ "$folder" != . ] && [[ -L $3/$folder || ! -d $3/$folder ]]; then
          rm -f "$3/$folder"
          mkdir -m "$(stat -c %a "$folder")" "$3/$folder"
        fi
        find "$folder" -maxdepth 1 ! -type d -exec mv -fZ -t "$3/$folder" {} +
      done < <(find . -type d -print0)
    fi
    shift 3
  done
}

# The shell text that unpacks all mounts, or with "missing" those that are gone. It is empty where there is none.
unpacking() {
  local index kind target words=""
  for index in "${!MOUNT_TARGETS[@]}"; do
    kind=${MOUNT_KINDS[index]} target=$(host_path "${MOUNT_TARGETS[index]}")
    [ "$1" = missing ] && [ -e "$target" ] && continue
    [[ -z $ENGINE || $kind == folder ]] || kind=bound-file
    words+=" $index $kind $(quoted "$target")"
  done
  [ -z "$words" ] || echo "$(declare -f unpack_mounts); unpack_mounts$words"
}

# Takes a hash, and "all" or "missing".
place_archive() {
  local script
  script=$(unpacking "$2")
  [ -n "$script" ] || return 0
  fetch_mounts "$1" && as_admin bash -c "$script" <"$(mounts_archive "$1")" && store "$NODE/placed" <<<"$1"
}

# A new archive is unpacked whole. The argument says what to do with one that the node has had: unpack "all" of it, only
# the mounts that are "missing" (as those under /tmp are after a reboot), or nothing ("changed"). No file is deleted.
place_mounts() {
  local hash which=$1
  hash=$(wanted_mounts)
  [[ ! -e $NODE/placed || $(<"$NODE/placed") == "$hash" ]] || which=all
  [ "$which" = changed ] || place_archive "$hash" "$which"
}

# The addresses of Ray's living workers. Only Ray knows those that it has launched.
living_workers() {
  local raylet answer
  raylet=$(newest_process raylet) && answer=$(ask_for_nodes "$raylet") || return
  awk -v head="$(option_of "$raylet" node_ip_address)" '$1 == "alive:" && $2 != head && !seen[$2]++ { print $2 }' <<<"$answer"
}

# Takes a hash, and addresses on its input. Prints "synced ADDRESS" or "failed ADDRESS CAUSE" for each.
# Like Ray's autoscaler it goes by address alone, since workers come and go with host keys that nobody knows.
# shellcheck disable=SC2016 # For the inner shell.
send_mounts() {
  local send='
    if said=$(ssh -F /dev/null -i "$1" -l "$2" -o BatchMode=yes -o ConnectTimeout=10 -o ServerAliveInterval=10 \
      -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR -- "$5" "$3" 2>&1 <"$4")
    then echo "synced $5"; else echo "failed $5 $(tail -n 1 <<<"$said")"; fi'
  local note="[ ! -e $NODE/placed ] || echo $1 >$NODE/placed" command
  command="bash -c $(quoted "$(unpacking all)") && sudo -n sh -c $(quoted "$note")"
  store "$RUN/admin-key" <"$NODE/ray_bootstrap_key.pem"
  xargs -r -n 1 -P 16 bash -c "$send" muster "$RUN/admin-key" "$ADMIN" "$command" "$FEED/mounts/$1"
}

# With ray.liveMounts the files change under a Ray that stays. Fixed workers fetch them, and Ray's own have no agent.
# Takes the epoch.
update_elastic_workers() {
  local hash epoch="" sent="" workers
  hash=$(wanted_mounts)
  [ ! -e "$RUN/mounts-sent" ] || read -r epoch sent <"$RUN/mounts-sent"
  if [[ $AUTOSCALER == scaling && $epoch == "$1" && $sent != "$hash" ]]; then
    workers=$(living_workers) || return
    ! grep -vxFf <(ls "$FEED/reports") <<<"$workers" | send_mounts "$hash" | grep ^failed || return
  fi
  echo "$1 $hash" >"$RUN/mounts-sent"
}
