# The JavaScript test runners, compilers and linters. Node 20 or later and npm must be installed.
install_javascript_tools() {
  mkdir -p "$TOOLS/javascript"
  cp tests/tools/javascript/package.json tests/tools/javascript/package-lock.json "$TOOLS/javascript"
  npm ci --prefix "$TOOLS/javascript" --ignore-scripts --no-audit --no-fund --loglevel=error
}
once javascript tests/tools/javascript/package-lock.json -- install_javascript_tools
