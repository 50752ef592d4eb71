//! Makes a few methods of the JDK, of build tools and of test frameworks call the runtime as they start.

use crate::class_file::ClassFile;

const ALOAD_0: u8 = 0x2a;
const ASTORE_0: u8 = 0x4b;

pub struct Tap {
    /// A method's name and the start of its descriptor.
    method: &'static str,
    /// The class and the method of the runtime that it calls.
    calls: (&'static str, &'static str),
    passes: Passes,
}

enum Passes {
    /// The local variables in these slots.
    Objects(&'static [u8]),
    /// A static method's first parameter, an array of strings, which the result replaces.
    Words,
}

const TESTS: &str = "glasstest/Tests";
const BUILDS: &str = "glasstest/Builds";

const fn test(method: &'static str, calls: &'static str, slots: &'static [u8]) -> Tap {
    Tap { method, calls: (TESTS, calls), passes: Passes::Objects(slots) }
}

pub fn taps_of(class: &[u8]) -> &'static [Tap] {
    match class {
        b"java/lang/ProcessImpl" => {
            &[Tap { method: "start([Ljava/lang/String;", calls: (BUILDS, "command"), passes: Passes::Words }]
        }
        b"org/gradle/launcher/GradleMain" => {
            &[Tap { method: "main([", calls: (BUILDS, "gradle"), passes: Passes::Words }]
        }
        b"org/apache/maven/plugin/compiler/AbstractCompilerMojo" => {
            &[Tap { method: "execute()", calls: (BUILDS, "mavenCompiles"), passes: Passes::Objects(&[0]) }]
        }
        b"org/jacoco/maven/AbstractJacocoMojo" | b"org/jacoco/maven/AbstractReportMojo" => {
            &[Tap { method: "execute()", calls: (BUILDS, "jacocoRuns"), passes: Passes::Objects(&[0]) }]
        }
        b"org/junit/runner/notification/RunNotifier" => {
            const {
                &[
                    test("fireTestStarted(", "junitStarted", &[1]),
                    test("fireTestFailure(", "junitFailed", &[1]),
                    test("fireTestAssumptionFailed(", "junitAborted", &[1]),
                    test("fireTestIgnored(", "junitIgnored", &[1]),
                    test("fireTestFinished(", "junitFinished", &[1]),
                ]
            }
        }
        b"junit/framework/TestResult" => {
            const {
                &[
                    test("startTest(", "junit3Started", &[0, 1]),
                    test("addError(", "junit3Failed", &[1]),
                    test("addFailure(", "junit3Failed", &[1]),
                    test("endTest(", "junit3Finished", &[1]),
                ]
            }
        }
        b"org/junit/platform/launcher/core/ExecutionListenerAdapter" => {
            const {
                &[
                    test("executionStarted(", "platformStarted", &[1]),
                    test("executionSkipped(", "platformSkipped", &[1]),
                    test("executionFinished(", "platformFinished", &[1, 2]),
                ]
            }
        }
        b"org/testng/internal/TestListenerHelper" | b"org/testng/internal/Invoker" => {
            const { &[test("runTestListeners(Lorg/testng/ITestResult;Ljava/util/List;", "testngChanged", &[0])] }
        }
        _ => &[],
    }
}

pub fn are_for_tests(taps: &[Tap]) -> bool {
    taps.iter().any(|tap| tap.calls.0 == TESTS)
}

pub fn apply(bytes: &[u8], taps: &[Tap]) -> Option<Vec<u8>> {
    let class = ClassFile::parse(bytes)?;
    let (mut constants, mut prologues) = (Vec::new(), Vec::new());
    for method in &class.methods {
        let signature = [method.name, method.descriptor].concat();
        let Some(tap) = taps.iter().find(|tap| signature.starts_with(tap.method.as_bytes())) else { continue };
        let mut call = |descriptor: &str| class.call_of(&mut constants, tap.calls.0, tap.calls.1, descriptor);
        let prologue = match tap.passes {
            Passes::Objects(slots) => {
                let call = call(&format!("({})V", "Ljava/lang/Object;".repeat(slots.len())));
                slots.iter().map(|slot| ALOAD_0 + slot).chain(call).collect()
            }
            Passes::Words => [&[ALOAD_0][..], &call("([Ljava/lang/String;)[Ljava/lang/String;"), &[ASTORE_0]].concat(),
        };
        prologues.push((method, prologue));
    }
    class.with_prologues(&constants, &prologues)
}
