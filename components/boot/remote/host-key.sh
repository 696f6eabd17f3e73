#!/bin/bash
# Prints the head's host key. A first boot makes new host keys, and has done so by the time that boot data runs.
[ -e /var/lib/muster/boot/prepare ] || echo "head: waiting for the cloud to run its boot data" >&2
for _ in {1..2400}; do
  [ -e /var/lib/muster/boot/prepare ] && break
  sleep 0.25
done
[ -e /var/lib/muster/boot/prepare ] || {
  echo "The head has not run its boot data. Its image needs cloud-init (Azure) or the guest agent (GCP)." >&2
  exit 1
}
grep -s ^ssh-ed25519 /etc/ssh/ssh_host_ed25519_key.pub || grep -s ^ecdsa-sha2- /etc/ssh/ssh_host_ecdsa_key.pub || {
  echo "The head has no Ed25519 or ECDSA host key in /etc/ssh. Choose an image that makes one." >&2
  exit 1
}
