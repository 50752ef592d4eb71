# The second Rust test runner.
install_rust_tools() {
  rm -rf "$TOOLS/rust"
  from_conda_forge rust cargo-nextest=0.9.132 --no-deps
}
once rust scripts/setup.d/rust.sh -- install_rust_tools
