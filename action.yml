name: injectest
description: Test an LLM application against prompt injection, and gate the build on the result.
inputs:
  config:
    description: The config file.
    default: injectest.yaml
  suite:
    description: fast, standard or full.
    default: fast
  baseline:
    description: A baseline to gate against. Without one, the config's gate applies.
    default: ""
  repeat:
    description: Attempts for each case. Without it, the config's value applies.
    default: ""
  out:
    description: The folder that receives the reports. It gets no secrets, so it can be uploaded.
    default: injectest-reports
outputs:
  outcome:
    description: pass, fail or invalid. Empty when nothing could be run.
    value: ${{ steps.scan.outputs.outcome }}
runs:
  using: composite
  steps:
    - name: Build injectest
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --no-audit --no-fund
    - name: Scan
      id: scan
      shell: bash
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_REPEAT: ${{ inputs.repeat }}
        INPUT_OUT: ${{ inputs.out }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
