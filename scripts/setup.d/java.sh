# A JDK with Maven, a JDK for the newest syntax, Gradle, the test frameworks and the formatter.
command -v javac > /dev/null || debian default-jdk-headless
command -v mvn > /dev/null || debian maven

install_java_tools() {
  rm -rf "$TOOLS/java"/{lib,gradle,jdk,new-jdk}
  mkdir -p "$TOOLS/java"
  from_conda_forge java/gradle gradle=9.3.1 --no-deps
  local release
  release=$(grep -ls '^JAVA_VERSION="25' /usr/lib/jvm/*/release | head -1) || true
  if [ -z "$release" ]; then
    from_conda_forge java/jdk openjdk=25
    release=$TOOLS/java/jdk/lib/jvm/release
  fi
  ln -s "$(dirname "$release")" "$TOOLS/java/new-jdk"
  mvn --batch-mode --quiet --file tests/tools/java/pom.xml -Ptools -Dmaven.repo.local="$TOOLS/java/repository" \
    resources:help compiler:help surefire:help jacoco:help \
    dependency:copy-dependencies -Dmdep.stripVersion -DoutputDirectory="$TOOLS/java/lib"
}

once java scripts/setup.d/java.sh tests/tools/java/pom.xml -- install_java_tools
