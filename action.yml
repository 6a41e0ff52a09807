name: flow check
description: Fail if a change's documents are stale or invalid, or if it was archived unfinished. Never calls an agent.
branding:
  icon: check-circle
  color: green

inputs:
  targets:
    description: Targets or phases that must be built, such as `closing`, separated by spaces. With none, only the documents that exist are judged.
    default: ""
  since:
    description: Judge only what was touched since this commit or branch. Empty judges everything.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  stale:
    description: "`error` or `warning`. Empty leaves it to flow.yaml."
    default: ""
  working-directory:
    description: The project's folder, if it is not the repository's top.
    default: .
  source:
    description: Where to install flow from, as a wheel's path or address or as `git+ADDRESS@COMMIT`. Empty installs the copy of flow that holds this Action.
    default: ""

runs:
  using: composite
  steps:
    # The project's own checks must find the Python that its workflow set up, so PATH is left as it is.
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install flow
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ inputs.source }}
        FLOW_SKIP_WEB: "1"
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/dodo-flow"
        "$RUNNER_TEMP/dodo-flow/bin/pip" install --quiet --disable-pip-version-check -- "${SOURCE:-$GITHUB_ACTION_PATH}"

    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TARGETS: ${{ inputs.targets }}
        SINCE: ${{ inputs.since }}
        STALE: ${{ inputs.stale }}
      run: |
        arguments=(--format github)
        if [ -n "$STALE" ]; then arguments+=(--stale "$STALE"); fi
        if [ -n "$SINCE" ]; then
          if ! git rev-parse --quiet --verify --end-of-options "$SINCE^{commit}" >/dev/null; then
            fetch=(fetch --quiet --no-tags)
            # --depth would make a full clone shallow.
            if [ "$(git rev-parse --is-shallow-repository)" = true ]; then fetch+=(--depth=1); fi
            git "${fetch[@]}" -- origin "${SINCE#origin/}"
            SINCE=FETCH_HEAD
          fi
          arguments+=(--since "$SINCE")
        fi
        read -ra targets <<<"${TARGETS//$'\n'/ }"
        "$RUNNER_TEMP/dodo-flow/bin/flow" check "${arguments[@]}" -- "${targets[@]}"
