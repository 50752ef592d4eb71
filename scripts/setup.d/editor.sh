# A real client for the language server, the checker of GitHub's workflows, the wheels that glasstest's own depends on, and
# the types that the VS Code extension is checked against.
install_editor() {
  rm -rf "$TOOLS/editor"
  from_conda_forge editor nvim=0.11 actionlint
  python3 -m pip download --quiet --disable-pip-version-check --only-binary :all: --dest "$TOOLS/editor/wheels" \
    z3-solver==5.5.0.0 libclang==18.1.1
  mkdir "$TOOLS/editor/vscode"
  cp editors/vscode/package*.json "$TOOLS/editor/vscode"
  npm ci --prefix "$TOOLS/editor/vscode" --ignore-scripts --no-audit --no-fund --loglevel=error
}
once editor scripts/setup.d/editor.sh editors/vscode/package*.json -- install_editor
