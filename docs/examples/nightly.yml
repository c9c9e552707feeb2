# Copy to .github/workflows/nightly.yml, and set EVALSPEC to evalspec's git URL and a tag or commit.
name: Nightly scorecards

on:
  schedule:
    - cron: "30 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

# One run at a time, so that each starts from the last one's scorecards.
concurrency: scorecards

env:
  EVALSPEC: git+https://git.example.com/YOUR-ORG/evalspec.git@TAG-OR-COMMIT

jobs:
  score:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install evalspec
        run: pip install "$EVALSPEC"

      - name: Restore earlier runs
        uses: actions/cache/restore@v4
        with:
          path: scorecards
          key: scorecards-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: scorecards-

      # A failed gate fails the job, and the summary is written all the same.
      - name: Score
        run: evalspec run configs/*.yaml --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Show the history
        if: ${{ !cancelled() }}
        run: |
          for runs in scorecards/*/; do
            evalspec history "$runs" --last 30
          done

      - name: Keep the runs for tomorrow
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: scorecards
          key: scorecards-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Publish the latest scorecards
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: scorecards
          path: scorecards/*/latest.*
