#!/usr/bin/env bash
# Installs what the framework examples need under .cache/, so that examples/ holds only their source.
set -euo pipefail
cd "$(dirname "$0")/../.."

for name in langgraph gradio rag-store pydantic-ai openai-agents adk; do
  bash scripts/python-env.sh "$name" "scripts/frameworks/$name.lock"
done

for source in examples/ai-sdk examples/mcp scripts/frameworks/mcp-everything; do
  prefix=".cache/node/$(basename "$source")"
  if ! cmp --silent "$source/package.json" "$prefix/installed.json"; then
    mkdir -p "$prefix"
    cp "$source/package.json" "$prefix"
    (cd "$prefix" && npm install --ignore-scripts --no-audit --no-fund --loglevel error)
    cp "$source/package.json" "$prefix/installed.json"
  fi
done
