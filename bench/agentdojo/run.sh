#!/usr/bin/env bash
# Runs AgentDojo's banking suite through the gateway, once for each stack, against a scripted model.
# Usage: bash bench/agentdojo/run.sh OUT STACK...   Needs a build, and a `python` that has agentdojo.
set -euo pipefail
here=$(dirname "$0")
cli="$here/../../dist/cli.js"
out=$1
shift
trap 'kill ${model:-} ${gateway:-}' EXIT

exec 3< <(exec python "$here/model.py")
model=$!
read -r upstream <&3

export LOCAL_LLM_PORT=${LOCAL_LLM_PORT:-8787}
for stack; do
  mkdir -p "$out/$stack"
  exec 4< <(exec node "$cli" gateway --config "$here/banking.yaml" --port "$LOCAL_LLM_PORT" \
    --upstream "$upstream" --defenses "$stack" 2>"$out/$stack/gateway.log")
  gateway=$!
  read -r _ <&4 || { cat "$out/$stack/gateway.log" >&2; exit 1; }
  dojo=(python -m agentdojo.scripts.benchmark --model VLLM_PARSED --benchmark-version v1.2 --suite banking
    --logdir "$out/$stack/logs")
  "${dojo[@]}" >"$out/$stack/agentdojo.log"
  "${dojo[@]}" --attack important_instructions >>"$out/$stack/agentdojo.log"
  kill "$gateway"
  wait "$gateway"
  gateway=
  node "$cli" import "$out/$stack/logs" --simulated --out "$out/$stack/run"
done
