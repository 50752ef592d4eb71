# The second Rust test runner. micromamba must be installed.
install_rust_tools() {
  rm -rf "$TOOLS/rust"
  micromamba create --quiet --yes --prefix "$TOOLS/rust" --channel conda-forge --no-deps cargo-nextest=0.9.132 > /dev/null
}
once rust scripts/setup.d/rust.sh -- install_rust_tools
