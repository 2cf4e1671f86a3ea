#!/usr/bin/env bash
# The scan step of action.yml. It writes every report, and then exits as the run did.
set -euo pipefail

injectest() { node "$GITHUB_ACTION_PATH/dist/cli.js" "$@"; }

# The run file holds secrets, so it stays out of the folder that gets uploaded.
run=$(mktemp -d "$RUNNER_TEMP/injectest.XXXXXX")
flags=(--config "$INPUT_CONFIG" --suite "$INPUT_SUITE" --out "$run")
if [ -n "$INPUT_BASELINE" ]; then flags+=(--baseline "$INPUT_BASELINE"); fi
if [ -n "$INPUT_REPEAT" ]; then flags+=(--repeat "$INPUT_REPEAT"); fi

# A reply is hostile text, and the runner would obey a workflow command in it.
token=$(node -p 'crypto.randomUUID()')
echo "::stop-commands::$token"
code=0
injectest run "${flags[@]}" || code=$?
echo "::$token::"

if [ -f "$run/report.json" ]; then
  for ending in html json xml sarif md; do injectest report "$run" --out "$INPUT_OUT/report.$ending"; done
  cat "$INPUT_OUT/report.md" >>"$GITHUB_STEP_SUMMARY"
  echo "outcome=$(node -p 'require(process.argv[1]).outcome' "$run/report.json")" >>"$GITHUB_OUTPUT"
fi
exit "$code"
