# The validators of the recipes in examples/shards. Both Python tools carry their schemas, so they need no network.
debian shellcheck

install_recipe_tools() {
  rm -rf "$TOOLS/recipes"
  python3 -m venv "$TOOLS/recipes"
  "$TOOLS/recipes/bin/pip" install --quiet --disable-pip-version-check --no-compile -r tests/tools/recipes/requirements.txt
}
once recipes tests/tools/recipes/requirements.txt -- install_recipe_tools
