name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: ["20.20", "lts/*"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The upgrade tests build the earlier release from the history.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: actions/cache@v4
        with:
          path: ~/.cache/fenceline
          key: servers-${{ hashFiles('test/servers/kafka.ts', 'test/servers/elasticsearch.ts') }}
      - run: .ci/run
      - run: scripts/compose-env.sh && docker compose config --quiet
