#!/bin/sh
# Stands first on PATH under the name of a program, and runs that program with the runtime preloaded. A script that sets
# NODE_OPTIONS for its command would otherwise take the runtime out.
shims=${0%/*}
rest=:$PATH:
while case $rest in *":$shims:"*) true ;; *) false ;; esac do
  rest=${rest%%":$shims:"*}:${rest#*":$shims:"}
done
rest=${rest#:}
PATH=${rest%:}

if [ -n "${GLASSTEST_LANE-}" ] && [ -n "${GLASSTEST_NODE_OPTIONS-}" ]; then
  case ${NODE_OPTIONS-} in
    *"$GLASSTEST_NODE_OPTIONS"*) ;;
    *) export NODE_OPTIONS="$GLASSTEST_NODE_OPTIONS ${NODE_OPTIONS-}" ;;
  esac
fi

program=${0##*/}
if [ "$program" = node ] || [ -z "${GLASSTEST_LANE-}" ] || [ -n "${GLASSTEST_BUILDING-}" ]; then
  exec "$program" "$@"
fi

# Any other is a builder that is no Node program. This does for it what builders.cjs does for the rest.
export GLASSTEST_BUILDING=1
"$program" "$@" || exit
"$GLASSTEST_PROGRAM" hook javascript "$program" "$@" < /dev/null > /dev/null 2>&1
exit 0
