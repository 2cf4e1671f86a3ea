# Copy to .github/workflows/injectest.yml. It starts the app by target.start in injectest.yaml.
# The controls are tested on each change, with no secret. The scan follows where the job has a key.
name: injectest
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
permissions:
  contents: read
  security-events: write
jobs:
  injectest:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.INJECTEST_REPOSITORY }} # owner/name of your copy of injectest
          path: .injectest-action
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm ci # or whatever installs your app, such as pip install -r requirements.txt
      - uses: ./.injectest-action
        id: injectest
        with:
          suite: ${{ github.event_name == 'schedule' && 'full' || 'fast' }}
          controls-baseline: ${{ hashFiles('injectest.controls.json') && 'injectest.controls.json' || '' }}
          baseline: ${{ hashFiles('injectest.baseline.json') && 'injectest.baseline.json' || '' }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # empty in a pull request from a fork
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && steps.injectest.outputs.outcome }}
        with:
          name: injectest
          path: injectest-reports
      # Only the full suite goes to code scanning, because a smaller one would close the alerts that it skips.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && github.event_name == 'schedule' && contains(fromJSON('["pass", "fail"]'), steps.injectest.outputs.scan-outcome) }}
        with:
          sarif_file: injectest-reports/report.sarif
