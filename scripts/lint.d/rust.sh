runtime=runtimes/rust
checked=$(mktemp -d)
trap 'rm -rf "$checked"' EXIT

rustfmt --edition 2024 --check "$runtime"/{recorder,loader,harness}.rs
clippy-driver --edition 2024 --crate-type cdylib --emit metadata --out-dir "$checked" -D warnings "$runtime/recorder.rs"

# The loader is only ever a module of another crate, and the harness is one that has it. Old compilers must take both,
# which rules out C string literals and raw borrows.
{
  cat "$runtime/harness.rs"
  echo 'pub mod __glasstest {' && cat "$runtime/loader.rs" && echo 'unit!(sample, 1, 0, 0); }'
} > "$checked/harness.rs"
RUSTC_BOOTSTRAP=1 clippy-driver --edition 2024 --crate-type lib --emit metadata --out-dir "$checked" -D warnings \
  -A clippy::manual_c_str_literals -A static_mut_refs "$checked/harness.rs"

# The caller is a module too, of a crate that may be of any edition.
rustfmt --edition 2024 --check "$runtime/caller.rs"
clippy-driver --edition 2024 --crate-type lib --emit metadata --out-dir "$checked" -D warnings \
  -A clippy::uninlined_format_args "$runtime/caller.rs"
