modules=$TOOLS/javascript/node_modules

"$modules/.bin/prettier" --log-level warn --print-width 120 --check editors/vscode/extension.js
"$modules/.bin/oxlint" --deny-warnings editors/vscode/extension.js

# The types are found only from inside the tools' folder.
checked=$(mktemp -d "$TOOLS/editor/vscode/lint.XXXXXX")
trap 'rm -rf "$checked"' EXIT
cp editors/vscode/{extension.js,package.json} "$checked"
(cd "$checked" && "$modules/.bin/tsc" --noEmit --allowJs --checkJs --strict --skipLibCheck --resolveJsonModule \
  --module node16 --target es2022 --typeRoots "$modules/@types" --types node extension.js)
