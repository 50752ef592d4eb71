//! Mutants in a real browser: in the HTML report, and in the viewer that reads the Stryker format.

use super::{UNITTEST, library};
use crate::html::walk;
use crate::support::{Project, tools};

fn mutated() -> Project {
    let project = library("def is_small(a):\n    return a < 10  # <b>\n", &[("small", "assert is_small(1)")]);
    project.mutate(&[], UNITTEST).succeeded();
    project
}

#[test]
fn the_html_report_shows_mutants_with_coverage_or_without() {
    let project = mutated();
    let page = || project.glasstest(&["report", "--format", "html"]).succeeded().stdout.trim_end().to_string();
    walk(&project, "mutants", &page(), &[]);
    project.cover(UNITTEST);
    walk(&project, "mutants", &page(), &["covered"]);
}

#[test]
fn the_stryker_report_meets_its_schema_and_opens_in_the_viewer() {
    let (project, modules) = (mutated(), tools().join("html/node_modules"));
    let report = project.glasstest(&["report", "--format", "stryker"]).succeeded().stdout;
    project.write("report.json", &report);
    let validate = "const ajv = new (require('ajv'))({ validateFormats: false });
        const schema = require('mutation-testing-report-schema/mutation-testing-report-schema.json');
        require('assert')(ajv.validate(schema, require('./report.json')), ajv.errorsText());";
    let output = project.command("node").args(["-e", validate]).env("NODE_PATH", &modules).output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let viewer = modules.join("mutation-testing-elements/dist/mutation-test-elements.js");
    let page = format!(
        "<!doctype html><meta charset=utf-8><script src={viewer:?}></script>\
         <mutation-test-report-app></mutation-test-report-app>\
         <script>document.querySelector('mutation-test-report-app').report = {report}</script>"
    );
    project.write("viewer.html", page);
    walk(&project, "strykerViewer", project.root.join("viewer.html").to_str().unwrap(), &[]);
}
