# Lints and tests every pull request, and main.
name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: make ${{ matrix.targets }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        targets: [lint check-generated, test]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x
          check-latest: true
      # The Makefile and the tests install the linters and the control plane with it.
      - uses: mamba-org/setup-micromamba@v2
      # The runner's image has Chromium. In CI, a test that lacks a program fails instead of skipping.
      - name: Install Prometheus
        if: matrix.targets == 'test'
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends prometheus prometheus-alertmanager
      - run: make ${{ matrix.targets }}
