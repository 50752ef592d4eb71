# A browser and its driver for the HTML report's tests, and Graphviz to read the graph command's DOT.
# Set CHROMIUM to the path of a Chromium or Chrome that is not on PATH as `chromium`.
debian graphviz
[ -n "${CHROMIUM:-}" ] || command -v chromium > /dev/null || debian chromium
once html tests/tools/html/package-lock.json -- from_npm html
