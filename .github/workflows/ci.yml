name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test-and-build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A frozen build needs at least the glibc that it was built on, hence the older image.
          - { os: ubuntu-22.04, python: "3.11" }
          - { os: ubuntu-24.04, python: "3.13" }
          - { os: macos-latest, python: "3.12" }
          - { os: windows-latest, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Allow the user namespaces that the sandbox needs
        if: matrix.os == 'ubuntu-24.04'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run every check, and build
        if: runner.os == 'Linux'
        run: .ci/run

      - name: Install ripgrep
        if: runner.os == 'macOS'
        run: brew install ripgrep
      - name: Install ripgrep
        if: runner.os == 'Windows'
        # The program on Chocolatey's PATH is a shim, which would not work inside the build.
        run: |
          choco install ripgrep --no-progress
          program=$(find "$(cygpath "$CHOCOLATEYINSTALL")/lib/ripgrep" -name rg.exe)
          cygpath -w "$(dirname "$program")" >>"$GITHUB_PATH"
        env:
          CHOCOLATEYINSTALL: C:\ProgramData\chocolatey
      # The other tests drive bubblewrap, /proc and Xvfb.
      - name: Run the portable checks, and build
        if: runner.os != 'Linux'
        run: |
          python -m pip install -r requirements.lock
          python -m pip install --no-deps -e .
          mypy
          npm --prefix ui run check
          pytest tests/bridge/test_{relay,instance}.py tests/core/context/test_history.py
          uv build
          python -m PyInstaller --noconfirm scripts/freezing/oarlock.spec
          python tests/packages/smoke.py "$(command -v oarlock)"
          python tests/packages/smoke.py dist/oarlock

      # An artifact would lose the permission to execute.
      - run: tar -cf "oarlock-${{ matrix.os }}.tar" -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: oarlock-${{ matrix.os }}
          path: oarlock-${{ matrix.os }}.tar
