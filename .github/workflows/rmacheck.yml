name: rmacheck

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  conformance:
    strategy:
      fail-fast: false
      matrix:
        mpi: [mpich, openmpi]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install rmacheck and the library
        run: pip install ".[${{ matrix.mpi }}]"
      - name: Run the quick profile
        run: rmacheck run --expect known --require values --time-limit 10m --out run
      - name: Show the summary on the job's page
        if: ${{ !cancelled() && hashFiles('run/summary.md') != '' }}
        run: cat run/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: rmacheck-${{ matrix.mpi }}
          path: run
