#!/usr/bin/env bash
# Runs a command, and all that it starts, in a network that has nothing but its own loopback. Linux only.
# Usage: bash scripts/loopback-only.sh COMMAND [ARGUMENT...]
set -euo pipefail
flags=(--net)
if [ "$(id -u)" != 0 ]; then flags+=(--map-root-user); fi
exec unshare "${flags[@]}" sh -c 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"' sh "$@"
