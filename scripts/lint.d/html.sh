modules=$TOOLS/javascript/node_modules
page=crates/report/src/html/page
checks=(--noEmit --allowJs --checkJs --strict --noUnusedLocals --skipLibCheck --target es2023)

"$modules/.bin/prettier" --log-level warn --print-width 120 --check "$page/*.{js,css}" "{tests/browser,bench}/*.cjs"
# The page's scripts share one scope, so what one declares may be for another.
"$modules/.bin/oxlint" --deny-warnings --allow no-unused-vars --ignore-pattern types.js "$page"
"$modules/.bin/oxlint" --deny-warnings tests/browser bench/*.cjs
"$modules/.bin/tsc" "${checks[@]}" --lib es2023,dom,dom.iterable --typeRoots "$page" "$page"/*.js

# The browser tests name Playwright's types, which are found only from inside the tools' folder.
checked=$(mktemp -d "$TOOLS/html/lint.XXXXXX")
trap 'rm -rf "$checked"' EXIT
cp tests/browser/*.cjs "$checked"
"$modules/.bin/tsc" "${checks[@]}" --module node16 --typeRoots "$modules/@types" --types node "$checked"/*.cjs
