modules=$TOOLS/javascript/node_modules
runtime=runtimes/javascript

"$modules/.bin/prettier" --log-level warn --print-width 120 --check "$runtime/**/*.{cjs,mjs,ts}"
"$modules/.bin/oxlint" --deny-warnings "$runtime"

# The runtime names TypeScript's types, which are found only from inside the tools' folder.
checked=$(mktemp -d "$TOOLS/javascript/lint.XXXXXX")
trap 'rm -rf "$checked"' EXIT
cp -R "$runtime/." "$checked"
(cd "$checked" && "$modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --noUnusedLocals --skipLibCheck \
  --module node16 --target es2022 --types node preload.cjs caller.cjs)

rustfmt --edition 2024 --check "$runtime/addon.rs"
clippy-driver --edition 2024 --crate-type cdylib --emit metadata --out-dir "$checked" -D warnings "$runtime/addon.rs"
