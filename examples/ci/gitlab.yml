# Add to .gitlab-ci.yml, with injectest among the project's devDependencies. It starts the app by target.start.
# The controls are tested on each change, with no secret. The scan follows where the pipeline has a key.
injectest:
  image: node:22 # it must also be able to run your app
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      variables: { SUITE: full }
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables: { SUITE: fast }
  script:
    - npm ci
    - if [ -f injectest.controls.json ]; then known="--baseline injectest.controls.json"; fi
    - npx --no injectest run --assume-breach ${known:-} --out .injectest/controls || code=$?
    - |
      if [ -n "$OPENAI_API_KEY" ]; then
        if [ -f injectest.baseline.json ]; then scanned="--baseline injectest.baseline.json"; fi
        npx --no injectest run --suite "$SUITE" ${scanned:-} --out .injectest/scan
      fi
    - exit "${code:-0}"
  after_script:
    - for run in .injectest/*/report.json; do npx --no injectest report "${run%/*}" --out "${run%.*}.xml"; done
  artifacts:
    when: always
    # Not run.jsonl, which holds the app's secrets.
    paths: [.injectest/*/report.html]
    reports:
      junit: .injectest/*/report.xml
