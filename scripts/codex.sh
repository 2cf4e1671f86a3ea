#!/usr/bin/env bash
# Installs the Codex CLI under .cache/, for tests/agents. It is never a dependency of the package.
set -euo pipefail
prefix="$(dirname "$0")/../.cache/node/codex"
version=0.177.3
if ! grep --quiet --no-messages "\"version\": \"$version\"" "$prefix/node_modules/@openai/codex/package.json"; then
  mkdir -p "$prefix"
  npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel error "@openai/codex@$version"
fi
