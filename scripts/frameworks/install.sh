#!/usr/bin/env bash
# Installs what the framework examples need under .cache/, so that examples/ holds only their source.
set -euo pipefail
cd "$(dirname "$0")/../.."

for name in langgraph gradio; do bash scripts/python-env.sh "$name" "scripts/frameworks/$name.lock"; done

prefix=.cache/node/ai-sdk
if ! cmp --silent examples/ai-sdk/package.json "$prefix/installed.json"; then
  mkdir -p "$prefix"
  cp examples/ai-sdk/package.json "$prefix"
  (cd "$prefix" && npm install --ignore-scripts --no-audit --no-fund --loglevel error)
  cp examples/ai-sdk/package.json "$prefix/installed.json"
fi
