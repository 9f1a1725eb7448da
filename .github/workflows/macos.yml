name: macOS

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1" # Homebrew's llama.cpp changes without us.
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CHECK_MODEL: unsloth/Qwen3.5-2B-GGUF:Q4_K_M

jobs:
  apple-silicon:
    # The virtual GPU of macos-14 misreads mapped weights.
    runs-on: macos-26
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # It is cloned again below.
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install llama.cpp and HAProxy
        run: brew update && brew install llama.cpp haproxy

      - name: Build, with macOS's own make and bash
        id: build
        run: |
          mkdir "$RUNNER_TEMP/stock"
          ln -s /usr/bin/make /bin/bash "$RUNNER_TEMP/stock"
          echo "$RUNNER_TEMP/stock" >>"$GITHUB_PATH"
          PATH=$RUNNER_TEMP/stock:$PATH make build
      - name: Test
        run: make test

      # Each of these tells something of its own, so one failure does not hide the rest.
      - name: Check a real model on the CPU
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: bin/tcserve check --model "$CHECK_MODEL" --n-gpu-layers 0
      - name: Check a real model on Metal
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: bin/tcserve check --model "$CHECK_MODEL"
      - name: Install from an archive and from a clone
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: make test-installs
      - name: Install the formula, and run it under launchd
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          git switch --force-create main
          brew tap local/tcserve "$PWD"
          brew install --HEAD local/tcserve/tcserve
          brew test --HEAD local/tcserve/tcserve
          tcserve service install --model "$CHECK_MODEL"
          curl --fail --retry 60 --retry-delay 2 --retry-all-errors http://127.0.0.1:8080/health ||
            { cat ~/Library/Logs/tcserve.log && false; }
          tcserve service uninstall
