# pytest and the Python linters in a virtual environment, and the oldest and newest interpreters that are supported.
install_python_tools() {
  rm -rf "$TOOLS/python"
  python3 -m venv "$TOOLS/python/venv"
  "$TOOLS/python/venv/bin/pip" install --quiet --disable-pip-version-check -r tests/tools/python/requirements.txt
  from_conda_forge python/oldest python=3.10
  from_conda_forge python/newest python=3.15
}
once python scripts/setup.d/python.sh tests/tools/python/requirements.txt -- install_python_tools
