# Add to .gitlab-ci.yml, and set the CI variable FLOW_SOURCE to flow's git address or wheel: see docs/ci.md.
flow:
  image: python:3.13
  variables:
    FLOW_SKIP_WEB: "1"
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install "$FLOW_SOURCE"
  script:
    - git fetch --quiet --depth=1 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - flow check closing --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format junit > flow.xml
  artifacts:
    when: always
    reports:
      junit: flow.xml
