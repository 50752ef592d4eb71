"""Projects in Java, C and Rust that glasstest was not tuned on."""

from subjects import MAVEN_CONFIG, NO_JACOCO_PROFILE, OWN_WORKSPACE, Subject, drop_from_manifest


def _as_member(crate: str, version: str, folder: str) -> tuple[str, ...]:
    """Puts a dependency's published source in the project, as a member of its workspace."""
    return (
        f"cargo add {crate}@={version} && cargo vendor --quiet fetched && mv fetched/{crate} {folder}",
        f"rm -r fetched {folder}/.cargo-checksum.json && cargo add {crate} --path {folder} && {OWN_WORKSPACE}",
    )


# JDK 17 compiles for Java 7 at the earliest.
FOR_JAVA_8 = r"sed -i -E 's/(source|target)>1\.[56]</\1>1.8</' pom.xml"

SUBJECTS = (
    Subject(
        name="sezpoz",
        language="java",
        runner="maven",
        registry="debian",
        package="sezpoz",
        version="1.12",
        sources=("sezpoz/src/main/java",),
        command="mvn -B test",
        setup=(
            FOR_JAVA_8,
            "sed -i 's/catch (FileNotFoundException/& | java.nio.file.NoSuchFileException/'"
            " sezpoz/src/main/java/net/java/sezpoz/impl/Indexer.java",
        ),
        note="An annotation processor, and modules that are compiled with it. One handler is widened for JDK 17.",
    ),
    Subject(
        name="owasp-encoder",
        language="java",
        runner="maven",
        registry="debian",
        package="libowasp-encoder-java",
        version="1.2.3",
        sources=("core/src/main/java", "jsp/src/main/java"),
        command=(
            "mvn -B test '-Dtest=Encode*Test,ChainedEncoderTest,CDATAEncoderTest,XMLCommentEncoderTest,For*TagTest'"
        ),
        setup=(FOR_JAVA_8, "sed -i 's/ -XX:MaxPermSize=256m//; /<module>esapi/d' pom.xml core/pom.xml"),
        note=(
            "A web library with JUnit 3 suites, without the longest. The module esapi is left out, since its dependency"
            " has no fixed version."
        ),
    ),
    Subject(
        name="jexl",
        language="java",
        runner="maven",
        registry="debian",
        package="libcommons-jexl3-java",
        version="3.1",
        sources=("src/main/java",),
        command=(
            "mvn -B test '-Dtest=Array*Test,Arithmetic*Test,*LiteralTest,LambdaTest,IfTest,JXLTTest,Parse*Test"
            ",!ArithmeticTest#testXmlArithmetic'"
        ),
        files=MAVEN_CONFIG,
        setup=(FOR_JAVA_8, NO_JACOCO_PROFILE, "rm src/test/java/org/apache/commons/jexl3/Synchronized*.java"),
        note="An interpreter with a generated parser. A third of the test classes, less one test that JDK 17 fails.",
    ),
    Subject(
        name="jansson",
        language="c",
        runner="automake",
        registry="debian",
        package="jansson",
        version="2.14",
        sources=("src",),
        command="sh -c './configure --disable-static && make -j2 check'",
        setup=(
            "autoreconf -i && rm -r .gitignore autom4te.cache",
            # Newer binutils print each symbol's version.
            "sed -i 's/| sort >/| cut -d@ -f1 &/' test/suites/api/check-exports",
        ),
        note="Autotools and libtool, with tests in shell scripts.",
    ),
    Subject(
        name="libeconf",
        language="c",
        runner="meson",
        registry="debian",
        package="libeconf",
        version="0.5.1",
        sources=("lib",),
        command="sh -c 'meson setup build && meson compile -C build && meson test -C build'",
        note="Meson, with link-time optimisation and a version script.",
    ),
    Subject(
        name="uriparser",
        language="c",
        runner="ctest",
        registry="debian",
        package="uriparser",
        version="0.9.7",
        sources=("src",),
        command=(
            "sh -c 'cmake -B build -DURIPARSER_BUILD_DOCS=OFF && cmake --build build -j2 && ctest --test-dir build'"
        ),
        note="Each source includes itself twice, and the tests are in C++. They need GoogleTest (libgtest-dev).",
    ),
    Subject(
        name="thiserror",
        language="rust",
        runner="cargo",
        registry="crates.io",
        package="thiserror",
        version="2.0.12",
        sources=("src", "impl/src"),
        command="cargo test --workspace",
        setup=(
            "rm -r rust-toolchain.toml tests/compiletest.rs tests/ui && cargo remove --dev trybuild",
            drop_from_manifest("test"),
            "sed -i 's/^autotests = false/autotests = true/' Cargo.toml",
            *_as_member("thiserror-impl", "2.0.12", "impl"),
        ),
        note="A workspace with a procedural macro. Without the tests of error messages, which need a nightly compiler.",
    ),
    Subject(
        name="bzip2",
        language="rust",
        runner="cargo",
        registry="crates.io",
        package="bzip2",
        version="0.4.4",
        sources=("src", "bzip2-sys"),
        command="cargo test --features static",
        setup=(
            "rm tests/tokio.rs && cargo remove --dev tokio-core partial-io quickcheck quickcheck6",
            r"perl -0pi -e 's/ *#\[test\]\n *fn qc.*?\n    }\n//gs; s/.*use partial_io.*//; "
            r"s/.*\nextern crate (partial_io|quickcheck);//g' src/*.rs",
            *_as_member("bzip2-sys", "0.1.13", "bzip2-sys"),
        ),
        note="Rust over C that a build script compiles. Without the random tests, and those of the feature tokio.",
    ),
    Subject(
        name="httparse",
        language="rust",
        runner="cargo",
        registry="crates.io",
        package="httparse",
        version="1.10.1",
        sources=("src",),
        command="cargo test -- --skip test_all_utf8_char_in_paths",
        setup=("rm -r benches", drop_from_manifest("bench", "dev-dependencies.criterion"), OWN_WORKSPACE),
        note="A `no_std` HTTP parser with SIMD. Without the benchmarks, and one test that would swamp the rest.",
    ),
)
