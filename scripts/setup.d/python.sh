# pytest and the Python linters in a virtual environment, and the oldest and newest interpreters that are supported.
install_python_tools() {
  if ! command -v micromamba > /dev/null; then
    echo "scripts/setup: install micromamba, which fetches the interpreters for the Python tests" >&2
    return 1
  fi
  rm -rf "$TOOLS/python"
  python3 -m venv "$TOOLS/python/venv"
  "$TOOLS/python/venv/bin/pip" install --quiet --disable-pip-version-check -r tests/tools/python/requirements.txt
  micromamba create --quiet --yes --prefix "$TOOLS/python/oldest" --channel conda-forge python=3.10 > /dev/null
  micromamba create --quiet --yes --prefix "$TOOLS/python/newest" --channel conda-forge python=3.15 > /dev/null
}
once python scripts/setup.d/python.sh tests/tools/python/requirements.txt -- install_python_tools
