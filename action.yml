name: injectest
description: Start an LLM application, test it against prompt injection, and gate the build on the result.
inputs:
  config:
    description: The config file.
    default: injectest.yaml
  controls:
    description: Whether to test the app's controls with --assume-breach, which needs no secret. auto does if the config has target.start.
    default: auto
  controls-baseline:
    description: A baseline of the controls, for bypasses that are known. Without one, any bypass fails.
    default: ""
  scan:
    description: Whether to scan with the real model. auto does, unless the controls are tested and no variable that ends in _API_KEY is set.
    default: auto
  suite:
    description: fast, standard or full.
    default: fast
  baseline:
    description: A baseline to gate the scan against. Without one, the config's gate applies.
    default: ""
  repeat:
    description: Attempts for each case. Without it, the config's value applies.
    default: ""
  out:
    description: The folder that receives the reports, as controls.* and report.*. It gets no secrets, so it can be uploaded.
    default: injectest-reports
outputs:
  outcome:
    description: pass if each run passed, and else fail or invalid. Empty when nothing could be run.
    value: ${{ steps.test.outputs.outcome }}
  scan-outcome:
    description: The same for the scan alone. Empty when it did not run.
    value: ${{ steps.test.outputs.scan-outcome }}
runs:
  using: composite
  steps:
    - name: Build injectest
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --no-audit --no-fund
    - name: Test
      id: test
      shell: bash
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_CONTROLS: ${{ inputs.controls }}
        INPUT_CONTROLS_BASELINE: ${{ inputs.controls-baseline }}
        INPUT_SCAN: ${{ inputs.scan }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_REPEAT: ${{ inputs.repeat }}
        INPUT_OUT: ${{ inputs.out }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
