# Builds and tests the wheels of every system. Only a tag such as v0.4.0 publishes them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The source distribution, and the wheels for x86-64 Linux and for Windows, as on a developer's machine.
  cross:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo --preserve-env env "PATH=$PATH" bash .ci/wheels dist all
      - uses: actions/upload-artifact@v4
        with:
          name: cross
          path: dist

  windows:
    needs: cross
    runs-on: windows-latest
    strategy:
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/download-artifact@v5
        with:
          name: cross
          path: dist
      - shell: bash
        env:
          VERSION: ${{ matrix.python }}
        run: |
          wheels=(dist/*-"cp${VERSION/./}"-win_amd64.whl)
          python -m pip install "${wheels[0]}[cli]" kde-diffusion "pandas>=3" polars pytest
          python -m lindep
          python -m pytest -q tests/python/{core,estimators,runtime} tests/python/test_{platform,storage}.py
          python .ci/exchange.py repeat 200

  native:
    runs-on: ${{ matrix.system }}
    strategy:
      matrix:
        system: [ubuntu-24.04-arm, macos-15, macos-15-intel]
    steps:
      - uses: actions/checkout@v5
      - uses: pypa/cibuildwheel@v3.2
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: wheelhouse

  publish:
    if: github.event_name == 'push' && startsWith(github.ref, 'refs/tags/v')
    needs: [cross, windows, native]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: The tag must be the package's version
        run: test -f "dist/lindep-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: pypa/gh-action-pypi-publish@release/v1
