name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The script installs Debian's Chromium, which Ubuntu has only as a snap.
    container:
      image: rust:1.95-bookworm
      # The tests kill process groups, and something must reap the orphans.
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Let Git read a checkout that another user owns
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          generate-run-shell: false
      - run: rustup component add clippy rustfmt
      - run: .ci/run
