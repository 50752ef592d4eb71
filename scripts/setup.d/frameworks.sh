# Django, uv and plug-ins of pytest. They have an environment to themselves, because a plug-in slows every start of pytest.
install_frameworks() {
  rm -rf "$TOOLS/frameworks"
  python3 -m venv "$TOOLS/frameworks"
  "$TOOLS/frameworks/bin/pip" install --quiet --disable-pip-version-check -r tests/tools/frameworks/requirements.txt
}
once frameworks tests/tools/frameworks/requirements.txt -- install_frameworks
