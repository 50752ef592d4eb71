bin=$TOOLS/python/venv/bin

"$bin/ruff" check --quiet packages
"$bin/ruff" format --quiet --check packages
"$bin/mypy" --strict --no-error-summary packages
"$TOOLS/editor/bin/actionlint" .github/workflows/*.yml
