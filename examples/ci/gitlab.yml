# Add to .gitlab-ci.yml, with injectest among the project's devDependencies.
# The fast suite runs on each change, and the full one in scheduled pipelines.
injectest:
  image: node:22
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      variables: { SUITE: full }
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      variables: { SUITE: fast }
  script:
    - npm ci
    - npx --no injectest run --suite "$SUITE" --baseline injectest.baseline.json --out .injectest/ci
  after_script:
    - npx --no injectest report .injectest/ci --out injectest.xml
  artifacts:
    when: always
    # Not run.jsonl, which holds the app's secrets.
    paths: [.injectest/ci/report.html]
    reports:
      junit: injectest.xml
