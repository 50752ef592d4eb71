bin=$TOOLS/python/venv/bin
runtime=runtimes/python

"$bin/ruff" check --quiet "$runtime" bench examples crates/python tests/consumers
"$bin/ruff" format --quiet --check "$runtime" bench examples crates/python tests/consumers
"$bin/mypy" --strict --no-error-summary "$runtime" bench/*.py examples crates/python/tests

checked=$(mktemp -d)
trap 'rm -rf "$checked"' EXIT
rustfmt --edition 2024 --check "$runtime/extension.rs"
clippy-driver --edition 2024 --crate-type cdylib --emit metadata --out-dir "$checked" -D warnings "$runtime/extension.rs"
