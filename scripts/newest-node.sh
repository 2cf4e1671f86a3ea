#!/usr/bin/env bash
# Runs a command on the newest Node LTS, which it installs under .cache/ from conda-forge.
# Usage: bash scripts/newest-node.sh COMMAND [ARGUMENT...]
set -euo pipefail
major=26
prefix="$(cd "$(dirname "$0")/.." && pwd)/.cache/node-$major"
if [ ! -x "$prefix/bin/node" ]; then
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "nodejs=$major"
fi
export PATH="$prefix/bin:$PATH"
echo "On Node $(node --version)"
exec "$@"
