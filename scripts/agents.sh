#!/usr/bin/env bash
# Installs the agents and sandboxes of tests/agents under .cache/. They are never dependencies of the package.
set -euo pipefail
cache="$(dirname "$0")/../.cache/node"

# Usage: install_release FOLDER PACKAGE VERSION
install_release() {
  if ! grep --quiet --no-messages "\"version\": \"$3\"" "$cache/$1/node_modules/$2/package.json"; then
    mkdir -p "$cache/$1"
    npm install --prefix "$cache/$1" --ignore-scripts --no-audit --no-fund --loglevel error "$2@$3"
  fi
}

install_release codex @openai/codex 0.177.3
for version in 0.36.0 0.39.0; do install_release "codex-$version" @openai/codex "$version"; done
for version in 0.0.15 0.0.16; do
  install_release "sandbox-runtime-$version" @anthropic-ai/sandbox-runtime "$version"
done

# sandbox-runtime needs these.
if ! { command -v bwrap && command -v socat && command -v rg; } >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends bubblewrap socat ripgrep
fi
