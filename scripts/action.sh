#!/usr/bin/env bash
# The test step of action.yml. It writes every report, and then exits as the first run that did not pass.
set -euo pipefail

injectest() { node "$GITHUB_ACTION_PATH/dist/cli.js" "$@"; }

# A config that cannot be read starts no app, so the scan runs and says what is wrong with it.
starts_app() {
  node -e '
    const { parse } = require(process.env.GITHUB_ACTION_PATH + "/node_modules/yaml");
    const { target, gateway } = parse(fs.readFileSync(process.env.INPUT_CONFIG, "utf8"), { merge: true });
    process.exit(target.start && !target.mcp && gateway !== false ? 0 : 1);' 2>/dev/null
}
has_key() {
  node -e 'process.exit(Object.entries(process.env).some(([name, value]) => name.endsWith("_API_KEY") && value) ? 0 : 1)'
}

controls=${INPUT_CONTROLS:-auto}
scan=${INPUT_SCAN:-auto}
if [ "$controls" = auto ]; then controls=$(starts_app && echo true || echo false); fi
if [ "$scan" = auto ]; then scan=$([ "$controls" = false ] || has_key && echo true || echo false); fi
case "$controls $scan" in
  "true true" | "true false" | "false true") ;;
  *)
    echo "The inputs controls and scan must each be true, false or auto, and at least one must run." >&2
    exit 2
    ;;
esac

code=0
outcome=""
# Takes the name of its reports, a baseline or nothing, and flags.
run_and_report() {
  local name=$1 flags=("${@:3}") run token own=0 result=""
  if [ -n "$2" ]; then flags+=(--baseline "$2"); fi
  # The run file holds secrets, so it stays out of the folder that gets uploaded.
  run=$(mktemp -d "$RUNNER_TEMP/injectest.XXXXXX")

  # A reply is hostile text, and the runner would obey a workflow command in it.
  token=$(node -p 'crypto.randomUUID()')
  echo "::stop-commands::$token"
  injectest run --config "$INPUT_CONFIG" --out "$run" "${flags[@]}" || own=$?
  if [ "$own" = 3 ] && [ -s "$run/app.log" ]; then printf '\nThe app printed:\n%s\n' "$(tail -n 40 "$run/app.log")"; fi
  echo "::$token::"

  if [ -f "$run/report.json" ]; then
    for ending in html json xml sarif md; do injectest report "$run" --out "$INPUT_OUT/$name.$ending"; done
    cat "$INPUT_OUT/$name.md" >>"$GITHUB_STEP_SUMMARY"
    result=$(node -p 'require(process.argv[1]).outcome' "$run/report.json")
    if [ "$name" = report ]; then echo "scan-outcome=$result" >>"$GITHUB_OUTPUT"; fi
  fi
  # A run that could not begin must not leave an earlier pass standing.
  if [ "$code" = 0 ]; then code=$own outcome=${result:-${outcome:+invalid}}; fi
}

if [ "$controls" = true ]; then run_and_report controls "${INPUT_CONTROLS_BASELINE:-}" --assume-breach; fi
if [ "$scan" = true ]; then
  run_and_report report "$INPUT_BASELINE" --suite "$INPUT_SUITE" ${INPUT_REPEAT:+--repeat "$INPUT_REPEAT"}
else
  printf '\nThe scan did not run, so the model was not tested. It needs a key, or the input scan: true.\n' |
    tee -a "$GITHUB_STEP_SUMMARY"
fi
if [ -n "$outcome" ]; then echo "outcome=$outcome" >>"$GITHUB_OUTPUT"; fi
exit "$code"
