name: rmacheck

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tox:
    strategy:
      fail-fast: false
      matrix:
        environment: [lint, types, unit, mpich, openmpi]
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      RUN: reports/out/${{ matrix.environment }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install tox
      - name: Run the tests, and with a library also the quick profile
        run: tox -e ${{ matrix.environment }}
      - name: Show the summary on the job's page
        if: ${{ !cancelled() && hashFiles('reports/out/*/summary.md') != '' }}
        run: cat "$RUN/summary.md" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && hashFiles('reports/out/*/run.json') != '' }}
        with:
          name: rmacheck-${{ matrix.environment }}
          path: ${{ env.RUN }}
