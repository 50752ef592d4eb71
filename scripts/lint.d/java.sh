mapfile -t sources < <(find runtimes/java -name '*.java')
output=$(mktemp -d)
trap 'rm -rf "$output"' EXIT
java -jar "$TOOLS/java/lib/google-java-format-all-deps.jar" --dry-run --set-exit-if-changed "${sources[@]}"
javac -Xlint:all -Xdoclint:all,-missing -Werror --add-exports java.base/jdk.internal.misc=ALL-UNNAMED \
  -d "$output" "${sources[@]}"
rustfmt --check --edition 2024 runtimes/java/agent/lib.rs
clippy-driver --edition 2024 --crate-type cdylib --emit metadata -D warnings --out-dir "$output" runtimes/java/agent/lib.rs
