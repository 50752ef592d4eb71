mapfile -t sources < <(find runtimes/java -name '*.java')
output=$(mktemp -d)
trap 'rm -rf "$output"' EXIT
java -jar "$TOOLS/java/lib/google-java-format-all-deps.jar" --dry-run --set-exit-if-changed "${sources[@]}"
frameworks=$TOOLS/java/lib/junit-platform-console-standalone.jar:$TOOLS/java/lib/testng.jar:$TOOLS/java/lib/jcommander.jar
javac -cp "$frameworks" -proc:none -Xlint:all,-classfile -Xdoclint:all,-missing -Werror --add-exports java.base/jdk.internal.misc=ALL-UNNAMED \
  -d "$output" "${sources[@]}"
rustfmt --check --edition 2024 runtimes/java/agent/lib.rs
clippy-driver --edition 2024 --crate-type cdylib --emit metadata -D warnings --out-dir "$output" runtimes/java/agent/lib.rs
