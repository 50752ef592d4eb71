# The tools that read glasstest's exchange formats back, and those formats' schemas.
debian libcapture-tiny-perl libdatetime-perl libtimedate-perl libjson-perl libperlio-gzip-perl
command -v mvn > /dev/null || debian maven

# MC/DC records need LCOV 2.2. Where the system's is older, Debian 13's is unpacked, from the system's own archive.
install_lcov() {
  local apt=$TOOLS/consumers/apt archive
  if genhtml --help 2> /dev/null | grep -- --mcdc-coverage > /dev/null; then return; fi
  archive=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  if [ -z "$archive" ]; then
    echo "scripts/setup: install LCOV 2.2 or later" >&2
    return 1
  fi
  mkdir -p "$apt/lists/partial"
  echo "deb $archive trixie main" > "$apt/sources.list"
  local options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)")
  apt-get "${options[@]}" update
  (cd "$apt" && apt-get "${options[@]}" download lcov && dpkg-deb -x lcov_*.deb "$TOOLS/consumers/lcov")
  rm -r "$apt"
}

install_consumers() {
  rm -rf "$TOOLS/consumers"
  python3 -m venv "$TOOLS/consumers/python"
  "$TOOLS/consumers/python/bin/pip" install --quiet --disable-pip-version-check -r tests/tools/consumers/requirements.txt
  from_npm consumers
  (cd "$TOOLS/consumers" && mvn --batch-mode --quiet dependency:copy -Dartifact=org.jacoco:org.jacoco.report:0.8.13 \
    -Dmdep.stripVersion -DoutputDirectory=.)
  install_lcov
}
once consumers scripts/setup.d/consumers.sh tests/tools/consumers/* -- install_consumers
