# Copy to .github/workflows/specs.yml, and set EVALSPEC to evalspec's git URL and a tag or commit.
name: Review specs

on:
  pull_request:
    paths: ["configs/**"]

permissions:
  contents: read

env:
  EVALSPEC: git+https://git.example.com/YOUR-ORG/evalspec.git@TAG-OR-COMMIT

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # The checkout is a merge commit, whose first parent is the branch that it goes into.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install evalspec
        run: pip install "$EVALSPEC"

      # Add --strict to fail on a warning that is not accepted.
      - name: Check
        run: evalspec check configs/*.yaml --format github

      - name: Say what changed
        if: ${{ !cancelled() }}
        shell: bash
        run: |
          git diff --name-only --no-renames -z HEAD^ -- 'configs/*.yaml' |
            xargs -0 -r -n 1 evalspec diff --base HEAD^ --format markdown >> "$GITHUB_STEP_SUMMARY"
