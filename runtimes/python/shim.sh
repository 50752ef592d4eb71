#!/bin/sh
# Stands in for `python` or `pytest` on PATH. Puts the runtime back on PYTHONPATH, then runs the program it stands for.
if [ -n "${GLASSTEST_PYTHON_RUNTIME-}" ]; then
  case ":${PYTHONPATH-}:" in
    ":$GLASSTEST_PYTHON_RUNTIME:"*) ;;
    *) export PYTHONPATH="$GLASSTEST_PYTHON_RUNTIME${PYTHONPATH:+:$PYTHONPATH}" ;;
  esac
fi

# Version managers have shims too, and search PATH again, so this folder must be off it by then.
glasstest_path=":$PATH:"
while :; do
  case $glasstest_path in
    *":${0%/*}:"*) glasstest_path="${glasstest_path%%":${0%/*}:"*}:${glasstest_path#*":${0%/*}:"}" ;;
    *) break ;;
  esac
done
glasstest_path=${glasstest_path#:}
PATH=${glasstest_path%:}
exec "${0##*/}" "$@"
