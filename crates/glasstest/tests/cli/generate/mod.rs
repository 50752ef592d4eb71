//! `glasstest generate`.

mod arithmetic;
mod mutants;
mod options;
mod paths;
mod proofs;
mod scripts;
mod subjects;
mod writers;

use serde_json::Value;

use crate::support::Project;

#[track_caller]
pub fn generated(project: &Project, arguments: &[&str]) -> Value {
    let output = project.glasstest(&[&["generate", "--quiet", "--format", "json"], arguments].concat()).succeeded();
    serde_json::from_str(&output.stdout).unwrap()
}

/// The entries of one of the report's lists that are for a criterion, each as its function and what it asks.
pub fn gaps(report: &Value, list: &str, criterion: &str) -> Vec<String> {
    let entries = report[list].as_array().unwrap().iter().filter(|it| it["criterion"] == criterion);
    entries.map(|it| format!("{}: {}", it["function"].as_str().unwrap(), it["requirement"].as_str().unwrap())).collect()
}

/// Runs a command that tries many inputs. Nothing that was proved infeasible may be met, and at least 98% of the
/// conditions' outcomes must have been met or proved, in the functions whose names end in a number.
#[track_caller]
pub fn assert_brute_force_agrees(project: &Project, report: &Value, command: &str, context: &str) {
    project.cover(&["sh", "-c", command]);
    let measured = project.report();
    let requirements: Vec<&Value> =
        measured.functions().flat_map(|it| it["requirements"].as_array().unwrap()).collect();
    for proof in report["infeasible"].as_array().unwrap() {
        let requirement = requirements.iter().find(|it| it["id"] == proof["id"]).unwrap_or_else(|| panic!("{proof}"));
        assert_ne!(requirement["status"], "covered", "{proof} is refuted; {context}");
    }
    let is_counted = |id: &str| {
        id.contains("#condition:")
            && id.split("::").nth(1).unwrap().split('@').next().unwrap().ends_with(char::is_numeric)
    };
    let outcomes = requirements.iter().filter(|it| is_counted(it["id"].as_str().unwrap())).count();
    let (unsolved, proved) = (gaps(report, "unsolved", "condition"), gaps(report, "infeasible", "condition"));
    println!("{outcomes} outcomes, {} proved, {} unsolved", proved.len(), unsolved.len());
    assert!(
        !proved.is_empty() && unsolved.len() * 50 <= outcomes,
        "of {outcomes}, {unsolved:#?} are unsolved; {context}"
    );
}

fn run(project: &Project, line: &str) -> String {
    project.plain(&["sh", "-c", line]).succeeded().stdout
}

/// A shell line that compiles every Java file in the project and runs the tests.
pub fn junit() -> String {
    let jar = crate::java::jars(&["junit-platform-console-standalone"]);
    let quickly = "-XX:TieredStopAtLevel=1";
    format!(
        "javac -J{quickly} -cp {jar} -d out $(find . -name '*.java') && java {quickly} -jar {jar} execute -cp out --scan-classpath --fail-if-no-tests"
    )
}
