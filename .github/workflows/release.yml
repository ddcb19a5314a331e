name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - name: Build and pack
        run: |
          rustup toolchain install 1.95 --profile minimal
          RUSTUP_TOOLCHAIN=1.95 packaging/build
          archive="ubp-$GITHUB_REF_NAME-$(rustc +1.95 --print host-tuple).tar.gz"
          mkdir dist
          tar -czf "dist/$archive" LICENSE README.md -C target/release ubp ubp-hook
          cd dist && shasum -a 256 "$archive" >"$archive.sha256"
      - name: Try it in a scratch home
        run: |
          scratch=$(mktemp -d)
          test "$(env -i HOME="$scratch" target/release/ubp --version)" = "ubp ${GITHUB_REF_NAME#v}"
          env -i HOME="$scratch" target/release/ubp install --host claude
          env -i HOME="$scratch" target/release/ubp doctor
          test -x "$scratch/.local/share/ubp/bin/ubp-full"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/

  publish:
    needs: [check, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --notes "See CHANGELOG.md." ubp-*
        env:
          GH_TOKEN: ${{ github.token }}
