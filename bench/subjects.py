"""The projects that are measured, as a table."""

from dataclasses import dataclass, field
from typing import Literal

Language = Literal["python", "javascript", "java", "c", "rust"]
Registry = Literal["pypi", "npm", "crates.io", "debian"]
Runner = Literal[
    "pytest",
    "unittest",
    "mocha",
    "jest",
    "node",
    "vitest",
    "tape",
    "maven",
    "ctest",
    "zlib",
    "lz4",
    "automake",
    "meson",
    "cargo",
]


@dataclass(frozen=True)
class Subject:
    name: str
    language: Language
    runner: Runner
    registry: Registry
    package: str
    version: str
    sources: tuple[str, ...]
    """The files and folders that every tool measures."""
    command: str
    """The plain test command, split into words as a shell would."""
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """Written into the project after the download."""
    setup: tuple[str, ...] = ()
    """Shell lines, run in the project after `files` are written."""
    note: str = ""
    """What is left out or changed, and why. Printed under the subject's rows."""

    @property
    def builds_each_run(self) -> bool:
        """C tools measure by changing the compiler command, so each run starts from an unbuilt tree."""
        return self.language == "c"

    @property
    def needs_warm_up(self) -> bool:
        """Whether the plain command fills a cache or build folder that a copy of the project doesn't bring along."""
        return self.runner in ("pytest", "unittest", "jest", "maven", "cargo")


def npm_install(packages: str) -> tuple[str, ...]:
    """Installs what the tests need, in place of the project's linters and bundlers."""
    return (
        "rm -f package-lock.json && npm pkg delete devDependencies",
        f"npm install --save-dev --ignore-scripts --no-audit --no-fund {packages}",
    )


def drop_from_manifest(*tables: str) -> str:
    """Removes tables from a published Cargo.toml, where a blank line ends each."""
    script = "".join(rf"/^\[*{table}\]/,/^$/d;" for table in tables)
    return f"sed -i '{script}' Cargo.toml"


# Without this table Cargo takes a crate under bench/work for a stray member of glasstest's workspace.
OWN_WORKSPACE = r"printf '\n[workspace]\n' >> Cargo.toml"

# The parent POM turns JaCoCo on when this file exists, which would put it in the plain run.
NO_JACOCO_PROFILE = "rm -f src/site/resources/profile.jacoco"

# The licence audit rejects any file a tool adds. The compiler plugin's change detection rebuilds everything on every
# run of a project that has package-info.java files.
MAVEN_CONFIG = {".mvn/maven.config": "-Drat.skip=true\n-Dmaven.compiler.useIncrementalCompilation=false\n"}

ZOD_CONFIG = """\
import { defineConfig } from "vitest/config";

const conditions = ["@zod/source", "default"];

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions, externalConditions: conditions } },
  test: { include: ["src/v4/**/*.test.ts"], exclude: ["**/datetime.test.ts"] },
});
"""

