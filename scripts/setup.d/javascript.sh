# The JavaScript test runners, compilers and linters. Node 20 or later and npm must be installed.
once javascript tests/tools/javascript/package-lock.json -- from_npm javascript

# The newest Node, with the versions of the runners and builders that need it.
install_newest_javascript_tools() {
  rm -rf "$TOOLS/javascript-newest"
  from_conda_forge javascript-newest/node nodejs=26.10.0
  PATH=$TOOLS/javascript-newest/node/bin:$PATH from_npm javascript-newest
}
once javascript-newest scripts/setup.d/javascript.sh tests/tools/javascript-newest/package-lock.json \
  -- install_newest_javascript_tools
