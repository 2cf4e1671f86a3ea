# Copy to .github/workflows/injectest.yml. The fast suite runs on each change, and the full one every night.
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
  scan:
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
      # Start your app here, unless the config names a model or a staging URL.
      - uses: ./.injectest-action
        id: injectest
        with:
          suite: ${{ github.event_name == 'schedule' && 'full' || 'fast' }}
          baseline: injectest.baseline.json
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && steps.injectest.outputs.outcome }}
        with:
          name: injectest
          path: injectest-reports
      # Only the full suite goes to code scanning, because a smaller one would close the alerts that it skips.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && github.event_name == 'schedule' && contains(fromJSON('["pass", "fail"]'), steps.injectest.outputs.outcome) }}
        with:
          sarif_file: injectest-reports/report.sarif
