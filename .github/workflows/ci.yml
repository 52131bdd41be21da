name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: npm ci --ignore-scripts
      - run: npm run lint
      - run: npm run typecheck
      - name: Check with the oldest supported Rust
        run: |
          oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$oldest" --profile minimal
          cargo "+$oldest" check --locked

  pack:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: sudo apt-get update && sudo apt-get install -y llvm nasm
      - run: npm run pack:all
      - name: Install it with no Rust build
        run: |
          cd "$(mktemp -d)"
          npm install "$GITHUB_WORKSPACE"/*.tgz
          node -e "require('nexus-parallel/qrcode').toString('hello').then(console.log)"
      - uses: actions/upload-artifact@v7
        with:
          name: prebuilds
          path: prebuilds
          if-no-files-found: error
      - uses: actions/upload-artifact@v7
        with:
          name: tarball
          path: "*.tgz"
          if-no-files-found: error

  # Each system tests the binary that was packed for it. A build leaves such a binary in place.
  test:
    name: ${{ matrix.binary }}
    needs: pack
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { binary: linux-x64-gnu, runner: ubuntu-24.04 }
          - { binary: linux-arm64-gnu, runner: ubuntu-24.04-arm }
          - { binary: darwin-x64, runner: macos-15-intel }
          - { binary: darwin-arm64, runner: macos-15 }
          - { binary: win32-x64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: prebuilds
          path: prebuilds
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y poppler-utils prometheus redis-server
      - if: runner.os == 'macOS'
        run: brew install poppler redis
      # Windows has no Redis or poppler. Without CI set, the tests that need them skip.
      - name: Test Rust, and Node 20
        run: |
          if [ "$RUNNER_OS" = Windows ]; then unset CI; fi
          npm test
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - name: Test Node 26
        run: |
          if [ "$RUNNER_OS" = Windows ]; then unset CI; fi
          node scripts/test.js

  # GitHub's own actions do not run in an Alpine container on arm64, so only the tests go into one.
  test-musl:
    name: ${{ matrix.binary }}
    needs: pack
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { binary: linux-x64-musl, runner: ubuntu-24.04 }
          - { binary: linux-arm64-musl, runner: ubuntu-24.04-arm }
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: prebuilds
          path: prebuilds
      - name: Test in Alpine
        run: |
          docker run --rm --init --env CI --volume "$PWD:/src" --workdir /src node:24-alpine sh -ec '
            apk add build-base chromium curl git openssl poppler-utils prometheus redis rustup
            rustup-init -y --profile minimal
            . ~/.cargo/env
            npm test
          '
