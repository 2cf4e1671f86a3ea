#!/usr/bin/env bash
# Installs the releases that tests/flaws runs under .cache/, with no install script.
set -euo pipefail
cd "$(dirname "$0")/../.."

# The three releases share one environment, and PYTHONPATH chooses among them.
bash scripts/python-env.sh mcp-git scripts/flaws/git.lock
venv=.cache/python/mcp-git
for version in 2025.11.25 2025.12.18 2026.1.14; do
  if [ ! -d "$venv/$version/mcp_server_git" ]; then
    .cache/python/.uv/bin/uv --quiet --no-config pip install --python "$venv/bin/python" \
      --no-deps --no-build --target "$venv/$version" "mcp-server-git==$version"
  fi
done

prefix=.cache/node/flaws
if ! cmp --silent scripts/flaws/package-lock.json "$prefix/installed.json"; then
  mkdir -p "$prefix"
  cp scripts/flaws/package{,-lock}.json "$prefix"
  (cd "$prefix" && npm ci --ignore-scripts --no-audit --no-fund --loglevel error)
  cp scripts/flaws/package-lock.json "$prefix/installed.json"
fi
