name: instructc
description: Check that the agents' instruction files are current
inputs:
  directory:
    description: The folder that holds .instructions/
    default: "."
  lint:
    description: Whether to lint too
    default: "false"
  guard:
    description: What to hold a pull request to - checks (deny_text and run), all (deny_edit too) or none
    default: checks
  strict:
    description: Whether warnings fail the step
    default: "false"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        # Later steps of the job keep their own Python.
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        DIRECTORY: ${{ inputs.directory }}
        LINT: ${{ inputs.lint }}
        GUARD: ${{ inputs.guard }}
        STRICT: ${{ inputs.strict }}
        BASE: ${{ github.event_name == 'pull_request' && github.event.pull_request.base.sha || '' }}
      run: |
        # On self-hosted and container runners, Python does not find its shared library by itself.
        export LD_LIBRARY_PATH="$(dirname "$PYTHON")/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m pip install --quiet --upgrade --target "$RUNNER_TEMP/instructc" "$GITHUB_ACTION_PATH"
        flags=(-C "$DIRECTORY" --format github)
        if [ "$STRICT" = true ]; then flags+=(--strict); fi
        # -P keeps the checkout's own files off the import path.
        instructc() { PYTHONPATH="$RUNNER_TEMP/instructc" "$PYTHON" -P -m instructc "$@"; }
        status=0
        instructc check "${flags[@]}" || status=$?
        if [ "$LINT" = true ]; then instructc lint "${flags[@]}" || status=$?; fi
        if [ -n "$BASE" ]; then
          if fork=$(git -C "$DIRECTORY" merge-base "origin/$GITHUB_BASE_REF" HEAD 2> /dev/null); then
            BASE=$fork
          elif [ "$(git -C "$DIRECTORY" rev-parse --is-shallow-repository)" = true ]; then
            git -C "$DIRECTORY" cat-file -e "$BASE" || git -C "$DIRECTORY" fetch --quiet --depth=1 origin "$BASE" || true
            # A pull request's merge commit has the base as a parent.
            git -C "$DIRECTORY" fetch --quiet --depth=2 origin "$(git -C "$DIRECTORY" rev-parse HEAD)" || true
          fi
          guard=(guard -C "$DIRECTORY" --format github --diff "$BASE")
          if [ "$GUARD" != all ]; then guard+=(--only-checks); fi
          if [ "$GUARD" != none ]; then instructc "${guard[@]}" || status=$?; fi
          # The comparison only informs, so its failure is not the check's.
          if ! page=$(instructc diff -C "$DIRECTORY" --format markdown -- "$BASE"); then
            echo "$page"
            page="No comparison with the base: the log says why. If the base is missing, set \`fetch-depth: 0\`."
          fi
          printf '\n%s\n' "$page" >> "$GITHUB_STEP_SUMMARY" || true
          if page=$(instructc affected -C "$DIRECTORY" --format markdown -- "$BASE"); then
            printf '\n%s\n' "$page" >> "$GITHUB_STEP_SUMMARY" || true
          else
            echo "$page"
          fi
        fi
        exit "$status"
