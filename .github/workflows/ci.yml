name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The oldest Rust that is supported, on Debian, whose packages the tests of drivers unpack.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup component add clippy rustfmt
      # For a recent lavapipe, validation layer and shaderc.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
