# A tag such as v0.1.0 makes a draft release. A run by hand only builds the files.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # An old Ubuntu, since the executable needs a C library at least as new as its builder's.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          # A static C runtime spares users the Visual C++ redistributable.
          - { os: windows-latest, target: x86_64-pc-windows-msvc, rustflags: -C target-feature=+crt-static }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      RUSTFLAGS: ${{ matrix.rustflags }}
      TARGET: ${{ matrix.target }}
      FATSCOPE: target/release/fatscope${{ contains(matrix.target, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --release --locked

      - name: Try the executable
        run: |
          "$FATSCOPE" check tests/fixtures/nvidia/cu129_partial_coverage.so --gpu A100
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            test "$("$FATSCOPE" --version)" = "fatscope ${GITHUB_REF_NAME#v}"
          fi

      - name: Make the archive
        run: |
          name=$("$FATSCOPE" --version | tr ' ' -)-$TARGET
          mkdir dist "$name"
          cp "$FATSCOPE" README.md LICENSE "$name"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi

      - name: Make the Debian package
        if: runner.os == 'Linux'
        run: cargo xtask deb --fatscope "$FATSCOPE" --out dist

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum fatscope* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes fatscope* SHA256SUMS