SUBJECTS = (
    Subject(
        name="isodate",
        language="python",
        runner="pytest",
        registry="pypi",
        package="isodate",
        version="0.7.2",
        sources=("src/isodate",),
        command="python -m pytest -q tests",
        env={"PYTHONPATH": "src"},
    ),
    Subject(
        name="sqlparse",
        language="python",
        runner="pytest",
        registry="pypi",
        package="sqlparse",
        version="0.6.1",
        sources=("sqlparse",),
        command="python -m pytest -q tests",
        env={"PYTHONPATH": "."},
    ),
    Subject(
        name="more-itertools",
        language="python",
        runner="pytest",
        registry="pypi",
        package="more-itertools",
        version="11.2.1",
        sources=("more_itertools",),
        command="python -m pytest -q tests -k 'not PrimeFunctionTests and not TestConcurrentTee'",
        env={"PYTHONPATH": "."},
        note="Without PrimeFunctionTests and TestConcurrentTee, long stress tests that would swamp the rest.",
    ),
    Subject(
        name="js-yaml",
        language="javascript",
        runner="mocha",
        registry="debian",
        package="node-js-yaml",
        version="4.1.0",
        sources=("index.js", "lib"),
        command="node_modules/.bin/mocha --reporter dot",
        setup=npm_install("mocha@11 fast-check@2"),
    ),
    Subject(
        name="commander",
        language="javascript",
        runner="jest",
        registry="debian",
        package="node-commander",
        version="9.4.1",
        sources=("index.js", "lib"),
        command="node_modules/.bin/jest",
        setup=(
            "npm pkg delete jest.collectCoverage",
            *npm_install("jest@30 ts-jest@29 typescript@5 @types/jest@30 @types/node@22"),
        ),
        note="The project's `collectCoverage` setting is removed, so that the plain run measures nothing.",
    ),
    Subject(
        name="find-my-way",
        language="javascript",
        runner="node",
        registry="npm",
        package="find-my-way",
        version="9.11.0",
        sources=("index.js", "lib"),
        command="node --test",
        setup=("rm -r test/types", *npm_install("proxyquire@2 rfdc@1")),
        note="Without test/types, which is for a type checker and which Node 22 would try to run.",
    ),
    Subject(
        name="zod",
        language="javascript",
        runner="vitest",
        registry="npm",
        package="zod",
        version="4.1.12",
        sources=("src/v4/classic", "src/v4/core", "src/v4/locales", "src/v4/mini"),
        command="node_modules/.bin/vitest run",
        files={"vitest.config.mjs": ZOD_CONFIG},
        setup=(
            # With the compiled copy gone, a test can't pass by importing it.
            "rm -r index.* locales mini v3 v4 v4-mini",
            *npm_install(
                # npm crashes while it resolves the optional peers of these.
                "--legacy-peer-deps vitest@4 @vitest/coverage-v8@4 @vitest/coverage-istanbul@4"
                " @web-std/file@3 @seriousme/openapi-schema-validator@2"
            ),
        ),
        note="The tests under src/v4, without datetime.test.ts, which spends its time in an external ReDoS checker.",
    ),
    Subject(
        name="commons-cli",
        language="java",
        runner="maven",
        registry="debian",
        package="libcommons-cli-java",
        version="1.5.0",
        sources=("src/main/java",),
        command="mvn -B test",
        files=MAVEN_CONFIG,
        setup=(NO_JACOCO_PROFILE,),
    ),
    Subject(
        name="commons-codec",
        language="java",
        runner="maven",
        registry="debian",
        package="libcommons-codec-java",
        version="1.15",
        sources=("src/main/java",),
        command=(
            "mvn -B test '-Dtest=**/binary/*Test,**/net/*Test,**/language/**/*Test"
            ",!Base64Test#testCodec265,!BaseNCodecTest#testEnsureBufferSize*'"
        ),
        files=MAVEN_CONFIG,
        setup=(NO_JACOCO_PROFILE,),
        note=(
            "The tests of the packages binary, net and language, to keep the run short, without those that allocate"
            " gigabytes and can run out of memory."
        ),
    ),
    Subject(
        name="commons-lang3",
        language="java",
        runner="maven",
        registry="debian",
        package="libcommons-lang3-java",
        version="3.12.0",
        sources=("src/main/java",),
        command="mvn -B test '-Dtest=StringUtils*Test,ArrayUtils*Test,**/math/*Test,**/text/*Test'",
        files=MAVEN_CONFIG,
        setup=(NO_JACOCO_PROFILE,),
        note="The tests of StringUtils, ArrayUtils and the packages math and text, to keep the run short.",
    ),
    Subject(
        name="cjson",
        language="c",
        runner="ctest",
        registry="debian",
        package="cjson",
        version="1.7.15",
        sources=("cJSON.c", "cJSON_Utils.c"),
        command="sh -c 'cmake -B build -DENABLE_CJSON_UTILS=ON && cmake --build build -j2 && ctest --test-dir build'",
    ),
    Subject(
        name="zlib",
        language="c",
        runner="zlib",
        registry="debian",
        package="zlib",
        version="1.2.13",
        sources=(
            *("adler32.c", "compress.c", "crc32.c", "deflate.c", "gzclose.c", "gzlib.c", "gzread.c", "gzwrite.c"),
            *("infback.c", "inffast.c", "inflate.c", "inftrees.c", "trees.c", "uncompr.c", "zutil.c"),
        ),
        command="sh -c './configure --static && make -j2 test'",
    ),
    Subject(
        name="lz4",
        language="c",
        runner="lz4",
        registry="debian",
        package="lz4",
        version="1.9.4",
        sources=("lib",),
        command="sh -c 'make -C tests -j2 fuzzer frametest && tests/fuzzer -s1 -i200 && tests/frametest -s1 -i1000'",
        env={"CFLAGS": "-O1"},
        note="The two fuzzers with a fixed seed and count, built at -O1: `make test` runs for a set time, in minutes.",
    ),
    Subject(
        name="expat",
        language="c",
        runner="ctest",
        registry="debian",
        package="expat",
        version="2.5.0",
        sources=("expat/lib",),
        command=(
            "sh -c 'cmake -S expat -B build -DEXPAT_BUILD_DOCS=OFF -DEXPAT_BUILD_EXAMPLES=OFF -DEXPAT_BUILD_TOOLS=OFF"
            " && cmake --build build -j2 --target runtests && ctest --test-dir build -R runtests$'"
        ),
        note="Without runtestspp, which is the same tests compiled as C++.",
    ),
    Subject(
        name="strsim",
        language="rust",
        runner="cargo",
        registry="crates.io",
        package="strsim",
        version="0.11.1",
        sources=("src",),
        command="cargo test",
        setup=(OWN_WORKSPACE,),
    ),
    Subject(
        name="semver",
        language="rust",
        runner="cargo",
        registry="crates.io",
        package="semver",
        version="1.0.28",
        sources=("src",),
        command="cargo test",
        setup=("rm -r benches", drop_from_manifest("bench", ".*dev-dependencies.criterion"), OWN_WORKSPACE),
        note="Without the benchmarks and their dependency, criterion.",
    ),
    Subject(
        name="smallvec",
        language="rust",
        runner="cargo",
        registry="crates.io",
        package="smallvec",
        version="1.15.1",
        sources=("src",),
        command="cargo test",
        setup=(OWN_WORKSPACE,),
    ),
)
