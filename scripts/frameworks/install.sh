#!/usr/bin/env bash
# Installs what the framework examples need under .cache/, so that examples/ holds only their source.
set -euo pipefail
cd "$(dirname "$0")/../.."

for name in langgraph gradio rag-store; do bash scripts/python-env.sh "$name" "scripts/frameworks/$name.lock"; done

for name in ai-sdk mcp; do
  prefix=".cache/node/$name"
  if ! cmp --silent "examples/$name/package.json" "$prefix/installed.json"; then
    mkdir -p "$prefix"
    cp "examples/$name/package.json" "$prefix"
    (cd "$prefix" && npm install --ignore-scripts --no-audit --no-fund --loglevel error)
    cp "examples/$name/package.json" "$prefix/installed.json"
  fi
done
