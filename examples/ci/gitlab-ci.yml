# Add to .gitlab-ci.yml, and set the variable FLOW_PACKAGE to where pip finds dodo-flow: a git URL or a wheel.
flow:
  image: python:3.13
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install "$FLOW_PACKAGE"
  script:
    - git fetch --quiet --depth=1 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - flow check closing --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format junit > flow.xml
  artifacts:
    when: always
    reports:
      junit: flow.xml
