//! Maven and Gradle.

use std::fs;

use super::{SIGN, jars, tool};
use crate::support::{Project, repository};

const JUNIT_4_TEST: &str = "package app; import org.junit.*;
public class SignTest {
    @Test public void up() { Assert.assertEquals(\"kept\", System.getProperty(\"own\")); Sign.up(1); }
}";

const SHOP: &str = "package shop;
@lombok.Getter public class Shop {
    int stock = 2;
    int trend() { return app.Sign.down(getStock()); }
}";

const JUNIT_5_TEST: &str =
    "package shop; import org.junit.jupiter.params.*; import org.junit.jupiter.params.provider.*;
class ShopTest {
    @ParameterizedTest @ValueSource(ints = {1, 2}) void trend(int n) { new Shop().trend(); }
}";

fn two_modules() -> Project {
    Project::new(&[
        ("core/src/main/java/app/Sign.java", SIGN),
        ("core/src/test/java/app/SignTest.java", JUNIT_4_TEST),
        ("shop/src/main/java/shop/Shop.java", SHOP),
        ("shop/src/test/java/shop/ShopTest.java", JUNIT_5_TEST),
    ])
}

#[track_caller]
fn assert_both_modules_measured(project: &Project) {
    let report = project.report();
    assert_eq!(report.0["skipped"], serde_json::json!([]));
    assert_eq!(report.tests_of("up"), ["app.SignTest#up"]);
    assert_eq!(report.tests_of("down"), ["shop.ShopTest#trend(int)[1]", "shop.ShopTest#trend(int)[2]"]);
    assert_eq!(report.figures("trend", "statement"), [1, 1]);
    let classes = project.snapshot().into_iter().filter(|it| it.0.extension().is_some_and(|it| it == "class"));
    let probed: Vec<_> = classes.map(|it| String::from_utf8_lossy(&it.1).contains("glasstest/")).collect();
    assert_eq!(probed, [false; 4]);
}

/// A test that failed in a warm JVM, as it would without its property or the other module, would give a warning.
#[track_caller]
fn assert_mutated_in_warm_jvms(project: &Project, command: &[&str]) {
    let before = project.snapshot();
    let output = project.glasstest(&[&["mutate", "--jobs", "2", "--"], command].concat()).succeeded();
    assert!(!output.stderr.contains("warning") && project.snapshot() == before, "{}", output.stderr);
    let score = &project.report().0["mutation"]["score"];
    assert!(score["survived"].as_u64() > Some(10) && score["killed"] == 0, "{score}");
}

fn pom(name: &str, dependencies: &[&str], rest: &str) -> String {
    let dependency = |it: &&str| {
        let [group, artifact, version] = it.split(':').collect::<Vec<_>>()[..] else { panic!("{it}") };
        format!(
            "<dependency><groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version></dependency>"
        )
    };
    format!(
        "<project><modelVersion>4.0.0</modelVersion><artifactId>{name}</artifactId>
        <parent><groupId>glasstest</groupId><artifactId>tools</artifactId><version>1</version></parent>
        <dependencies>{}</dependencies>{rest}</project>",
        dependencies.iter().map(dependency).collect::<String>()
    )
}

#[test]
fn maven_is_measured_across_modules_and_forks() {
    let project = two_modules();
    let parent = fs::read_to_string(repository().join("tests/tools/java/pom.xml")).unwrap();
    project.write(
        "pom.xml",
        parent.replace("<build>", "<modules><module>core</module><module>shop</module></modules><build>"),
    );
    let surefire = "<build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><configuration>
        <argLine>-Down=kept</argLine><forkCount>2</forkCount><parallel>methods</parallel><threadCount>2</threadCount>
        </configuration></plugin><plugin><groupId>org.jacoco</groupId><artifactId>jacoco-maven-plugin</artifactId>
        <executions><execution><phase>process-classes</phase><goals><goal>instrument</goal></goals></execution></executions>
        </plugin></plugins></build>";
    project.write("core/pom.xml", pom("core", &["junit:junit:4.13.2"], surefire));
    let libraries = ["glasstest:core:1", "org.junit.jupiter:junit-jupiter:5.9.3", "org.projectlombok:lombok:1.18.42"];
    project.write("shop/pom.xml", pom("shop", &libraries, "<properties><forkCount>0</forkCount></properties>"));
    project.write(".mvn/jvm.config", "-XX:TieredStopAtLevel=1");
    project.write(".mvn/maven.config", format!("-B\n-o\n-Dmaven.repo.local={}", tool("repository").display()));

    let output = project.glasstest(&["cover"]).succeeded();
    assert!(output.stderr.contains("mvn test") && !format!("{output:?}").contains("Picked up"), "{output:?}");
    assert!(output.stderr.contains("JaCoCo was skipped"), "{output:?}");
    assert!(project.root.join("core/target/surefire-reports/TEST-app.SignTest.xml").is_file());
    assert_both_modules_measured(&project);

    project.edit("core/src/main/java/app/Sign.java", "n > 0", "n >= 1");
    assert_eq!(project.tests_run_for_the_change(), "up");
    assert_mutated_in_warm_jvms(&project, &[]);
}

/// Stops the daemons of one Gradle home.
struct Daemons<'p>(&'p Project, &'p str);

impl Drop for Daemons<'_> {
    fn drop(&mut self) {
        self.0.plain(&[self.1, "--stop"]);
    }
}

#[test]
fn a_gradle_daemon_serves_measured_and_plain_builds_in_turn() {
    let project = two_modules();
    let home = project.cache.with_file_name("gradle");
    let project = project
        .with_variable("GRADLE_USER_HOME", home)
        .with_variable("LOMBOK", jars(&["lombok"]))
        .with_variable("JUNIT", jars(&["junit-platform-console-standalone"]));
    project.write("settings.gradle", "include 'core', 'shop'");
    project.write("gradle.properties", "org.gradle.jvmargs=-XX:TieredStopAtLevel=1\norg.gradle.caching=true");
    project.write(
        "build.gradle",
        "subprojects {
            apply plugin: 'java'
            if (project.hasProperty('withJacoco')) apply plugin: 'jacoco'
            dependencies {
                compileOnly files(System.getenv('LOMBOK'))
                annotationProcessor files(System.getenv('LOMBOK'))
                testImplementation files(System.getenv('JUNIT'))
            }
        }
        project(':core') { test { jvmArgs = ['-Down=kept'] } }
        project(':shop') { dependencies { implementation project(':core') }; test { useJUnitPlatform() } }",
    );
    let gradle = tool("gradle/bin/gradle").display().to_string();
    let _daemons = Daemons(&project, &gradle);
    let test = [gradle.as_str(), "--offline", "test"];

    // There is no repository to get JaCoCo from, so this fails unless it is skipped.
    project.cover(&[&test[..], &["-PwithJacoco", "jacocoTestCoverageVerification"]].concat());
    assert_both_modules_measured(&project);
    assert!(project.root.join("core/build/test-results/test/TEST-app.SignTest.xml").is_file());
    project.plain(&test).succeeded();
    project.cover(&[&test[..], &["--configuration-cache"]].concat());
    assert_both_modules_measured(&project);

    project.edit("core/src/main/java/app/Sign.java", "n > 0", "n >= 1");
    assert_eq!(project.tests_run_for_the_change(), "up");
}
