#!/bin/bash
# Puts files in place: those synced from the head, and those that Ray reads from its home.

STAGING=/tmp/ray_tmp_mount
KEPT_STAGING=/var/lib/muster-mounts

# A boot empties /tmp, so Ray's staging folder becomes a link. Its path stays, since one script syncs all kinds of node.
keep_staging_folder() {
  if [[ -d $STAGING && ! -L $STAGING ]]; then
    # A container of the first release holds on to the folder.
    ! container_is_running || return 0
    cp -aT $STAGING $KEPT_STAGING && rm -rf --one-file-system $STAGING || return
  fi
  # With an entry of its own, the link is spared when systemd clears old files from /tmp.
  install -D -m 644 /dev/stdin /etc/tmpfiles.d/muster-mounts.conf <<<"L $STAGING - - - - $KEPT_STAGING" &&
    install -d -m 755 -o "$ADMIN" $KEPT_STAGING && ln -sfT $KEPT_STAGING $STAGING
}

# Where a path of the spec lies on the host. With a container that is Ray's staging folder, from which it is mounted.
host_path() {
  local home
  if [ -n "$ENGINE" ]; then
    echo "$STAGING/$CLUSTER/$1"
    return
  fi
  home=$(getent passwd "$ADMIN" | cut -d : -f 6)
  case $1 in
    \~ | \~/*) echo "$home${1:1}" ;;
    /*) echo "$1" ;;
    *) echo "$home/$1" ;;
  esac
}

# A path that the head lacks gives an empty archive, which workers skip, as Ray does.
# shellcheck disable=SC2016 # For the inner shell.
publish_synced_files() {
  local index
  local pack='path=${1/#\~/$HOME}; [ ! -e "$path" ] || tar -c -C "$(dirname -- "$path")" "./$(basename -- "$path")"'
  for index in "${!SYNCED_PATHS[@]}"; do
    # tar's status 1 says only that a file changed while it was read.
    beside_ray bash -c "$pack" muster "${SYNCED_PATHS[index]}" </dev/null >"$NODE/synced" || [ $? = 1 ] || return
    chmod 644 "$NODE/synced" && mv "$NODE/synced" "$FEED/synced/$index" || return
  done
  give_order synced "$HEAD_SETUP_HASH"
}

# shellcheck disable=SC2016 # For the inner shell.
fetch_synced_files() {
  local index
  for index in "${!SYNCED_PATHS[@]}"; do
    until [ "$(order synced)" = "$HEAD_SETUP_HASH" ]; do sleep 1; done
    download "$NODE/synced" synced "$index" || return
    [ ! -s "$NODE/synced" ] || as_admin bash -c 'mkdir -p "$1" && tar -x -C "$1"' muster \
      "$(dirname -- "$(host_path "${SYNCED_PATHS[index]}")")" <"$NODE/synced" || return
  done
  rm -f "$NODE/synced"
}

# Takes a path under Ray's home and a mode. The autoscaler reads these at any moment, so they are renamed into place.
# shellcheck disable=SC2016 # For the inner shell.
put_in_home() {
  beside_ray bash -c 'umask 077; file=$HOME/$1; mkdir -p "${file%/*}" &&
    cat >"$file.new" && chmod "$2" "$file.new" && mv "$file.new" "$file"' muster "$@"
}

place_ray_files() {
  local name profile=/etc/profile.d/muster-ray.sh
  printf %s "$TOKEN" >"$NODE/token"
  rm -f $profile
  if [ -n "$TOKEN" ]; then
    store $profile 644 <<<"export RAY_AUTH_MODE=token"
    # The autoscaler copies this file's mode to its workers, where a container's user need not be the file's owner.
    put_in_home .ray/auth_token "$([ -n "$ENGINE" ] && echo 644 || echo 600)" <"$NODE/token" || return
  fi
  [ "$ROLE" = head ] || return 0
  for name in ray_bootstrap_key.pem ray_bootstrap_config.yaml; do
    put_in_home $name 600 <"$NODE/$name" || return
  done
}
