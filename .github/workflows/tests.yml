name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      # With CI set, a skipped test fails. Some need the original assignment's data, which is not here.
      CI: ""
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install uv
      - name: The main commands, the runner's limits and the notebooks
        run: uv run pytest tests/kit/test_any_system.py tests/kit/test_masters.py
      - name: Confinement by sandbox-exec
        if: runner.os == 'macOS'
        run: uv run pytest tests/confinement
      - name: Let bubblewrap run
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: The quick tests
        if: runner.os == 'Linux'
        run: uv run pytest
