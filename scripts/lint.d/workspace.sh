cargo fmt --all --check
cargo clippy --workspace --all-targets --locked --quiet -- -D warnings
