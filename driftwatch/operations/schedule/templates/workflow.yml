name: {{ name }}

on:
  schedule:
    - cron: "{{ cron }}" # UTC
  workflow_dispatch:

permissions:
  contents: {{ "write" if branch else "read" }}

concurrency:
  group: {{ name }}

jobs:
  check:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    steps:
      - name: Refuse a repository that others can read
        env:
          GH_TOKEN: {{ "${{ github.token }}" }}
        run: |
          if [ "$(gh api "repos/$GITHUB_REPOSITORY" --jq .visibility)" != private ]; then
            echo "::error::The log and the evidence hold contract terms and private tasks. Use a private repository."
            exit 1
          fi

      - uses: actions/checkout@v5

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install driftwatch
        env:
          # Never a bare name: on PyPI it is a stranger's.
          SOURCE: {{ source }}
        run: |
          case "$SOURCE" in
            *://*) python -m pip install "driftwatch-clauses{{ extras }} @ $SOURCE" ;;
            ./*) python -m pip install "${SOURCE}{{ extras }}" ;;
            *) echo "::error::SOURCE must be a git+https:// URL, or a path that starts with ./"; exit 1 ;;
          esac
{% if bubblewrap %}

      # The baseline's programs ran in bubblewrap, and another sandbox may grade a few of them differently.
      - name: Install bubblewrap
        continue-on-error: true
        run: |
          command -v bwrap && exit
          sudo apt-get update -q && sudo apt-get install -qy bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
{% endif %}
{% if programs %}

      # Add the steps here that install and sign in the programs that driftwatch.yaml names.
{% endif %}
{% if cache_key %}

      # Spares a daily download of the test sets. It holds no evidence, and each file is checked against its hash.
      - name: Keep the downloads
        continue-on-error: true
        uses: actions/cache@v4
        with:
          path: ~/.cache/driftwatch/datasets
          key: {{ cache_key }}
{% endif %}

      # A file that cannot be added stops its own clause, and the check tells of that.
      - name: Add the test sets that are not downloaded
        continue-on-error: true
        working-directory: {{ folder }}
        run: |
          [ ! -d {{ datasets }} ] || find {{ datasets }} -type f ! -name '.*' -exec driftwatch datasets add {} +
{% if branch %}

      # A cache is evicted and an artifact expires, so the evidence lives on a branch, in parts that GitHub accepts.
      - name: Fetch the evidence
        id: evidence
        working-directory: {{ folder }}
        run: |
          found=$(git ls-remote origin refs/heads/{{ branch }})
          if [ -n "$found" ]; then
            git fetch --depth 1 origin refs/heads/{{ branch }}
            git ls-tree --full-tree FETCH_HEAD | awk '{print $3}' | xargs -n 1 git cat-file blob | tar -xf -
            echo "EVIDENCE=$(git rev-parse FETCH_HEAD)" >> "$GITHUB_ENV"
          else
            echo "::warning::There is no branch {{ branch }}, so this check has only the lock to go by."
          fi
{% endif %}

      - name: Check
        timeout-minutes: 330
        working-directory: {{ folder }}
{% if variables %}
        env:
{% for variable, secret in variables.items() %}
          {{ variable }}: {{ secret }}
{% endfor %}
{% endif %}
        run: |
          code=0
          driftwatch {{ check }} --verbose --audience chat || code=$?
          if [ "$code" = 1 ]; then echo "::warning::A finding is open."; else exit "$code"; fi
{% if branch %}

      # Also after a failure: the store holds the alerts that are still owed.
      - name: Keep the evidence
        id: keep
        if: always() && steps.evidence.outcome == 'success'
        working-directory: {{ folder }}
        run: |
          git config user.name driftwatch
          git config user.email driftwatch@driftwatch.invalid
          {{ save | indent(10) }}

      - name: Keep what could not be pushed
        if: always() && steps.keep.outcome == 'failure'
        uses: actions/upload-artifact@v4
        with:
          name: unpushed-evidence
          path: {{ store }}
          include-hidden-files: true
{% endif %}
